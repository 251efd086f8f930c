// Package oracle holds the types of a random game, whose test checks the guarantees on the client.
//
// A seed gives a match of a few rounds. Each round has its own rules, network and stalls, and ends with a rest in
// which every client must converge. The test uses only the public API. Its model is a copy of the server's world
// for each tick, with logs of what each end's systems were given and of what the network delivered.
//
//	go test ./replication/predict/internal/oracle -seeds 10000
//	go test ./replication/predict/internal/oracle -seeds 10000 -world 3d
//	go test ./replication/predict/internal/oracle -seeds 10000 -run 'TestGuarantees/seed=1234$' -v
//
// The seed also chooses whether the world is 2d, 3d or mixed, unless -world does.
package oracle

import "github.com/tickwire/tickwire/ecs"

//go:generate go tool tickwire-gen

// A Role says who may change an entity.
type Role uint8

// The roles.
const (
	Toy     Role = iota // any system may change it
	Scenery             // shared systems do no more than move it by its Motion
	Probe               // the server moves it in a known way, to measure drawing
)

// A Tag is on every entity, and never changes.
//
//tickwire:component
type Tag struct {
	ID   int  `net:"sync"`
	Role Role `net:"sync"`
}

// A Counter has fields to write.
//
//tickwire:component
type Counter struct {
	N      int        `net:"sync"`
	Ref    ecs.Entity `net:"sync"`
	Secret int        `net:"sync,owner"`
}

// A Mark is added and removed.
//
//tickwire:component
type Mark struct {
	Level float64 `net:"sync,lerp"`
}

// A Gaze is a rotation in a field.
//
//tickwire:component
type Gaze struct {
	Facing ecs.Quat `net:"sync,lerp"`
}

// A Motion is how far a shared system moves and turns an entity on each tick.
//
//tickwire:component
type Motion struct {
	Step ecs.Vec2 `net:"sync"`
	Spin float64  `net:"sync,quant=0.0001"`
}

// A Fuse has a shared system delete its entity.
//
//tickwire:component
type Fuse struct {
	At ecs.Tick `net:"sync"`
}

// A Cargo can make its entity larger than a packet.
//
//tickwire:component
type Cargo struct {
	Text string `net:"sync"`
}

// Avatar is on each entity that a session has ever been attached to.
//
//tickwire:component
type Avatar struct{}

// A Verb is a kind of change.
type Verb uint8

// A Deed is one change to the world. Its verb says what the other fields mean.
type Deed struct {
	Verb          Verb
	Target, Other ecs.Entity
	Amount        int
}

// Control is what a player holds down. Each value that a client sets has the next serial number, from 1.
//
//tickwire:input
type Control struct {
	Client, Serial int
	// Odd changes with every value. Without it they would count as samples of one motion, which may give way to one another.
	Odd  bool
	Walk ecs.Vec2 `net:"quant=0.001"`
	Held Deed
}

// Act asks for one deed. Each that a client issues has the next serial number, from 1.
//
//tickwire:command
type Act struct {
	Client, Serial int
	Deed           Deed
}

// A Notice tells a client about an entity.
//
//tickwire:event toclient
type Notice struct {
	Serial int
	About  ecs.Entity
}

// A Rumour is a Notice that may be lost. The two are numbered together.
//
//tickwire:event toclient unreliable
type Rumour struct {
	Serial int
	About  ecs.Entity
}
