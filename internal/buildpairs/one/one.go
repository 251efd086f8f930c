// Package one is the first release of a small game, for the tests of other builds. Package two is the next.
package one

import (
	"net/netip"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Walk is what a player does.
//
//tickwire:input
type Walk struct {
	Dir ecs.Vec2 `net:"quant=0.125"`
}

// A Walker is a player.
//
//tickwire:component
type Walker struct {
	Velocity ecs.Vec2 `net:"sync,quant=0.01"`
	Coins    uint8    `net:"sync"`
	Motto    string   `net:"sync,max=8"`
	PIN      int      `net:"sync"`
}

// A Post holds a recursive type and types that marshal themselves.
//
//tickwire:component
type Post struct {
	Thread Note `net:"sync"`
}

// A Note has replies.
type Note struct {
	Text    string
	From    netip.Addr
	Replies []Note
}

// Radar has a manual state.
//
//tickwire:component state=Blips perclient
type Radar struct{}

// Blips is what a radar shows.
type Blips struct{ Count int }

// A Diary has a map whose keys gain a part in the next release, and bytes that widen.
//
//tickwire:component
type Diary struct {
	Visits map[Place]int `net:"sync"`
	Scores []uint8       `net:"sync"`
	Best   [2]uint8      `net:"sync"`
	Guests [16]Guest     `net:"sync"`
}

// A Place is a key.
type Place struct{ Room int }

// A Guest holds a type that marshals itself.
type Guest struct{ From netip.Addr }

// Torch is gone from the next release.
//
//tickwire:component
type Torch struct {
	Fuel int `net:"sync"`
}

// Say goes both ways.
//
//tickwire:event toserver toclient rate=50
type Say struct{ Text string }

// Pay is a command.
//
//tickwire:command
type Pay struct{ Coins uint8 }

// Whistle is a command that is gone from the next release.
//
//tickwire:command
type Whistle struct{}

// Setup adds the shared system to a server's or a client's world.
func Setup(w *ecs.World) error {
	walkers, transforms := ecs.StoreOf[Walker](w), ecs.StoreOf[ecs.Transform](w)
	return w.AddSystem(ecs.System{Name: "walk", Run: func(w *ecs.World) {
		for e, in := range predict.Inputs[Walk](w) {
			walker, t := walkers.Mut(e), transforms.Mut(e)
			walker.Velocity = in.Dir.Scale(0.13).Add(walker.Velocity.Scale(0.3))
			t.Pos = t.Pos.Add(walker.Velocity)
		}
		for e, pay := range predict.Commands[Pay](w) {
			walkers.Mut(e).Coins += pay.Coins
		}
	}})
}
