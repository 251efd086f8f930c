package replication_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

var seeds = flag.Int("seeds", testsize.Choose(30, 200), "how many seeds TestGuarantees plays; TestBusyBorders plays a fifth as many")

// TestGuarantees plays a random game on a bad network, in 2D, 3D or both. It checks guarantees 2
// (not torn, not backwards), 4 (no leak) and 5 (parents first) at every packet,
// how stale a lower rate leaves a client on every tick, and 1 (convergence) at the end. Replay a failure with -run 'TestGuarantees/seed=N$'.
func TestGuarantees(t *testing.T) {
	var mu sync.Mutex
	played, reparents, bundled := 0, 0, map[byte]int{}
	var bounded staleChecks
	var deltas [256]int
	t.Cleanup(func() {
		t.Logf("staleness was bounded %d times for a fresh entity, and %d for a stale one", bounded.fresh, bounded.stale)
		t.Logf("in %d games, %d entities were stored in a bundle, %d entered from one, and %d left by one", played, bundled[236], bundled[237], bundled[238])
		t.Logf("the 3D deltas, by first byte from 243, were %v", deltas[243:])
		if played >= 100 { // fewer say too little
			assert.True(t, *worldKind == "2d" || slices.Min(deltas[243:]) > played/4, "some form of 3D delta is too rare")
			assert.Greater(t, min(bundled[236], bundled[237], bundled[238]), 3*played, "bundles are too rare")
			assert.Greater(t, reparents, 3*played, "reparents are too rare")
			assert.Greater(t, bounded.stale, 10*played, "the bound on staleness is too rarely put to the test")
		}
	})
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, uint64(seed))
			g.play()
			mu.Lock()
			defer mu.Unlock()
			played++
			for first, n := range g.deltas {
				deltas[first] += n
			}
			reparents += g.reparents
			bounded.fresh, bounded.stale = bounded.fresh+g.staleChecks.fresh, bounded.stale+g.staleChecks.stale
			for kind, n := range g.bundled {
				bundled[kind] += n
			}
		})
	}
}

type game struct {
	*rig
	oracle
	world *ecs.World // both have one

	dims       dimensions
	custom     bool // some components differ by client
	hides      bool // views hide entities
	worstLoss  float64
	entities   []ecs.Entity
	prototypes []*ecs.Prototype
	players    []*player
	history    []*moment // by tick
	// furniture does not walk by itself, and roamers go far on every tick.
	furniture map[ecs.Entity]bool
	roamers   []ecs.Entity
	// cargo is large, and changes hands often.
	cargo []ecs.Entity
	// bundled counts the mentions by the first byte of their bundle's record.
	bundled   map[byte]int
	reparents int
	// deltas counts the moves and patches by their first byte.
	deltas [256]int

	pacing      pacing
	staleChecks staleChecks
}

type player struct {
	*client
	wishes
	stores stores
	// matched is, for each entity held, the earliest tick that can explain what is held.
	matched map[ecs.Entity]int
	// sentFull is, by index, the last entity that the client was sent.
	sentFull map[uint32]ecs.Entity
	// interval is the ticks between the updates that it asks for. A prompt one has a perfect network, and no limit on its bytes.
	interval         float64
	prompt, resynced bool
}

// A moment is the server at the end of one tick, by the oracle.
type moment struct {
	portraits map[ecs.Entity]portrait
	byIndex   map[uint32]ecs.Entity
	owners    map[ecs.Entity]events.SessionID
	sightings map[events.SessionID]map[ecs.Entity]sighting
	waits     waits
}

func newGame(t *testing.T, seed uint64) *game {
	dice := rand.New(rand.NewPCG(seed, 0))
	margin := pick(dice, []float64{-1, 0.5, 2})
	cfg := replication.SourceConfig{Audit: seed%4 == 0, PVS: pvs.Config{Hysteresis: margin}}
	var paced pacing
	if seed%11 < 6 {
		paced = drawPacing(dice)
		paced.configure(&cfg)
	}
	dims := drawDimensions(t, seed, dice, &cfg.PVS)
	r := newRig(t, cfg)
	r.rand = dice
	g := &game{rig: r, world: r.world, custom: seed%3 == 0, worstLoss: pick(dice, []float64{0, 0.05, 0.2, 0.4, 0.4}), history: []*moment{{}}}
	g.pacing, g.dims, g.oracle = paced, dims, newOracle(r.world, dims.chunk, max(margin, 0))
	require.NoError(t, replication.Filter(r.source, func(id events.SessionID, _ ecs.Entity, o *testgame.Orders) bool { return takesOrders(id, o) }))
	events.SubscribeOn(events.BusOf(r.world), func(_ ecs.Entity, w *testgame.Whisper, ev *replication.ComponentGetState[testgame.Heard]) {
		ev.State.Volume = w.Volume + int(ev.Session)
	})
	g.hides = seed%13 < 6
	g.makePrototypes()
	g.furniture, g.bundled = map[ecs.Entity]bool{}, map[byte]int{}
	if seed%5 < 2 {
		g.furnish()
	}
	if seed%7 < 2 {
		g.loadCargo()
	}
	for g.world.Len() < 30 {
		g.spawnOne()
	}
	g.addPlayer()
	g.addPlayer()
	return g
}

func (g *game) addPlayer() {
	if len(g.players) == maxClients {
		return
	}
	c := g.joinWith(replication.PeerConfig{Overhead: 50})
	p := &player{
		client: c, stores: storesOf(c.world), matched: map[ecs.Entity]int{}, sentFull: map[uint32]ecs.Entity{},
		wishes: newWishes(),
	}
	c.down = pipe{loss: g.worstLoss, duplicate: 0.05, delay: g.rand.IntN(4), jitter: pick(g.rand, []int{0, 0, 1, 3})}
	rate := pick(g.rand, []float64{0, 0, 3000, 400, 150})
	p.interval = pick(g.rand, []float64{1, 1, 1, 1.5, 3})
	if g.pacing != (pacing{}) {
		p.interval, p.prompt = pick(g.rand, []float64{1, 1, 1, 1, 1.5, 2, 3, 5, 70}), g.chance(0.4)
	}
	if p.prompt {
		c.down, rate = pipe{}, 0
	} else if p.interval > 5 {
		p.interval = 5 // or it would take too long to converge
	}
	c.up = c.down
	c.peer.SetRate(rate, p.interval)
	c.onSend = func(packet []byte) { g.checkNoLeak(p, packet) }
	c.afterApply = func() { g.checkHeld(p) }
	events.SubscribeOn(events.BusOf(c.world), func(_ ecs.Entity, w *testgame.Whisper, ev *replication.ComponentHandleState[testgame.Heard]) {
		w.Volume = ev.State.Volume
	})
	g.players = append(g.players, p)
	if e := cmp.Or(pick(g.rand, g.roamers), g.anyEntity()); g.world.Alive(e) {
		g.changeViewer(p, e)
		c.peer.View().Own(e, true)
		g.owners[e] = c.id
	}
}

func (g *game) dropPlayer(p *player) {
	if len(g.players) < 2 {
		return
	}
	p.peer.Close()
	g.players = slices.DeleteFunc(g.players, func(o *player) bool { return o == p })
	g.clients = slices.DeleteFunc(g.clients, func(c *client) bool { return c == p.client })
	maps.DeleteFunc(g.owners, func(_ ecs.Entity, id events.SessionID) bool { return id == p.id })
}

func (g *game) remember() {
	m := &moment{
		portraits: map[ecs.Entity]portrait{}, byIndex: map[uint32]ecs.Entity{}, owners: maps.Clone(g.owners),
		sightings: map[events.SessionID]map[ecs.Entity]sighting{},
	}
	places := map[ecs.Entity]place{}
	for _, e := range g.entities {
		p, accurate := g.portrait(e, func(e ecs.Entity) ecs.Entity { return e }).rounded()
		if !accurate {
			g.t.Fatalf("the rotation of %v is rounded to %v", *g.transforms3.Get(e), p.Rot)
		}
		m.portraits[e], m.byIndex[e.Index()] = p, e
		places[e] = g.placeOf(e)
	}
	for _, p := range g.players {
		m.sightings[p.id] = g.sightings(p.id, &p.wishes, places)
	}
	m.waits = g.waitsNow(places)
	g.history = append(g.history, m)
}

func (g *game) play() {
	for range 100 {
		g.pacing.change(g.rig, g.entities, 1)
		g.act()
		g.remember()
		g.step(1)
		for _, p := range g.players {
			g.checkStaleness(p)
		}
	}
	g.settle()
}

// settle checks that the clients converge. The world stands still, and the network stays as bad as it was.
func (g *game) settle() {
	last := g.history[len(g.history)-1]
	var err error
	for settled, ticks := 0, 0; settled < 5; ticks++ {
		require.Less(g.t, ticks, 3000, "no convergence: %v", err)
		g.history = append(g.history, last)
		g.step(1)
		err = g.compare()
		if err == nil {
			settled++
		} else {
			settled = 0
		}
	}
	for _, p := range g.players {
		for e, want := range last.portraits {
			switch sighting := last.sightings[p.id][e]; {
			case !p.holds(e):
				require.NotEqual(g.t, mustSee, sighting, "client %d lacks %v", p.id, e)
			default:
				require.NotEqual(g.t, hidden, sighting, "client %d still holds %v", p.id, e)
				require.Equal(g.t, want.as(p.id, last.owners[e] == p.id), p.stores.portrait(p.replica.Local(e), p.replica.Remote))
			}
		}
		for local := range p.world.Entities() {
			require.Contains(g.t, last.portraits, p.replica.Remote(local), "client %d holds a deleted entity", p.id)
		}
	}
}

var secrets = regexp.MustCompile(`<(own|side0|side1) (\d+) \d+>|<prototype>`)

func (g *game) checkNoLeak(p *player, packet []byte) {
	now := g.history[len(g.history)-1]
	owns := false
	for _, m := range p.spied.mentions(packet) {
		g.bundled[m.bundled]++
		g.deltas[m.delta]++
		if m.reparent {
			g.reparents++
		}
		e := now.byIndex[m.index]
		switch sent, ever := p.sentFull[m.index]; {
		case m.gone && !ever:
			g.t.Fatalf("client %d is told that entity %d has gone, but was never sent it", p.id, m.index)
		case m.deleted && g.world.Alive(sent):
			g.t.Fatalf("client %d is told that %v was deleted, but it wasn't", p.id, sent)
		case m.gone:
		case now.sightings[p.id][e] == hidden:
			g.t.Fatalf("client %d is sent entity %d (%v), which it may not see", p.id, m.index, e)
		case m.private && now.owners[e] != p.id:
			g.t.Fatalf("client %d is sent a private record of %v", p.id, e)
		case m.full:
			p.sentFull[m.index] = ecs.EntityAt(m.index, m.generation)
		}
	}
	for e, id := range now.owners {
		owns = owns || id == p.id && g.world.Alive(e)
	}
	for _, match := range secrets.FindAllSubmatch(packet, -1) {
		index, _ := strconv.Atoi(string(match[2]))
		e := now.byIndex[uint32(index)]
		allowed := map[string]bool{"": owns, "own": now.owners[e] == p.id, fmt.Sprint("side", p.id%2): now.sightings[p.id][e] != hidden}
		if !allowed[string(match[1])] {
			g.t.Fatalf("client %d is sent %s", p.id, match[0])
		}
	}
}

// checkHeld finds, for each entity that the client holds, a tick at which the
// server held just that and the client could see it. The tick may never go back.
// The portrait includes the parent, which the client's world can only have if it is alive.
func (g *game) checkHeld(p *player) {
	held := map[ecs.Entity]int{}
	for local := range p.world.Entities() {
		e, got, owns := p.replica.Remote(local), p.stores.portrait(local, p.replica.Remote), p.replica.Owns(local)
		tick := max(p.matched[e], 1)
		for ; tick < len(g.history); tick++ {
			then := g.history[tick]
			if want, ok := then.portraits[e]; ok && then.sightings[p.id][e] != hidden &&
				(!owns || then.owners[e] == p.id) && want.as(p.id, owns) == got {
				break
			}
		}
		if tick == len(g.history) {
			version := p.replica.Version(local)
			g.t.Fatalf("tick %d: client %d holds %v (version %d, owner %t) as the server never did from tick %d on:\n got %+v\nthen %+v",
				len(g.history)-1, p.id, e, version, owns, p.matched[e], got, g.history[version].portraits[e])
		}
		held[e] = tick
	}
	p.matched = held
}
