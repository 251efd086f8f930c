package stale_test

import (
	"fmt"
	"path/filepath"

	"github.com/tickwire/tickwire/codegen/stale"
)

// A game's test passes ".", since a test runs in its package's directory.
func ExampleCheck() {
	fmt.Println(stale.Check("testdata/game"))
	fmt.Println(filepath.Base(stale.Check("../../kit/simtest/testdata/outdated").Error()))
	// Output:
	// <nil>
	// types.go:7:6: Role: the generated code is older than the directive, which adds owner; run go generate
}
