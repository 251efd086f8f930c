// Package sequel is a later release of package duel, for the tests that play the frozen replays in another build.
// It has lost the component Bullet, and all inputs and the components that go with them.
package sequel

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// A Ship has gained a field, and has a finer velocity.
//
//tickwire:component
type Ship struct {
	Armour   int      `net:"sync"`
	Health   int32    `net:"sync"`
	Velocity ecs.Vec2 `net:"sync,quant=0.00003"`
	ReadyAt  ecs.Tick `net:"sync,owner"`
}

// Shielded is as it was.
//
//tickwire:component
type Shielded struct{}

// A Gauge has gained a field before the log, which changes by edits, and has lost one.
//
//tickwire:component
type Gauge struct {
	Unit  string   `net:"sync"`
	Log   []string `net:"sync,max=1000"`
	Level float64  `net:"sync,lerp"`
}

// Notice has gained a field.
//
//tickwire:event toclient
type Notice struct {
	Urgent bool
	About  ecs.Entity
	Text   string
}
