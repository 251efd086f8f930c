// Package testgame declares the components and events that Tickwire's own tests play with.
package testgame

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// Body has public fields, one for its owner, and one that stays on the server.
//
//tickwire:component
type Body struct {
	Name   string `net:"sync,max=64"`
	Health int    `net:"sync"`
	Secret string `net:"sync,owner"`
	Plans  string
}

// Links refers to other entities.
//
//tickwire:component
type Links struct {
	Target ecs.Entity   `net:"sync"`
	List   []ecs.Entity `net:"sync"`
}

// Bag holds collections.
//
//tickwire:component
type Bag struct {
	Items   []int            `net:"sync"`
	Counts  map[string]int   `net:"sync"`
	Pockets []map[string]int `net:"sync"`
}

// Blob can be larger than a packet.
//
//tickwire:component
type Blob struct {
	Data []byte `net:"sync"`
}

// Diary goes only to its owner.
//
//tickwire:component owner
type Diary struct {
	Text string `net:"sync"`
}

// Orders is for tests to filter by session.
//
//tickwire:component
type Orders struct {
	Side int    `net:"sync"`
	Text string `net:"sync"`
}

// Glowing is a marker.
//
//tickwire:component
type Glowing struct{}

// Whisper has a manual state that differs by client.
//
//tickwire:component state=Heard perclient
type Whisper struct {
	Volume int
}

// Heard is the state of a Whisper.
type Heard struct {
	Volume int
}

// Timed inherits a field from a generic struct.
//
//tickwire:component
type Timed struct {
	Stamped[int] `net:"sync"`
}

// Stamped is embedded in Timed.
type Stamped[T any] struct {
	Value T
}

// Say is a reliable event with tight limits.
//
//tickwire:event toserver maxbytes=64 rate=5
type Say struct {
	Text  string
	About ecs.Entity
}

// Notice is a reliable event from the server.
//
//tickwire:event toclient
type Notice struct {
	Text  string
	About ecs.Entity
}

// Ping is unreliable, and goes both ways.
//
//tickwire:event toserver toclient unreliable
type Ping struct {
	N int
}
