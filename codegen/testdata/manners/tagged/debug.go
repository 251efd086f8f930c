//go:build debug && !release

package tagged

//tickwire:component
type Probe struct {
	At Spot `net:"sync"`
}

type Spot struct{ X, Y []int }
