package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
)

//go:generate go tool tickwire-gen

// Mob is what an entity of the field has besides its transform.
//
//tickwire:component
type Mob struct {
	Health int32  `net:"sync"`
	Name   string `net:"sync"`
}

const (
	fieldEntities = 50_000
	fieldSide     = 512
	fieldReach    = 25
	stride        = 0.25
)

var (
	fieldWorkload = workload{register: Register, clients: 250, entities: fieldEntities, build: buildField}
	idleWorkload  = workload{register: Register, clients: 250, entities: 100_000, build: buildIdle}
	crowdWorkload = workload{register: Register, clients: 500, everyoneDecodes: true, build: buildCrowd}
)

// A walk is the random placing and stepping of mobs, apart from any engine. Two made alike take the same steps.
type walk struct {
	rand   *rand.Rand
	side   float64
	at     []ecs.Vec2
	angles []float64
	order  []int32 // the players, and then the rest; the first len(steps) move
	fixed  int
	steps  []step
}

type step struct {
	mob int32
	to  ecs.Vec2
}

func newWalk(mobs, players, movers int, side float64) *walk {
	w := &walk{rand: rand.New(rand.NewPCG(1, 1)), side: side, fixed: players, steps: make([]step, movers)}
	for i := range mobs {
		w.at = append(w.at, ecs.Vec2{X: w.rand.Float64() * side, Y: w.rand.Float64() * side})
		w.angles, w.order = append(w.angles, w.rand.Float64()*2*math.Pi), append(w.order, int32(i))
	}
	return w
}

func fieldWalk(o options) *walk {
	return newWalk(o.entities, o.clients, max(o.entities/10, o.clients), fieldSide*math.Sqrt(float64(o.entities)/fieldEntities))
}

// plan draws the next tick's steps: every player's, and a fresh draw of the rest.
func (w *walk) plan() {
	nudge := func(v float64) float64 { return min(max(v+(2*w.rand.Float64()-1)*stride, 0), w.side-0.02) }
	for i := range w.steps {
		if i >= w.fixed {
			j := i + w.rand.IntN(len(w.order)-i)
			w.order[i], w.order[j] = w.order[j], w.order[i]
		}
		at := &w.at[w.order[i]]
		*at = ecs.Vec2{X: nudge(at.X), Y: nudge(at.Y)}
		w.steps[i] = step{w.order[i], *at}
	}
}

func mobName(i int) string { return fmt.Sprintf("mob-%05d", i%100_000) }

// stage puts a walk's mobs in a world.
func stage(w *ecs.World, walk *walk) *scene {
	transforms, mobs := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[Mob](w)
	entities := make([]ecs.Entity, len(walk.at))
	for i := range entities {
		entities[i] = w.Spawn()
		transforms.Set(entities[i], ecs.Transform{Pos: walk.at[i], Angle: walk.angles[i]})
		mobs.Set(entities[i], Mob{Health: 100, Name: mobName(i)})
	}
	movers := make([]ecs.Entity, len(walk.steps))
	plan := func() {
		walk.plan()
		for i, s := range walk.steps {
			movers[i] = entities[s.mob]
		}
	}
	play := func() {
		for i, e := range movers {
			transforms.Mut(e).Pos = walk.steps[i].to
		}
	}
	return &scene{players: entities[:walk.fixed], reach: fieldReach, plan: plan, play: play}
}

func buildField(w *ecs.World, o options) (*scene, error) {
	s := stage(w, fieldWalk(o))
	// The baseline's memory is clients times entities.
	if int64(o.clients)*int64(o.entities) <= maxBaselineSlots {
		s.baseline = newBaseline(fieldWalk(o), lagTicks(o.lag)).tick
	}
	return s, nil
}

func buildIdle(w *ecs.World, o options) (*scene, error) {
	still := fieldWalk(o)
	still.steps = nil
	return stage(w, still), nil
}

func buildCrowd(w *ecs.World, o options) (*scene, error) {
	return stage(w, newWalk(o.clients, o.clients, o.clients, chunkSize)), nil
}
