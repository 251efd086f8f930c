package main

import (
	"errors"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// Speeds are in units a tick, and times in ticks.
const (
	wall        = 24.0 // the arena reaches this far each way
	runSpeed    = 0.2
	bulletSpeed = 0.8 // less than a fighter's width, so that it can't jump over one
	radius      = 0.5 // of a fighter
	fullHealth  = 3
	magazine    = 6
	shotTime    = 8
	reloadTime  = 45
	bulletTime  = 20
)

// addShared adds the systems that the server runs for everyone, and a client runs ahead for its own player.
func addShared(w *ecs.World) error {
	bullets := ecs.NewQuery2[ecs.Transform, Bullet](w, ecs.With[predict.Predicted]())
	fly := func(w *ecs.World) {
		for e, row := range bullets.All() {
			if predict.Tick(w) >= row.B().Expires {
				w.Delete(e)
				continue
			}
			row.MutA().Pos = row.A().Apply(ecs.Vec2{X: bulletSpeed})
		}
	}
	return errors.Join(
		w.AddSystem(ecs.System{Name: "run", Run: run}),
		w.AddSystem(ecs.System{Name: "shoot", Run: shoot}),
		w.AddSystem(ecs.System{Name: "fly", Run: fly}),
	)
}

func run(w *ecs.World) {
	for player, in := range predict.Inputs[Controls](w) {
		// An input is the client's word: it is finite, but may be far too long.
		at := ecs.StoreOf[ecs.Transform](w).Mut(player)
		to := at.Pos.Add(in.Move.Scale(runSpeed / max(in.Move.Len(), 1)))
		at.Pos = ecs.Vec2{X: min(max(to.X, -wall), wall), Y: min(max(to.Y, -wall), wall)}
		at.Angle = math.Remainder(in.Aim, 2*math.Pi)
	}
}

func shoot(w *ecs.World) {
	places, guns := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[Gun](w)
	now := predict.Tick(w)
	for player, in := range predict.Inputs[Controls](w) {
		if now < guns.Get(player).ReadyAt {
			continue
		}
		if guns.Get(player).Ammo == 0 {
			guns.Mut(player).Ammo = magazine
		}
		if !in.Fire {
			continue
		}
		gun := guns.Mut(player)
		gun.Ammo--
		gun.ReadyAt = now + shotTime
		if gun.Ammo == 0 {
			gun.ReadyAt = now + reloadTime
		}
		bullet := predict.Spawn(w, player)
		places.Set(bullet, *places.Get(player))
		ecs.StoreOf[Bullet](w).Set(bullet, Bullet{Shooter: player, Expires: now + bulletTime})
	}
}
