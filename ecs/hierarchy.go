package ecs

import (
	"fmt"
	"iter"
)

// MaxDepth is the most ancestors that an entity may have.
const MaxDepth = 64

// link is an entity's place in the hierarchy. Its numbers are entity indices,
// with 0 for none.
type link struct {
	parent      Entity
	first, last uint32 // children
	prev, next  uint32 // siblings
	// order rises along a list of siblings and is never repeated, which lets a
	// loop find its place again after the list has changed. It is 0 in a root.
	order uint64
}

// Parent returns e's parent, or the zero Entity if it has none or is not alive.
func (w *World) Parent(e Entity) Entity {
	if !w.links.Has(e.Index()) {
		return Entity{}
	}
	parent := w.links.At(e.Index()).parent
	if parent.IsZero() || w.records[e.Index()].generation != e.Generation() {
		return Entity{}
	}
	return parent
}

// Children yields e's children in the order in which they were attached. Those
// attached during the loop are not visited, nor are those that leave before
// their turn.
func (w *World) Children(e Entity) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		if !w.Alive(e) {
			return
		}
		newest := w.attachments
		for child := w.firstChild(e.Index()); child != 0 && w.links.At(child).order <= newest; {
			was := *w.links.At(child)
			if !yield(w.entityAt(child)) {
				return
			}
			child = w.siblingAfter(child, was, newest)
		}
	}
}

// siblingAfter returns the child that follows one whose link was as given,
// although either may have left since. Links later than newest are new.
func (w *World) siblingAfter(child uint32, was link, newest uint64) uint32 {
	if w.links.At(child).order == was.order {
		return w.links.At(child).next
	}
	if was.next == 0 {
		return 0
	}
	if order := w.links.At(was.next).order; order != 0 && order <= newest {
		return was.next
	}
	next := w.firstChild(was.parent.Index())
	if order := w.links.At(was.prev).order; order != 0 && order < was.order {
		next = was.prev // it has stayed, so the search can start there
	}
	for next != 0 && w.links.At(next).order < was.order {
		next = w.links.At(next).next
	}
	return next
}

// SetParent makes e a child of parent, or a root if parent is the zero Entity. It keeps e's local transform and dirties
// it. If e or parent has no transform, it gets a zero one: a Transform3 if the other entity has a Transform3, and
// otherwise a Transform.
//
// It fails with ErrNotAlive, ErrCycle or ErrTooDeep, and e then stays where it was. An entity that is being deleted
// counts as not alive.
func (w *World) SetParent(e, parent Entity) error {
	// Adding a Transform runs hooks, after which everything is checked again.
	for _, member := range [...]Entity{parent, e} {
		if member.IsZero() || w.transforms.Has(member) || w.transforms3.Has(member) {
			continue
		}
		if err := w.checkParent(e, parent); err != nil {
			return err
		}
		if w.transforms3.Has(parent) || w.transforms3.Has(e) {
			w.transforms3.Set(member, Transform3{})
		} else {
			w.transforms.Set(member, Transform{})
		}
	}
	if err := w.checkParent(e, parent); err != nil {
		return err
	}
	old := w.Parent(e)
	if old == parent {
		return nil
	}
	w.unlink(e.Index())
	if !parent.IsZero() {
		w.attach(e.Index(), parent)
	}
	w.refreshPause(e.Index())
	if w.transforms.Mut(e) == nil {
		w.transforms3.Dirty(e)
	}
	for _, hook := range w.hooks.reparented {
		hook(e, old, parent)
	}
	return nil
}

func (w *World) checkParent(e, parent Entity) error {
	if !w.Alive(e) || w.is(e, isDying) {
		return fmt.Errorf("%w: child %v", ErrNotAlive, e)
	}
	if parent.IsZero() {
		return nil
	}
	if !w.Alive(parent) || w.is(parent, isDying) {
		return fmt.Errorf("%w: parent %v", ErrNotAlive, parent)
	}
	depth := 0
	for ancestor := parent; !ancestor.IsZero(); ancestor = w.Parent(ancestor) {
		if ancestor == e {
			return fmt.Errorf("%w: putting %v under %v would make it its own ancestor", ErrCycle, e, parent)
		}
		depth++
	}
	// A subtree that goes no deeper than it was need not be measured.
	if depth > w.depth(e) && w.isHigherThan(e.Index(), MaxDepth-depth) {
		return fmt.Errorf("%w: putting %v under %v would give an entity more than %d ancestors",
			ErrTooDeep, e, parent, MaxDepth)
	}
	return nil
}

func (w *World) depth(e Entity) int {
	depth := 0
	for e = w.Parent(e); !e.IsZero(); e = w.Parent(e) {
		depth++
	}
	return depth
}

// isHigherThan reports whether an entity has more than so many levels of descendants.
func (w *World) isHigherThan(index uint32, levels int) bool {
	return w.heightBound(index) > levels && w.measureHeight(index) > levels
}

func (w *World) heightBound(index uint32) int {
	if w.firstChild(index) == 0 {
		return 0
	}
	return int(*w.heights.At(index))
}

// measureHeight returns how many levels of descendants an entity has, and makes the bounds of them all exact.
func (w *World) measureHeight(index uint32) int {
	height := 0
	for child := w.firstChild(index); child != 0; child = w.links.At(child).next {
		height = max(height, 1+w.measureHeight(child))
	}
	if height > 0 {
		*w.heights.At(index) = uint8(height)
	}
	return height
}

// raiseHeights makes the bounds of a parent and its ancestors allow for a child that is about to be attached.
func (w *World) raiseHeights(child uint32, parent Entity) {
	w.heights.Reach(parent.Index())
	for height := w.heightBound(child); !parent.IsZero(); parent = w.links.At(parent.Index()).parent {
		height = min(height+1, MaxDepth)
		*w.heights.At(parent.Index()) = uint8(max(height, w.heightBound(parent.Index())))
	}
}

func (w *World) firstChild(index uint32) uint32 {
	if !w.links.Has(index) {
		return 0
	}
	return w.links.At(index).first
}

// attach makes a root the last child of parent.
func (w *World) attach(index uint32, parent Entity) {
	w.links.Reach(max(index, parent.Index()))
	w.raiseHeights(index, parent)
	w.attachments++
	l, p := w.links.At(index), w.links.At(parent.Index())
	l.parent, l.prev, l.order = parent, p.last, w.attachments
	if p.last == 0 {
		p.first = index
	} else {
		w.links.At(p.last).next = index
	}
	p.last = index
}

// unlink makes an entity a root, if it is not one.
func (w *World) unlink(index uint32) {
	if !w.links.Has(index) || w.links.At(index).parent.IsZero() {
		return
	}
	l := w.links.At(index)
	p := w.links.At(l.parent.Index())
	if l.prev == 0 {
		p.first = l.next
	} else {
		w.links.At(l.prev).next = l.next
	}
	if l.next == 0 {
		p.last = l.prev
	} else {
		w.links.At(l.next).prev = l.prev
	}
	*l = link{first: l.first, last: l.last}
}
