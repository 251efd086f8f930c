package ecs

import (
	"iter"

	"github.com/tickwire/tickwire/internal/paged"
)

// partLists records which components each entity has, as linked lists in one
// pool. A bit set would grow with the number of types, and archetypes with the
// number of their combinations; a list costs 8 bytes for each component but one.
type partLists struct {
	nodes paged.Array[part] // node 0 is never used
	last  uint32            // the highest node that has been used
	free  uint32
}

// A part is the first component of a list, and the rest of that list.
type part struct {
	component ComponentID
	next      uint32
}

// A list is named by its first node, or by zero if it is empty. A list of one
// component needs no node, and is named by that component's id with this bit set.
const singlePart = 1 << 31

// first returns the first part of a list that is not empty.
func (l *partLists) first(list uint32) part {
	if list&singlePart != 0 {
		return part{component: ComponentID(list &^ singlePart)}
	}
	return *l.nodes.At(list)
}

// all yields the components of a list, which the loop must not change.
func (l *partLists) all(list uint32) iter.Seq[ComponentID] {
	return func(yield func(ComponentID) bool) {
		for p := (part{next: list}); p.next != 0; {
			p = l.first(p.next)
			if !yield(p.component) {
				return
			}
		}
	}
}

// add puts c at the front of the list that starts at *head.
func (l *partLists) add(head *uint32, c ComponentID) {
	if *head == 0 {
		*head = singlePart | uint32(c)
		return
	}
	node := l.free
	if node == 0 {
		l.last++
		node = l.last
	}
	p := l.nodes.Reach(node)
	l.free = p.next
	*p = part{component: c, next: *head}
	*head = node
}

// remove takes c out of the list that starts at *head, which must hold it.
func (l *partLists) remove(head *uint32, c ComponentID) {
	for l.first(*head).component != c {
		head = &l.nodes.At(*head).next
	}
	l.pop(head)
}

// pop takes the first component from a list that is not empty.
func (l *partLists) pop(head *uint32) ComponentID {
	node := *head
	p := l.first(node)
	*head = p.next
	if node&singlePart == 0 {
		l.nodes.At(node).next, l.free = l.free, node
	}
	return p.component
}

// ComponentIDs yields the components that e has when the loop starts, newest
// first, whether or not their types are registered.
func (w *World) ComponentIDs(e Entity) iter.Seq[ComponentID] {
	return func(yield func(ComponentID) bool) {
		if !w.Alive(e) {
			return
		}
		// The loop's body may change the list, so walk a copy. This much room
		// keeps the copy of any ordinary entity on the stack.
		ids := make([]ComponentID, 0, 128)
		for id := range w.parts.all(w.records[e.Index()].head) {
			ids = append(ids, id)
		}
		for _, id := range ids {
			if !yield(id) {
				return
			}
		}
	}
}
