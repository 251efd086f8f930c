package mixed

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

const stableHandles promise = "9. A handle is stable"

var (
	leftView       = expect(40, "an entity leaves a view")
	deletionUndone = expect(0.8, "a mispredicted deletion is undone")
	spawnTakenOver = expect(6, "the server's shot takes over the handle of a predicted one")
)

// A stay is the time that one of the server's entities spends in a client's world, from Entered to Left.
type stay struct {
	life   *life
	visit  *visit
	handle ecs.Entity
	// enteredOn is the tick of the client's newest state when it entered, and version the entity's at the last check.
	enteredOn, version ecs.Tick
	// shown is the tick whose state it had in the world, when that was last compared with the model.
	shown ecs.Tick
	// predicted is set if the client has ever predicted it, and missing if it was not alive at the last check.
	predicted, missing bool
	// freshAt is when guarantee 3 last found it up to date, and leftAt is zero while it is in view.
	freshAt, leftAt time.Time
}

// A sticker is a component of the client's own, which it gives each entity that enters.
type sticker struct{ *stay }

type handleCheck struct {
	inView   []*stay
	stickers *ecs.Store[sticker]
	// last has the newest stay of each entity of the present server.
	last map[ecs.Entity]*stay
	// smashed has the crates that the client's rules have been told to delete, and their children at the time.
	smashed map[ecs.Entity]bool
}

// find returns the stay of one of the server's entities, or nil if that is not in view.
func (h *handleCheck) find(remote ecs.Entity) *stay {
	if held := h.last[remote]; held != nil && held.leftAt.IsZero() {
		return held
	}
	return nil
}

func (c *client) watchHandles() {
	c.handles = handleCheck{stickers: ecs.StoreOf[sticker](c.w), last: map[ecs.Entity]*stay{}, smashed: map[ecs.Entity]bool{}}
	events.Subscribe(c.Bus(), func(ev *replication.Entered) { c.checkEntering(ev.Entity) })
	events.Subscribe(c.Bus(), func(ev *replication.Left) { c.checkLeaving(ev.Entity) })
	c.OnConnect(func() {
		if len(c.handles.inView) > 0 {
			c.fail(stableHandles, "%d entities of the last server have not left", len(c.handles.inView))
		}
		c.handles.inView = nil
		clear(c.handles.last)
	})
}

func (c *client) checkEntering(e ecs.Entity) {
	h, remote := &c.handles, c.Replica().Remote(e)
	held := &stay{life: c.newest.server.history.lives[remote], visit: c.newest, handle: e, enteredOn: c.Replica().Tick()}
	if held.life == nil || h.find(remote) != nil || h.stickers.Has(e) || !c.w.Alive(e) {
		c.fail(stableHandles, "the server's %v enters as %v, but is unknown, not alive, or has entered before", remote, e)
		return
	}
	h.stickers.Set(e, sticker{held})
	h.inView, h.last[remote] = append(h.inView, held), held
	c.checkParentCameFirst(held)
	c.checkShotHasOneHandle(held)
}

// checkShotHasOneHandle checks that the player's shot does not enter beside the one that was predicted.
func (c *client) checkShotHasOneHandle(held *stay) {
	tag := held.life.latest().tag
	if tag.Kind != Shot || !held.visit.owns(held.life) {
		return
	}
	if same := c.find(func(other *Tag) bool { return other.ID == tag.ID }); len(same) > 1 {
		c.fail(stableHandles, "the server's shot %v has the handles %v", held.life.entity, same)
	}
	c.match.meet(spawnTakenOver, predict.IsPredicted(c.w, held.handle))
}

func (c *client) checkLeaving(e ecs.Entity) {
	held := valueOf(c.handles.stickers, e).stay
	if held == nil || held.handle != e || !held.leftAt.IsZero() {
		c.fail(stableHandles, "%v leaves, without the local component that it got on entering", e)
		return
	}
	v := held.visit
	if !v.ended && v.sightings.every(held.life.entity, held.enteredOn, v.server.history.newest()) {
		c.fail(stableHandles, "the server's %v leaves, but has been in view since tick %d", held.life.entity, held.enteredOn)
	}
	held.leftAt = v.Now()
	c.handles.inView = slices.DeleteFunc(c.handles.inView, func(other *stay) bool { return other == held })
	v.meet(leftView, !v.ended)
}

// checkHandlesAreStable checks that all that has entered keeps its handle and its sticker, and is alive unless the rules have deleted it.
func (c *client) checkHandlesAreStable() {
	for _, held := range c.handles.inView {
		remote, alive := held.life.entity, c.w.Alive(held.handle)
		switch {
		case c.Replica().Remote(held.handle) != remote:
			c.fail(stableHandles, "the server's %v has lost its handle %v", remote, held.handle)
		case alive && valueOf(c.handles.stickers, held.handle).stay != held:
			c.fail(stableHandles, "the server's %v has lost its local component", remote)
		case !alive && !c.mayHaveDeleted(held):
			c.fail(stableHandles, "the server's %v is gone, though it has not left and no system deleted it", remote)
		}
		c.match.meet(deletionUndone, alive && held.missing)
		held.missing = !alive
	}
}

// mayHaveDeleted reports whether the client's rules can have deleted an entity.
func (c *client) mayHaveDeleted(held *stay) bool {
	switch truth := held.life.latest(); truth.tag.Kind {
	case Shot:
		return true
	case Chunk:
		return truth.chunk.layer == builtLayer
	case Label, Book:
		// It goes with the crate that it was in, or that the server has since put it in.
		crate := c.handles.find(held.life.portraits[held.life.indexAt(c.Replica().Version(held.handle))].parent)
		return c.handles.smashed[held.handle] || crate != nil && c.handles.smashed[crate.handle]
	default:
		return c.handles.smashed[held.handle]
	}
}
