package predict_test

import (
	"fmt"
	"testing"
	"time"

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

func TestAnInputMovesThePlayerOnTheSameTick(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	require.NoError(t, r.world.AddSystem(ecs.System{
		Name: "keys", Side: ecs.ClientSide, Before: []string{"duel"}, Run: func(*ecs.World) { r.control(east) },
	}))
	r.steps(1)
	assert.InDelta(t, 0.07, posOf(r.world, r.ownsShip).X, 1e-4)
	assert.Zero(t, posOf(r.server, r.ship).X)

	tick, predicted := predict.Tick(r.world), posOf(r.world, r.ownsShip)
	require.NoError(t, r.Await(func() bool { return r.server.Tick() > tick }))
	assert.Equal(t, predicted, posOf(r.server, r.ship), "the server reaches the same place on the same tick")
	r.steps(30)
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestAShoveIsCorrectedOnce(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	var firstRuns []ecs.Tick
	replays := 0
	r.system(r.world, ecs.Shared, "sound", func() {
		if predict.Replaying(r.world) {
			replays++
		} else {
			firstRuns = append(firstRuns, predict.Tick(r.world))
		}
	})
	r.control(east)
	r.steps(20)
	ecs.StoreOf[ecs.Transform](r.server).Mut(r.ship).Pos.Y += 3.001

	for range 20 {
		before := posOf(r.world, r.ownsShip).X
		r.steps(1)
		assert.InDelta(t, 0.1, posOf(r.world, r.ownsShip).X-before, 1e-3, "no unconfirmed input is lost")
	}
	assert.InDelta(t, 3.001, posOf(r.world, r.ownsShip).Y, 1e-4)
	assert.EqualValues(t, 1, r.stats().MispredictedTicks)
	assert.Greater(t, replays, 3)
	require.Len(t, firstRuns, 40)
	assert.EqualValues(t, 39, firstRuns[39]-firstRuns[0], "each tick has one first run")

	r.control(duel.Control{})
	require.NoError(t, r.Converge())
}

// The server changes nothing in these, so the client has only its silence to go by.
func TestMispredictedComponentsAreUndone(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	shields, jams := ecs.StoreOf[duel.Shielded](r.world), ecs.StoreOf[duel.Jammed](r.server)
	jams.Set(r.ship, duel.Jammed{})
	r.control(duel.Control{Shield: true})
	r.steps(1)
	require.True(t, shields.Has(r.ownsShip))
	ecs.StoreOf[duel.Jammed](r.world).Set(r.ownsShip, duel.Jammed{})
	r.steps(5)
	assert.True(t, shields.Has(r.ownsShip), "it is too soon to know")
	r.steps(20)
	assert.False(t, shields.Has(r.ownsShip), "one that was added is removed")

	ecs.StoreOf[duel.Shielded](r.server).Set(r.ship, duel.Shielded{})
	r.steps(10)
	ecs.StoreOf[duel.Jammed](r.world).Remove(r.ownsShip)
	r.control(duel.Control{})
	r.steps(1)
	require.False(t, shields.Has(r.ownsShip))
	ecs.StoreOf[duel.Jammed](r.world).Set(r.ownsShip, duel.Jammed{})
	r.steps(25)
	assert.True(t, shields.Has(r.ownsShip), "one that was removed is back")
	require.NoError(t, r.Compare())
}

func TestQuantisationCausesNoCorrection(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.place(r.ship, ecs.Transform{Pos: ecs.Vec2{X: 1.0 / 3, Y: -7.0 / 9}, Angle: 100})
	r.steps(20)
	before := r.stats()
	for range 600 {
		thrust := ecs.Vec2{X: r.Rand().Float64() - 0.5, Y: r.Rand().Float64() - 0.5}
		r.control(duel.Control{Thrust: thrust, Fire: r.Rand().IntN(2) == 0, Shield: r.Rand().IntN(2) == 0})
		r.steps(1)
	}
	assert.Equal(t, before.MispredictedTicks, r.stats().MispredictedTicks)
	assert.Equal(t, before.ReplayedTicks, r.stats().ReplayedTicks)
	assert.EqualValues(t, 600, r.stats().PredictedTicks-before.PredictedTicks)
}

func TestASlowShipIsNotRoundedToRest(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	r.control(duel.Control{Thrust: ecs.Vec2{X: 0.003}})
	r.steps(300)
	assert.InEpsilon(t, 0.9, posOf(r.world, r.ownsShip).X, 0.02)
}

type trail struct{}

func (r *rig) fireOnce() ecs.Entity {
	r.control(duel.Control{Fire: true})
	r.steps(1)
	r.control(duel.Control{})
	bullets := all[duel.Bullet](r.world)
	require.Len(r.t, bullets, 1)
	return bullets[0]
}

func TestAPredictedSpawnBecomesTheServersEntity(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	watcher := r.join(tickwire.ClientConfig{})
	bullet := r.fireOnce()
	ecs.StoreOf[trail](r.world).Set(bullet, trail{})
	assert.True(t, r.client.Replica().Remote(bullet).IsZero())

	for range duel.BulletLife - 5 {
		before := posOf(r.world, bullet).X
		r.steps(1)
		require.Equal(t, []ecs.Entity{bullet}, all[duel.Bullet](r.world))
		assert.InDelta(t, 0.3, posOf(r.world, bullet).X-before, 1e-3)
	}
	assert.Equal(t, all[duel.Bullet](r.server), []ecs.Entity{r.client.Replica().Remote(bullet)})
	assert.True(t, r.client.Replica().Owns(bullet))
	assert.True(t, ecs.StoreOf[trail](r.world).Has(bullet))
	assert.Len(t, all[duel.Bullet](watcher.World()), 1)
	assert.Equal(t, []ecs.Entity{watcher.Entity()}, all[predict.Predicted](watcher.World()), "others do not predict it")

	r.steps(5)
	assert.Len(t, all[duel.Bullet](r.server), 1)
	for range 30 {
		require.Empty(t, all[duel.Bullet](r.world), "the server's later records don't bring it back")
		r.steps(1)
	}
	assert.Zero(t, r.stats().MispredictedTicks)
	require.NoError(t, r.Compare())
}

func TestASpawnSurvivesACorrectionFromBeforeIt(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.place(r.ship, at(0, 2))
	bullet := r.fireOnce()
	r.steps(12)
	assert.Equal(t, []ecs.Entity{bullet}, all[duel.Bullet](r.world))
	assert.InDelta(t, 2, posOf(r.world, bullet).Y, 1e-3)
	assert.EqualValues(t, 1, r.stats().MispredictedTicks)
}

func TestARefusedSpawnIsDeleted(t *testing.T) {
	t.Run("by a correction", func(t *testing.T) {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		ecs.StoreOf[duel.Ship](r.server).Mut(r.ship).ReadyAt = 1000
		r.fireOnce()
		r.steps(6)
		assert.Empty(t, all[duel.Bullet](r.world))
		require.NoError(t, r.Compare())
	})
	t.Run("by silence", func(t *testing.T) {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		ecs.StoreOf[duel.Jammed](r.server).Set(r.ship, duel.Jammed{})
		ecs.StoreOf[duel.Bullet](r.world).Mut(r.fireOnce()).Until = 1000
		r.steps(25)
		assert.Empty(t, all[duel.Bullet](r.world))
	})
}

func TestAMispredictedDeletionIsUndone(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	bullet := r.fireOnce()
	require.NoError(t, r.Await(func() bool { return !r.world.Alive(bullet) }))
	remote := all[duel.Bullet](r.server)[0]
	ecs.StoreOf[duel.Bullet](r.server).Mut(remote).Until += 100
	r.steps(10)
	assert.Equal(t, []ecs.Entity{r.local(remote)}, all[duel.Bullet](r.world))
	assert.Greater(t, posOf(r.world, r.local(remote)).X, posOf(r.server, remote).X)
	require.NoError(t, r.Converge())
}

func TestAPredictedEntityStillAnnouncesTheServersChanges(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	var heard []int
	events.SubscribeOn(r.client.Bus(), func(_ ecs.Entity, ship *duel.Ship, a *replication.StateApplied[duel.Ship]) {
		if a.Changed(duel.ShipHealthField) {
			heard = append(heard, ship.Health)
		}
	})
	r.control(east)
	ecs.StoreOf[duel.Ship](r.server).Mut(r.ship).Health = 60
	r.steps(30)
	assert.Equal(t, []int{60}, heard)
}

func TestAttachingAnotherEntityMovesThePrediction(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.control(east)
	r.steps(20)
	next := duel.SpawnShip(r.server)
	r.client.Session().Attach(next)
	r.steps(30)
	assert.Equal(t, []ecs.Entity{r.local(next)}, all[predict.Predicted](r.world))
	assert.InDelta(t, posOf(r.server, r.ship).X, posOf(r.world, r.ownsShip).X, 1.0/64)
	assert.Greater(t, posOf(r.world, r.local(next)).X, posOf(r.server, next).X)
	r.control(duel.Control{})
	require.NoError(t, r.Converge())
}

func TestFewTicksAreMispredictedOnALossyLink(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag, Loss: 5, Jitter: 20 * time.Millisecond})
	for range 300 {
		r.control(duel.Control{Thrust: ecs.Vec2{X: r.Rand().Float64() - 0.5}, Fire: true})
		r.steps(10)
	}
	stats := r.stats()
	t.Logf("%+v", stats)
	assert.Less(t, 100*float64(stats.MispredictedTicks)/float64(stats.PredictedTicks), 0.2)
}

func TestEverythingConvergesAfterChaos(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			bad := link.Conditions{Lag: time.Duration(seed) * 15 * time.Millisecond, Loss: 20, Burst: 3, Jitter: 60 * time.Millisecond, Reorder: 5, Duplicate: 5}
			r := newRig(t, seed, bad)
			view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
			raft := r.place(ecs.Entity{}, at(5, 5))
			for range 400 {
				r.meddle(raft)
				r.steps(1)
				for e := range r.world.Entities() {
					view.Transform(e, r.Now())
				}
			}
			r.control(duel.Control{})
			ecs.StoreOf[duel.Jammed](r.server).Remove(r.client.Session().Entity())
			r.steps(100)
			require.NoError(t, r.Converge())
			r.steps(100)
			require.NoError(t, r.Compare())
			assert.Equal(t, r.server.Len(), r.world.Len(), "no predicted spawn is left over")
		})
	}
}

func (r *rig) meddle(raft ecs.Entity) {
	random, ship := r.Rand(), r.client.Session().Entity()
	bullets := all[duel.Bullet](r.server)
	switch random.IntN(60) {
	case 0, 1, 2, 3, 4, 5, 6, 7, 8:
		r.control(duel.Control{Thrust: ecs.Vec2{X: random.Float64() - 0.5}, Fire: random.IntN(3) > 0, Shield: random.IntN(2) == 0})
	case 10:
		r.place(ship, at(random.Float64()*20, 0))
	case 11:
		if jams := ecs.StoreOf[duel.Jammed](r.server); !jams.Remove(ship) {
			jams.Set(ship, duel.Jammed{})
		}
	case 12:
		require.NoError(r.t, r.server.SetParent(ship, []ecs.Entity{raft, {}}[random.IntN(2)]))
	case 13:
		if random.IntN(2) == 0 {
			r.server.Delete(ship)
		}
		r.client.Session().Attach(duel.SpawnShip(r.server))
	case 14:
		if random.IntN(8) == 0 {
			r.client.Replica().Resync()
		}
	case 15, 16, 17:
		if len(bullets) > 0 {
			ecs.StoreOf[duel.Bullet](r.server).Mut(bullets[0]).Until += 7
			require.NoError(r.t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{About: bullets[len(bullets)-1]}))
		}
	case 18:
		if len(bullets) > 0 {
			r.server.Delete(bullets[len(bullets)-1])
		}
	}
}

func TestWhatIsSpawnedBeforeTheClockIsKnownIsDeleted(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	c, early := r.join(tickwire.ClientConfig{Link: link.Conditions{Lag: lag}}), 0
	w := c.World()
	r.system(w, ecs.Shared, "turret", func() {
		if !c.Entity().IsZero() && predict.StatsOf(w).Lead == 0 {
			ecs.StoreOf[trail](w).Set(predict.Spawn(w, c.Entity()), trail{})
			early++
		}
	})
	r.steps(90)
	assert.Greater(t, early, 1)
	assert.Empty(t, all[trail](w))
}
