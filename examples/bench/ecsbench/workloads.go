package ecsbench

import (
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const maxEntities = ecs.MaxEntities - 1

type (
	position struct{ X, Y float64 }
	velocity struct{ X, Y float64 }
	movers   = ecs.Query2[position, velocity]
)

func step() velocity { return velocity{1, 2} }

type workload struct {
	name    string
	target  float64
	prepare func(entities int) trial
}

// Every pass that changes the world includes its EndTick, so that no work is
// put off until the clock has stopped.
func workloads() []workload {
	return []workload{
		{"two-component query", 2.5, func(n int) trial { return newScene(n, 1).query(move) }},
		{"query after heavy churn", 4, func(n int) trial { return newScene(n, 1).churn().query(move) }},
		{"query, one in ten matches", 4, func(n int) trial { return newScene(n, 10).query(move) }},
		{"query that dirties", 6, func(n int) trial { return newScene(n, 1).query(moveAndDirty) }},
		{"random access", 9, randomAccess},
		{"create with two components", 35, create},
		{"add and remove one", 40, addAndRemove},
		{"delete", 35, deleteAll},
	}
}

// scene is a world in which everything has a position.
type scene struct {
	world      *ecs.World
	positions  *ecs.Store[position]
	velocities *ecs.Store[velocity]
	entities   []ecs.Entity
	random     *rand.Rand
}

// newScene gives a velocity to one entity in every so many, drawn at random.
func newScene(entities, every int) *scene {
	w := ecs.NewWorld()
	s := &scene{
		world:      w,
		positions:  ecs.StoreOf[position](w),
		velocities: ecs.StoreOf[velocity](w),
		entities:   make([]ecs.Entity, entities),
		random:     rand.New(rand.NewPCG(1, 2)),
	}
	moving := s.random.Perm(entities)
	for i := range s.entities {
		s.entities[i] = w.Spawn()
		s.positions.Set(s.entities[i], position{})
		if moving[i]%every == 0 {
			s.velocities.Set(s.entities[i], step())
		}
	}
	w.EndTick()
	return s
}

func (s *scene) spawnAll() {
	for i := range s.entities {
		e := s.world.Spawn()
		s.positions.Set(e, position{})
		s.velocities.Set(e, step())
		s.entities[i] = e
	}
	s.world.EndTick()
}

func (s *scene) deleteAll() {
	for _, e := range s.entities {
		s.world.Delete(e)
	}
	s.world.EndTick()
}

// churn runs 100 ticks. Each replaces one entity in fifty, and takes the
// velocity from as many others and gives it back, which pulls the two stores
// out of step. No quiet ticks follow.
func (s *scene) churn() *scene {
	n := len(s.entities)
	for range 100 {
		for range max(1, n/50) {
			i := s.random.IntN(n)
			s.world.Delete(s.entities[i])
			s.entities[i] = s.world.Spawn()
			s.positions.Set(s.entities[i], position{})
			s.velocities.Set(s.entities[i], step())

			other := s.entities[s.random.IntN(n)]
			s.velocities.Remove(other)
			s.velocities.Set(other, step())
		}
		s.world.EndTick()
	}
	return s
}

func (s *scene) query(system func(*ecs.World, *movers)) trial {
	q := ecs.NewQuery2[position, velocity](s.world)
	passes := 0.0
	return trial{
		size: s.velocities.Len(),
		pass: func() {
			system(s.world, q)
			passes++
		},
		correct: func() bool {
			for e, p := range s.positions.All() {
				var want position
				if s.velocities.Has(e) {
					want = position{passes * step().X, passes * step().Y}
				}
				if *p != want {
					return false
				}
			}
			return true
		},
	}
}

func move(_ *ecs.World, q *movers) {
	for _, row := range q.All() {
		p, v := row.A(), row.B()
		p.X += v.X
		p.Y += v.Y
	}
}

func moveAndDirty(w *ecs.World, q *movers) {
	for _, row := range q.All() {
		p, v := row.MutA(), row.B()
		p.X += v.X
		p.Y += v.Y
	}
	w.EndTick()
}

func randomAccess(entities int) trial {
	s := newScene(entities, 1)
	order := slices.Clone(s.entities)
	s.random.Shuffle(entities, func(i, j int) { order[i], order[j] = order[j], order[i] })
	var sum float64
	return trial{
		size:    entities,
		pass:    func() { sum = sumSpeeds(s.velocities, order) },
		correct: func() bool { return sum == float64(entities)*step().X },
	}
}

func sumSpeeds(velocities *ecs.Store[velocity], order []ecs.Entity) float64 {
	sum := 0.0
	for _, e := range order {
		sum += velocities.Get(e).X
	}
	return sum
}

// create fills a world that has been this large before, as in a running game.
func create(entities int) trial {
	s := newScene(entities, 1)
	return trial{
		size:    entities,
		setup:   s.deleteAll,
		pass:    s.spawnAll,
		correct: func() bool { return s.world.Len() == entities && s.velocities.Len() == entities },
	}
}

func addAndRemove(entities int) trial {
	s := newScene(entities, entities)
	var added int
	return trial{
		size: entities,
		pass: func() {
			for _, e := range s.entities {
				s.velocities.Set(e, step())
			}
			s.world.EndTick()
			added = s.velocities.Len()
			for _, e := range s.entities {
				s.velocities.Remove(e)
			}
			s.world.EndTick()
		},
		correct: func() bool { return added == entities && s.velocities.Len() == 0 },
	}
}

func deleteAll(entities int) trial {
	s := newScene(entities, 1)
	s.deleteAll()
	return trial{
		size:    entities,
		setup:   s.spawnAll,
		pass:    s.deleteAll,
		correct: func() bool { return s.world.Len() == 0 && s.positions.Len() == 0 },
	}
}
