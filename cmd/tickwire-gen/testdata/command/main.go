// This game keeps its Register in package main, and adds a library's types and a position step by hand.
package main

import (
	shop "github.com/tickwire/tickwire/internal/testshop"
	rep "github.com/tickwire/tickwire/replication"
)

// These have the names of packages that the describing program imports.
var fmt, os, replication int

func Register(r *rep.Registry) {
	shop.Register(r)
	rep.PositionStep(0.25)(r)
}

func init() { panic("the game's own init has run") }

func main() {}
