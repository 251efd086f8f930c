package events

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// Go compiles generic code again for every type, and a game may have a thousand
// events. So the bus handles each event as an eventPointer, and the generic
// functions only copy their value in and out.

// eventPointer holds a *E. A nil *E stands for the type itself.
type eventPointer any

// maxScanned is the number of directed handlers up to which asking each about
// the entity is faster than looking up each of the entity's components.
const maxScanned = 8

// topic is all that a bus holds for one type of event.
type topic struct {
	bus        *Bus
	goType     reflect.Type
	hasOutcome bool // handlers can end the event

	// These lists are in calling order. No element is ever overwritten, so a
	// raise in progress is not disturbed by what its handlers subscribe.
	broadcast   []*listener
	directed    []*listener
	byComponent map[ecs.ComponentID][]*listener
	// components has a bit for each key of byComponent, modulo 64, which spares most lookups that would find nothing.
	components uint64
	subscribed uint64 // listeners ever added
	ended      int    // listeners that have ended, and are still in the lists

	idle *frame // the first of the frames that are not in use
}

// listener is one subscribed handler.
type listener struct {
	listenerOptions
	serial uint64
	ended  bool
	call   func(*frame)
	store  componentStore // nil in a broadcast listener
}

// componentStore is an ecs.Store of any type.
type componentStore interface {
	ID() ecs.ComponentID
	Has(e ecs.Entity) bool
}

// on returns the handlers on one component, in calling order.
func (t *topic) on(id ecs.ComponentID) []*listener {
	if t.components&(1<<(id%64)) == 0 {
		return nil
	}
	return t.byComponent[id]
}

// matching returns the handlers on e's components, in calling order. The result
// is valid until the next call at the same level of nesting.
func (t *topic) matching(e ecs.Entity) []*listener {
	b := t.bus
	for len(b.matched) <= b.nesting {
		b.matched = append(b.matched, nil)
	}
	matched := b.matched[b.nesting][:0]
	if len(t.directed) <= maxScanned {
		for _, l := range t.directed {
			if l.store.Has(e) {
				matched = append(matched, l)
			}
		}
	} else {
		for id := range b.world.ComponentIDs(e) {
			matched = append(matched, t.on(id)...)
		}
		slices.SortFunc(matched, callingOrder)
	}
	b.matched[b.nesting] = matched
	return matched
}

func callingOrder(a, b *listener) int {
	if a.priority != b.priority {
		return cmp.Compare(b.priority, a.priority)
	}
	return cmp.Compare(a.serial, b.serial)
}

func withListener(list []*listener, l *listener) []*listener {
	at, _ := slices.BinarySearchFunc(list, l, callingOrder)
	if at == len(list) {
		return append(list, l)
	}
	return slices.Concat(list[:at], []*listener{l}, list[at:])
}

func withoutEnded(list []*listener) []*listener {
	return slices.DeleteFunc(slices.Clone(list), func(l *listener) bool { return l.ended })
}
