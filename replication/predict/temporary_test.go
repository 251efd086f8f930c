package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// These tests draw entities that nobody owns, and that are predicted only while a shared system changes them.

var lossy = link.Conditions{Lag: lag, Loss: 5}

// shared adds a system to both worlds. Own gives the handle that one of the server's entities has in the world that it is running in.
func (r *rig) shared(name string, run func(w *ecs.World, own func(ecs.Entity) ecs.Entity)) {
	r.system(r.server, ecs.Shared, name, func() { run(r.server, func(e ecs.Entity) ecs.Entity { return e }) })
	r.system(r.world, ecs.Shared, name, func() { run(r.world, r.local) })
}

func TestAPushedCrateMovesWithThePlayer(t *testing.T) {
	for seed := range uint64(5) {
		r := newRig(t, seed, lossy)
		crate := r.place(ecs.Entity{}, at(3, 0))
		r.shared("push", func(w *ecs.World, own func(ecs.Entity) ecs.Entity) {
			for player := range predict.Inputs[duel.Control](w) {
				if reach := posOf(w, player).X + 1; w.Alive(own(crate)) && reach > posOf(w, own(crate)).X {
					ecs.StoreOf[ecs.Transform](w).Mut(own(crate)).Pos.X = reach
				}
			}
		})
		view := r.interpolate()
		f := r.film(view, crate)
		for range 3 {
			r.control(east)
			f.run(40)
			assert.True(t, predict.IsPredicted(r.world, r.local(crate)))
			assert.InDelta(t, 1, view.Transform(r.local(crate), r.Now()).Pos.X-view.Transform(r.ownsShip, r.Now()).Pos.X, 0.02, "they touch")
			r.control(duel.Control{})
			f.run(40)
			assert.False(t, predict.IsPredicted(r.world, r.local(crate)))
		}
		least, greatest := f.speeds(eastward)
		assert.Greater(t, least, -0.005, "seed %d", seed)
		assert.Less(t, greatest, 0.11, "seed %d", seed)
		assert.Equal(t, r.world.WorldTransform(r.local(crate)), f.last())
	}
}

func TestARefusedPushIsEasedBack(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	crate := r.place(ecs.Entity{}, at(3, 0))
	r.shared("push", func(w *ecs.World, own func(ecs.Entity) ecs.Entity) {
		for _, in := range predict.Inputs[duel.Control](w) {
			if in.Shield && w != r.server {
				ecs.StoreOf[ecs.Transform](w).Mut(own(crate)).Pos.X += 0.25
			}
		}
	})
	f := r.film(r.interpolate(), crate)
	r.control(duel.Control{Shield: true})
	f.run(4)
	r.control(duel.Control{})
	f.run(2)
	assert.Equal(t, at(4, 0), f.last())
	f.run(40)
	least, _ := f.speeds(eastward)
	assert.Greater(t, least, -0.15)
	assert.Equal(t, at(3, 0), f.last())
}

func TestThePlayerBoardsATurningShuttle(t *testing.T) {
	const sail, spin = 0.125, 0.01
	for seed := range uint64(5) {
		r := newRig(t, seed, lossy)
		view := r.interpolate()
		shuttle, rider := r.cruiser(at(-8, 2), 0, 0, false), r.place(ecs.Entity{}, at(0, 2))
		require.NoError(t, r.server.SetParent(rider, shuttle))
		r.shared("fly", func(w *ecs.World, own func(ecs.Entity) ecs.Entity) {
			if course := ecs.StoreOf[duel.Gauge](w).Get(own(shuttle)); course != nil && course.Level != 0 {
				cruise(w, own(shuttle), course)
			}
			for player, in := range predict.Inputs[duel.Control](w) {
				deck := ecs.Entity{}
				if in.Shield {
					deck = own(shuttle)
				}
				if w.Parent(player) != deck {
					reparent(t, w, player, deck)
				}
			}
		})
		r.steps(30)
		player, ship := &film{}, &film{}
		run := func(ticks int) {
			r.frames(ticks, func(now time.Time) {
				hull := view.Transform(r.local(shuttle), now)
				player.frames, ship.frames = append(player.frames, view.Transform(r.ownsShip, now)), append(ship.frames, hull)
				require.InDelta(t, 0, hull.Apply(ecs.Vec2{Y: 2}).Sub(view.Transform(r.local(rider), now).Pos).Len(), 1e-9)
			})
		}
		run(2)
		ecs.StoreOf[duel.Gauge](r.server).Set(shuttle, duel.Gauge{Level: sail, Needle: spin})
		run(60)
		require.True(t, predict.IsPredicted(r.world, r.local(shuttle)))
		r.control(duel.Control{Shield: true})
		run(30)
		require.Equal(t, r.local(shuttle), r.world.Parent(r.ownsShip))
		r.control(duel.Control{})
		run(30)
		least, greatest := ship.speeds(eastward)
		assert.GreaterOrEqual(t, least, 0.0, "seed %d", seed)
		assert.Less(t, greatest, 2*sail, "seed %d", seed)
		least, greatest = player.speeds(eastward)
		assert.Greater(t, least, -0.005, "seed %d", seed)
		assert.Less(t, greatest, 1.1*(sail+3*spin), "seed %d", seed)

		ecs.StoreOf[duel.Gauge](r.server).Set(shuttle, duel.Gauge{})
		run(90)
		require.False(t, predict.IsPredicted(r.world, r.local(shuttle)))
		_, greatest = ship.speeds(distance)
		assert.Less(t, greatest, 2*sail, "seed %d", seed)
		_, greatest = ship.speeds(func(from, to ecs.Transform) float64 { return math.Abs(turn(from, to)) })
		assert.Less(t, greatest, 2*spin, "seed %d", seed)
		assert.Equal(t, r.world.WorldTransform(r.local(shuttle)), ship.last())
	}
}

func TestAWalkerWhoseFieldIsPredictedWalksEvenly(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	speed := 0.25
	walker := r.mover(&speed)
	ecs.StoreOf[duel.Gauge](r.server).Set(walker, duel.Gauge{})
	r.shared("heal", func(w *ecs.World, own func(ecs.Entity) ecs.Entity) {
		for _, in := range predict.Inputs[duel.Control](w) {
			if in.Shield {
				ecs.StoreOf[duel.Gauge](w).Mut(own(walker)).Level++
			}
		}
	})
	view := r.interpolate()
	predict.Lerp[duel.Gauge](view, r.local(walker), r.Now())
	f := r.film(view, walker)
	r.control(duel.Control{Shield: true})
	f.run(3)
	gauge, _ := predict.Lerp[duel.Gauge](view, r.local(walker), r.Now().Add(interval/2))
	assert.InDelta(t, 2.5, gauge.Level, 0.1, "the field answers at once")
	f.run(20)
	r.control(duel.Control{})
	f.run(40)
	least, greatest := f.speeds(eastward)
	assert.InEpsilon(t, speed, least, 0.02)
	assert.InEpsilon(t, speed, greatest, 0.02)
}
