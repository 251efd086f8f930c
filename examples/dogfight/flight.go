package main

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// Lengths are in units, angles in radians, and times in ticks.
const (
	fieldRadius = 40.0 // beyond it, a ship is pulled back
	thrust      = 0.02
	drag        = 0.04 // so the top speed is 15 units a second
	turnRate    = 0.1
	shipRadius  = 1.5
	laserRange  = 30.0
	laserDelay  = 10
	fullHull    = 3
)

// nose is the direction in which a ship flies and fires, in its own frame.
var nose = ecs.Vec3{X: 1}

// addFlight adds the system that the server runs for every ship, and a client runs ahead for its own.
func addFlight(w *ecs.World) error { return w.AddSystem(ecs.System{Name: "fly", Run: fly}) }

func fly(w *ecs.World) {
	places, ships := ecs.StoreOf[ecs.Transform3](w), ecs.StoreOf[Ship](w)
	for e, stick := range predict.Inputs[Stick](w) {
		at, ship := places.Mut(e), ships.Mut(e)
		// An input is the client's word: it is finite, but may be far too long.
		at.Rot = at.Rot.Mul(ecs.AxisAngle(stick.Turn, turnRate*min(stick.Turn.Len(), 1)))

		ship.Velocity = ship.Velocity.Scale(1 - drag)
		if stick.Thrust {
			ship.Velocity = ship.Velocity.Add(at.Rot.Rotate(nose).Scale(thrust))
		}
		if distance := at.Pos.Len(); distance > fieldRadius {
			ship.Velocity = ship.Velocity.Sub(at.Pos.Scale(2 * thrust / distance))
		}
		at.Pos = at.Pos.Add(ship.Velocity)

		if now := predict.Tick(w); stick.Fire && now >= ship.FiredAt+laserDelay {
			ship.FiredAt = now
		}
	}
}
