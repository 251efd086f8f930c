package replication_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/sender"
)

// Guarantees 3, 6 and 7, and budgets.

func TestOneLostPacketStallsNoSteadyMover(t *testing.T) {
	movers := map[string]func(r *rig, e ecs.Entity){
		"walking": func(r *rig, e ecs.Entity) { mut[ecs.Transform](r.world, e).Pos.X += 0.1 },
		"darting": func(r *rig, e ecs.Entity) { mut[ecs.Transform](r.world, e).Pos.X = float64(r.world.Tick() % 5 * 3 / 2) },
		"turning": func(r *rig, e ecs.Entity) { mut[ecs.Transform](r.world, e).Angle += 0.1 },
		"hurt now and then": func(r *rig, e ecs.Entity) {
			mut[ecs.Transform](r.world, e).Pos.X += 0.1
			if r.world.Tick()%3 == 0 {
				mut[testgame.Body](r.world, e).Health--
			}
		},
		"filling a bag": func(r *rig, e ecs.Entity) {
			mut[ecs.Transform](r.world, e).Pos.X += 0.1
			mut[testgame.Bag](r.world, e).Items[r.world.Tick()]++
		},
	}
	for name, move := range movers {
		for _, layers := range []pvs.Layers{0, 1} { // shared records, and the send queue
			for lost := range 12 {
				r := audited(t)
				_, e := r.player(0, 0)
				watcher, _ := r.player(1, 1)
				watcher.peer.View().SetLayers(layers)
				set(r.world, e, pvs.Visibility{Layers: layers})
				set(r.world, e, testgame.Body{})
				set(r.world, e, testgame.Bag{Items: make([]int, 200)})
				r.quiesce()
				for tick := range 20 {
					for _, c := range r.clients {
						c.up.delay, c.down.loss = 30, 0 // no repair can come in time
						if tick == lost {
							c.down.loss = 1
						}
					}
					move(r, e)
					r.step(1)
					if tick != lost {
						require.NoError(t, r.compare(), "%s, layers %d, packet %d lost", name, layers, lost)
					}
				}
			}
		}
	}
}

func TestWalkerSurvivesFourLostPacketsInARow(t *testing.T) {
	r := audited(t)
	_, e := r.player(0, 0)
	r.player(1, 1)
	r.quiesce()
	for tick := range 50 {
		for _, c := range r.clients {
			c.up.delay, c.down.loss = 100, float64(min(tick%5, 1))
		}
		mut[ecs.Transform](r.world, e).Pos.X += 0.15
		r.step(1)
		if tick%5 == 0 {
			require.NoError(t, r.compare())
		}
	}
}

func TestMovementRecordFitsEightBytes(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	for range 70_000 { // so that an index takes three bytes
		r.spawn(1000, 1000)
	}
	c, _ := r.player(5e8, -5e8)
	e := r.spawn(5e8, -5e8)
	r.quiesce()
	for range 200 {
		t1 := mut[ecs.Transform](r.world, e)
		t1.Pos.X, t1.Angle = t1.Pos.X+0.02, t1.Angle+0.1
		r.step(1)
		require.Equal(t, 8, c.payload())
	}
	require.NoError(t, r.compare())
}

func TestDirtyWithoutAChangeSendsNothing(t *testing.T) {
	r := audited(t)
	c, e := r.player(0, 0)
	set(r.world, e, testgame.Body{Name: "same"})
	r.quiesce()
	mut[testgame.Body](r.world, e).Plans = "not synced"
	mut[ecs.Transform](r.world, e).Pos.X += 0.001
	r.step(1)
	assert.Zero(t, c.payload())
}

func TestOneElementOfAThousandCostsUnder64Bytes(t *testing.T) {
	key := func(i int) string { return fmt.Sprintf("key%04d", i) }
	edits := map[string]func(b *testgame.Bag, at int){
		"change in a slice":   func(b *testgame.Bag, at int) { b.Items[at] = -b.Items[at] - 1e6 },
		"add to a slice":      func(b *testgame.Bag, at int) { b.Items = slices.Insert(b.Items, at, 123456) },
		"remove from a slice": func(b *testgame.Bag, at int) { b.Items = slices.Delete(b.Items, at, at+1) },
		"change in a map":     func(b *testgame.Bag, at int) { b.Counts[key(at)] += 1000 },
		"add to a map":        func(b *testgame.Bag, at int) { b.Counts[key(at)+"b"] = 1 },
		"remove from a map":   func(b *testgame.Bag, at int) { delete(b.Counts, key(at)) },
	}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			r := audited(t)
			_, e := r.player(0, 0)
			r.player(1, 1)
			bag := testgame.Bag{Counts: map[string]int{}}
			for i := range 1000 {
				bag.Items, bag.Counts[key(i)] = append(bag.Items, r.rand.IntN(100_000)), i
			}
			set(r.world, e, bag)
			r.quiesce()
			for _, at := range []int{0, 1, 500, 980} {
				for _, loss := range []float64{0, 1} {
					edit(mut[testgame.Bag](r.world, e), at+int(loss)*3)
					for tick := range 12 {
						for _, c := range r.clients {
							c.down.loss = 0
							if tick < 3 {
								c.down.loss = loss
							}
						}
						r.step(1)
						for _, c := range r.clients {
							require.Less(t, c.payload(), 64, "also for the repair")
						}
					}
					require.NoError(t, r.compare())
				}
			}
		})
	}
}

func TestMebibyteEntityGetsThroughAndALargerOneIsNamed(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	c, me := r.player(0, 0)
	c.down, c.up = pipe{loss: 0.1, delay: 2}, pipe{loss: 0.1, delay: 1}
	c.peer.SetRate(10_000, 1)
	e, data := r.spawn(1, 1), make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	set(r.world, e, testgame.Blob{Data: data})

	// It moves and changes all the while, and the player is not held up.
	for !c.holds(e) {
		require.Less(t, r.world.Tick(), ecs.Tick(200))
		mut[ecs.Transform](r.world, e).Angle += 0.1
		mut[ecs.Transform](r.world, me).Angle += 0.1
		mut[testgame.Blob](r.world, e).Data[r.world.Tick()*1000]++
		r.step(1)
		if r.world.Tick() > 20 {
			require.Less(t, r.world.Tick()-c.replica.Version(c.replica.Local(me)), ecs.Tick(10))
		}
	}
	r.converge()
	assert.Less(t, c.peer.Stats().Bytes, uint64(13<<20/10), "only lost fragments and the changes are sent again")

	set(r.world, e, testgame.Blob{Data: make([]byte, 1<<20+1<<13)})
	err := r.tryStep()
	require.ErrorIs(t, err, replication.ErrTooLarge)
	assert.ErrorContains(t, err, "entity "+e.String()+": Blob")
	r.step(20)
	assert.True(t, bytes.Equal(data, seen[testgame.Blob](c, e).Data))
}

func TestLateJoinerThatSharesAnOlderLargeRecordStillTakesDeltas(t *testing.T) {
	r := audited(t)
	e := r.spawn(1, 1)
	set(r.world, e, testgame.Blob{Data: make([]byte, 50_000)})
	slow, _ := r.player(0, 0)
	slow.peer.SetRate(500, 1)
	r.step(10)
	r.player(0, 0)
	r.converge()
	set(r.world, e, testgame.Whisper{})
	assert.Less(t, r.converge(), 5)
}

func TestLargeDeltaSuitsEarlyAndLateJoinersAlike(t *testing.T) {
	r := audited(t)
	e := r.spawn(1, 1)
	late := r.join()
	r.player(0, 0)
	r.quiesce()
	require.NoError(t, late.peer.View().AddViewer(e, 10))
	r.quiesce()
	set(r.world, e, testgame.Blob{Data: make([]byte, 5000)})
	assert.Less(t, r.converge(), 5)
}

func TestValuePastItsMaxNamesTheField(t *testing.T) {
	r := audited(t)
	c, e := r.player(0, 0)
	set(r.world, e, testgame.Body{Name: "short"})
	r.converge()
	set(r.world, e, testgame.Body{Name: string(make([]byte, 65)), Health: 1})
	assert.ErrorContains(t, r.tryStep(), "Body.Name")
	assert.Equal(t, &testgame.Body{Name: "short"}, seen[testgame.Body](c, e))
}

func TestTightBudgetIsKeptAndStarvesNothing(t *testing.T) {
	const rate, overhead, ticks = 300, 50, 600
	r := audited(t)
	c, me := r.joinWith(replication.PeerConfig{Overhead: overhead}), r.spawn(4, 4)
	require.NoError(t, c.peer.View().AddViewer(me, 40))
	c.peer.SetRate(rate, 1)
	groups := map[string][]ecs.Entity{"me": {me}}
	for range 40 {
		heavy := r.spawn(36, 4)
		set(r.world, heavy, pvs.Visibility{Weight: 10})
		groups["near"], groups["far"] = append(groups["near"], r.spawn(4, 4)), append(groups["far"], r.spawn(36, 4))
		groups["heavy"] = append(groups["heavy"], heavy)
	}
	r.quiesce()

	spent, staleness, worst := 0, map[string]int{}, 0
	for range ticks {
		for _, tr := range ecs.StoreOf[ecs.Transform](r.world).All() {
			tr.Angle += 0.01
		}
		for e := range r.world.Entities() {
			mut[ecs.Transform](r.world, e)
		}
		now := r.world.Tick()
		r.step(1)
		for _, p := range c.sent {
			spent += len(p) + overhead
		}
		for name, group := range groups {
			for _, e := range group {
				age := int(now - c.replica.Version(c.replica.Local(e)))
				staleness[name], worst = staleness[name]+age, max(worst, age)
			}
		}
	}
	assert.LessOrEqual(t, spent, rate*ticks)
	assert.Greater(t, spent, rate*ticks*9/10)
	assert.Zero(t, staleness["me"])
	assert.Less(t, staleness["heavy"], staleness["near"])
	assert.Less(t, staleness["near"], staleness["far"])
	assert.Less(t, worst, 100)
}

func TestUpdateRateIsHonoured(t *testing.T) {
	r := audited(t)
	c, e := r.player(0, 0)
	c.peer.SetRate(0, 1.5)
	for range 300 {
		mut[ecs.Transform](r.world, e).Angle += 0.1
		r.step(1)
	}
	assert.InDelta(t, 200, c.peer.Stats().Packets, 1)
	r.converge()
}

func TestJoinAndTeleportStreamNearestFirstAndSayWhenComplete(t *testing.T) {
	r := audited(t)
	c, me := r.player(4, 4)
	require.NoError(t, c.peer.View().AddViewer(me, 30))
	c.peer.SetRate(200, 1)
	distance := map[ecs.Entity]int{me: -1}
	for i := range 400 {
		chunks := 3 - i%4
		distance[r.spawn(float64(4+8*chunks), 4)], distance[r.spawn(float64(804+8*chunks), 4)] = chunks, chunks
	}
	var heldWhenComplete []int
	events.Subscribe(events.BusOf(c.world), func(*replication.ViewComplete) {
		entered := slices.DeleteFunc(slices.Clone(c.log), func(p passage) bool { return p.what != "enter" })
		heldWhenComplete = append(heldWhenComplete, len(entered))
		assert.True(t, slices.IsSortedFunc(entered, func(a, b passage) int { return distance[a.entity] - distance[b.entity] }))
	})
	r.quiesce()
	r.place(me, 804, 4)
	r.step(1)
	assert.False(t, c.replica.Complete())
	r.quiesce()
	assert.Equal(t, []int{401, 400}, heldWhenComplete)
}

func TestSilentClientCostsBoundedMemoryAndCatchesUpWithoutAResync(t *testing.T) {
	r := audited(t)
	silent, _ := r.player(0, 0)
	lively, _ := r.player(0, 0)
	crowd := make([]ecs.Entity, 200)
	r.converge()

	silent.down.loss, silent.up.loss = 1, 1
	for tick := range 20 * 30 {
		r.world.Delete(crowd[tick%len(crowd)])
		crowd[tick%len(crowd)] = r.spawn(1, 1)
		for _, e := range crowd {
			if tr := mut[ecs.Transform](r.world, e); tr != nil {
				tr.Angle += 0.1
			}
		}
		r.step(1)
		require.NoError(t, lively.peer.Compare(lively.replica))
	}
	stats := silent.peer.Stats()
	assert.Less(t, stats.Bytes, uint64(sender.MaxBytesInFlight+10_000))
	assert.Less(t, stats.Owed, 3*len(crowd))

	silent.down.loss, silent.up.loss = 0, 0
	assert.Less(t, r.converge(), 5)
	assert.Zero(t, silent.peer.Stats().Resyncs)
}

func TestLongWalkLeavesNothingBehind(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	c, me := r.player(0, 0)
	elsewhere := r.spawn(0, 1000)
	for x := range 20_000 {
		// Each names an entity that the client never gets.
		set(r.world, r.spawn(float64(x), 0), testgame.Links{Target: r.spawnUnder(elsewhere, 0, 0)})
	}
	highest := uint32(0)
	for x := 0.0; x < 20_000; x += 10 {
		r.place(me, x, 0)
		r.step(1)
		for e := range c.world.Entities() {
			highest = max(highest, e.Index())
		}
	}
	r.converge()
	assert.Less(t, highest, uint32(1500), "the client's handles are reused")
	assert.Less(t, c.peer.Stats().Known, 100)
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	for _, workers := range []int{1, 2} {
		r := newRig(t, replication.SourceConfig{Workers: workers})
		transforms, bodies := ecs.StoreOf[ecs.Transform](r.world), ecs.StoreOf[testgame.Body](r.world)
		var entities []ecs.Entity
		var steps []func()
		for range 64 {
			e, world := r.spawn(1, 1), ecs.NewWorld()
			bodies.Set(e, testgame.Body{})
			replica, err := replication.NewReplica(world, r.schema)
			require.NoError(t, err)
			var inbox, ack []byte
			peer, err := r.source.Join(replication.PeerConfig{Send: func(_ int, packets [][]byte) { inbox = append(inbox[:0], packets[0]...) }})
			require.NoError(t, err)
			require.NoError(t, peer.View().AddViewer(e, 10))
			peer.View().Own(e, true)
			entities, steps = append(entities, e), append(steps, func() {
				if err := replica.Apply(inbox); err != nil {
					t.Fatal(err)
				}
				world.EndTick()
				ack = replica.AppendAck(ack[:0])
				if peer.Acknowledge(ack) != nil {
					t.Fatal("the acknowledgement was refused")
				}
			})
		}
		tick := func() {
			for _, e := range entities {
				transforms.Mut(e).Angle += 0.1
			}
			bodies.Mut(entities[0]).Health ^= 1
			if err := r.source.EndTick(); err != nil {
				t.Fatal(err)
			}
			for _, step := range steps {
				step()
			}
		}
		for range 300 {
			tick()
		}
		assert.Zero(t, testing.AllocsPerRun(100, tick), "%d workers", workers)
	}
}
