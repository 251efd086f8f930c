// Package two is the release after package one.
package two

import (
	"math/big"
	"net/netip"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Walk has gained a field, and is finer.
//
//tickwire:input
type Walk struct {
	Sprint bool
	Dir    ecs.Vec2 `net:"quant=0.01"`
}

// A Hero is the last release's Walker.
//
//tickwire:component name=Walker
type Hero struct {
	Steps int      `net:"sync"`
	Gold  uint32   `net:"sync,name=Coins"`
	Speed ecs.Vec2 `net:"sync,quant=0.003,name=Velocity"`
	Motto string   `net:"sync,max=64"`
	PIN   int      `net:"sync,owner"`
}

// A Post holds a recursive type and types that marshal themselves.
//
//tickwire:component
type Post struct {
	Thread Note `net:"sync"`
	// Relays is large even when it is zero, so its first change is sent as an edit of that.
	Relays [32]netip.Addr `net:"sync"`
}

// A Note has gained a field, and has its others in another order.
type Note struct {
	Replies []Note
	Likes   big.Int
	From    netip.Addr
	Text    string
}

// Radar has a manual state.
//
//tickwire:component state=Blips perclient
type Radar struct{}

// Blips has gained a field.
type Blips struct{ Range, Count int }

// A Diary has finer keys and wider numbers.
//
//tickwire:component
type Diary struct {
	Visits map[Place]int `net:"sync"`
	Scores []uint16      `net:"sync"`
	Best   [2]int32      `net:"sync"`
	Guests [16]Guest     `net:"sync"`
}

// A Place has gained a field.
type Place struct{ Floor, Room int }

// A Guest has gained a field.
type Guest struct {
	From netip.Addr
	Paid bool
}

// Aura is new, and its name moves the number of every other component.
//
//tickwire:component
type Aura struct {
	Glow float32 `net:"sync,quant=0.1"`
}

// Say has gained a field, and has lower limits.
//
//tickwire:event toserver toclient rate=2 maxbytes=32
type Say struct {
	Via  netip.Addr
	Text string
}

// Cheer is new.
//
//tickwire:event toserver toclient
type Cheer struct{}

// Pay is wider.
//
//tickwire:command
type Pay struct{ Coins uint32 }

// Setup adds the shared system to a server's or a client's world.
func Setup(w *ecs.World) error {
	heroes, transforms := ecs.StoreOf[Hero](w), ecs.StoreOf[ecs.Transform](w)
	return w.AddSystem(ecs.System{Name: "walk", Run: func(w *ecs.World) {
		for e, in := range predict.Inputs[Walk](w) {
			hero, t, pace := heroes.Mut(e), transforms.Mut(e), 0.13
			if in.Sprint {
				pace *= 2
			}
			if in.Dir != (ecs.Vec2{}) {
				hero.Steps++
			}
			hero.Speed = in.Dir.Scale(pace).Add(hero.Speed.Scale(0.3))
			t.Pos = t.Pos.Add(hero.Speed)
		}
		for e, pay := range predict.Commands[Pay](w) {
			heroes.Mut(e).Gold += pay.Coins
		}
	}})
}
