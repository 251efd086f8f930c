package mixed

import (
	"github.com/tickwire/tickwire/replication/predict"
)

const parentsFirst promise = "5. Parents come first"

var (
	enteredUnderBody  = expect(10, "an entity enters under a parent other than the deck")
	referenceToAbsent = expect(400, "a reference is checked whose target is not in view")
	referenceToHeld   = expect(1000, "a reference is checked whose target is")
)

// checkParentCameFirst checks that an entity enters after the parent that the server gave it.
func (c *client) checkParentCameFirst(held *stay) {
	truth := held.life.at(c.Replica().Version(held.handle))
	if truth == nil || truth.parent.IsZero() {
		return
	}
	if c.handles.find(truth.parent) == nil {
		c.fail(parentsFirst, "the server's %v enters before its parent %v", held.life.entity, truth.parent)
	}
	c.match.meet(enteredUnderBody, truth.parent != held.visit.server.deck)
}

// checkReference checks that a note refers to its target's handle while that is in view, and otherwise to a handle that is not alive.
func (c *client) checkReference(held *stay) {
	truth := held.life.at(c.Replica().Version(held.handle))
	if truth == nil || truth.note.About.IsZero() {
		return
	}
	about, target := valueOf(c.notes, held.handle).About, c.handles.find(truth.note.About)
	switch {
	case predict.IsPredicted(c.w, held.handle):
	case target != nil:
		c.match.meet(referenceToHeld, true)
		if about != target.handle {
			c.fail(parentsFirst, "the server's %v refers to %v, and not to %v", held.life.entity, about, target.handle)
		}
	default:
		c.match.meet(referenceToAbsent, true)
		if about.IsZero() || c.w.Alive(about) && !predict.IsPredicted(c.w, about) {
			c.fail(parentsFirst, "the server's %v refers to %v, though its target %v is not in view", held.life.entity, about, truth.note.About)
		}
	}
}
