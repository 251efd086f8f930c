package main

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/replication/predict"
)

// newPilot makes a bot that chases the nearest ship on its screen. A client with a joystick and a window would make the same calls.
func newPilot(b *bots.Bot) func(*ecs.World) {
	if err := addFlight(b.Client().World()); err != nil {
		b.Fail(err)
		return nil
	}
	screen := predict.NewInterpolator(b.Client().World(), predict.InterpolatorConfig{})
	return func(w *ecs.World) {
		if err := predict.SetInput(w, chase(w, screen, b.Client().Entity(), time.Now())); err != nil {
			b.Fail(err)
		}
	}
}

// chase steers a ship towards the nearest other, or else the middle of the field, and fires when one is in line.
func chase(w *ecs.World, screen *predict.Interpolator, me ecs.Entity, now time.Time) Stick {
	own := w.WorldTransform3(me)
	way, nearest := own.Unapply(ecs.Vec3{}), math.Inf(1)
	for e := range ecs.StoreOf[ecs.Transform3](w).All() {
		if to := own.Unapply(screen.Transform3(e, now).Pos); e != me && to.Len() < nearest {
			way, nearest = to, to.Len()
		}
	}
	stick, axis := Stick{Thrust: way.Len() > laserRange/3}, nose.Cross(way)
	if offLine := axis.Len(); offLine > 0 {
		stick.Turn = axis.Scale(min(math.Atan2(offLine, way.X)/turnRate, 1) / offLine)
	}
	stick.Fire = nearest < laserRange && way.X > 0 && axis.Len() < shipRadius
	return stick
}
