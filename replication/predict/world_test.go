package predict_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// These are the things that a shared system can do to an entity that its client does not own.
var changes = map[string]func(w *ecs.World, player, e ecs.Entity){
	"a field":           func(w *ecs.World, _, e ecs.Entity) { ecs.StoreOf[duel.Gauge](w).Mut(e).Level++ },
	"a move":            func(w *ecs.World, _, e ecs.Entity) { ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.Y += 0.3 },
	"a new component":   func(w *ecs.World, _, e ecs.Entity) { ecs.StoreOf[duel.Shielded](w).Set(e, duel.Shielded{}) },
	"a lost component":  func(w *ecs.World, _, e ecs.Entity) { ecs.StoreOf[duel.Gauge](w).Remove(e) },
	"a pause":           func(w *ecs.World, _, e ecs.Entity) { ecs.StoreOf[ecs.Paused](w).Set(e, ecs.Paused{}) },
	"picking it up":     func(w *ecs.World, player, e ecs.Entity) { _ = w.SetParent(e, player) },
	"a deletion":        func(w *ecs.World, _, e ecs.Entity) { w.Delete(e) },
	"a queued deletion": func(w *ecs.World, _, e ecs.Entity) { w.QueueDelete(e) },
	"a spawn to hold it": func(w *ecs.World, player, e ecs.Entity) {
		_ = w.SetParent(e, predict.Spawn(w, player))
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
	},
}

func TestAChangeToAnyEntityIsPredictedAndARefusalUndoesIt(t *testing.T) {
	for name, change := range changes {
		for _, refused := range []bool{false, true} {
			t.Run(name+map[bool]string{true: ", refused"}[refused], func(t *testing.T) {
				r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, player ecs.Entity, o *order) {
					if unlessRefused(w, o.target) {
						change(w, player, o.target)
					}
				})
				remote, local := r.prop(ecs.Entity{})
				_, child := r.prop(remote)
				trails, spark := ecs.StoreOf[trail](r.world), r.world.Spawn()
				require.NoError(t, r.world.SetParent(spark, child))
				for _, e := range []ecs.Entity{local, child, spark} {
					trails.Set(e, trail{})
				}
				if refused {
					r.refuse(remote)
				}

				r.issue(0, local)
				assert.True(t, predict.IsPredicted(r.world, local))
				require.ErrorIs(t, r.Compare(), replication.ErrDiffers, "the client is ahead")
				r.steps(12)
				require.NoError(t, r.Compare())
				assert.False(t, predict.IsPredicted(r.world, local))
				assert.Equal(t, map[bool]uint64{true: 1}[refused], r.stats().MispredictedTicks)
				if r.server.Alive(remote) {
					assert.ElementsMatch(t, []ecs.Entity{local, child, spark}, all[trail](r.world))
					assert.Equal(t, child, r.world.Parent(spark))
				} else {
					assert.Empty(t, all[trail](r.world))
				}
			})
		}
	}
}

func TestAClientSideSystemsWriteIsNotPredicted(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	_, local := r.prop(ecs.Entity{})
	r.system(r.world, ecs.ClientSide, "animate", func() { ecs.StoreOf[duel.Gauge](r.world).Mut(local).Needle++ })
	r.system(r.world, ecs.Shared, "look", func() { ecs.StoreOf[duel.Ship](r.world).Dirty(r.ownsShip) })
	r.steps(30)
	assert.Equal(t, 30.0, ecs.StoreOf[duel.Gauge](r.world).Get(local).Needle)
	assert.False(t, predict.IsPredicted(r.world, local))
}

func TestAMispredictionNamesItsFieldAndBothValues(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, _ ecs.Entity, o *order) {
		if unlessRefused(w, o.target) {
			ecs.StoreOf[duel.Gauge](w).Mut(o.target).Log = []string{"used"}
		}
	})
	var got []predict.Misprediction
	predict.OnMisprediction(r.world, func(m predict.Misprediction) { got = append(got, m) })
	remote, local := r.prop(ecs.Entity{})
	r.refuse(remote)
	r.issue(0, local)
	want := predict.Misprediction{Tick: predict.Tick(r.world), Entity: local, Component: "Gauge", Field: "Log", Predicted: `["used"]`, Server: "[]"}
	r.steps(30)
	assert.Equal(t, []predict.Misprediction{want}, got)
	assert.ErrorContains(t, want, `Gauge.Log was predicted as ["used"], and the server has []`)
}

func TestWhatMovesByUnroundValuesIsPredictedWithoutCorrections(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag, Loss: 5}, addToHealth)
	for _, w := range []*ecs.World{r.server, r.world} {
		drifters := ecs.NewQuery2[duel.Ship, ecs.Transform](w, ecs.With[duel.Shielded]())
		r.system(w, ecs.Shared, "drift", func() {
			for _, row := range drifters.All() {
				row.MutA().Velocity = row.A().Velocity.Rotate(0.01)
				*row.MutB() = ecs.Transform{Pos: row.B().Pos.Add(row.A().Velocity), Angle: row.B().Angle + 0.00123}
			}
		})
	}
	e := r.place(ecs.Entity{}, at(1.0/3, math.Pi))
	ecs.StoreOf[duel.Ship](r.server).Set(e, duel.Ship{Velocity: ecs.Vec2{X: math.Sqrt2 / 10}})
	ecs.StoreOf[duel.Shielded](r.server).Set(e, duel.Shielded{})
	r.steps(30)
	before := r.stats()
	r.steps(600)
	assert.Zero(t, r.stats().MispredictedTicks)
	assert.Less(t, r.stats().ReplayedTicks-before.ReplayedTicks, uint64(60))

	tick, predicted := predict.Tick(r.world), posOf(r.world, r.local(e))
	require.NoError(t, r.Await(func() bool { return r.server.Tick() > tick }))
	assert.InDelta(t, 0, predicted.Sub(posOf(r.server, e)).Len(), 1e-3)
}

func TestThePlayerKeepsItsHandleThroughTheServersChangesOfParent(t *testing.T) {
	for name, change := range map[string]func(r *rig, parent ecs.Entity){
		"it picks up what it rode": func(r *rig, parent ecs.Entity) { require.NoError(t, r.server.SetParent(parent, r.ship)) },
		"what it rode is deleted":  func(r *rig, parent ecs.Entity) { r.server.Delete(parent) },
		"it goes to another map": func(r *rig, _ ecs.Entity) {
			cave := r.server.Spawn()
			ecs.StoreOf[ecs.Map](r.server).Set(cave, ecs.Map{})
			require.NoError(t, r.server.SetParent(r.ship, cave))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
			parent, _ := r.prop(ecs.Entity{})
			require.NoError(t, r.server.SetParent(r.ship, parent))
			_, hat := r.prop(r.ship)
			ecs.StoreOf[trail](r.world).Set(hat, trail{})

			require.NoError(t, r.server.SetParent(r.ship, ecs.Entity{}))
			change(r, parent)
			for range 30 {
				r.steps(1)
				require.Equal(t, r.ownsShip, r.client.Entity())
				require.Equal(t, []ecs.Entity{hat}, all[trail](r.world))
			}
			require.NoError(t, r.Compare())
		})
	}
}

func TestEnteredAndLeftAreTheServersWord(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, _ ecs.Entity, o *order) {
		if unlessRefused(w, o.target) {
			w.Delete(o.target)
		}
	})
	var log []string
	events.SubscribeOn(r.client.Bus(), func(ecs.Entity, *duel.Gauge, *replication.Entered) { log = append(log, "entered") })
	events.SubscribeOn(r.client.Bus(), func(ecs.Entity, *duel.Gauge, *replication.Left) { log = append(log, "left") })
	remote, local := r.prop(ecs.Entity{})
	r.refuse(remote)
	r.issue(0, local)
	r.steps(30)
	assert.Equal(t, []string{"entered"}, log)

	ecs.StoreOf[duel.Jammed](r.server).Remove(remote)
	r.issue(0, local)
	r.steps(30)
	assert.Equal(t, []string{"entered", "left"}, log)
	assert.Equal(t, 1, r.world.Len())
}

func TestAnEventFindsAnEntityThatIsDeletedOrLatelyLeft(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	type sighting struct {
		entity ecs.Entity
		alive  bool
	}
	var got []sighting
	events.Receive(r.client.Bus(), func(_ events.SessionID, n *duel.Notice) { got = append(got, sighting{n.About, r.world.Alive(n.About)}) })
	remote, local := r.prop(ecs.Entity{})
	r.server.Delete(remote)
	r.place(ecs.Entity{}, at(2, 0)) // it takes the index
	for range 2 {
		require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{About: remote}))
		r.steps(15)
	}
	assert.Equal(t, []sighting{{local, true}, {local, false}}, got)
	require.NoError(t, r.Compare())
}

func TestAPausedMapIsPausedOnTheClient(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	level := r.server.Spawn()
	ecs.StoreOf[ecs.Map](r.server).Set(level, ecs.Map{})
	require.NoError(t, r.server.SetParent(r.ship, level))
	ecs.StoreOf[ecs.Paused](r.server).Set(level, ecs.Paused{})
	r.steps(30)
	before := r.stats().MispredictedTicks
	r.control(east)
	r.steps(30)
	assert.True(t, r.world.IsPaused(r.ownsShip))
	assert.Zero(t, posOf(r.world, r.ownsShip))
	assert.Equal(t, before, r.stats().MispredictedTicks)
}

func TestAnEntityHasOneDriver(t *testing.T) {
	r := newOrderRig(t, link.Conditions{}, addToHealth)
	second := r.join(tickwire.ClientConfig{})
	r.steps(30)
	second.Session().Attach(r.ship)
	r.steps(30)
	assert.Zero(t, r.client.Session().Entity())
	assert.Zero(t, r.client.Entity())

	r.client.Session().Kick("replaced")
	r.steps(30)
	assert.True(t, predict.IsPredicted(second.World(), second.Entity()))
	assert.Equal(t, []ecs.Entity{r.ship}, all[predict.Predicted](r.server))
}

func TestDetachingLeavesAPredictedThatTheGameSet(t *testing.T) {
	r := newOrderRig(t, link.Conditions{}, addToHealth)
	marks, car := ecs.StoreOf[predict.Predicted](r.server), duel.SpawnShip(r.server)
	marks.Set(r.ship, predict.Predicted{})
	marks.Set(car, predict.Predicted{})
	for _, e := range []ecs.Entity{car, duel.SpawnShip(r.server), {}} {
		r.client.Session().Attach(e)
	}
	assert.ElementsMatch(t, []ecs.Entity{r.ship, car}, all[predict.Predicted](r.server))
}

func TestALargeTransferOfThePlayerCausesOneCorrection(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	r.control(east)
	r.steps(30)
	ecs.StoreOf[duel.Gauge](r.server).Set(r.ship, duel.Gauge{Secret: string(make([]byte, 300_000))})
	for range 200 {
		before := posOf(r.world, r.ownsShip).X
		r.steps(1)
		require.InDelta(t, 0.1, posOf(r.world, r.ownsShip).X-before, 0.101)
	}
	assert.Len(t, ecs.StoreOf[duel.Gauge](r.world).Get(r.ownsShip).Secret, 300_000)
	assert.EqualValues(t, 1, r.stats().MispredictedTicks)
}

func TestWhatAClientSideSystemQueuesIsNotPredicted(t *testing.T) {
	type paint struct{}
	r := newOrderRig(t, link.Conditions{Lag: lag}, addToHealth)
	_, hidden := r.prop(ecs.Entity{})
	_, painted := r.prop(ecs.Entity{})
	gauges := ecs.StoreOf[duel.Gauge](r.world)
	events.Subscribe(r.client.Bus(), func(*paint) { gauges.Mut(painted).Level = 3 })
	r.system(r.world, ecs.ClientSide, "tidy", func() {
		if r.world.QueueDelete(hidden) {
			require.NoError(t, events.Queue(r.client.Bus(), paint{}))
		}
	})
	r.steps(30)
	assert.False(t, r.world.Alive(hidden))
	assert.Equal(t, 3.0, gauges.Get(painted).Level)
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestTakingOverWhatIsPredictedIsNoMisprediction(t *testing.T) {
	var r *rig
	r = newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, _ ecs.Entity, o *order) {
		ecs.StoreOf[duel.Gauge](w).Mut(o.target).Level++
		if w == r.server {
			r.client.Session().Attach(o.target)
		}
	})
	remote, local := r.prop(ecs.Entity{})
	ecs.StoreOf[duel.Gauge](r.server).Mut(remote).Secret = "for its owner"
	ecs.StoreOf[duel.Ship](r.server).Set(remote, duel.Ship{})
	require.NoError(t, r.Converge())
	r.issue(0, local)
	r.steps(30)
	assert.Equal(t, local, r.client.Entity())
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestAnEventFindsWhatTheClientHasPredictedToBeDeleted(t *testing.T) {
	for _, spawned := range []bool{false, true} {
		var r *rig
		var want ecs.Entity
		r = newOrderRig(t, link.Conditions{Lag: lag}, func(w *ecs.World, player ecs.Entity, o *order) {
			e := o.target
			if spawned {
				e = predict.Spawn(w, player)
			}
			if w == r.server {
				require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), sighting{e}))
			} else {
				want = e
			}
			w.Delete(e)
		})
		var got []ecs.Entity
		events.Receive(r.client.Bus(), func(_ events.SessionID, s *sighting) {
			got = append(got, s.entity)
			assert.Equal(t, !spawned, r.world.Alive(s.entity), "a spawn that dies at once is never sent")
		})
		_, local := r.prop(ecs.Entity{})
		r.issue(0, local)
		for range 30 {
			require.False(t, r.world.Alive(want))
			r.steps(1)
		}
		assert.Equal(t, []ecs.Entity{want}, got)
	}
}

func TestAnEventWaitsForTheLateCommandThatSpawnsWhatItNames(t *testing.T) {
	r := newOrderRig(t, link.Conditions{Lag: lag, Loss: 30}, func(w *ecs.World, player ecs.Entity, _ *order) {
		ecs.StoreOf[duel.Gauge](w).Set(predict.Spawn(w, player), duel.Gauge{})
	})
	found := 0
	events.Receive(r.Server().Bus(), func(_ events.SessionID, s *sighting) {
		if r.server.Alive(s.entity) {
			found++
		}
	})
	const throws = 40
	for range throws {
		before := all[duel.Gauge](r.world)
		r.partition(true)
		r.issue(0, ecs.Entity{})
		r.steps(4)
		for _, e := range all[duel.Gauge](r.world) {
			if !slices.Contains(before, e) {
				require.NoError(t, events.SendToServer(r.client.Bus(), sighting{e}))
			}
		}
		r.partition(false)
		r.steps(20)
	}
	assert.Equal(t, throws, found)
}
