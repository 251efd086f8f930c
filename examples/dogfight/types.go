package main

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// Stick is what a pilot does on one tick.
//
//tickwire:input
type Stick struct {
	// Turn is the axis to turn about, in the ship's own frame. Its length, up to 1, is how hard.
	Turn   ecs.Vec3 `net:"quant=0.01"`
	Thrust bool
	Fire   bool
}

// A Ship has inertia, and a laser that points along its X axis.
//
//tickwire:component
type Ship struct {
	Pilot string `net:"sync,max=64"`
	Hull  int    `net:"sync"`
	Kills int    `net:"sync"`
	// Others only draw the ship, so they are spared what its pilot needs to predict it.
	Velocity ecs.Vec3 `net:"sync,owner,quant=0.0001"`
	FiredAt  ecs.Tick `net:"sync,owner"`
}
