package ecs

import "iter"

// partLists records which components each entity has, as linked lists in one
// pool. A bit set would grow with the number of types, and archetypes with the
// number of their combinations; a list costs 8 bytes a component.
type partLists struct {
	nodes []part // node 0 ends every list
	free  uint32
}

type part struct {
	component ComponentID
	next      uint32
}

// add puts c at the front of the list that starts at *head.
func (l *partLists) add(head *uint32, c ComponentID) {
	node := l.free
	if node == 0 {
		node = uint32(len(l.nodes))
		if len(l.nodes) == cap(l.nodes) {
			l.nodes = resized(l.nodes, 2*len(l.nodes))
		}
		l.nodes = append(l.nodes, part{})
	}
	p := &l.nodes[node]
	l.free = p.next
	*p = part{component: c, next: *head}
	*head = node
}

// remove takes c out of the list that starts at *head, which must hold it.
func (l *partLists) remove(head *uint32, c ComponentID) {
	for l.nodes[*head].component != c {
		head = &l.nodes[*head].next
	}
	l.pop(head)
}

// pop takes the first component from a list that is not empty.
func (l *partLists) pop(head *uint32) ComponentID {
	node := *head
	p := &l.nodes[node]
	*head = p.next
	p.next, l.free = l.free, node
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
		for node := w.records[e.Index()].head; node != 0; node = w.parts.nodes[node].next {
			ids = append(ids, w.parts.nodes[node].component)
		}
		for _, id := range ids {
			if !yield(id) {
				return
			}
		}
	}
}
