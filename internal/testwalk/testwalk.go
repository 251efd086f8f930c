// Package testwalk is a small predicted game for the tests of sessions: its players walk, shoot and give orders.
package testwalk

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Walk is what a player does.
//
//tickwire:input
type Walk struct {
	Way  ecs.Vec2 // in units a tick
	Fire bool
	At   ecs.Entity
}

// Order is a numbered command. It deletes its target, if it has one.
//
//tickwire:command
type Order struct {
	N      int
	Target ecs.Entity
}

// A Walker is a player.
//
//tickwire:component
type Walker struct {
	LastOrder int `net:"sync"`
}

// A Shot is a predicted spawn that lasts for ShotLife ticks.
//
//tickwire:component
type Shot struct {
	Until ecs.Tick `net:"sync"`
}

// ShotLife is in ticks.
const ShotLife = 20

// Setup adds the shared system to a server's or a client's world.
func Setup(w *ecs.World) error { return w.AddSystem(ecs.System{Name: "walk", Run: play}) }

func play(w *ecs.World) {
	transforms, shots := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[Shot](w)
	for e, shot := range shots.All() {
		if predict.Tick(w) >= shot.Until && ecs.StoreOf[predict.Predicted](w).Has(e) {
			w.QueueDelete(e)
		}
	}
	for player, in := range predict.Inputs[Walk](w) {
		if in.Way != (ecs.Vec2{}) {
			t := transforms.Mut(player)
			t.Pos = t.Pos.Add(in.Way)
		}
		if in.Fire {
			shot := predict.Spawn(w, player)
			transforms.Set(shot, *transforms.Get(player))
			shots.Set(shot, Shot{predict.Tick(w) + ShotLife})
		}
	}
	for player, order := range predict.Commands[Order](w) {
		ecs.StoreOf[Walker](w).Mut(player).LastOrder = order.N
		w.QueueDelete(order.Target)
	}
}

// SpawnWalker makes a walker at the origin.
func SpawnWalker(w *ecs.World) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
	ecs.StoreOf[Walker](w).Set(e, Walker{})
	return e
}
