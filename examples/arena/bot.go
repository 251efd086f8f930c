package main

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/replication/predict"
)

// play makes a bot that wanders, and shoots at the nearest fighter on its screen.
// A client with a keyboard and a window would make the same calls.
func play(b *bots.Bot) func(*ecs.World) {
	if err := addShared(b.Client().World()); err != nil {
		b.Fail(err)
		return nil
	}
	screen := predict.NewInterpolator(b.Client().World(), predict.InterpolatorConfig{})
	var in Controls
	return func(w *ecs.World) {
		me, now := b.Client().Entity(), time.Now()
		if b.Rand().IntN(30) == 0 {
			in.Move = ecs.Vec2{X: 1}.Rotate(2 * math.Pi * b.Rand().Float64())
		}
		in.Fire = false
		nearest := bulletSpeed * bulletTime
		for e := range ecs.StoreOf[Fighter](w).All() {
			way := screen.Transform(e, now).Pos.Sub(w.WorldTransform(me).Pos)
			if e != me && way.Len() < nearest {
				nearest, in.Aim, in.Fire = way.Len(), math.Atan2(way.Y, way.X), true
			}
		}
		if err := predict.SetInput(w, in); err != nil {
			b.Fail(err)
		}
	}
}
