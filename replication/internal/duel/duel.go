// Package duel is a small game for the tests of prediction and replays.
// The frozen replay depends on its networked types, which therefore must not change.
package duel

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

//go:generate go tool tickwire-gen

// Control is what a player does.
//
//tickwire:input
type Control struct {
	Thrust       ecs.Vec2 `net:"quant=0.001"`
	Fire, Shield bool
}

// Emote is a second input type.
//
//tickwire:input
type Emote struct {
	Text string `net:"max=1000"`
	At   ecs.Entity
}

// A Ship is a player.
//
//tickwire:component
type Ship struct {
	Velocity ecs.Vec2 `net:"sync,quant=0.0001"`
	ReadyAt  ecs.Tick `net:"sync,owner"`
	Health   int      `net:"sync"`
}

// Shielded is on a ship for as long as it asks.
//
//tickwire:component
type Shielded struct{}

// Jammed keeps a ship from shielding, firing and moving. Its client is not told.
//
//tickwire:component local
type Jammed struct{}

// A Bullet flies straight for a time.
//
//tickwire:component
type Bullet struct {
	Step  ecs.Vec2 `net:"sync"`
	Until ecs.Tick `net:"sync"`
}

// A Gauge has fields to interpolate.
//
//tickwire:component
type Gauge struct {
	Level  float64  `net:"sync,lerp"`
	Needle float64  `net:"sync,lerp=angle"`
	Log    []string `net:"sync"`
	Secret string   `net:"sync,owner"`
}

// Notice goes to clients.
//
//tickwire:event toclient
type Notice struct {
	Text  string
	About ecs.Entity
}

// Say goes to the server.
//
//tickwire:event toserver
type Say struct{ Text string }

// These are in ticks.
const (
	Reload     = 5
	BulletLife = 20
)

// Setup adds the shared systems to a server's or a client's world.
func Setup(w *ecs.World) error {
	bullets := ecs.NewQuery2[Bullet, ecs.Transform](w, ecs.With[predict.Predicted]())
	return w.AddSystem(ecs.System{Name: "duel", Run: func(w *ecs.World) {
		for e, row := range bullets.All() {
			row.MutB().Pos = row.B().Pos.Add(row.A().Step)
			if predict.Tick(w) >= row.A().Until {
				w.QueueDelete(e)
			}
		}
		for e, in := range predict.Inputs[Control](w) {
			if !ecs.StoreOf[Jammed](w).Has(e) {
				fly(w, e, in)
			}
		}
	}})
}

func fly(w *ecs.World, e ecs.Entity, in *Control) {
	transforms, shields := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[Shielded](w)
	ship, t := ecs.StoreOf[Ship](w).Mut(e), transforms.Mut(e)
	ship.Velocity = ship.Velocity.Scale(0.3).Add(in.Thrust.Scale(0.7))
	t.Pos = t.Pos.Add(ship.Velocity)
	t.Angle += ship.Velocity.X / 3

	if in.Shield {
		shields.Set(e, Shielded{})
	} else {
		shields.Remove(e)
	}
	if now := predict.Tick(w); in.Fire && now >= ship.ReadyAt {
		ship.ReadyAt = now + Reload
		bullet := predict.Spawn(w, e)
		transforms.Set(bullet, *t)
		ecs.StoreOf[Bullet](w).Set(bullet, Bullet{ecs.Vec2{X: 0.3}.Rotate(t.Angle), now + BulletLife})
	}
}

// SpawnShip makes a ship at the origin.
func SpawnShip(w *ecs.World) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
	ecs.StoreOf[Ship](w).Set(e, Ship{Health: 100})
	return e
}
