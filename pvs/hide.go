package pvs

import (
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// Hide hides e and its descendants from this view or, with on false, stops hiding them. It is cheap enough to hide many
// entities from many views and to change them often, because the server still encodes e's changes only once for all
// other views.
//
// Like every restriction, it takes precedence over an override. It applies even to an entity that the view owns or uses
// as a viewer, and ends when e is deleted.
func (v *View) Hide(e ecs.Entity, on bool) {
	ix, i := v.index, e.Index()
	n := ix.nodeOf(e)
	if n == nil || v.closed || ix.hiders.of(i).has(v.slot) == on {
		return
	}
	if on && ix.hiders.of(i) == nil {
		ix.touch(i) // that takes it out of its bundle, which every view must see all or none of
	}
	ix.hiders.set(i, v.slot, on)
	v.window.Hides = true
	v.addCandidate(i)
	v.judgeAll = v.judgeAll || n.is(isFrame) // what is on a map or a grid is not judged together with it
}

// BeforeSend adds a function that a server calls once a tick, after all its systems, queued events and queued
// deletions, and before it works out what each view sees. Use it to call [View.Hide] based on the tick's final
// positions. The function must not change the world.
func (ix *Index) BeforeSend(f func()) { ix.beforeSend = append(ix.beforeSend, f) }

// BeforeSees adds a function that is called before [View.Why] or [View.Sees] answers, and so before an event is sent to
// those who see an entity. Use it to call [View.Hide] for an entity that was spawned since the [Index.BeforeSend]
// functions last ran. For any other entity it must only read, because the server also calls it from several goroutines
// while it sends.
func (ix *Index) BeforeSees(f func(v *View, e ecs.Entity)) { ix.beforeSees = append(ix.beforeSees, f) }

// hides reports whether the view has hidden e or an ancestor.
func (v *View) hides(e ecs.Entity) bool {
	ix := v.index
	for !e.IsZero() {
		if ix.hiders.of(e.Index()).has(v.slot) {
			return true
		}
		if n := &ix.nodes[e.Index()]; n.is(anchor) {
			e = ix.frameOf(n).entity // that is its parent, and saves a cache miss
		} else {
			e = ix.world.Parent(e)
		}
	}
	return false
}

// isHidden reports whether any view has hidden e itself.
func (ix *Index) isHidden(e ecs.Entity) bool { return !e.IsZero() && ix.hiders.of(e.Index()) != nil }

// dropHiders forgets who had hidden an entity that is being deleted.
func (ix *Index) dropHiders(n *node) {
	i := n.entity.Index()
	set := ix.hiders.of(i)
	if set == nil {
		return
	}
	if n.is(isFrame) {
		// A grid may have moved off it in this tick, and nothing else would show that grid's contents to these views.
		for slot := range set.all {
			ix.views[slot].judgeAll = true
		}
	}
	ix.hiders.remove(i)
}

// hiders holds, for each entity that is hidden from any view, the slots of those views. The zero value is empty.
type hiders struct {
	places []uint32 // by entity index: its place in sets plus 1, or 0; it may be shorter than the world
	sets   []slotSet
}

// A slotSet is the views that have hidden one entity.
type slotSet struct {
	entity uint32
	count  int
	words  []uint64
}

// has reports whether a slot is in the set, which may be nil.
func (s *slotSet) has(slot uint16) bool {
	return s != nil && int(slot/64) < len(s.words) && s.words[slot/64]>>(slot%64)&1 != 0
}

func (s *slotSet) all(yield func(slot int) bool) {
	for n, word := range s.words {
		for ; word != 0; word &= word - 1 {
			if !yield(n*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// of returns entity i's set, or nil if no view has hidden it. The pointer lasts until the next change.
func (h *hiders) of(i uint32) *slotSet {
	if int(i) >= len(h.places) || h.places[i] == 0 {
		return nil
	}
	return &h.sets[h.places[i]-1]
}

// set adds a slot that entity i's set lacks, or removes one that it has.
func (h *hiders) set(i uint32, slot uint16, on bool) {
	if h.of(i) == nil {
		h.places = lengthened(h.places, int(i)+1)
		h.sets = append(h.sets, slotSet{entity: i})
		h.places[i] = uint32(len(h.sets))
	}
	s := h.of(i)
	s.words = lengthened(s.words, int(slot/64)+1)
	s.words[slot/64] ^= 1 << (slot % 64)
	if on {
		s.count++
	} else {
		s.count--
	}
	if s.count == 0 {
		h.remove(i)
	}
}

// remove drops entity i's set. The last set takes its place.
func (h *hiders) remove(i uint32) {
	place, last := h.places[i], len(h.sets)-1
	h.places[h.sets[last].entity] = place
	h.sets[place-1] = h.sets[last]
	h.sets[last] = slotSet{}
	h.sets, h.places[i] = h.sets[:last], 0
}

// removeSlot takes a slot out of every set.
func (h *hiders) removeSlot(slot uint16) {
	for n := len(h.sets) - 1; n >= 0; n-- {
		if h.sets[n].has(slot) {
			h.set(h.sets[n].entity, slot, false)
		}
	}
}

// lengthened returns a slice with zeros added, if it is shorter than a length.
func lengthened[T any](s []T, length int) []T {
	return append(s, make([]T, max(length-len(s), 0))...)
}
