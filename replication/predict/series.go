package predict

import (
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// A series is the recent values of something, oldest first. It is a local component, so it goes when its entity does.
type series[T any] struct{ samples []sample[T] }

type sample[T any] struct {
	tick  ecs.Tick
	value T
}

func (s *series[T]) lastTick() ecs.Tick { return s.samples[len(s.samples)-1].tick }

// add appends a value. The last one is known to have held until rested, and nothing before horizon will be asked for.
func (s *series[T]) add(tick, rested ecs.Tick, value T, horizon float64) {
	if n := len(s.samples); n > 0 {
		last := &s.samples[n-1]
		if tick <= last.tick {
			last.value = value
			return
		}
		if rested > last.tick && rested < tick {
			s.push(sample[T]{rested, last.value}, horizon)
		}
	}
	s.push(sample[T]{tick, value}, horizon)
}

// push drops old samples only when that frees half of the room, so that its cost stays constant.
func (s *series[T]) push(next sample[T], horizon float64) {
	if half := len(s.samples) / 2; len(s.samples) == cap(s.samples) && half > 0 && float64(s.samples[half].tick) <= horizon {
		s.samples = slices.Delete(s.samples, 0, half)
	}
	s.samples = append(s.samples, next)
}

// around returns the samples on each side of a time, and its share of the way between
// them. Before the first they are both the first. Up to beyond ticks past the last, the share is over 1.
func (s *series[T]) around(at, beyond float64) (from, to *sample[T], share float64) {
	i := len(s.samples) - 1
	at = min(at, float64(s.samples[i].tick)+beyond)
	for i > 0 && float64(s.samples[i-1].tick) >= at {
		i--
	}
	if to = &s.samples[i]; i == 0 {
		return to, to, 1
	}
	from = &s.samples[i-1]
	return from, to, (at - float64(from.tick)) / float64(to.tick-from.tick)
}

// A place is a transform with the frame that it is in.
type place struct {
	ecs.Transform
	parent ecs.Entity
}

// defaultTeleport is in units a tick.
const defaultTeleport = 4

// between does not blend across a change of parent, or a move that is faster than teleport.
func between(from, to *sample[place], share, teleport float64) place {
	a, b := &from.value, &to.value
	if a.parent != b.parent || b.Pos.Sub(a.Pos).Len() > teleport*float64(to.tick-from.tick) {
		if share < 1 {
			return *a
		}
		return *b
	}
	p := place{parent: b.parent}
	wire.Lerp(&p.Pos.X, a.Pos.X, b.Pos.X, share)
	wire.Lerp(&p.Pos.Y, a.Pos.Y, b.Pos.Y, share)
	wire.LerpAngle(&p.Angle, a.Angle, b.Angle, share)
	return p
}

func placeNow(w *ecs.World, transforms *ecs.Store[ecs.Transform], e ecs.Entity) place {
	p := place{parent: w.Parent(e)}
	if t := transforms.Get(e); t != nil {
		p.Transform = *t
	}
	return p
}

// compose is [ecs.World.WorldTransform] over the places of another time, whose parents may form a cycle.
func compose(w *ecs.World, e ecs.Entity, placeOf func(ecs.Entity) place) ecs.Transform {
	var result ecs.Transform
	for at, depth := e, 0; !at.IsZero(); depth++ {
		if !w.Alive(at) || depth > ecs.MaxDepth {
			return w.WorldTransform(e)
		}
		p := placeOf(at)
		result, at = ecs.Transform{Pos: p.Apply(result.Pos), Angle: p.Angle + result.Angle}, p.parent
	}
	return result
}
