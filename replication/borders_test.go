package replication_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// TestBusyBorders is the property test for what TestGuarantees' small worlds seldom
// have: rows of chunks that outgrow a packet or a budget, and come and go within a round trip.
// Odd seeds add rules, owners, overrides, resyncs and outages that outlast the history of change sets. One seed in three adds lower rates, and two in five hide entities.
// It plays in 2D, 3D or both, and holds what the clients have in the end against the oracle.
func TestBusyBorders(t *testing.T) {
	for seed := range *seeds / 5 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			newBorders(t, uint64(seed)).play(seed%2 == 1)
		})
	}
}

const bordersSide = 48

type borders struct {
	*rig
	crate   *ecs.Prototype
	things  []ecs.Entity
	walkers []*walker
	pacing  pacing
	dims    dimensions
	oracle  oracle
	hides   bool // views hide entities
}

type walker struct {
	*client
	wishes
	avatar ecs.Entity
	loss   float64 // but for an outage
	outage int     // ticks left of it
	// awaited is what has been in view without a break since the join or the last resync. It is nil once the view is complete.
	awaited map[ecs.Entity]bool
	resyncs uint64
}

func emptyBorders(t *testing.T, cfg replication.SourceConfig, paced pacing, dims dimensions) *borders {
	cfg.PVS.Hysteresis = 0.5
	b := &borders{rig: newRig(t, cfg), crate: ecs.NewPrototype("crate"), pacing: paced, dims: dims}
	b.oracle = newOracle(b.world, dims.chunk, cfg.PVS.Hysteresis)
	ecs.Provide(b.crate, testgame.Body{Name: "crate"})
	return b
}

func newBorders(t *testing.T, seed uint64) *borders {
	dice, cfg := rand.New(rand.NewPCG(seed, 1)), replication.SourceConfig{Workers: 1}
	var paced pacing
	if seed%3 == 2 {
		paced = drawPacing(dice)
		paced.configure(&cfg)
	}
	dims := drawDimensions(t, seed, dice, &cfg.PVS)
	b := emptyBorders(t, cfg, paced, dims)
	b.rand, b.hides = dice, seed%5 < 2
	for range pick(b.rand, []int{60, 400, 4000}) {
		b.things = append(b.things, b.spawnCrate())
	}
	b.step(1)
	for range 3 {
		b.addWalker()
	}
	b.step(1)
	for _, w := range b.walkers {
		w.await()
	}
	return b
}

func (b *borders) spawnCrate() ecs.Entity {
	e := b.world.SpawnFrom(b.crate)
	at := ecs.Vec3{X: b.rand.Float64(), Y: b.rand.Float64()}
	if !b.dims.isFlat() {
		at.Z = b.rand.Float64() * b.rand.Float64() // most are low, so that the chunks there are as crowded as a plane's
	}
	b.dims.put(b.rig, e, at.Scale(bordersSide), 0)
	return e
}

func (b *borders) addWalker() {
	w := &walker{loss: pick(b.rand, []float64{0, 0.1, 0.4}), wishes: newWishes()}
	w.client, w.avatar = b.player(bordersSide/2, bordersSide/2)
	b.dims.put(b.rig, w.avatar, ecs.Vec3{X: bordersSide / 2, Y: bordersSide / 2}, 0)
	w.viewers[w.avatar], b.oracle.owners[w.avatar] = cube(10), w.id
	w.down = pipe{loss: w.loss, delay: b.rand.IntN(4), jitter: b.rand.IntN(2)}
	w.up = w.down
	w.peer.SetRate(pick(b.rand, []float64{0, 3000, 900, 300}), pick(b.rand, []float64{1, 1, 1, 2}))
	w.onSend = func(packet []byte) {
		for _, m := range w.spied.mentions(packet) {
			if e := ecs.EntityAt(m.index, m.generation); m.full && !w.peer.View().Sees(e) {
				b.t.Fatalf("client %d is sent %v, which it may not see", w.id, e)
			}
			for e := range w.hidden {
				if e.Index() == m.index && !m.gone && b.world.Alive(e) {
					b.t.Fatalf("client %d is sent a record of %v, which is hidden from it", w.id, e)
				}
			}
		}
	}
	events.Subscribe(events.BusOf(w.world), func(*replication.ViewComplete) {
		w.dropUnseen()
		for local := range w.world.Entities() {
			delete(w.awaited, w.replica.Remote(local))
		}
		require.Empty(b.t, w.awaited, "the view of client %d is complete too early", w.id)
		w.awaited = nil
	})
	b.walkers = append(b.walkers, w)
}

func (w *walker) await() {
	w.awaited, w.resyncs = map[ecs.Entity]bool{}, w.peer.Stats().Resyncs
	for e := range w.peer.View().Entities() {
		w.awaited[e] = true
	}
}

func (w *walker) dropUnseen() {
	maps.DeleteFunc(w.awaited, func(e ecs.Entity, _ bool) bool { return !w.peer.View().Sees(e) })
}

func (b *borders) stray(e ecs.Entity, stride float64) {
	b.shift(e, func(v float64) float64 { return min(max(v+(2*b.rand.Float64()-1)*stride, 0), bordersSide) })
}

func (b *borders) changeThing() {
	i, roll := b.rand.IntN(len(b.things)), b.rand.IntN(100)
	switch e := b.things[i]; {
	case !b.world.Alive(e) || roll < 3:
		b.world.Delete(e)
		b.things[i] = b.spawnCrate()
	case roll < 6:
		_ = b.world.SetParent(e, pick(b.rand, b.things)) // cycles and the dead are refused
	case roll < 8:
		require.NoError(b.t, b.world.SetParent(e, ecs.Entity{}))
	case roll < 20:
		mut[testgame.Body](b.world, e).Health++
	case roll < 24 && b.dims.mixed:
		b.dims.changeKind(b.rig, e)
	case roll < 34 && !b.dims.isFlat():
		b.turn(e, b.rand.Float64())
	default:
		b.stray(e, 6)
	}
}

func include(set map[ecs.Entity]bool, e ecs.Entity, on bool) {
	delete(set, e)
	if on {
		set[e] = true
	}
}

func (b *borders) upset(w *walker) {
	e, view, on := pick(b.rand, b.things), w.peer.View(), b.rand.IntN(3) > 0
	if !b.world.Alive(e) {
		return
	}
	switch roll := b.rand.IntN(200); {
	case roll < 40:
		set(b.world, e, pick(b.rand, []pvs.Visibility{{}, {}, {Layers: 1}, {Private: true}, {Container: true}, {Weight: 3}}))
	case roll < 70:
		view.Own(e, on)
		if on {
			b.oracle.owners[e] = w.id
		} else if b.oracle.owners[e] == w.id {
			delete(b.oracle.owners, e)
		}
	case roll < 100:
		view.Override(e, on)
		include(w.overrides, e, on)
	case roll < 110:
		pvs.IndexOf(b.world).Override(e, on)
		include(b.oracle.overrides, e, on)
	case roll < 130:
		mut[testgame.Body](b.world, e).Secret += "s"
	case roll < 150:
		set(b.world, e, testgame.Blob{Data: make([]byte, pick(b.rand, []int{30, 500, 2000}))})
	case roll < 190:
		if blob := mut[testgame.Blob](b.world, e); blob != nil {
			blob.Data[b.rand.IntN(len(blob.Data))]++
		}
	case roll < 195:
		w.layers = pvs.Layers(b.rand.IntN(2))
		view.SetLayers(w.layers)
	case roll < 197:
		w.replica.Resync()
	case w.outage == 0:
		w.outage = pick(b.rand, []int{5, 20, 70})
		pick(b.rand, []*pipe{&w.down, &w.up}).loss = 1
	}
}

// changeHidden hides or shows a few of the first things, which so come and go within a round trip, and one of any.
func (b *borders) changeHidden(w *walker) {
	for _, among := range []int{20, 20, 60, len(b.things)} {
		if e := pick(b.rand, b.things[:among]); b.world.Alive(e) {
			w.peer.View().Hide(e, toggle(w.hidden, e))
		}
	}
}

func (b *borders) tick() {
	b.step(1)
	for _, w := range b.walkers {
		w.outage = max(w.outage-1, 0)
		if w.outage == 0 {
			w.down.loss, w.up.loss = w.loss, w.loss
		}
		w.dropUnseen()
		if w.peer.Stats().Resyncs != w.resyncs && !w.replica.Complete() {
			w.await()
		}
		w.resyncs = w.peer.Stats().Resyncs
	}
}

func (b *borders) play(upsets bool) {
	strides := append(slices.Repeat([]float64{3}, 39), bordersSide) // the last is a teleport
	for range 80 {
		for _, w := range b.walkers {
			b.stray(w.avatar, pick(b.rand, strides))
			if upsets {
				b.upset(w)
			}
			if b.hides {
				b.changeHidden(w)
			}
		}
		for range 20 {
			b.changeThing()
		}
		b.pacing.change(b.rig, b.things, 10)
		b.tick()
	}

	// Every view must complete, and the server must forget all that has left it.
	busy := func(w *walker) bool {
		stats := w.peer.Stats()
		return w.outage > 0 || !w.replica.Complete() || stats.Owed > 0 || stats.Known != w.world.Len()
	}
	for ticks := 0; slices.ContainsFunc(b.walkers, busy); ticks++ {
		require.Less(b.t, ticks, 3000, "it never comes to rest")
		b.tick()
	}
	b.converge()
	// A repair that is still on its way must not undo it.
	b.step(30)
	b.converge()
	b.checkAgainstOracle()
}

func (b *borders) checkAgainstOracle() {
	places := map[ecs.Entity]place{}
	for e := range b.world.Entities() {
		places[e] = b.oracle.placeOf(e)
	}
	for _, w := range b.walkers {
		sightings := b.oracle.sightings(w.id, &w.wishes, places)
		for e := range places {
			if holds := w.holds(e); sightings[e] == mustSee && !holds || sightings[e] == hidden && holds {
				b.t.Fatalf("client %d holds %v: %t; the oracle says otherwise", w.id, e, holds)
			}
		}
	}
}

// TestWorkersShareJoinsAndEntries has enough clients for two workers, for the race detector's sake.
func TestWorkersShareJoinsAndEntries(t *testing.T) { playOnTwoWorkers(t, pacing{}, flatWorld) }

// TestWorkersShareMergedRecords is the same with lower rates, and both kinds of transform.
func TestWorkersShareMergedRecords(t *testing.T) {
	playOnTwoWorkers(t, pacing{slowEntities: true, overloads: true, farInterval: 3}, dimensions{spatial: 0.5, mixed: true, chunk: cube(8)})
}

func playOnTwoWorkers(t *testing.T, paced pacing, dims dimensions) {
	cfg := replication.SourceConfig{Workers: 2}
	paced.configure(&cfg)
	b := emptyBorders(t, cfg, paced, dims)
	for range 1500 {
		b.things = append(b.things, b.spawnCrate())
	}
	b.step(1)
	for range 40 {
		b.addWalker()
	}
	b.play(true)
}
