// Package flight holds the types of a small game in three dimensions, for the tests of package predict.
package flight

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// Control is what a player does.
//
//tickwire:input
type Control struct {
	// Turn is a turn about the player's own axes, whose length is in radians a tick.
	Turn ecs.Vec3
	// Speed is along the player's own X axis.
	Speed      float64
	Jump, Fire bool
	Aim        ecs.Vec3
}

// A Body can jump along Z, and falls back to a Z of zero.
//
//tickwire:component
type Body struct {
	Climb float64 `net:"sync"`
}

// A Compass has rotations that are rounded.
//
//tickwire:component
type Compass struct {
	Needles [2]ecs.Quat `net:"sync,quant=0.01"`
	Count   int         `net:"sync"`
}

// A Turret has a rotation between two other fields to interpolate.
//
//tickwire:component
type Turret struct {
	Heat   float64  `net:"sync,lerp"`
	Facing ecs.Quat `net:"sync,lerp"`
	Needle float64  `net:"sync,lerp=angle"`
}
