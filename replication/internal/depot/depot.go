// Package depot is a small game for the tests of predicting what a player does not own: doors, crates,
// shuttles and other players. Its systems are plain shared ones, and take no care over rounding.
package depot

import (
	"errors"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Walk is the way that a player wants to go, in the frame of what it stands on.
//
//tickwire:input
type Walk struct{ Way ecs.Vec2 }

// Open asks for a door to be opened.
//
//tickwire:command
type Open struct{ Door ecs.Entity }

// A Walker is a player.
//
//tickwire:component
type Walker struct {
	// Intent is its last input, from which other clients can predict it.
	Intent ecs.Vec2 `net:"sync"`
}

// A Door blocks the way until it is open.
//
//tickwire:component
type Door struct {
	Open bool `net:"sync"`
	// Bolted is known only to the server.
	Bolted bool
}

// A Crate gives way to a walker.
//
//tickwire:component
type Crate struct{}

// A Shuttle keeps its course, and carries the walkers that are within DeckRadius of its middle.
//
//tickwire:component
type Shuttle struct {
	Velocity ecs.Vec2 `net:"sync"` // in tiles a tick
	Spin     float64  `net:"sync"` // in radians a tick
}

const (
	// Speed is a walker's, in tiles a tick.
	Speed = 4.3 / 30
	// Size is the diameter of a walker, a crate and a door.
	Size = 0.83
	// DeckRadius is that of a shuttle.
	DeckRadius = 3.7
)

// Setup adds the shared systems to a server's or a client's world.
func Setup(w *ecs.World) error {
	return errors.Join(
		w.AddSystem(ecs.System{Name: "fly", Run: fly}),
		w.AddSystem(ecs.System{Name: "open", After: []string{"fly"}, Run: open}),
		w.AddSystem(ecs.System{Name: "walk", After: []string{"open"}, Run: walk}),
	)
}

func fly(w *ecs.World) {
	for e, shuttle := range ecs.StoreOf[Shuttle](w).All() {
		if *shuttle != (Shuttle{}) {
			t := ecs.StoreOf[ecs.Transform](w).Mut(e)
			t.Pos, t.Angle = t.Pos.Add(shuttle.Velocity), t.Angle+shuttle.Spin
		}
	}
}

func open(w *ecs.World) {
	doors := ecs.StoreOf[Door](w)
	for _, command := range predict.Commands[Open](w) {
		if door := doors.Get(command.Door); door != nil && !door.Bolted {
			doors.Mut(command.Door).Open = true
		}
	}
}

// walk moves every walker by its intent, and not only those whose inputs this side has.
func walk(w *ecs.World) {
	walkers := ecs.StoreOf[Walker](w)
	for e, in := range predict.Inputs[Walk](w) {
		if walker := walkers.Get(e); walker != nil && walker.Intent != in.Way {
			walkers.Mut(e).Intent = in.Way
		}
	}
	// All decide before any moves, since a server and a client may hold the walkers in different orders.
	var moving []ecs.Entity
	for e, walker := range walkers.All() {
		if walker.Intent != (ecs.Vec2{}) && !blocked(w, e) {
			moving = append(moving, e)
		}
	}
	for _, e := range moving {
		step(w, e)
		board(w, e)
	}
}

func strideOf(w *ecs.World, walker ecs.Entity) ecs.Vec2 {
	intent := ecs.StoreOf[Walker](w).Get(walker).Intent
	return intent.Scale(Speed / intent.Len())
}

// depth returns how far a walker's next step would take it into something. It is positive only if they would collide.
func depth(w *ecs.World, walker, other ecs.Entity) float64 {
	if other == walker || w.Parent(other) != w.Parent(walker) {
		return 0
	}
	transforms := ecs.StoreOf[ecs.Transform](w)
	return Size - transforms.Get(walker).Pos.Add(strideOf(w, walker)).Sub(transforms.Get(other).Pos).Len()
}

// blocked reports whether a shut door or another walker is in a walker's way.
func blocked(w *ecs.World, walker ecs.Entity) bool {
	for other, door := range ecs.StoreOf[Door](w).All() {
		if !door.Open && depth(w, walker, other) > 0 {
			return true
		}
	}
	for other := range ecs.StoreOf[Walker](w).All() {
		if depth(w, walker, other) > 0 {
			return true
		}
	}
	return false
}

// step moves a walker, and pushes along any crate in its way.
func step(w *ecs.World, walker ecs.Entity) {
	transforms, stride := ecs.StoreOf[ecs.Transform](w), strideOf(w, walker)
	for crate := range ecs.StoreOf[Crate](w).All() {
		if d := depth(w, walker, crate); d > 0 {
			t := transforms.Mut(crate)
			t.Pos = t.Pos.Add(stride.Scale(d / Speed))
		}
	}
	t := transforms.Mut(walker)
	t.Pos = t.Pos.Add(stride)
}

// board makes a walker the child of the shuttle that it stands on, or of nothing.
func board(w *ecs.World, e ecs.Entity) {
	at, carrier := w.WorldTransform(e), ecs.Entity{}
	for shuttle := range ecs.StoreOf[Shuttle](w).All() {
		if w.WorldTransform(shuttle).Pos.Sub(at.Pos).Len() < DeckRadius {
			carrier = shuttle
		}
	}
	if carrier != w.Parent(e) && w.SetParent(e, carrier) == nil {
		w.SetWorldTransform(e, at)
	}
}
