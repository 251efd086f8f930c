package main

import (
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

const (
	field3dSide = 256
	// A third of the movers also turn, by up to maxTurn.
	turnerShare = 1.0 / 3
	maxTurn     = 5 * math.Pi / 180
)

// Space is sparser than the field, so its chunks are larger.
var field3dWorkload = workload{
	register: Register, clients: 250, entities: fieldEntities, build: buildField3d,
	chunks: pvs.Config{ChunkSize: 16}, weighsMoves: true,
}

// A flight is a walk in three dimensions.
type flight struct {
	rand  *rand.Rand
	side  float64
	mobs  []flier // the players, and then the rest; the first len(steps) move
	fixed int
	steps []flier
}

type flier struct {
	entity ecs.Entity
	at     ecs.Transform3
}

func (f *flight) anyAxis() ecs.Vec3 {
	return ecs.Vec3{X: f.rand.NormFloat64(), Y: f.rand.NormFloat64(), Z: f.rand.NormFloat64()}
}

// plan draws the next tick's steps: every player's, and a fresh draw of the rest.
func (f *flight) plan() {
	nudge := func(v float64) float64 { return min(max(v+(2*f.rand.Float64()-1)*stride, 0), f.side-0.02) }
	for i := range f.steps {
		if i >= f.fixed {
			j := i + f.rand.IntN(len(f.mobs)-i)
			f.mobs[i], f.mobs[j] = f.mobs[j], f.mobs[i]
		}
		at := &f.mobs[i].at
		at.Pos = ecs.Vec3{X: nudge(at.Pos.X), Y: nudge(at.Pos.Y), Z: nudge(at.Pos.Z)}
		if f.rand.Float64() < turnerShare {
			at.Rot = at.Rot.Mul(ecs.AxisAngle(f.anyAxis(), f.rand.Float64()*maxTurn))
		}
		f.steps[i] = f.mobs[i]
	}
}

func buildField3d(w *ecs.World, o options) (*scene, error) {
	f := &flight{
		rand: rand.New(rand.NewPCG(1, 1)), side: field3dSide * math.Cbrt(float64(o.entities)/fieldEntities),
		fixed: o.clients, steps: make([]flier, max(o.entities/10, o.clients)),
	}
	transforms, mobs := ecs.StoreOf[ecs.Transform3](w), ecs.StoreOf[Mob](w)
	s := &scene{reach: fieldReach, plan: f.plan}
	for i := range o.entities {
		mob := flier{w.Spawn(), ecs.Transform3{
			Pos: ecs.Vec3{X: f.rand.Float64(), Y: f.rand.Float64(), Z: f.rand.Float64()}.Scale(f.side),
			Rot: ecs.AxisAngle(f.anyAxis(), f.rand.Float64()*2*math.Pi),
		}}
		transforms.Set(mob.entity, mob.at)
		mobs.Set(mob.entity, Mob{Health: 100, Name: mobName(i)})
		f.mobs = append(f.mobs, mob)
		if i < o.clients {
			s.players = append(s.players, mob.entity)
		}
	}
	s.play = func() {
		for i := range f.steps {
			*transforms.Mut(f.steps[i].entity) = f.steps[i].at
		}
	}
	return s, nil
}
