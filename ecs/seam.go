package ecs

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/seam"
)

// This file is all that a World offers replication, through package seam.

type worldSeam = seam.Seam[worldInside]

// worldInside handles components whose Go types are known only at run time.
type worldInside struct{ world *World }

// Register is the function Register.
func (x worldInside) Register(t reflect.Type, name string, o TypeOptions) error {
	return x.world.register(t, name, o)
}

// Reserve makes room for some more component types, so that registering them grows nothing.
func (x worldInside) Reserve(types int) {
	w, c := x.world, &x.world.catalogue
	w.stores, c.byID = slices.Grow(w.stores, types), slices.Grow(c.byID, types)
	w.storeOf.Grow(types)
	c.byName = withRoom(c.byName, types)
}

// withRoom returns a copy of a map, with room for some more entries.
func withRoom[K comparable, V any](m map[K]V, more int) map[K]V {
	larger := make(map[K]V, len(m)+more)
	maps.Copy(larger, m)
	return larger
}

// Store is StoreOf.
func (x worldInside) Store(t reflect.Type) untypedStore { return untypedStore{x.world.storageOf(t)} }

// StoreByID returns the store that has an id.
func (x worldInside) StoreByID(id ComponentID) untypedStore { return untypedStore{x.world.stores[id]} }

// ReviveFrom is SpawnFrom for a reserved handle. It ignores any other.
func (x worldInside) ReviveFrom(e Entity, p *Prototype) {
	if x.world.is(e, isReserved) {
		x.world.enlivenFrom(e, p)
	}
}

// RunAlone is RunSystems without the shared systems.
func (x worldInside) RunAlone(side Side) error { return x.world.runSystems(side, false) }

// A watcher lets a client's prediction undo what shared systems do.
type watcher struct {
	// shared is set while a shared system runs, or what one has queued.
	shared     bool
	onSwitch   func(shared bool)
	keepHandle func(Entity) bool
}

// Watch sets two functions for the life of the world. OnSwitch is called whenever shared code starts or stops
// running. Delete calls keepHandle before it does anything else,
// and suspends the entity in place of deleting it if that reports true.
func (x worldInside) Watch(onSwitch func(shared bool), keepHandle func(Entity) bool) {
	x.world.watcher = watcher{onSwitch: onSwitch, keepHandle: keepHandle}
}

// Shared reports whether shared code is running, and SetShared says so. They let a queue run its work as the code that queued it.
func (x worldInside) Shared() bool          { return x.world.watcher.shared }
func (x worldInside) SetShared(shared bool) { x.world.setShared(shared) }

func (w *World) setShared(shared bool) {
	if w.watcher.onSwitch != nil && w.watcher.shared != shared {
		w.watcher.shared = shared
		w.watcher.onSwitch(shared)
	}
}

func (w *World) keepsHandle(e Entity) bool {
	return w.watcher.keepHandle != nil && w.Alive(e) && !w.is(e, isDying) && w.watcher.keepHandle(e)
}

// AppendChangedStores appends the stores in which a component was added or dirtied in this tick, in no order.
func (x worldInside) AppendChangedStores(dst []ComponentID) []ComponentID {
	for link := x.world.firstBusy; link != 0; {
		s := x.world.stores[link-1]
		if len(s.changed) > 0 {
			dst = append(dst, s.id)
		}
		link = s.nextBusy
	}
	return dst
}

// untypedStore has the methods of a Store, with opaque pointers in place of typed ones.
type untypedStore struct{ core *storage }

func (s untypedStore) ID() ComponentID                  { return s.core.id }
func (s untypedStore) Has(e Entity) bool                { return s.core.find(e) != nil }
func (s untypedStore) Remove(e Entity) bool             { return s.core.remove(e) }
func (s untypedStore) Get(e Entity) *seam.Opaque        { return (*seam.Opaque)(s.core.get(e)) }
func (s untypedStore) Mut(e Entity) *seam.Opaque        { return (*seam.Opaque)(s.core.mut(e)) }
func (s untypedStore) Set(e Entity, value *seam.Opaque) { s.core.set(e, address(value)) }

// Copy returns a shallow copy of e's component, which it must have.
func (s untypedStore) Copy(e Entity) *seam.Opaque {
	value := reflect.New(s.core.goType)
	value.Elem().Set(reflected(s.core.goType, s.core.get(e)))
	return (*seam.Opaque)(value.UnsafePointer())
}

// AppendDrained appends the entities that Store.Drain yields.
func (s untypedStore) AppendDrained(dst []Entity, cursor *Cursor) []Entity {
	for end := len(s.core.changed); ; {
		e, value := s.core.drainNext(cursor, end)
		if value == nil {
			return dst
		}
		dst = append(dst, e)
	}
}

// Provided is the function Provided.
func (s untypedStore) Provided(p *Prototype) *seam.Opaque {
	if d := p.find(s.core.goType); d != nil {
		return (*seam.Opaque)(d.pointer.UnsafePointer())
	}
	return nil
}

// AppendChanged appends the entities that Store.Changed yields.
func (s untypedStore) AppendChanged(dst []Entity) []Entity {
	for _, c := range s.core.changed {
		if !c.entity.IsZero() {
			dst = append(dst, c.entity)
		}
	}
	return dst
}

// AppendAll appends the entities that Store.All yields.
func (s untypedStore) AppendAll(dst []Entity) []Entity {
	for slot := range s.core.end {
		if e := s.core.at(slot).entity; !e.IsZero() {
			dst = append(dst, e)
		}
	}
	return dst
}
