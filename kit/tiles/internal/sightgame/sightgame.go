// Package sightgame adds doors to package tilegame, for the tests of sight.
package sightgame

//go:generate go run ../../../../cmd/tickwire-gen

import "github.com/tickwire/tickwire/ecs"

// A Door blocks the way and the eye until it is open.
//
//tickwire:component
type Door struct {
	Open   bool `net:"sync"`
	Locked bool
}

// Open asks to open a door.
//
//tickwire:command
type Open struct{ Door ecs.Entity }

// Bang tells of a shot.
//
//tickwire:event toclient
type Bang struct{}
