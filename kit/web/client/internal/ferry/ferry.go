// Package ferry is the game that the JavaScript client is tested with. Its players walk or fly, board a ferry, open doors and chat.
// test/ferry.ts has the same shared system.
package ferry

import (
	"math"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Move is what a player does.
//
//tickwire:input
type Move struct {
	X, Y int8
	Turn float64 `net:"quant=0.01"`
	Jump bool
}

// Use opens or closes a door.
//
//tickwire:command rate=20
type Use struct{ Target ecs.Entity }

// Throw spawns a ball. The JavaScript client does not predict that.
//
//tickwire:command
type Throw struct{}

// A Player is what a session is attached to.
//
//tickwire:component
type Player struct {
	Name   string  `net:"sync"`
	Jumps  int32   `net:"sync"`
	Charge float64 `net:"sync,owner,quant=0.01"`
}

// A Ferry goes round a circle, and whoever is within DeckRadius of it is its child.
//
//tickwire:component
type Ferry struct {
	Bearing float64 `net:"sync"`
	Fuel    float64 `net:"sync,quant=0.5"`
}

// A Door counts its uses.
//
//tickwire:component
type Door struct {
	Open bool  `net:"sync"`
	Uses int32 `net:"sync"`
}

// Say asks the server to send everyone a Said.
//
//tickwire:event toserver rate=5
type Say struct {
	Text  string `net:"max=2000"`
	About ecs.Entity
}

// Said is a line of chat.
//
//tickwire:event toclient
type Said struct {
	Who  ecs.Entity
	Text string
}

// Ping is sent back as it came.
//
//tickwire:event toserver toclient unreliable
type Ping struct{ N int32 }

// Echo asks for its value back. It is refused if Refuse is not empty.
//
//tickwire:event toserver toclient reply=Everything maxbytes=60000
type Echo struct {
	Value  Everything
	Refuse string
}

// Everything has a field of each shape.
type Everything struct {
	Bool    bool
	Int8    int8
	Uint32  uint32
	Int64   int64
	Uint64  uint64
	Float32 float32
	Float64 float64
	Quant   float64 `net:"quant=0.01"`
	Complex complex128
	String  string
	Bytes   []byte
	Digest  [2]byte
	Entity  ecs.Entity
	Time    time.Time
	Array   [2]int16
	Slice   []float32 `net:"max=20"`
	Map     map[string]int32
	Set     map[Cell]struct{}
	Pointer *int32
	Target  *ecs.Entity
	Tree    Tree
	Address netip.Addr
}

// A Cell is a key that is no string.
type Cell struct{ X, Y int8 }

// A Tree is recursive.
type Tree struct{ Branches []Tree }

// Distances are in units, and speeds are for a tick.
const (
	DeckRadius   = 3
	CircleRadius = 8
	speed        = 0.13
	ferrySpeed   = 0.01
)

// Setup adds the shared system to a server's or a client's world.
func Setup(w *ecs.World) error { return w.AddSystem(ecs.System{Name: "play", Run: play}) }

func play(w *ecs.World) {
	ferries, doors, players := ecs.StoreOf[Ferry](w), ecs.StoreOf[Door](w), ecs.StoreOf[Player](w)
	for e := range ferries.All() {
		ferry := ferries.Mut(e)
		ferry.Bearing, ferry.Fuel = ferry.Bearing+ferrySpeed, ferry.Fuel-0.03
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: CircleRadius}.Rotate(ferry.Bearing), Angle: ferry.Bearing + math.Pi/2})
	}
	for _, use := range predict.Commands[Use](w) {
		if door := doors.Mut(use.Target); door != nil {
			door.Open, door.Uses = !door.Open, door.Uses+1
		}
	}
	for player := range predict.Commands[Throw](w) {
		ecs.StoreOf[ecs.Transform](w).Set(predict.Spawn(w, player), ecs.Transform{})
	}
	for player, in := range predict.Inputs[Move](w) {
		if in.Jump {
			players.Mut(player).Jumps++
		}
		if in.X == 0 && in.Y == 0 && in.Turn == 0 {
			continue
		}
		players.Mut(player).Charge += 0.017
		if t := ecs.StoreOf[ecs.Transform3](w).Mut(player); t != nil {
			t.Rot = t.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2, Z: 3}, in.Turn))
			t.Pos = t.Apply(ecs.Vec3{X: float64(in.X) * speed, Y: float64(in.Y) * speed})
		} else {
			walk(w, player, in)
		}
	}
}

func walk(w *ecs.World, player ecs.Entity, in *Move) {
	transforms := ecs.StoreOf[ecs.Transform](w)
	t := transforms.Mut(player)
	t.Pos, t.Angle = t.Pos.Add(ecs.Vec2{X: float64(in.X) * speed, Y: float64(in.Y) * speed}), t.Angle+in.Turn
	for e := range ecs.StoreOf[Ferry](w).All() {
		deck := *transforms.Get(e)
		switch local := deck.Unapply(t.Pos); {
		case w.Parent(player) == e && t.Pos.Len() > DeckRadius:
			t.Pos, t.Angle = deck.Apply(t.Pos), t.Angle+deck.Angle
			_ = w.SetParent(player, ecs.Entity{}) // anything may become a root
		case w.Parent(player) != e && local.Len() < DeckRadius:
			t.Pos, t.Angle = local, t.Angle-deck.Angle
			_ = w.SetParent(player, e) // the ferry is a root
		}
	}
}
