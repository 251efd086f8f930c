package predict_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// A film is where one entity was drawn in each frame.
type film struct {
	r      *rig
	view   *predict.Interpolator
	entity ecs.Entity // the server's
	frames []ecs.Transform
}

// film starts with a few ticks, so that whatever happens next has frames before it.
func (r *rig) film(view *predict.Interpolator, e ecs.Entity) *film {
	f := &film{r: r, view: view, entity: e}
	f.run(2)
	return f
}

func (f *film) run(ticks int) {
	f.r.frames(ticks, func(now time.Time) { f.frames = append(f.frames, f.view.Transform(f.r.local(f.entity), now)) })
}

func (f *film) last() ecs.Transform { return f.frames[len(f.frames)-1] }

// speeds returns the least and the greatest of some measure of the change between frames, scaled to a tick.
func (f *film) speeds(measure func(from, to ecs.Transform) float64) (least, greatest float64) {
	var all []float64
	for i := 1; i < len(f.frames); i++ {
		all = append(all, framesPerTick*measure(f.frames[i-1], f.frames[i]))
	}
	return slices.Min(all), slices.Max(all)
}

func eastward(from, to ecs.Transform) float64 { return to.Pos.X - from.Pos.X }
func distance(from, to ecs.Transform) float64 { return to.Pos.Sub(from.Pos).Len() }
func turn(from, to ecs.Transform) float64     { return math.Remainder(to.Angle-from.Angle, 2*math.Pi) }

// cruise moves an entity that has a gauge: Level is its speed along its parent's X, and Needle its rate of turn.
func cruise(w *ecs.World, e ecs.Entity, course *duel.Gauge) {
	t := ecs.StoreOf[ecs.Transform](w).Mut(e)
	t.Pos.X, t.Angle = t.Pos.X+course.Level, t.Angle+course.Needle
}

// newHarbour returns a rig in which entities cruise. The client predicts those that it has been handed.
func newHarbour(t testing.TB, conditions link.Conditions) (*rig, *predict.Interpolator) {
	return newSeededHarbour(t, 1, conditions)
}

func newSeededHarbour(t testing.TB, seed uint64, conditions link.Conditions) (*rig, *predict.Interpolator) {
	r := newRig(t, seed, conditions)
	for _, w := range []*ecs.World{r.server, r.world} {
		r.system(w, ecs.Shared, "cruise", func() {
			for e, course := range ecs.StoreOf[duel.Gauge](w).All() {
				if w == r.server || ecs.StoreOf[predict.Predicted](w).Has(e) {
					cruise(w, e, course)
				}
			}
		})
	}
	return r, r.interpolate()
}

func (r *rig) cruiser(start ecs.Transform, speed, turn float64, predicted bool) ecs.Entity {
	e := r.place(ecs.Entity{}, start)
	ecs.StoreOf[duel.Gauge](r.server).Set(e, duel.Gauge{Level: speed, Needle: turn})
	r.hand(e, predicted)
	return e
}

// hand has the client start or stop predicting an entity.
func (r *rig) hand(e ecs.Entity, predicted bool) {
	r.client.Session().View().Own(e, predicted)
	if predicted {
		ecs.StoreOf[predict.Predicted](r.server).Set(e, predict.Predicted{})
	} else {
		ecs.StoreOf[predict.Predicted](r.server).Remove(e)
	}
}

// reparent leaves the entity where it stands.
func reparent(t testing.TB, w *ecs.World, e, parent ecs.Entity) {
	stood := w.WorldTransform(e)
	require.NoError(t, w.SetParent(e, parent))
	w.SetWorldTransform(e, stood)
}

func TestACorrectionIsEasedInRotation(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.place(r.ship, ecs.Transform{Angle: 2.5})
	f := r.film(r.interpolate(), r.ship)
	r.place(r.ship, ecs.Transform{Angle: -2.5})
	f.run(30)
	least, greatest := f.speeds(turn)
	assert.GreaterOrEqual(t, least, -1e-9, "it turns the short way")
	assert.Less(t, greatest, 0.2)
	assert.InDelta(t, 0, turn(f.last(), ecs.Transform{Angle: -2.5}), 1e-3)
}

func TestACorrectionOfSpeedIsEasedHoweverFarItGoes(t *testing.T) {
	r, view := newHarbour(t, link.Conditions{Lag: 2 * lag})
	e := r.cruiser(at(0, 0), 0, 0, true)
	r.steps(30)
	f := r.film(view, e)
	ecs.StoreOf[duel.Gauge](r.server).Mut(e).Level = 1 // the client is over ten units out when it hears
	f.run(60)
	least, greatest := f.speeds(eastward)
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, greatest, 2.0)
}

func TestAPredictedEntityThatTeleportsJumps(t *testing.T) {
	for _, by := range []string{"the server", "a shared system"} {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		f := r.film(r.interpolate(), r.ship)
		if by == "the server" {
			r.place(r.ship, at(10, 0))
		} else {
			when := predict.Tick(r.world) + 3
			for w, e := range map[*ecs.World]ecs.Entity{r.server: r.ship, r.world: r.ownsShip} {
				r.system(w, ecs.Shared, "blink", func() {
					if predict.Tick(w) == when {
						ecs.StoreOf[ecs.Transform](w).Set(e, at(10, 0))
					}
				})
			}
		}
		f.run(30)
		assert.Equal(t, []ecs.Transform{at(0, 0), at(10, 0)}, slices.Compact(f.frames), by)
	}
}

func TestAChangeOfTimeIsEasedBothWays(t *testing.T) {
	for _, speed := range []float64{0.125, 1} {
		r, view := newHarbour(t, link.Conditions{Lag: lag})
		e := r.cruiser(at(-100, 0), speed, 0.05, false)
		r.steps(30)
		f := r.film(view, e)
		ahead := func() float64 { return (f.last().Pos.X - posOf(r.server, e).X) / speed }
		for range 2 {
			r.hand(e, true)
			f.run(45)
			assert.Greater(t, ahead(), 0.0, "it is in predicted time")
			r.hand(e, false)
			f.run(45)
			assert.Less(t, ahead(), -2.0, "it is in interpolated time")
		}
		least, greatest := f.speeds(eastward)
		assert.Greater(t, least, 0.0)
		assert.Less(t, greatest, 2.5*speed)
		least, greatest = f.speeds(turn)
		assert.Greater(t, least, 0.0)
		assert.Less(t, greatest, 2.5*0.05)
	}
}

func TestAnEntityAtRestStaysPutWhenItsTimeChanges(t *testing.T) {
	r, view := newHarbour(t, link.Conditions{Lag: lag})
	e := r.cruiser(at(0, 0), 0.25, 0, true)
	r.steps(30)
	ecs.StoreOf[duel.Gauge](r.server).Remove(e)
	r.steps(45)
	f := r.film(view, e)
	for _, predicted := range []bool{false, true, false} {
		r.hand(e, predicted)
		f.run(20)
	}
	assert.Equal(t, []ecs.Transform{r.server.WorldTransform(e)}, slices.Compact(f.frames))
}

func TestAChangeOfParentIsNotSeen(t *testing.T) {
	const walk, sail, spin = 0.25, 0.125, 0.002
	for i := range 8 {
		riderPredicted, raftPredicted, sinks := i&1 != 0, i&2 != 0, i&4 != 0
		t.Run(fmt.Sprintf("rider predicted %t, raft predicted %t, sinks %t", riderPredicted, raftPredicted, sinks), func(t *testing.T) {
			r, view := newHarbour(t, link.Conditions{Lag: lag})
			raft := r.cruiser(at(20, 3), sail, spin, raftPredicted)
			rider := r.cruiser(at(0, 0), walk, 0, riderPredicted)
			r.steps(60)
			f := r.film(view, rider)
			reparent(t, r.server, rider, raft)
			f.run(45)
			reparent(t, r.server, rider, ecs.Entity{})
			if sinks {
				r.server.Delete(raft)
			}
			f.run(45)

			least, greatest := f.speeds(eastward)
			if !riderPredicted && !raftPredicted {
				assert.InDelta(t, walk, least, 0.03)
				assert.InDelta(t, walk+sail, greatest, 0.03)
			}
			assert.Greater(t, least, walk/3)
			assert.Less(t, greatest, 1.5*(walk+sail))
			least, greatest = f.speeds(turn)
			assert.Less(t, max(-least, greatest), 2*spin)
		})
	}
}

func TestAParentAndChildMayChangePlaces(t *testing.T) {
	for _, predicted := range []bool{false, true} {
		r, view := newHarbour(t, link.Conditions{Lag: lag})
		bicycle, rider := r.cruiser(at(30, 0), 0, 0, predicted), r.cruiser(at(1, 0), 0, 0, predicted)
		require.NoError(t, r.server.SetParent(rider, bicycle))
		r.steps(30)
		reparent(t, r.server, rider, ecs.Entity{})
		reparent(t, r.server, bicycle, rider)
		r.frames(30, func(now time.Time) {
			require.InDelta(t, 30, view.Transform(r.local(bicycle), now).Pos.X, 1e-6)
			require.InDelta(t, 31, view.Transform(r.local(rider), now).Pos.X, 1e-6)
		})
		assert.Equal(t, r.local(rider), r.world.Parent(r.local(bicycle)))
	}
}

func TestAChangeOfMapJumps(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.client.Session().View().SeeAll(true)
	cellar, e := r.place(ecs.Entity{}, at(0, 0)), r.place(ecs.Entity{}, at(1, 0))
	ecs.StoreOf[ecs.Map](r.server).Set(cellar, ecs.Map{})
	f := r.film(r.interpolate(), e)
	require.NoError(t, r.server.SetParent(e, cellar))
	r.place(e, at(3, 0))
	f.run(20)
	assert.Equal(t, []ecs.Transform{at(1, 0), at(3, 0)}, slices.Compact(f.frames))
}

// cut drops every packet while some ticks are run.
func (r *rig) cut(run func(ticks int), ticks int) {
	require.NoError(r.t, r.client.Link.Set(link.Conditions{Partition: true}))
	run(ticks)
	require.NoError(r.t, r.client.Link.Set(link.Conditions{}))
}

func TestOnlySteadyMotionIsExtrapolated(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	e, gauges := r.place(ecs.Entity{}, at(0, 0)), ecs.StoreOf[duel.Gauge](r.server)
	gauges.Set(e, duel.Gauge{})
	r.system(r.server, ecs.ServerSide, "steady", func() {
		gauges.Mut(e).Needle += 0.01
		ecs.StoreOf[ecs.Transform](r.server).Mut(e).Pos.Y += 0.25
	})
	view := r.interpolate()
	predict.Lerp[duel.Gauge](view, r.local(e), r.Now())
	r.steps(5)
	gauges.Mut(e).Level = 10
	ecs.StoreOf[ecs.Transform](r.server).Mut(e).Pos.X = 2
	require.NoError(t, r.Await(func() bool { return posOf(r.world, r.local(e)).X == 2 }))
	r.cut(r.steps, 15)

	newest := ecs.StoreOf[duel.Gauge](r.world).Get(r.local(e))
	gauge, _ := predict.Lerp[duel.Gauge](view, r.local(e), r.Now())
	assert.Equal(t, 10.0, gauge.Level)
	assert.InDelta(t, newest.Needle+7.5*0.01, gauge.Needle, 1e-4)
	assert.Equal(t, posOf(r.world, r.local(e)).Add(ecs.Vec2{Y: 7.5 * 0.25}), view.Transform(r.local(e), r.Now()).Pos)
}

func TestAWrongExtrapolationIsEased(t *testing.T) {
	for _, after := range []float64{0.25, 0, -0.25} {
		for _, lost := range []int{4, 8, 15} {
			r := newRig(t, 1, link.Conditions{})
			speed := 0.25
			e := r.mover(&speed)
			f := r.film(r.interpolate(), e)
			speed = after
			r.cut(f.run, lost)
			f.run(60)
			_, greatest := f.speeds(distance)
			assert.Less(t, greatest, 4*0.25, "speed %v after %d ticks lost", after, lost)
			assert.InDelta(t, posOf(r.server, e).X-1.25*after, f.last().Pos.X, 0.1)
		}
	}
}

func TestTheEndOfALongOutageJumps(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	speed := 0.25
	e := r.mover(&speed)
	f := r.film(r.interpolate(), e)
	r.cut(f.run, 90)
	f.run(6)
	assert.InDelta(t, posOf(r.server, e).X, f.last().Pos.X, 1)
}

func TestLerpFieldsOfAPredictedEntityAreSmoothed(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	ecs.StoreOf[duel.Gauge](r.server).Set(r.ship, duel.Gauge{})
	for _, w := range []*ecs.World{r.server, r.world} {
		r.system(w, ecs.Shared, "charge", func() {
			for e := range predict.Inputs[duel.Control](w) {
				if gauge := ecs.StoreOf[duel.Gauge](w).Mut(e); gauge != nil {
					gauge.Level, gauge.Needle = gauge.Level+1, math.Remainder(gauge.Needle+0.5, 2*math.Pi)
				}
			}
		})
	}
	f := &film{}
	view := r.interpolate()
	record := func(now time.Time) {
		gauge, _ := predict.Lerp[duel.Gauge](view, r.ownsShip, now)
		f.frames = append(f.frames, ecs.Transform{Pos: ecs.Vec2{X: gauge.Level}, Angle: gauge.Needle})
	}
	r.frames(5, record)
	f.frames = nil
	r.frames(10, record)
	least, greatest := f.speeds(eastward)
	assert.InDelta(t, 1, least, 0.01)
	assert.InDelta(t, 1, greatest, 0.01)

	gauge := ecs.StoreOf[duel.Gauge](r.server).Mut(r.ship)
	gauge.Level, gauge.Needle = gauge.Level-5, gauge.Needle+1
	r.frames(40, record)
	least, _ = f.speeds(eastward)
	assert.InDelta(t, 0.5, least, 0.1, "the correction is spread out")
	least, greatest = f.speeds(turn)
	assert.Greater(t, least, 0.49)
	assert.Less(t, greatest, 0.7)
	assert.InDelta(t, ecs.StoreOf[duel.Gauge](r.world).Get(r.ownsShip).Level, f.last().Pos.X, 1)
}

func TestDrawingASteadyTickAllocatesNothing(t *testing.T) {
	allocations := func(draws bool) float64 {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		speed := 0.015625
		for range 50 {
			ecs.StoreOf[duel.Gauge](r.server).Set(r.mover(&speed), duel.Gauge{Log: []string{"a slice"}})
		}
		gauges := ecs.StoreOf[duel.Gauge](r.server)
		r.system(r.server, ecs.ServerSide, "fill", func() {
			for e := range gauges.All() {
				gauges.Mut(e).Level++
			}
		})
		r.control(duel.Control{Thrust: ecs.Vec2{X: 0.01}})
		spark := r.world.Spawn() // the client's own
		step := func() {
			ecs.StoreOf[ecs.Transform](r.world).Set(spark, at(1, 2))
			_ = r.Step()
		}
		tick := step
		if draws {
			view, history := predict.NewInterpolator(r.world, predict.InterpolatorConfig{}), predict.NewHistory(r.server, predict.HistoryConfig{})
			tick = func() {
				step()
				for e := range r.world.Entities() {
					view.Transform(e, r.Now())
					predict.Lerp[duel.Gauge](view, e, r.Now())
				}
				for e := range gauges.All() {
					history.Seen(r.ship, e)
					predict.Rewind[duel.Gauge](history, r.ship, e)
				}
			}
		}
		for range 200 {
			tick()
		}
		return testing.AllocsPerRun(100, tick)
	}
	assert.Equal(t, allocations(false), allocations(true))
}

func TestWhatIsDeletedIsForgotten(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	view, history := r.interpolate(), predict.NewHistory(r.server, predict.HistoryConfig{})
	r.control(duel.Control{Fire: true})
	r.steps(60)
	assert.Greater(t, view.Trails(), 1)
	assert.Positive(t, history.Deleted())
	r.control(duel.Control{})
	r.steps(70)
	assert.Equal(t, 1, view.Trails())
	assert.Zero(t, history.Deleted())
}
