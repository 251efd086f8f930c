package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
)

// A stash is all that an entity had when its deletion was predicted, so that it can come back under the same handle.
type stash struct {
	entity     ecs.Entity
	parent     ecs.Entity
	prototype  *ecs.Prototype
	components []stashedComponent // newest first
	// children are the client's own entities that were under it.
	children []*stash
}

type stashedComponent struct {
	id    ecs.ComponentID
	value *seam.Opaque
}

func (c *Client) newStash(e ecs.Entity) *stash {
	s := &stash{entity: e, parent: c.world.Parent(e), prototype: c.world.PrototypeOf(e)}
	for id := range c.world.ComponentIDs(e) {
		s.components = append(s.components, stashedComponent{id, seam.Of(c.world).StoreByID(id).Copy(e)})
	}
	return s
}

// keepHandle is called as an entity's deletion begins. It stashes one whose deletion may
// have to be undone, and reports true, so that the world suspends it in place of deleting it.
func (c *Client) keepHandle(e ecs.Entity) bool {
	t, replicated := c.tracks.of(e), c.receiver.Version(e) != 0
	parent := c.stashOf(c.world.Parent(e))
	if t == nil && replicated && (c.journal.shared || parent != nil) {
		t = c.trackReplicated(e)
	}
	switch {
	case t != nil:
		t.stash, t.touched = c.newStash(e), true
	case parent != nil && !replicated:
		parent.children = append(parent.children, c.newStash(e))
	default:
		return false
	}
	return true
}

// stashOf returns the stash of an entity whose deletion is in progress, or nil if it is not being kept.
func (c *Client) stashOf(e ecs.Entity) *stash {
	if e.IsZero() {
		return nil
	}
	if t := c.tracks.of(e); t != nil {
		return t.stash
	}
	// Children are deleted one at a time, so this one is the last that its parent has stashed.
	if parent := c.stashOf(c.world.Parent(e)); parent != nil && len(parent.children) > 0 {
		if last := parent.children[len(parent.children)-1]; last.entity == e {
			return last
		}
	}
	return nil
}

// A revival says which of its stashed components an entity gets back.
type revival uint8

const (
	everyComponent revival = iota
	// localComponents is for a spawn that is made again, whose system gives it the networked ones.
	localComponents
)

// revive brings a suspended entity back, with what it had.
func (c *Client) revive(t *track, which revival) {
	s := t.stash
	t.stash, t.touched, t.awaitsParent = nil, true, false
	c.world.Revive(t.entity)
	if s != nil {
		c.unstash(s, which)
	}
}

// reviveParentsFirst brings back each of the entities whose newest state is alive. One that would come back without its parent, because the
// server's word on that has yet to come, stays away with it.
func (c *Client) reviveParentsFirst(tracks []*track) {
	for progress := true; progress; {
		progress = false
		for _, t := range tracks {
			if s := &t.history.newest().state; s.alive && !c.world.Alive(t.entity) && !c.isPredictedGone(s.parent) {
				c.revive(t, everyComponent)
				progress = progress || c.world.Alive(t.entity)
			}
		}
	}
	for _, t := range tracks {
		if t.history.newest().state.alive && !c.world.Alive(t.entity) {
			t.awaitsParent = true
			t.touched, t.outOfStep = true, true // that it goes on differing from the server's state is no further misprediction
		}
	}
}

// isPredictedGone reports whether e is a replicated entity whose deletion is predicted.
func (c *Client) isPredictedGone(e ecs.Entity) bool {
	t := c.tracks.of(e)
	return t != nil && t.replicated && !c.world.Alive(e)
}

func (c *Client) unstash(s *stash, which revival) {
	c.world.Revive(s.entity)
	if which == everyComponent {
		c.world.SetPrototype(s.entity, s.prototype)
	}
	for i := len(s.components) - 1; i >= 0; i-- {
		component := s.components[i]
		networked := c.recorder.transforms.Holds(component.id) || c.recorder.columns.ByStore(component.id) != nil
		if which == everyComponent || !networked {
			seam.Of(c.world).StoreByID(component.id).Set(s.entity, component.value)
		}
	}
	if which == everyComponent && c.world.Alive(s.parent) {
		_ = c.world.SetParent(s.entity, s.parent) // where there is no room for it now, it stays a root
	}
	for _, child := range s.children {
		c.unstash(child, everyComponent)
	}
}

// dropStash gives up the client's own entities that were suspended with a track's, which will not come back.
func (c *Client) dropStash(t *track) {
	if t.stash != nil {
		c.releaseChildren(t.stash)
		t.stash = nil
	}
}

func (c *Client) releaseChildren(s *stash) {
	for _, child := range s.children {
		c.releaseChildren(child)
		c.world.Release(child.entity)
	}
}
