// Package debug says whether replication checks its invariants. It does in a build with the
// tag tickwire_debug, where every tick and every packet then costs as much as the whole view.
//
//	go test -tags tickwire_debug ./replication/...
package debug

import "fmt"

// Assert panics unless an invariant holds.
func Assert(holds bool, invariant string, entity uint32) {
	if !holds {
		panic(fmt.Sprintf("replication: broken invariant at entity %d: %s", entity, invariant))
	}
}
