package main

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// Controls is what a player does on one tick.
//
//tickwire:input
type Controls struct {
	Move ecs.Vec2 `net:"quant=0.01"`
	Aim  float64  `net:"quant=0.001"` // in radians
	Fire bool
}

// A Fighter is a player's body.
//
//tickwire:component
type Fighter struct {
	Health int        `net:"sync"`
	Score  ecs.Entity `net:"sync"`
}

// A Gun is sent only to its owner, who needs all of it to predict a shot.
//
//tickwire:component owner
type Gun struct {
	Ammo    int      `net:"sync"`
	ReadyAt ecs.Tick `net:"sync"`
}

// A Bullet flies along its transform's angle.
//
//tickwire:component
type Bullet struct {
	Shooter ecs.Entity `net:"sync"`
	Expires ecs.Tick   `net:"sync"`
}

// A Score is one row of the scoreboard. Its entity has no transform, so everyone sees it.
//
//tickwire:component
type Score struct {
	Name   string `net:"sync,max=64"`
	Kills  int    `net:"sync"`
	Deaths int    `net:"sync"`
}
