package replication_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// Guarantee 6 for entities that are larger than a packet, or nearly so.

func (r *rig) spawnLarge(size int) ecs.Entity {
	e := r.spawn(1, 1)
	r.rewrite(e, size)
	return e
}

// rewrite gives an entity a blob that has nothing in common with its last.
func (r *rig) rewrite(e ecs.Entity, size int) {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.rand.Uint32())
	}
	set(r.world, e, testgame.Blob{Data: data})
}

func TestWorkOnTheSendQueueIsLinearInLargeEntities(t *testing.T) {
	type scene struct {
		size                      int
		lossless, children, spawn bool
	}
	work := func(s scene, n int) uint64 {
		r := newRig(t, replication.SourceConfig{})
		populate := func() {
			for range n {
				if e := r.spawnLarge(s.size); s.children {
					r.spawnUnder(e, 0, 0)
				}
			}
		}
		if !s.spawn {
			populate()
			r.step(1)
		}
		c := r.joinWith(replication.PeerConfig{Lossless: s.lossless})
		c.peer.SetRate(3300, 1)
		c.down.delay = 2
		require.NoError(t, c.peer.View().AddViewer(r.spawn(0, 0), 10))
		if s.spawn {
			r.quiesce()
			populate()
		}
		for r.step(1); c.peer.Stats().Owed > 0; r.step(1) {
			require.Less(t, int(r.world.Tick()), 100+2*n)
		}
		r.converge()
		return c.peer.QueueWork()
	}
	for _, s := range []scene{
		{size: 1300}, {size: 1300, children: true}, {size: 1300, spawn: true},
		{size: 1300, lossless: true}, {size: 1300, lossless: true, children: true},
	} {
		assert.Less(t, work(s, 1000), 15*work(s, 100), "%+v", s)
	}
	for _, s := range []scene{{size: 1000}, {size: 1000, spawn: true}} {
		assert.Less(t, work(s, 6000), 4*work(s, 2000), "%+v", s)
	}
}

func TestBurstPastTheSendQueueArrivesNearestFirstAndSurvivesChange(t *testing.T) {
	r := audited(t)
	c, me := r.player(4, 4)
	require.NoError(t, c.peer.View().AddViewer(me, 40))
	c.peer.SetRate(1000, 1)
	r.quiesce()
	var all []ecs.Entity
	for n := range 3000 {
		all = append(all, r.spawn(float64(36-n%2*32), 4))
	}
	r.step(10)
	require.NotEmpty(t, c.log)
	for _, p := range c.log {
		require.InDelta(t, 4, seen[ecs.Transform](c, p.entity).Pos.X, 0)
	}

	c.down, c.up = pipe{loss: 0.2, delay: 2}, pipe{loss: 0.2, delay: 2}
	for range 60 {
		for range 10 {
			_ = r.world.SetParent(pick(r.rand, all), pick(r.rand, all)) // either may be dead
			r.world.Delete(pick(r.rand, all))
			all = append(all, r.spawnLarge(pick(r.rand, []int{0, 0, 0, 200, 1300})))
		}
		r.step(1)
	}
	r.converge()
	for _, e := range all {
		r.world.Delete(e)
	}
	r.converge()
	r.step(40)
	assert.Equal(t, replication.PeerStats{Known: 1}, replication.PeerStats{Known: c.peer.Stats().Known, Owed: c.peer.Stats().Owed})
}

func TestOwnLargeChangeGoesAheadOfThoseThatWaitForASlot(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	c.down.delay = 2
	r.quiesce()
	for range 400 {
		r.spawnLarge(1300)
	}
	r.step(5)
	r.rewrite(me, 1300)
	r.step(10)
	assert.NotNil(t, seen[testgame.Blob](c, me))
	assert.Greater(t, c.peer.Stats().Owed, 300)
}

func TestReparentingALargeEntitySendsOnlyItsPlacement(t *testing.T) {
	for _, size := range []int{500, 100_000} {
		r := audited(t)
		owner, me := r.player(0, 0)
		watcher, you := r.player(0, 0)
		e := r.spawnLarge(size)
		r.spawnUnder(e, 0, 0)
		owner.peer.View().Own(e, true)
		r.quiesce()
		for _, c := range r.clients {
			c.down, c.up = pipe{loss: 0.2, delay: 2}, pipe{loss: 0.2, delay: 2}
		}
		for tick := range 200 {
			if tick%(1+tick/50*3) == 0 { // on every tick at first
				require.NoError(t, r.world.SetParent(e, pick(r.rand, []ecs.Entity{me, you, {}})))
				mut[testgame.Blob](r.world, e).Data[tick]++
			}
			r.step(1)
			require.Less(t, max(owner.payload(), watcher.payload()), 200)
			require.Less(t, r.world.Tick()-watcher.replica.Version(watcher.replica.Local(e)), ecs.Tick(30))
		}
		r.converge()
		assert.Empty(t, watcher.log, "it never left")
	}
}

func TestLargeEntityArrivesOnceThoughItsParentKeepsChanging(t *testing.T) {
	const size = 100_000
	for _, held := range []bool{false, true} {
		for _, parentsDie := range []bool{false, true} {
			t.Run(fmt.Sprintf("held=%t,parentsDie=%t", held, parentsDie), func(t *testing.T) {
				r := audited(t)
				c, _ := r.player(0, 0)
				e := r.spawnUnder(r.spawn(1, 1), 0, 0)
				if held {
					r.quiesce()
				}
				c.peer.SetRate(3300, 1)
				c.down, c.up = pipe{loss: 0.05, delay: 1}, pipe{loss: 0.05, delay: 1}
				r.rewrite(e, size)
				for tick := 1; seen[testgame.Blob](c, e) == nil; tick++ {
					require.Less(t, tick, 100)
					r.step(1)
					if old := r.world.Parent(e); tick%8 == 0 {
						require.NoError(t, r.world.SetParent(e, r.spawn(1, 1)))
						if parentsDie {
							r.world.Delete(old)
						}
					}
				}
				assert.False(t, c.world.Parent(c.replica.Local(e)).IsZero(), "it is never shown without a parent")
				r.converge()
				assert.Less(t, c.peer.Stats().Bytes, uint64(size*5/4))
			})
		}
	}
}

func TestBadReparentIsAnErrorThatChangesNothing(t *testing.T) {
	// Entity 1 is the player, 2 is its child, and 3 is the child of that. Each has version 1, and the packet is of tick 5.
	for record, cause := range map[string]string{
		"\xf0\x09\x00\x00\x04": "not here",
		"\xf1\x02\x00\x00\x04": "not here", // it is not the client's own
		"\xf0\x02\x00\x00\x03": "before its base",
		"\xf0\x02\x14\x00\x04": "before its parent",
		"\xf0\x02\x08\x00\x04": "can't have the parent",
		"\xf0\x02\x00\x00":     "cut short",
		"\xe9\x01":             "kind 233",
	} {
		r := audited(t)
		c, me := r.player(0, 0)
		e := r.spawnUnder(me, 0, 0)
		r.spawnUnder(e, 0, 0)
		r.step(1)
		assert.ErrorContains(t, c.replica.Apply(append([]byte{8, 1, 0, 5, 0, 0, 0}, record...)), cause)
		assert.Equal(t, c.replica.Local(me), c.world.Parent(c.replica.Local(e)), cause)
	}
}

func TestANewOwnerSeesItsFieldsThoughAPublicRecordOvertookThem(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawnLarge(20_000)
	set(r.world, e, testgame.Body{Secret: "s"})
	set(r.world, e, pvs.Visibility{Interval: 10})
	r.quiesce()
	c.peer.SetRate(1200, 1)
	// The move is held back until its turn, which comes while the owner's full state is on its way. Nothing changes after that.
	r.place(e, 2, 1)
	r.step(1)
	c.peer.View().Own(e, true)
	r.converge()
	assert.Equal(t, "s", seen[testgame.Body](c, e).Secret)
}
