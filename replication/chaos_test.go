package replication_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

// This file is the random game that the property test plays.

const (
	maxEntities = 50 // and the furniture
	maxClients  = 4
	worldRadius = 40
	worldHeight = 20
)

func (g *game) chance(p float64) bool { return g.rand.Float64() < p }

func (g *game) between(lo, hi float64) float64 { return lo + g.rand.Float64()*(hi-lo) }

func pick[T any](r *rand.Rand, list []T) (item T) {
	if len(list) > 0 {
		item = list[r.IntN(len(list))]
	}
	return item
}

// any entity may have been deleted earlier in the tick, as a careless game's might.
func (g *game) anyEntity() ecs.Entity { return pick(g.rand, g.entities) }

// secret is text whose presence in a packet the test can trace to an entity.
func (g *game) secret(kind string, e ecs.Entity) string {
	return fmt.Sprintf("<%s %d %d>", kind, e.Index(), g.rand.IntN(1000))
}

func (g *game) noise(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(g.rand.IntN(32)) // never the start of a secret
	}
	return data
}

func (g *game) makePrototypes() {
	crate, heavy := ecs.NewPrototype("crate"), ecs.NewPrototype("heavy")
	ecs.Provide(crate, testgame.Body{Name: "crate", Health: 10, Secret: "<prototype>"})
	ecs.Provide(crate, testgame.Bag{Items: slices.Repeat([]int{1000, 2000, 3000}, 20)})
	ecs.Provide(crate, testgame.Glowing{})
	ecs.Provide(crate, testgame.Diary{Text: "<prototype>"})
	ecs.Provide(heavy, testgame.Blob{Data: g.noise(g.rand.IntN(2500))})
	g.prototypes = []*ecs.Prototype{crate, heavy, ecs.NewPrototype("bare")}
}

func (g *game) spawnOne() {
	if g.world.Len() >= maxEntities+len(g.furniture)/2 {
		return
	}
	var e ecs.Entity
	if g.chance(0.4) {
		e = g.world.SpawnFrom(pick(g.rand, g.prototypes))
	} else {
		e = g.world.Spawn()
	}
	// Everything starts with a networked component, since an entity with none is not sent.
	g.bodies.Set(e, testgame.Body{Name: "crate", Health: 10, Secret: g.secret("own", e)})
	g.entities = append(g.entities, e)
	if g.chance(0.07) {
		return
	}
	g.teleport(e)
	switch roll := g.rand.Float64(); {
	case roll < 0.04:
		g.maps.Set(e, ecs.Map{})
	case roll < 0.12:
		g.grids.Set(e, ecs.Grid{})
	}
	if g.chance(0.5) {
		g.reparent(e)
	}
}

// furnish fills a few chunks, and the hands of a few who roam among them, with things that rest.
func (g *game) furnish() {
	var floor ecs.Entity
	if g.chance(0.5) {
		floor = g.furnishOne(ecs.Entity{}, ecs.Vec3{})
		g.grids.Set(floor, ecs.Grid{})
	}
	for range 3 {
		roamer, room := g.furnishOne(floor, ecs.Vec3{}), ecs.Vec3{X: g.between(-24, 24), Y: g.between(-24, 24), Z: g.between(-8, 8)}
		g.roamers = append(g.roamers, roamer)
		holder := roamer
		for n := range 8 {
			if item := g.furnishOne(holder, ecs.Vec3{}); n == 4 && g.chance(0.5) {
				holder = item
			}
			g.furnishOne(floor, room.Add(ecs.Vec3{X: float64(g.rand.IntN(3)), Y: pick(g.rand, []float64{0, 1, 1.3}), Z: float64(n % 2)}))
		}
	}
}

func (g *game) furnishOne(parent ecs.Entity, at ecs.Vec3) ecs.Entity {
	e := g.world.SpawnFrom(pick(g.rand, g.prototypes))
	g.bodies.Set(e, testgame.Body{Name: "crate", Health: 9 + g.rand.IntN(2), Secret: g.secret("own", e)})
	g.dims.put(g.rig, e, at, pick(g.rand, []float64{0, 0, 1}))
	require.NoError(g.t, g.world.SetParent(e, parent))
	g.entities, g.furniture[e] = append(g.entities, e), true
	return e
}

// loadCargo makes more large entities than there are transfer slots, which every view has in range.
func (g *game) loadCargo() {
	for range 11 {
		e := g.world.Spawn()
		g.dims.put(g.rig, e, ecs.Vec3{}, 0)
		g.bodies.Set(e, testgame.Body{Secret: g.secret("own", e)})
		g.blobs.Set(e, testgame.Blob{Data: g.noise(pick(g.rand, []int{200, 200, 1300, 1300, 4000}))})
		pvs.IndexOf(g.world).Override(e, true)
		g.entities, g.cargo, g.overrides[e] = append(g.entities, e), append(g.cargo, e), true
	}
}

// shiftCargo changes a piece of cargo, or its parent, and may delete the parent that it had.
func (g *game) shiftCargo() {
	e := pick(g.rand, g.cargo)
	old := g.world.Parent(e)
	switch roll := g.rand.IntN(10); {
	case roll < 2:
		g.editBlob(e)
	case roll < 4:
		g.edit(e)
	case roll < 6:
		_ = g.world.SetParent(e, pick(g.rand, g.cargo)) // cycles are refused
	default:
		g.reparent(e)
	}
	if g.chance(0.1) {
		g.dims.changeKind(g.rig, e)
	}
	if old != g.world.Parent(e) && !slices.Contains(g.cargo, old) && g.chance(0.2) {
		g.world.Delete(old)
	}
}

func (g *game) teleport(e ecs.Entity) {
	g.dims.put(g.rig, e, ecs.Vec3{X: g.between(-worldRadius, worldRadius), Y: g.between(-worldRadius, worldRadius), Z: g.between(-worldHeight, worldHeight)}, 0)
}

func (g *game) reparent(e ecs.Entity) {
	parent := g.anyEntity()
	if g.chance(0.2) {
		parent = ecs.Entity{}
	}
	_ = g.world.SetParent(e, parent) // cycles are refused
}

func (g *game) walk(e ecs.Entity) {
	stride := pick(g.rand, []float64{0.2, 0.2, 1, 3})
	g.shift(e, func(v float64) float64 { return v + g.between(-stride, stride) })
	if g.chance(0.2) {
		g.turn(e, g.between(-math.Pi, math.Pi))
	}
}

func (g *game) edit(e ecs.Entity) {
	switch g.rand.IntN(10) {
	case 0, 1:
		if b := g.bodies.Mut(e); b != nil {
			b.Health = 8 + g.rand.IntN(4)
		}
	case 2:
		g.bodies.Set(e, testgame.Body{Name: pick(g.rand, []string{"crate", "box", ""}), Health: 10, Secret: g.secret("own", e)})
	case 3:
		g.links.Set(e, testgame.Links{Target: g.anyEntity(), List: []ecs.Entity{g.anyEntity(), g.anyEntity()}})
	case 4, 5:
		g.editBag(e)
	case 6:
		g.editBlob(e)
	case 7:
		g.diaries.Set(e, testgame.Diary{Text: g.secret("own", e)})
	case 8:
		g.glows.Set(e, testgame.Glowing{})
	case 9:
		side := g.rand.IntN(2)
		if g.custom && g.chance(0.5) {
			g.orders.Set(e, testgame.Orders{Side: side, Text: g.secret(fmt.Sprint("side", side), e)})
		} else if g.custom {
			g.whispers.Set(e, testgame.Whisper{Volume: 1 + g.rand.IntN(100)})
		}
	}
}

func (g *game) editBag(e ecs.Entity) {
	b := g.bags.Mut(e)
	if b == nil {
		g.bags.Set(e, testgame.Bag{Items: slices.Repeat([]int{7000}, 40)})
		return
	}
	at := g.rand.IntN(len(b.Items))
	switch g.rand.IntN(4) {
	case 0:
		b.Items = slices.Insert(b.Items, at, g.rand.IntN(9000))
	case 1:
		b.Items = slices.Delete(b.Items, at, min(at+1, len(b.Items)-1))
	case 2:
		b.Items[at] = g.rand.IntN(9000)
	case 3:
		if b.Counts == nil {
			b.Counts = map[string]int{}
		}
		b.Counts[fmt.Sprint("a long enough key ", g.rand.IntN(8))]++
	}
}

func (g *game) editBlob(e ecs.Entity) {
	if b := g.blobs.Mut(e); b != nil && len(b.Data) > 0 && g.chance(0.7) {
		b.Data[g.rand.IntN(len(b.Data))] ^= 1
	} else {
		g.blobs.Set(e, testgame.Blob{Data: g.noise(pick(g.rand, []int{10, 300, 700, 1150, 3000}))})
	}
}

func (g *game) strip(e ecs.Entity) {
	if g.fresh(e) {
		return
	}
	pick(g.rand, []func(ecs.Entity) bool{
		g.bodies.Remove, g.links.Remove, g.bags.Remove, g.blobs.Remove, g.diaries.Remove, g.orders.Remove,
		g.glows.Remove, g.whispers.Remove, g.rules.Remove, g.rules.Remove, g.unplace, g.grids.Remove, g.maps.Remove,
	})(e)
}

func (g *game) unplace(e ecs.Entity) bool { return g.transforms.Remove(e) || g.transforms3.Remove(e) }

// fresh reports whether e was spawned in this tick.
func (g *game) fresh(e ecs.Entity) bool {
	_, old := g.history[len(g.history)-1].portraits[e]
	return !old
}

func (g *game) restrict(e ecs.Entity) {
	g.rules.Set(e, pick(g.rand, []pvs.Visibility{
		{Layers: 1}, {Layers: 2}, {Container: true}, {Container: true}, {Private: true}, {ServerOnly: true}, {Weight: 0.1}, {Weight: 5},
	}))
}

func toggle(set map[ecs.Entity]bool, e ecs.Entity) bool {
	if set[e] {
		delete(set, e)
	} else {
		set[e] = true
	}
	return set[e]
}

func (g *game) changeView(p *player, e ecs.Entity) {
	if p == nil || !g.world.Alive(e) {
		return
	}
	view := p.peer.View()
	switch roll := g.rand.IntN(40); {
	case roll < 8:
		view.Own(e, true)
		g.owners[e] = p.id
	case roll < 11:
		view.Own(e, false)
		if g.owners[e] == p.id {
			delete(g.owners, e)
		}
	case roll < 16:
		view.Override(e, toggle(p.overrides, e))
	case roll < 19:
		pvs.IndexOf(g.world).Override(e, toggle(g.overrides, e))
	case roll < 25:
		view.Open(e, toggle(p.opened, e))
	case roll < 29:
		p.layers = pvs.Layers(g.rand.IntN(4))
		view.SetLayers(p.layers)
	case roll < 37:
		g.changeViewer(p, e)
	case roll < 38:
		p.all = !p.all && g.chance(0.5)
		view.SeeAll(p.all)
	case roll < 39:
		p.suspended = !p.suspended && g.chance(0.5)
		view.Suspend(p.suspended)
	default:
		p.replica.Resync()
		p.resynced = true
	}
}

func (g *game) changeViewer(p *player, e ecs.Entity) {
	if _, has := p.viewers[e]; has || len(p.viewers) > 2 {
		p.peer.View().RemoveViewer(e)
		delete(p.viewers, e)
		return
	}
	if g.dims.isFlat() || g.chance(0.5) {
		p.viewers[e] = cube(g.between(0, 20))
		require.NoError(g.t, p.peer.View().AddViewer(e, p.viewers[e].X))
		return
	}
	p.viewers[e] = ecs.Vec3{X: g.between(0, 25), Y: g.between(0, 25), Z: g.between(0, 25)}
	require.NoError(g.t, p.peer.View().AddViewer3(e, p.viewers[e]))
}

// changeHidden hides an entity from a view, or shows one again. It favours the entities that have others below them.
func (g *game) changeHidden(p *player) {
	e := g.anyEntity()
	switch roll := g.rand.IntN(10); {
	case roll < 5:
		e = pick(g.rand, slices.DeleteFunc(slices.Clone(g.entities), func(e ecs.Entity) bool { return !p.hidden[e] }))
	case roll < 7 && g.world.Alive(e):
		e = pick(g.rand, g.lineage(e))
	}
	if g.world.Alive(e) {
		p.peer.View().Hide(e, toggle(p.hidden, e))
	}
}

// act makes one tick's changes.
func (g *game) act() {
	for _, e := range g.entities {
		if e.Index()%3 == 0 && !g.furniture[e] { // a third move steadily
			g.walk(e)
		}
	}
	for _, e := range g.roamers {
		g.shift(e, func(v float64) float64 { return 0.9*v + g.between(-10, 10) })
	}
	for range min(len(g.cargo), g.rand.IntN(3)) {
		g.shiftCargo()
	}
	// Some entities draw most of the changes, so that these meet in flight.
	movables := slices.DeleteFunc(slices.Clone(g.entities), func(e ecs.Entity) bool { return g.furniture[e] })
	focus := movables[:min(len(movables), 6)]
	for range g.rand.IntN(10) {
		e := g.anyEntity()
		if g.chance(0.5) {
			e = pick(g.rand, focus)
		} else if g.furniture[e] && g.chance(0.7) {
			e = pick(g.rand, movables)
		}
		switch roll := g.rand.IntN(100); {
		case roll < 14:
			g.spawnOne()
		case roll < 18:
			g.world.Delete(e)
		case roll < 26:
			g.walk(e)
		case roll < 31:
			g.teleport(e)
		case roll < 38:
			g.reparent(e)
		case roll < 68:
			g.edit(e)
		case roll < 76:
			g.strip(e)
		case roll < 80:
			g.restrict(e)
		case roll < 81:
			g.grids.Set(e, ecs.Grid{})
		case roll < 98:
			g.changeView(pick(g.rand, g.players), e)
		case roll < 99:
			g.addPlayer()
		default:
			g.dropPlayer(pick(g.rand, g.players))
		}
		if g.chance(0.05) {
			g.dims.changeKind(g.rig, e)
		}
		if g.hides && g.chance(0.4) {
			g.changeHidden(pick(g.rand, g.players))
		}
		// A question in mid-tick makes the index catch up early.
		if p := pick(g.rand, g.players); p != nil && g.chance(0.05) {
			p.peer.View().Sees(e)
		}
	}
	g.entities = slices.DeleteFunc(g.entities, func(e ecs.Entity) bool { return !g.world.Alive(e) })
}
