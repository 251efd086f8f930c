package predict_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/predict/internal/flight"
)

func TestAJumpIsDrawnSmoothly(t *testing.T) {
	for seed := range uint64(5) {
		r := newSpaceRig(t, seed, badLink)
		other := r.joinSpace(badLink)
		heights := map[string][]float64{}
		for name, c := range map[string]*simtest.Client{"its own": r.client, "another's": other} {
			view := predict.NewInterpolator(c.World(), predict.InterpolatorConfig{})
			require.NoError(t, c.RunFrames(120, func(now time.Time) {
				heights[name] = append(heights[name], view.Transform3(c.Replica().Local(r.ship), now).Pos.Z)
			}))
		}
		r.steps(60)
		const jumps = 5
		for range jumps {
			r.pilot(flight.Control{Jump: true})
			r.steps(2)
			r.pilot(flight.Control{})
			r.steps(50)
		}

		const top, frameSpeed = jumpSpeed * jumpSpeed / (2 * gravity), jumpSpeed / 4
		for name, z := range heights {
			var fastest float64
			var aloft, stalls, turns int
			for i := 2; i < len(z); i++ {
				fastest = max(fastest, math.Abs(z[i]-z[i-1]))
				if z[i] > 0.1*top && z[i] < 0.9*top {
					aloft++
					if math.Abs(z[i]-z[i-1]) < frameSpeed/8 {
						stalls++
					}
					if (z[i]-z[i-1])*(z[i-1]-z[i-2]) < 0 {
						turns++
					}
				}
			}
			assert.InDelta(t, top, slices.Max(z), 0.1, "seed %d, %s", seed, name)
			assert.Greater(t, aloft, jumps*65, "seed %d, %s", seed, name)
			assert.Less(t, fastest, 1.25*frameSpeed, "seed %d, %s: a height that was not smoothed would take a whole tick's climb", seed, name)
			assert.Zero(t, stalls, "seed %d, %s", seed, name)
			assert.Zero(t, turns, "seed %d, %s", seed, name)
		}
	}
}

func TestAQuatFieldBlendsByTheShortestArc(t *testing.T) {
	from := askew
	to := from.Mul(ecs.AxisAngle(yAxis, 2))
	for name, ends := range map[string][2]ecs.Quat{
		"plain": {from, to}, "negated": {from, negated(to)}, "from zero": {{}, negated(ecs.AxisAngle(yAxis, 2))},
	} {
		r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
		e, turrets := r.place3(ecs.Entity{}, ecs.Transform3{Rot: ends[0]}), ecs.StoreOf[flight.Turret](r.server)
		turrets.Set(e, flight.Turret{Facing: ends[0]})
		view, history := r.interpolate(), predict.NewHistory(r.server, predict.HistoryConfig{})
		predict.Lerp[flight.Turret](view, r.local(e), r.Now())

		// Heat says how far the blend has come.
		between := map[string]int{}
		check := func(by string, turret flight.Turret, rot ecs.Quat) {
			q := turret.Facing
			assert.InDelta(t, 1, q.X*q.X+q.Y*q.Y+q.Z*q.Z+q.W*q.W, 1e-9, "%s, %s", name, by)
			assert.InDelta(t, 0, q.AngleTo(ends[0].Mul(ecs.AxisAngle(yAxis, 2*turret.Heat))), 1e-6, "%s, %s", name, by)
			assert.InDelta(t, turret.Heat, turret.Needle, 1e-9, "%s, %s", name, by)
			assert.Less(t, q.AngleTo(rot), 0.25*degree, "%s, %s: a transform turns alike", name, by)
			if turret.Heat > 0.01 && turret.Heat < 0.99 {
				between[by]++
			}
		}
		r.system(r.server, ecs.ServerSide, "rewind", func() {
			turret, _ := predict.Rewind[flight.Turret](history, r.ship, e)
			check("rewound", turret, history.Seen3(r.ship, e).Rot)
		})
		r.steps(30)
		r.place3(e, ecs.Transform3{Rot: ends[1]})
		turrets.Set(e, flight.Turret{Heat: 1, Facing: ends[1], Needle: 1})
		r.frames(20, func(now time.Time) {
			turret, _ := predict.Lerp[flight.Turret](view, r.local(e), now)
			check("drawn", turret, view.Transform3(r.local(e), now).Rot)
		})
		assert.GreaterOrEqual(t, between["drawn"], framesPerTick-1, name)
		assert.Positive(t, between["rewound"], name)
	}
}

func TestACorrectionIsEasedInSpace(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	r.place3(r.ship, ecs.Transform3{Rot: askew})
	view := r.interpolate()
	r.steps(30)
	want := ecs.Transform3{Pos: zAxis.Scale(2), Rot: negated(askew.Mul(ecs.AxisAngle(xAxis, 3)))}
	r.place3(r.ship, want)
	frames := r.film3(view, r.ship, 30)
	speed, spin := fastest(frames)
	assert.InDelta(t, 2.0/9, speed, 0.01, "an ease takes 9 ticks")
	assert.InDelta(t, 3.0/9, spin, 0.01)
	assert.Less(t, frames[len(frames)-1].Rot.AngleTo(want.Rot), 0.001*degree)

	r.place3(r.ship, ecs.Transform3{Pos: zAxis.Scale(50)})
	speed, _ = fastest(r.film3(view, r.ship, 30))
	assert.InDelta(t, 48*framesPerTick, speed, 0.01, "a teleport along Z jumps")
}

func TestASteadySpinIsCarriedOnThroughLosses(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	e, turn := r.place3(ecs.Entity{}, ecs.Transform3{Rot: askew}), ecs.Vec3{X: 0.06, Y: -0.08}
	r.system(r.server, ecs.ServerSide, "spin", func() { steer(r.server, e, turn, 0) })
	view := r.interpolate()
	r.client.Block(simtest.ToClient)
	frames := r.film3(view, e, 8)
	r.client.Block(0)
	frames = append(frames, r.film3(view, e, 30)...)
	for i, to := range frames[1:] {
		want := frames[i].Rot.Mul(ecs.AxisAngle(turn, turn.Len()/framesPerTick))
		require.Less(t, to.Rot.AngleTo(want)*framesPerTick, 0.6*turn.Len(), "frame %d", i)
	}
}

func TestBoardingATumblingGridCannotBeSeen(t *testing.T) {
	for _, flatRider := range []bool{false, true} {
		r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
		grid, rider := r.place3(ecs.Entity{}, ecs.Transform3{Pos: zAxis, Rot: askew}), r.place(ecs.Entity{}, at(2, 1))
		if !flatRider {
			r.place3(rider, ecs.Transform3{Pos: ecs.Vec3{X: 2, Z: -1}, Rot: ecs.Quat{X: 1, W: 2}})
		}
		ecs.StoreOf[ecs.Grid](r.server).Set(grid, ecs.Grid{})
		turn := ecs.Vec3{X: 0.03, Z: 0.04}
		r.system(r.server, ecs.ServerSide, "tumble", func() { steer(r.server, grid, turn, 0.05) })
		view := r.interpolate()
		frames := r.film3(view, rider, 5)
		for _, parent := range []ecs.Entity{grid, {}} {
			stood := r.server.WorldTransform3(rider)
			require.NoError(t, r.server.SetParent(rider, parent))
			r.server.SetWorldTransform3(rider, stood)
			frames = append(frames, r.film3(view, rider, 30)...)
		}
		speed, spin := fastest(frames)
		assert.InDelta(t, turn.Len(), spin, 0.5*degree)
		assert.Less(t, speed, 0.05+3*turn.Len())
		assert.Less(t, frames[len(frames)-1].Pos.Sub(r.server.WorldTransform3(rider).Pos).Len(), 1.0/64)
	}
}

// The game is the 2D one, whose interpolator and history have yet to meet a Transform3.
func TestTheFirstTransform3DisturbsNothing(t *testing.T) {
	play := func(meets bool) (drawn, seen []ecs.Transform3) {
		r, view := newHarbour(t, link.Conditions{Lag: lag})
		raft, history := r.cruiser(at(0, 0), 0.1, 0.05, false), predict.NewHistory(r.server, predict.HistoryConfig{})
		require.NoError(t, r.server.SetParent(r.ship, raft))
		r.system(r.server, ecs.ServerSide, "look", func() { seen = append(seen, history.Seen3(r.ship, r.ship)) })
		r.steps(30)
		r.place(r.ship, ecs.Transform{Pos: ecs.Vec2{X: 1, Y: 1}, Angle: 2})
		corrections := r.stats().MispredictedTicks
		require.NoError(t, r.Await(func() bool { return r.stats().MispredictedTicks > corrections }))
		drawn = r.film3(view, r.ship, 2) // the ease has begun
		for _, w := range []*ecs.World{r.server, r.world} {
			if e := w.Spawn(); meets {
				ecs.StoreOf[ecs.Transform3](w).Set(e, ecs.Transform3{})
			}
		}
		drawn = append(drawn, r.film3(view, r.ship, 20)...)
		assert.InDelta(t, 0, turn(view.Transform(r.ownsShip, r.Now()), view.Transform3(r.ownsShip, r.Now()).In2D()), 1e-9)
		return drawn, seen
	}
	wantDrawn, wantSeen := play(false)
	drawn, seen := play(true)
	want, got := append(wantDrawn, wantSeen...), append(drawn, seen...)
	require.Len(t, got, len(want))
	for i := range want {
		require.InDelta(t, 0, got[i].Pos.Sub(want[i].Pos).Len()+got[i].Rot.AngleTo(want[i].Rot), 1e-9, "sample %d", i)
	}
}

func TestAChangeOfKindCannotBeSeen(t *testing.T) {
	for _, predicted := range []bool{false, true} {
		r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
		e := r.place(ecs.Entity{}, at(0, 0))
		drift := func(w *ecs.World, e ecs.Entity) {
			t := w.WorldTransform(e)
			t.Pos.X, t.Angle = t.Pos.X+0.1, t.Angle+0.1
			if predict.Tick(w)/7%2 == 0 {
				w.SetWorldTransform(e, t)
			} else {
				w.SetWorldTransform3(e, t.In3D())
			}
		}
		if predicted {
			r.bothSides(e, drift)
		} else {
			r.system(r.server, ecs.ServerSide, "drift", func() { drift(r.server, e) })
		}
		view := r.interpolate()
		r.client.FailOnMisprediction(true)
		r.steps(60)
		frames := r.film3(view, e, 60)
		for i, to := range frames[1:] {
			require.InDelta(t, 0.1, framesPerTick*(to.Pos.X-frames[i].Pos.X), 0.02, "predicted %t, frame %d", predicted, i)
			require.InDelta(t, 0.1, framesPerTick*to.Rot.AngleTo(frames[i].Rot), 0.02, "predicted %t, frame %d", predicted, i)
		}
	}
}

func TestDrawingInSpaceAllocatesNothing(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	e, history := r.place3(ecs.Entity{}, ecs.Transform3{}), predict.NewHistory(r.server, predict.HistoryConfig{})
	require.NoError(t, r.server.SetParent(e, r.ship))
	r.pilot(flight.Control{Turn: yAxis.Scale(0.1), Speed: 0.1})
	view := r.interpolate()
	local := r.local(e)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		view.Transform3(local, r.Now())
		history.Seen3(r.ship, e)
	}))
}

func TestAnEntityThatReturnsAsTheOtherKindStartsAtItsNewPlace(t *testing.T) {
	r := newSpaceRig(t, 1, link.Conditions{Lag: lag})
	e := r.place(ecs.Entity{}, at(0, 0))
	view := r.interpolate()
	local, due := r.local(e), predict.Tick(r.world)+2
	r.system(r.world, ecs.Shared, "delete", func() {
		if predict.Tick(r.world) == due {
			r.world.Delete(local) // which the server does not
		}
	})
	require.NoError(t, r.Await(func() bool { return r.server.Tick() == due }))
	require.False(t, r.world.Alive(local))
	r.place3(e, ecs.Transform3{Pos: zAxis})
	require.NoError(t, r.Await(func() bool { return r.world.Alive(local) }))
	assert.Equal(t, zAxis, view.Transform3(local, r.Now()).Pos)
}
