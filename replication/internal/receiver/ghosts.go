package receiver

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/container"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A ghost is the client's record of one of the server's entities: its last
// state from the server, whatever the game has done to its components since.
//
// It fits one cache line and holds no pointer, so the collector never reads it.
type ghost struct {
	x, y  int64
	angle uint16
	flags ghostFlags
	// version is a tick at which the server held just what the ghost does.
	version ecs.Tick
	// skipped is the tick of the last delta that was passed over, because it needed a newer version.
	skipped ecs.Tick
	id      ghostID
	local   ecs.Entity
	remote  ecs.Entity

	parent    ghostID
	children  uint32 // how many
	prototype uint32
	values    uint32 // its place in ghosts.values, or 0 while it has none of its own
}

// A ghostID names a ghost while it lasts. Zero means none.
type ghostID uint32

type ghostFlags uint16

const (
	hasTransform ghostFlags = 1 << iota
	// spatial is set if that transform is a 3D one, the rest of which is in the ghost's depth.
	spatial
	// private is set if the client owns the entity, and so takes private records.
	private
	// leaving is set while the ghost stays only for the sake of children whose own
	// records have yet to come, or of the events of the tick on which it was deleted.
	leaving
	// deleted says why it is leaving.
	deleted
	// bornInView is set if its first full state said that it was spawned.
	bornInView
	// entered is set once the game has been told that it entered.
	entered
	// slow is set if its last delta had an interval of more than a tick.
	slow

	// While any of these is set, the ghost's changes are not written to the world.

	// overtaken is set while the world shows a later state than the ghost, which the next delta will pass.
	overtaken
	// predicted is set while the entity is in the predicted set.
	predicted
	// deferred is set while the world has no place for the entity under its parent.
	deferred

	shapeFlags = hasTransform | spatial
	unwritten  = overtaken | predicted | deferred
	// recordFlags are those that a full state replaces.
	recordFlags = shapeFlags | private | leaving | deleted | overtaken
)

func (g *ghost) is(f ghostFlags) bool { return g.flags&f != 0 }

func (g *ghost) shape() protocol.Shape {
	switch {
	case g.is(spatial):
		return protocol.Spatial
	case g.is(hasTransform):
		return protocol.Flat
	}
	return protocol.Unplaced
}

// A depth is what a 3D transform adds to a ghost. It is kept apart, so that a 2D world pays nothing for it.
type depth struct {
	z        int64
	rotation uint32
}

func (gs *ghosts) poseOf(g *ghost) protocol.Pose {
	if g.is(spatial) {
		d := &gs.depths[g.id]
		return protocol.Pose{X: g.x, Y: g.y, Z: d.z, Turn: d.rotation}
	}
	return protocol.Pose{X: g.x, Y: g.y, Turn: uint32(g.angle)}
}

// setPose gives a ghost a pose of the shape that it has.
func (gs *ghosts) setPose(g *ghost, p protocol.Pose) {
	g.x, g.y, g.angle = p.X, p.Y, uint16(p.Turn)
	if g.is(spatial) {
		gs.depths[g.id] = depth{p.Z, p.Turn}
	}
}

// setState gives a ghost all of a full state but its fields.
func (gs *ghosts) setState(g *ghost, f *fullState) {
	g.version, g.flags, g.parent = f.version, g.flags&^recordFlags|f.flags, idOf(f.parent)
	if g.is(spatial) && int(g.id) >= len(gs.depths) {
		gs.depths = append(gs.depths, make([]depth, int(g.id)+1-len(gs.depths))...)
	}
	gs.setPose(g, f.pose)
}

// idOf returns a ghost's id, or zero for nil.
func idOf(g *ghost) ghostID {
	if g == nil {
		return 0
	}
	return g.id
}

// ghosts holds a receiver's ghosts. A pointer to one is good until it is freed.
type ghosts struct {
	pool   container.Pool[ghost]
	values container.Pool[schema.Values]
	depths []depth // by id, up to the last ghost that has had a 3D transform
	// byIndex has them by the server's index, but for the displaced.
	byIndex container.Table[ghostID]
	// displaced has, by the server's entity, those that are still leaving after another has taken their index.
	displaced map[ecs.Entity]ghostID
	// bytes is the size of their fields, each prototype counted in full, and of the prototypes and orphans.
	bytes int
}

// get returns the ghost with an id, or nil for zero.
func (gs *ghosts) get(id ghostID) *ghost {
	if id == 0 {
		return nil
	}
	return gs.pool.At(uint32(id))
}

// at returns the ghost that has one of the server's indices, or nil.
func (gs *ghosts) at(index uint32) *ghost {
	if id := gs.byIndex.Find(index); id != nil {
		return gs.pool.At(uint32(*id))
	}
	return nil
}

// of returns the ghost of one of the server's entities, or nil.
func (gs *ghosts) of(remote ecs.Entity) *ghost {
	if g := gs.at(remote.Index()); g != nil && g.remote == remote {
		return g
	}
	return gs.get(gs.displaced[remote])
}

// displace frees a ghost's index for another. Fields and events can name the ghost for as long as it lasts.
func (gs *ghosts) displace(g *ghost) {
	if gs.displaced == nil {
		gs.displaced = map[ecs.Entity]ghostID{}
	}
	gs.byIndex.Remove(g.remote.Index())
	gs.displaced[g.remote] = g.id
}

// all yields the ghosts that have an index, in an order that differs from run to run. The loop must not add or free any.
func (gs *ghosts) all() iter.Seq[*ghost] {
	return func(yield func(*ghost) bool) {
		for _, id := range gs.byIndex.All() {
			if !yield(gs.get(*id)) {
				return
			}
		}
	}
}

// indices returns the server's indices that have a ghost, in order.
func (gs *ghosts) indices() []uint32 {
	indices := make([]uint32, 0, gs.byIndex.Len())
	for i := range gs.byIndex.All() {
		indices = append(indices, i)
	}
	slices.Sort(indices)
	return indices
}

// add makes a ghost for an entity whose index has none.
func (gs *ghosts) add(remote ecs.Entity, prototype *schema.Prototype) *ghost {
	n, g := gs.pool.Take()
	*g = ghost{id: ghostID(n), remote: remote, prototype: prototype.ID}
	gs.byIndex.Add(remote.Index(), g.id)
	gs.bytes += prototype.Values.Size()
	return g
}

func (gs *ghosts) free(g *ghost, prototype *schema.Prototype) {
	if gs.at(g.remote.Index()) == g {
		gs.byIndex.Remove(g.remote.Index())
	} else {
		delete(gs.displaced, g.remote)
	}
	gs.bytes -= prototype.Values.Size()
	if g.values != 0 {
		values := gs.valuesOf(g)
		gs.bytes -= values.Size()
		values.Clear()
		gs.values.Free(g.values)
	}
	gs.pool.Free(uint32(g.id))
	*g = ghost{}
}

// valuesOf returns what differs from a ghost's prototype. Only setValues may change it.
func (gs *ghosts) valuesOf(g *ghost) *schema.Values { return gs.values.At(g.values) }

func (gs *ghosts) setValues(g *ghost, to *schema.Values) {
	if g.values == 0 {
		if len(to.Entries()) == 0 {
			return
		}
		g.values, _ = gs.values.Take()
	}
	values := gs.valuesOf(g)
	gs.bytes += to.Size() - values.Size()
	if values.Cap() > 4*to.Size() {
		values.Clear() // so that the room that gs.bytes doesn't count stays in proportion
	}
	values.CopyFrom(to)
}
