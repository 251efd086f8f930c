package mixed

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

//go:generate go tool tickwire-gen

// This file has the types that both builds of the game share.

// A Kind says what an entity is.
type Kind uint8

// The kinds. A chunk of tiles has no Tag, and so reads as the first.
const (
	Chunk  Kind = iota
	Deck        // the grid that all else is on
	Avatar      // a player
	Gate        // has a Door
	Crate       // is pushed, carried and smashed
	Label       // is the child of a crate
	Shot        // is a predicted spawn
	Drone       // is flown by the server
	Statue      // rests
	Spark       // lives for a few ticks
	Guard       // may be seen by nobody
	Item        // has a Purse
	Book        // has Pages
)

// A Tag names an entity in the same way at every end, and never changes.
//
//tickwire:component save
type Tag struct {
	ID   int  `net:"sync"`
	Kind Kind `net:"sync"`
	// Fenced marks what belongs in the yard, where only the careful player may act.
	Fenced bool `net:"sync"`
}

// A Note has texts that can be found in a packet's bytes, and a reference.
//
//tickwire:component
type Note struct {
	Text   string     `net:"sync"`
	Secret string     `net:"sync,owner"`
	About  ecs.Entity `net:"sync"`
}

// A Door stops bodies and sight while it is shut.
//
//tickwire:component
type Door struct {
	Open bool `net:"sync"`
}

// A Motion has a shared system move its entity by a step, for some more ticks.
//
//tickwire:component
type Motion struct {
	Step  ecs.Vec3 `net:"sync"`
	Ticks int      `net:"sync"`
}

// A Purse is what a character carries from room to room. Each of a match has the next number, from 0.
//
//tickwire:component save
type Purse struct {
	Number int `net:"sync"`
	Coins  int `net:"sync"`
}

// Pages hold more text than fits in a packet. Edition counts the times that all of it has been written anew.
//
//tickwire:component save
type Pages struct {
	Text    string `net:"sync"`
	Edition int    `net:"sync"`
}

// A Tile is what a cell holds.
type Tile uint8

// The tiles. Both walls are solid, and only rock is opaque.
const (
	Empty Tile = iota
	Rock
	Glass
)

// Terrain holds the tiles.
//
//tickwire:component
type Terrain struct{ tiles.Chunk[Tile] }

// Control is what a player holds down. Each value has the next serial number, from 1.
//
//tickwire:input
type Control struct {
	Serial int
	// Odd changes with every value, so that none counts as a sample of an aim, which may be dropped.
	Odd  bool
	Walk ecs.Vec3
}

// A Verb is a kind of Act.
type Verb uint8

// The verbs.
const (
	Use   Verb = iota // opens or shuts the target
	Push              // sets the target moving
	Grab              // picks the target up
	Drop              // puts the target down at a place
	Smash             // deletes the target
	Fire              // spawns a shot
	Build             // sets the tile at a place
)

// An Act is something that a player does once. Each of a connection has the next serial number, from 1.
//
//tickwire:command
type Act struct {
	Serial int
	Verb   Verb
	Target ecs.Entity
	// Vector is a step or a place, by the verb.
	Vector ecs.Vec3
	Tile   Tile
	ShotID int
}

// A Notice tells clients about an entity. A server numbers its notices from 0.
//
//tickwire:event toclient
type Notice struct {
	Serial int
	About  ecs.Entity
}

// A Remark tells the server about an entity, which it names both by its handle and by its Tag's ID.
//
//tickwire:event toserver
type Remark struct {
	About ecs.Entity
	ID    int
}
