package ecs

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/typemap"
)

// storage is a Store without its Go type. Until it holds a component it has
// no memory beyond this struct.
type storage struct {
	table
	changed []*cell // dirtied in this tick; some may be holes by now
	world   *World
	id      ComponentID
	// tick is the world's while the storage is in its busy list, and otherwise
	// zero, which is no cell's stamp. So dirtying need not visit the world.
	tick     Tick
	nextBusy storageLink
	drained  uint32 // how much of changed some cursor has passed
}

// storageLink is a storage's ComponentID plus one, or zero at the end of a list.
// Writing a number, unlike a pointer, adds little to the code that dirties.
type storageLink uint32

// storageFor returns the storage for T, given a nil *T. Generic code names its
// type in this way because reflect.TypeFor would be compiled for each.
func (w *World) storageFor(nilPointer any) *storage {
	return w.storageOf(reflect.TypeOf(nilPointer).Elem())
}

// storageOf returns the storage for a type, and creates it on first use.
func (w *World) storageOf(t reflect.Type) *storage {
	s := w.storeOf.Get(typemap.KeyOf(t))
	if s == nil {
		s = &storage{table: table{goType: t}, world: w, id: ComponentID(len(w.stores))}
		w.stores = append(w.stores, s)
		w.storeOf.Add(typemap.KeyOf(t), s)
	}
	return s
}

// put is the first half of Store.Set. It finds or adds e's component, dirties
// it, and returns where its value belongs, or nil if e cannot take it. If
// announce is true, the caller must call announce once the value is in place.
func (s *storage) put(e Entity) (value address, announce bool) {
	if c := s.find(e); c != nil {
		s.dirty(address(&c.value))
		return address(&c.value), false
	}
	w := s.world
	r := w.record(e)
	if r == nil || r.flags&(isAlive|isSealed) != isAlive {
		return nil, false
	}
	if s.id <= lastTransformID && s.rival().end > 0 {
		// This fails inside the rival's own Removing hooks, and it then goes when they return.
		if removed := s.rival().remove(e); removed {
			return s.put(e) // the hooks may have done anything
		}
	}
	if s.full() {
		s.addPages()
	}
	if int(e.Index()) >= len(s.direct) {
		s.reach(e)
	}
	c := s.add(e)
	s.point(c)
	s.markBusy()
	c.stamp = s.tick
	s.changed = append(s.changed, c)
	w.parts.add(&r.head, s.id)
	return address(&c.value), len(w.hooks.added) > 0 || s == w.pauses
}

// announce acts on a new component whose value is in place.
func (s *storage) announce(e Entity) {
	w := s.world
	if s == w.pauses {
		w.refreshPause(e.Index())
	}
	for _, hook := range w.hooks.added {
		hook(e, s.id)
	}
}

// set is Store.Set for the value at an address.
func (s *storage) set(e Entity, from address) bool {
	value, announce := s.put(e)
	if value != nil {
		s.layout.assign(value, from)
	}
	if announce {
		s.announce(e)
	}
	return value != nil
}

// remove is Store.Remove.
func (s *storage) remove(e Entity) bool {
	w := s.world
	if len(w.hooks.removing) == 0 {
		return s.drop(e)
	}
	if s.find(e) == nil || !w.announceRemoval(e, s.id) {
		return false
	}
	s.drop(e) // finds nothing if a hook deleted e
	return true
}

// drop is remove without the hooks.
func (s *storage) drop(e Entity) bool {
	if !s.vacate(e) {
		return false
	}
	s.markBusy()
	w := s.world
	w.parts.remove(&w.records[e.Index()].head, s.id)
	if s == w.pauses {
		w.refreshPause(e.Index())
	}
	return true
}

// markBusy has the next EndTick visit the storage.
func (s *storage) markBusy() {
	if s.tick == 0 {
		s.tick, s.nextBusy, s.world.firstBusy = s.world.tick, s.world.firstBusy, storageLink(s.id)+1
	}
}

// endTick forgets the changes of the tick that is ending and packs the table.
// The storage stays busy if it has tidying left for the next tick.
func (s *storage) endTick() {
	s.forgetChanges()
	if len(s.holes) > 0 {
		s.closeHoles()
	}
	s.tidy()
	s.tick = 0
	if s.tidying.sweeping || s.untidy() {
		s.markBusy()
	}
}
