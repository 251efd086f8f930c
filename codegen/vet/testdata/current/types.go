// Package current has the output of the first release, which matches it. Do not generate it again.
package current

import "example.com/game/mathx"

//tickwire:component owner save name=Secret
type Role struct {
	Traitor bool        `net:"sync"`
	Nerve   mathx.Gauge `net:"sync,quant=0.5"`
}

//tickwire:component local
type Marker struct{}

//tickwire:event toserver rate=2
type Say struct {
	Text string `net:"max=64"`
}
