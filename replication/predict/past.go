package predict

import "github.com/tickwire/tickwire/ecs"

// A past is the places that a history remembers, in one geometry.
type past[T geometry[T]] struct {
	*History
	places    *ecs.Store[series[place[T]]]
	ofDeleted map[ecs.Entity]*series[place[T]]
}

func newPast[T geometry[T]](h *History) *past[T] {
	return &past[T]{h, ecs.StoreOf[series[place[T]]](h.world), map[ecs.Entity]*series[place[T]]{}}
}

// pastInSpace moves the places of the plane to a new past.
func pastInSpace(old *past[flat]) *past[spatial] {
	convert := func(s *series[place[flat]]) series[place[spatial]] {
		values := make([]place[spatial], len(s.values))
		for i, p := range s.values {
			values[i] = place[spatial]{p.transform.inSpace(), p.parent}
		}
		return series[place[spatial]]{s.ticks, values, s.width}
	}
	p := newPast[spatial](old.History)
	for e, s := range old.places.All() {
		p.places.Set(e, convert(s))
		old.places.Remove(e)
	}
	for e, s := range old.ofDeleted {
		p.ofDeleted[e] = new(convert(s))
	}
	return p
}

// keep saves the places of an entity that is being deleted, and reports whether it has any. A nil past has none.
func (p *past[T]) keep(e ecs.Entity) bool {
	if p == nil || !p.places.Has(e) {
		return false
	}
	p.ofDeleted[e] = new(*p.places.Get(e))
	return true
}

// orLastValid returns an entity's transform, unless that is not valid. Clients are
// not sent such a one, so it returns the last that was, or the identity if there was none.
func (p *past[T]) orLastValid(e ecs.Entity, t T) (valid T) {
	if t.isValid() {
		return t
	}
	if s := p.places.Get(e); s != nil {
		return s.last()[0].transform
	}
	return valid
}

func (p *past[T]) measureAndNote(e ecs.Entity, t T) {
	t = p.orLastValid(e, t)
	p.measure(e, t)
	p.note(e, t)
}

func (p *past[T]) note(e ecs.Entity, t T) {
	s := p.places.Get(e)
	if s == nil {
		s = p.places.Set(e, series[place[T]]{})
	}
	now := p.world.Tick()
	s.restUntil(now-1, p.horizon())
	s.put(now, []place[T]{{t, p.world.Parent(e)}}, p.horizon())
}

// measure compares an entity's transform with its last sample.
func (p *past[T]) measure(e ecs.Entity, t T) {
	parent, was := p.world.Parent(e), place[T]{transform: t}
	if s := p.places.Get(e); s != nil {
		was = s.last()[0]
	}
	step := t.distance(was.transform)
	if step <= p.teleport && parent == was.parent && (t == was.transform || !hasChildren(p.world, e)) {
		p.motion.stride = max(p.motion.stride, step)
	} else {
		p.motion.irregular[e] = p.world.Tick()
	}
}

func hasChildren(w *ecs.World, e ecs.Entity) bool {
	for range w.Children(e) {
		return true
	}
	return false
}

// seen returns target's world transform on the screen of viewer's owner, and its root there.
func (p *past[T]) seen(viewer, target ecs.Entity) (T, ecs.Entity, bool) {
	return compose(target, func(e ecs.Entity) (place[T], bool) {
		delay := p.delay(viewer, e)
		if delay == 0 && p.world.Alive(e) {
			return p.placeNow(e)
		}
		return p.placeAt(e, float64(p.world.Tick())-delay)
	})
}

// seenOrPresent is seen for a live target, and gives its present world transform if the other is not known.
func (p *past[T]) seenOrPresent(viewer, target ecs.Entity) T {
	t, _, ok := p.seen(viewer, target)
	if !ok {
		t, _, _ = compose(target, p.placeNow)
	}
	return t
}

func (p *past[T]) placeNow(e ecs.Entity) (place[T], bool) {
	now, alive := placeNow[T](p.world, p.transforms, e)
	now.transform = p.orLastValid(e, now.transform)
	return now, alive
}

// placeAt returns an entity's place at a past tick. It reports false if that is not known.
func (p *past[T]) placeAt(e ecs.Entity, tick float64) (place[T], bool) {
	s := p.places.Get(e)
	if s == nil {
		s = p.ofDeleted[e]
	} else if !p.transforms.flat.Has(e) && !p.transforms.spatial.Has(e) {
		s = nil
	}
	if s == nil {
		return p.placeNow(e)
	}
	i, j, share := s.around(tick)
	from, to := s.values[i], s.values[j]
	if i == j {
		return to, true
	}
	start, ok := p.reframed(from, to.parent, s.ticks[i])
	if !ok || start.distance(to.transform) > p.teleport*s.span(j) {
		return from, true
	}
	return place[T]{start.blend(to.transform, share), to.parent}, true
}

// reframed returns what a place was, on its tick, in the frame of another parent. It reports false if that was in another space.
func (p *past[T]) reframed(was place[T], parent ecs.Entity, tick ecs.Tick) (T, bool) {
	if was.parent == parent {
		return was.transform, true
	}
	// Each tick on which an entity changed has a sample, and so has the one before, so this blends nothing and does not recur.
	then := func(e ecs.Entity) (place[T], bool) { return p.placeAt(e, float64(tick)) }
	oldFrame, oldRoot, hasOld := compose(was.parent, then)
	newFrame, newRoot, hasNew := compose(parent, then)
	return was.transform.outOf(oldFrame).into(newFrame), hasOld && hasNew && p.spaceOf(oldRoot) == p.spaceOf(newRoot)
}
