package replication_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// This file has the random game send things less often, and bounds how stale that may leave a client.
// The bound is the sum of the waits that the game has asked for, and takes nothing from the server.

// A pacing is the lower rates of one game. The zero value has none.
type pacing struct {
	slowEntities, overloads bool
	farInterval             int
	farRange                float64
	// load is the source's update interval now.
	load int
}

func drawPacing(dice *rand.Rand) pacing {
	return pacing{
		slowEntities: dice.IntN(3) > 0, overloads: dice.IntN(2) > 0,
		farInterval: pick(dice, []int{0, 2, 3, 5, 5, pvs.MaxInterval}), farRange: pick(dice, []float64{0, 3, 8}),
	}
}

func (p pacing) configure(cfg *replication.SourceConfig) {
	cfg.FarInterval, cfg.FarRange = p.farInterval, p.farRange
}

// change changes the intervals of up to so many of the entities, and now and then the server's.
func (p *pacing) change(r *rig, entities []ecs.Entity, most int) {
	for n := 0; p.slowEntities && n < most; n++ {
		if e := pick(r.rand, entities); r.world.Alive(e) && r.rand.IntN(2) == 0 {
			if !ecs.StoreOf[pvs.Visibility](r.world).Has(e) {
				set(r.world, e, pvs.Visibility{})
			}
			mut[pvs.Visibility](r.world, e).Interval = pick(r.rand, []int{-1, 0, 2, 3, 3, 7, 7, 12, 1000})
		}
	}
	if p.overloads && r.rand.IntN(25) == 0 {
		p.load = pick(r.rand, []int{1, 2, 2, 3, 6})
		require.NoError(r.t, r.source.SetUpdateInterval(p.load))
	}
}

// waits are the ticks for which each of the three causes may hold a change back.
type waits struct {
	entity map[ecs.Entity]int
	client map[events.SessionID]int
	// near has, for each session, the entities that FarInterval must leave alone.
	near map[events.SessionID]map[ecs.Entity]bool
	// large has those that may have to wait for fragments, their own or an ancestor's.
	large map[ecs.Entity]bool
}

func (g *game) waitsNow(places map[ecs.Entity]place) waits {
	w := waits{map[ecs.Entity]int{}, map[events.SessionID]int{}, map[events.SessionID]map[ecs.Entity]bool{}, map[ecs.Entity]bool{}}
	for e, p := range places {
		w.entity[e] = min(max(g.rule(e).Interval, 1), pvs.MaxInterval) - 1
		w.large[e] = slices.ContainsFunc(p.line, func(a ecs.Entity) bool { return g.blobs.Has(a) || g.world.PrototypeOf(a) == g.prototypes[1] })
	}
	byDistance := oracle{stores: g.stores, chunk: g.chunk, margin: g.margin}
	for _, p := range g.players {
		if !p.prompt {
			continue
		}
		w.client[p.id], w.near[p.id] = max(int(math.Ceil(p.interval)), g.pacing.load)-1, map[ecs.Entity]bool{}
		nearby := wishes{viewers: map[ecs.Entity]ecs.Vec3{}}
		for viewer, reach := range p.viewers {
			nearby.viewers[viewer] = ecs.Vec3{X: min(reach.X, g.pacing.farRange), Y: min(reach.Y, g.pacing.farRange), Z: min(reach.Z, g.pacing.farRange)}
		}
		for e := range places {
			w.near[p.id][e] = byDistance.inRange(&nearby, e, places) == mustSee
		}
	}
	return w
}

// staleChecks counts the times that an entity's staleness was bounded, by whether it was stale at all.
type staleChecks struct{ fresh, stale int }

// checkStaleness checks that a client on a perfect network holds each entity as it was no longer ago than its waits add up to.
func (g *game) checkStaleness(p *player) {
	now := len(g.history) - 1
	if !p.prompt || p.resynced {
		return
	}
	for local := range p.world.Entities() {
		e, owns := p.replica.Remote(local), p.replica.Owns(local)
		got := p.stores.portrait(local, p.replica.Remote)
		bound, applies := g.stalenessBound(p, e, got.Parent, owns)
		if !applies {
			continue
		}
		age := 0
		for age <= bound && g.history[now-age].portraits[e].as(p.id, owns) != got {
			age++
		}
		if age > bound {
			g.t.Fatalf("tick %d: client %d holds %v (version %d, owner %t) as it was over %d ticks ago, with %+v:\n got %+v\nthen %+v",
				now, p.id, e, p.replica.Version(local), owns, bound, g.pacing, got, g.history[now-bound].portraits[e].as(p.id, owns))
		}
		if age > 0 {
			g.staleChecks.stale++
		} else {
			g.staleChecks.fresh++
		}
	}
}

// stalenessBound looks back for as long as a wait can have lasted, and adds up the longest of each kind. It reports false
// unless the entity was in view all that time, with the parent and the owner that the client knows, and had no cause for fragments.
func (g *game) stalenessBound(p *player, e, parent ecs.Entity, owns bool) (bound int, applies bool) {
	var entity, client, far int
	now := len(g.history) - 1
	// An entity counts as far until the first far turn after it has come near.
	farMemory := max(g.pacing.farInterval-1, 0)
	for ago := 0; ago <= entity+client+farMemory+1; ago++ {
		if ago >= now {
			return 0, false
		}
		then := g.history[now-ago]
		if then.sightings[p.id][e] != mustSee || then.waits.large[e] || then.portraits[e].Parent != parent || (then.owners[e] == p.id) != owns {
			return 0, false
		}
		entity, client = max(entity, then.waits.entity[e]), max(client, then.waits.client[p.id])
		if !then.waits.near[p.id][e] {
			far = farMemory
		}
	}
	if owns {
		return client, true
	}
	return entity + client + far, true
}
