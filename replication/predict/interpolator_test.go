package predict_test

import (
	"fmt"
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

const framesPerTick = 4

// frames runs ticks, and calls draw at the time of each frame between them.
func (r *rig) frames(ticks int, draw func(now time.Time)) {
	for range ticks {
		r.steps(1)
		for i := range time.Duration(framesPerTick) {
			draw(r.Now().Add(i * interval / framesPerTick))
		}
	}
}

// strides returns how far an entity is drawn to move along X in each frame.
func (r *rig) strides(view *predict.Interpolator, e ecs.Entity, ticks int) []float64 {
	var strides []float64
	last := math.NaN()
	r.frames(ticks, func(now time.Time) {
		x := view.Transform(e, now).Pos.X
		strides, last = append(strides, x-last), x
	})
	return strides[1:]
}

func (r *rig) interpolate() *predict.Interpolator {
	view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
	r.steps(30)
	return view
}

func TestSteadyMotionNeverStallsOrStepsBack(t *testing.T) {
	for _, crowd := range []int{0, 400} { // the crowd makes each tick take several packets
		for seed := range uint64(10 - crowd/50) {
			t.Run(fmt.Sprintf("crowd %d, seed %d", crowd, seed), func(t *testing.T) {
				r := newRig(t, seed, link.Conditions{Lag: lag, Loss: 5, Jitter: 20 * time.Millisecond})
				speed := 0.2
				for range crowd {
					r.mover(&speed)
				}
				e := r.mover(&speed)
				view := r.interpolate()
				r.steps(30)
				for i, stride := range r.strides(view, r.local(e), 900) {
					require.InEpsilon(t, speed/framesPerTick, stride, 0.5, "frame %d", i)
				}
			})
		}
	}
}

func TestALowUpdateRateIsStillSmooth(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.client.Session().Conn().SetUpdateRate(10)
	speed := 0.25
	e := r.mover(&speed)
	view := r.interpolate()
	r.steps(200)
	before := r.client.Session().Peer().Stats().Packets
	for _, stride := range r.strides(view, r.local(e), 90) {
		require.InEpsilon(t, speed/framesPerTick, stride, 0.11)
	}
	assert.EqualValues(t, 30, r.client.Session().Peer().Stats().Packets-before)
}

func TestRestIsNotTakenForLoss(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	speed := 0.0
	e := r.mover(&speed)
	view := r.interpolate()
	r.system(r.server, ecs.ServerSide, "stop and go", func() { speed = 0.25 * float64(r.server.Tick()/13%2) })
	for _, stride := range r.strides(view, r.local(e), 100) {
		// It neither overshoots where it stops, nor creeps or jumps when it starts.
		require.GreaterOrEqual(t, stride, 0.0)
		require.LessOrEqual(t, stride, 0.25/framesPerTick+1e-6)
		require.True(t, stride < 1e-6 || stride > 0.25/framesPerTick-1e-6, "a stride of %v", stride)
	}
}

func TestExtrapolationIsBounded(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	speed := 0.25
	e := r.mover(&speed)
	view := r.interpolate()
	require.NoError(t, r.client.Link.Set(link.Conditions{Partition: true}))
	r.steps(30)
	assert.InDelta(t, posOf(r.world, r.local(e)).X+7.5*speed, view.Transform(r.local(e), r.Now()).Pos.X, 1e-6)
}

func TestTeleportsEntriesAndNewParentsSnap(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	view := r.interpolate()
	raft, e := r.place(ecs.Entity{}, at(100, 0)), r.place(ecs.Entity{}, at(7, 0))
	var seen []float64
	watch := func() {
		r.frames(15, func(now time.Time) {
			if x := view.Transform(r.local(e), now).Pos.X; r.world.Alive(r.local(e)) && (len(seen) == 0 || x != seen[len(seen)-1]) {
				seen = append(seen, x)
			}
		})
	}
	watch()
	r.place(e, at(20, 0))
	watch()
	r.place(e, at(21, 0))
	require.NoError(t, r.server.SetParent(e, raft))
	watch()
	assert.Equal(t, []float64{7, 20, 121}, seen)
}

func TestAnglesAndLerpFieldsGoTheShortWay(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	e, gauges := r.place(ecs.Entity{}, ecs.Transform{Angle: 3}), ecs.StoreOf[duel.Gauge](r.server)
	gauges.Set(e, duel.Gauge{Level: 10, Needle: 3})
	view := r.interpolate()
	_, ok := predict.Lerp[duel.Gauge](view, r.ownsShip, r.Now())
	assert.False(t, ok)

	r.place(e, ecs.Transform{Angle: -3})
	gauges.Set(e, duel.Gauge{Level: 20, Needle: -3, Log: []string{"new"}})
	between := 0
	r.frames(15, func(now time.Time) {
		gauge, ok := predict.Lerp[duel.Gauge](view, r.local(e), now)
		require.True(t, ok)
		assert.GreaterOrEqual(t, math.Abs(gauge.Needle), 3.0)
		assert.InDelta(t, gauge.Needle, view.Transform(r.local(e), now).Angle, 1e-3)
		if gauge.Level > 10.1 && gauge.Level < 19.9 {
			between++
			assert.Equal(t, []string{"new"}, gauge.Log)
			assert.Equal(t, 20.0, ecs.StoreOf[duel.Gauge](r.world).Get(r.local(e)).Level)
		}
	})
	assert.GreaterOrEqual(t, between, framesPerTick-1)
}

func TestThePlayerAndWhatItCarriesEaseOutOfACorrection(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	carried := r.server.Spawn()
	require.NoError(t, r.server.SetParent(carried, r.ship))
	view := r.interpolate()
	r.place(r.ship, at(1, 0))
	total := 0.0
	for _, stride := range r.strides(view, r.local(carried), 60) {
		require.InDelta(t, 0.04, stride, 0.0401)
		total += stride
	}
	assert.InDelta(t, 1, total, 1e-4)
}
