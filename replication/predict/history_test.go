package predict_test

import (
	"maps"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// shoot aims at where a moving target is drawn, at odd moments between ticks, and
// returns how far each shot was from it, with lag compensation and without.
func shoot(t *testing.T, conditions link.Conditions, cfg predict.HistoryConfig) (compensated, plain []float64) {
	r := newRig(t, 1, conditions)
	speed := 0.25
	target := r.mover(&speed)
	history, view := predict.NewHistory(r.server, cfg), r.interpolate()
	ecs.StoreOf[duel.Jammed](r.server).Set(r.ship, duel.Jammed{})
	ecs.StoreOf[duel.Jammed](r.world).Set(r.ownsShip, duel.Jammed{})

	var last ecs.Vec2
	r.system(r.server, ecs.ServerSide, "shoot", func() {
		for shooter, in := range predict.Inputs[duel.Control](r.server) {
			if aim := in.Thrust; in.Fire && aim != last {
				compensated = append(compensated, history.Seen(shooter, target).Pos.Sub(aim).Len())
				plain = append(plain, posOf(r.server, target).Sub(aim).Len())
				last = aim
			}
		}
	})
	for range 100 {
		frame := r.Now().Add(time.Duration(r.Rand().Int64N(int64(interval))))
		r.control(duel.Control{Thrust: view.Transform(r.local(target), frame).Pos, Fire: true})
		r.steps(1)
		r.control(duel.Control{})
		r.steps(3)
	}
	require.Greater(t, len(plain), 90)
	return compensated, plain
}

func TestAShotAtWhereATargetIsDrawnHitsOnlyWithCompensation(t *testing.T) {
	const radius = 0.5
	for _, conditions := range []link.Conditions{{Lag: lag}, {Lag: lag, Loss: 5, Jitter: 20 * time.Millisecond}} {
		compensated, plain := shoot(t, conditions, predict.HistoryConfig{})
		for i := range plain {
			assert.Less(t, compensated[i], radius/20)
			assert.Greater(t, plain[i], 2*radius)
		}
	}
}

func TestTheRewindIsBounded(t *testing.T) {
	compensated, plain := shoot(t, link.Conditions{Lag: lag}, predict.HistoryConfig{MaxRewind: 3 * interval})
	for i := range plain {
		assert.InDelta(t, 3*0.25, plain[i]-compensated[i], 1e-6)
	}
}

func TestWhatNeedsNoRewindIsSeenAsItIs(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	speed := 0.25
	still, raft, rider := r.place(ecs.Entity{}, at(3, 4)), r.mover(&speed), r.place(ecs.Entity{}, at(0, 1))
	require.NoError(t, r.server.SetParent(rider, raft))
	history := predict.NewHistory(r.server, predict.HistoryConfig{})
	r.control(east)
	r.steps(100)

	assert.Equal(t, at(3, 4), history.Seen(r.ship, still))
	assert.Equal(t, r.server.WorldTransform(r.ship), history.Seen(r.ship, r.ship), "the client predicts it")
	assert.Equal(t, r.server.WorldTransform(raft), history.Seen(still, raft), "nobody is looking")
	assert.Less(t, history.Seen(r.ship, raft).Pos.X, posOf(r.server, raft).X-1)
	assert.Equal(t, history.Seen(r.ship, raft).Pos.Add(ecs.Vec2{Y: 1}), history.Seen(r.ship, rider).Pos)

	onClient := predict.NewHistory(r.world, predict.HistoryConfig{})
	assert.Equal(t, r.world.WorldTransform(r.local(raft)), onClient.Seen(r.ownsShip, r.local(raft)))
}

func TestInRadiusFindsWhatSeenPutsThere(t *testing.T) {
	for seed := range uint64(4) {
		r := newRig(t, seed, link.Conditions{Lag: lag, Jitter: 20 * time.Millisecond})
		w, random, transforms := r.server, r.Rand(), ecs.StoreOf[ecs.Transform](r.server)
		history := predict.NewHistory(w, predict.HistoryConfig{})
		within := func(reach float64) ecs.Vec2 {
			return ecs.Vec2{X: reach * random.Float64()}.Rotate(2 * math.Pi * random.Float64())
		}
		var crowd []ecs.Entity
		for range 40 {
			crowd = append(crowd, r.place(ecs.Entity{}, ecs.Transform{Pos: within(20)}))
		}
		stir := func() {
			for i, e := range crowd[:30] {
				if !w.Alive(e) {
					crowd[i] = r.place(ecs.Entity{}, ecs.Transform{Pos: within(20)})
					continue
				}
				switch random.IntN(200) {
				case 0:
					transforms.Mut(e).Pos = within(20)
				case 1:
					_ = w.SetParent(e, crowd[random.IntN(len(crowd))]) // a cycle is refused
				case 2, 3:
					require.NoError(t, w.SetParent(e, ecs.Entity{}))
				case 4:
					w.Delete(e)
				default:
					at := transforms.Mut(e)
					at.Pos, at.Angle = at.Pos.Add(ecs.Vec2{X: 0.1}.Rotate(float64(i))), at.Angle+0.1
				}
			}
		}
		missedByThePresent := 0
		check := func() {
			for _, viewer := range []ecs.Entity{r.ship, {}} {
				centre, want, got := within(20), map[ecs.Entity]ecs.Vec2{}, map[ecs.Entity]ecs.Vec2{}
				for e := range transforms.All() {
					if pos := history.Seen(viewer, e).Pos; pos.Sub(centre).Len() <= 6 {
						want[e] = pos
					}
				}
				for e, pos := range history.InRadius(viewer, ecs.Entity{}, centre, 6) {
					assert.NotContains(t, got, e)
					got[e] = pos
				}
				assert.Equal(t, want, got, "seed %d, tick %d", seed, w.Tick())
				for e := range pvs.IndexOf(w).InRadius(ecs.Entity{}, centre, 6) {
					delete(want, e)
				}
				missedByThePresent += len(want)
			}
		}
		r.system(w, ecs.ServerSide, "search", func() {
			check()
			stir()
			check()
		})
		r.control(east)
		r.steps(200)
		assert.Greater(t, missedByThePresent, 50)
	}
}

func TestInRadiusKeepsToOneSpaceAndItsCoordinates(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	w, history := r.server, predict.NewHistory(r.server, predict.HistoryConfig{})
	spot := ecs.Vec2{X: 20}
	spawnIn := func(space ecs.Entity) ecs.Entity {
		e := r.place(ecs.Entity{}, ecs.Transform{Pos: spot})
		require.NoError(t, w.SetParent(e, space))
		return e
	}
	type sightings = map[ecs.Entity]ecs.Vec2
	seenIn := func(space ecs.Entity) sightings { return maps.Collect(history.InRadius(r.ship, space, spot, 1)) }

	cellar, attic := r.place(ecs.Entity{}, ecs.Transform{}), r.place(ecs.Entity{}, ecs.Transform{Pos: ecs.Vec2{Y: 500}})
	ecs.StoreOf[ecs.Map](w).Set(cellar, ecs.Map{})
	ecs.StoreOf[ecs.Map](w).Set(attic, ecs.Map{})
	lodger, entering, leaving := spawnIn(attic), spawnIn(ecs.Entity{}), spawnIn(cellar)
	r.control(east)
	r.steps(30)
	assert.Equal(t, sightings{lodger: spot}, seenIn(attic), "a map's own transform plays no part")

	require.NoError(t, w.SetParent(entering, cellar))
	require.NoError(t, w.SetParent(leaving, ecs.Entity{}))
	assert.Empty(t, seenIn(cellar))
	assert.Empty(t, seenIn(ecs.Entity{}))
	r.steps(30)
	assert.Equal(t, sightings{entering: spot}, seenIn(cellar))
	assert.Equal(t, sightings{leaving: spot}, seenIn(ecs.Entity{}))
}

func TestTheServerRewindsToWhatWasDrawn(t *testing.T) {
	r, view := newHarbour(t, link.Conditions{Lag: lag})
	history := predict.NewHistory(r.server, predict.HistoryConfig{})
	raft, rider := r.cruiser(at(9, 3), 0.125, 0.02, false), r.cruiser(at(0, 0), 0.25, 0, false)
	dial := r.place(ecs.Entity{}, at(0, 0))
	gauges := ecs.StoreOf[duel.Gauge](r.server)
	gauges.Set(dial, duel.Gauge{})
	r.system(r.server, ecs.ServerSide, "dial", func() { gauges.Mut(dial).Level = float64(r.server.Tick() % 7) })

	type screen struct {
		tick, level float64
		rider       ecs.Vec2
	}
	drawn, checked := map[ecs.Tick]screen{}, 0
	r.system(r.server, ecs.ServerSide, "check", func() {
		want, ok := drawn[r.server.Tick()]
		if !ok {
			return
		}
		checked++
		gauge, _ := predict.Rewind[duel.Gauge](history, r.ship, dial)
		assert.InDelta(t, want.tick, history.Tick(r.ship), 1.0/32)
		assert.InDelta(t, want.level, gauge.Level, 6.0/32)
		assert.InDelta(t, 0, history.Seen(r.ship, rider).Pos.Sub(want.rider).Len(), 0.04)
	})
	r.steps(30)
	predict.Lerp[duel.Gauge](view, r.local(dial), r.Now())
	r.steps(5)
	for i := range 80 {
		switch i {
		case 20:
			reparent(t, r.server, rider, raft)
		case 50:
			reparent(t, r.server, rider, ecs.Entity{})
			r.server.Delete(raft)
		}
		now := r.Now().Add(interval / 2)
		gauge, _ := predict.Lerp[duel.Gauge](view, r.local(dial), now)
		drawn[predict.Tick(r.world)+1] = screen{view.Tick(now), gauge.Level, view.Transform(r.local(rider), now).Pos}
		r.steps(1)
	}
	assert.Greater(t, checked, 70)

	present, _ := predict.Rewind[duel.Gauge](history, dial, dial)
	assert.Equal(t, *gauges.Get(dial), present, "nobody is looking")
	assert.EqualValues(t, r.server.Tick(), history.Tick(dial))
	_, ok := predict.Rewind[duel.Gauge](history, r.ship, r.ship)
	assert.False(t, ok)
	assert.Panics(t, func() { predict.Rewind[duel.Ship](history, r.ship, r.ship) })
}

func TestOnlyThePartThatIsPredictedEscapesTheRewind(t *testing.T) {
	const wound, turnDial, shove = 0, 1, 2
	r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, _ ecs.Entity, o *order) {
		switch o.number {
		case wound:
			ecs.StoreOf[duel.Ship](w).Mut(o.target).Health--
		case turnDial:
			ecs.StoreOf[duel.Gauge](w).Mut(o.target).Needle += 0.01
		case shove:
			ecs.StoreOf[ecs.Transform](w).Mut(o.target).Pos.Y += 0.25
		}
	})
	history, gauges := predict.NewHistory(r.server, predict.HistoryConfig{}), ecs.StoreOf[duel.Gauge](r.server)
	walker, local := r.prop(ecs.Entity{})
	ecs.StoreOf[duel.Ship](r.server).Set(walker, duel.Ship{})
	r.system(r.server, ecs.ServerSide, "walk", func() {
		ecs.StoreOf[ecs.Transform](r.server).Mut(walker).Pos.X += 0.25
		gauges.Mut(walker).Level++
	})
	for _, action := range []int{wound, turnDial, shove} {
		r.steps(30)
		for range 20 {
			r.issue(action, local)
		}
		gauge, _ := predict.Rewind[duel.Gauge](history, r.ship, walker)
		assert.Equal(t, action == turnDial, gauge.Level == gauges.Get(walker).Level, "action %d", action)
		assert.Equal(t, action == shove, history.Seen(r.ship, walker) == r.server.WorldTransform(walker), "action %d", action)
	}
}
