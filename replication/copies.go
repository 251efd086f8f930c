package replication

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/paged"
)

// replicated is the client's record of one of the server's entities: its last
// state from the server, whatever the game has done to its components since.
//
// It is one cache line and holds no pointer, so the collector never reads it.
type replicated struct {
	x, y    int64
	angle   uint16
	flags   copyFlags
	version ecs.Tick // what it holds is what the server held at this tick
	skipped ecs.Tick // of the last delta that needed a newer version
	id      copyID
	local   ecs.Entity
	remote  ecs.Entity

	parent   copyID
	children uint32
	proto    uint32
	own      uint32 // its place in copies.own, or 0 while it has no fields of its own
}

// A copyID names a replicated while it lasts. Zero means none.
type copyID uint32

type copyFlags uint8

const (
	copyPlaced copyFlags = 1 << iota
	copyPrivate
	// copyLeaving is set while it stays only for the sake of children whose own records have yet to come.
	copyLeaving
	copyDeleted
	// copyBehind is set while the record is older than what the world shows, and so is not shown.
	copyBehind
)

func (c *replicated) is(f copyFlags) bool { return c.flags&f != 0 }
func (c *replicated) pose() pose          { return pose{c.x, c.y, c.angle} }
func (c *replicated) setPose(p pose)      { c.x, c.y, c.angle = p.x, p.y, p.angle }

// idOf is zero for nil.
func idOf(c *replicated) copyID {
	if c == nil {
		return 0
	}
	return c.id
}

// copies holds a replica's records. A pointer to one is good until it is freed.
type copies struct {
	records recycler[replicated]
	own     recycler[fields]
	// byIndex has them by the server's index, but for those that linger after another has taken it.
	byIndex table[copyID]
	// bytes is the size of their fields, each prototype counted in full, and of the prototypes themselves.
	bytes int
}

// A recycler numbers values from 1, and reuses those that are given back. Number 0 stays the zero value.
type recycler[T any] struct {
	values paged.Array[T]
	last   uint32
	free   []uint32
}

func (r *recycler[T]) len() int { return int(r.last) - len(r.free) }

func (r *recycler[T]) take() (n uint32, value *T) {
	if top := len(r.free) - 1; top >= 0 {
		n, r.free = r.free[top], r.free[:top]
	} else {
		r.last++
		n = r.last
	}
	return n, r.values.Reach(n)
}

// get is nil for zero.
func (cs *copies) get(id copyID) *replicated {
	if id == 0 {
		return nil
	}
	return cs.records.values.At(uint32(id))
}

// at returns the copy that holds one of the server's indices, or nil.
func (cs *copies) at(index uint32) *replicated {
	if id := cs.byIndex.find(index); id != nil {
		return cs.records.values.At(uint32(*id))
	}
	return nil
}

// all yields the copies that hold an index, in an order that differs from run to run. The loop must not add or free any.
func (cs *copies) all() iter.Seq[*replicated] {
	return func(yield func(*replicated) bool) {
		for _, id := range cs.byIndex.all() {
			if !yield(cs.get(*id)) {
				return
			}
		}
	}
}

// indices returns those that are held, in order.
func (cs *copies) indices() []uint32 {
	indices := make([]uint32, 0, cs.byIndex.len)
	for i := range cs.byIndex.all() {
		indices = append(indices, i)
	}
	slices.Sort(indices)
	return indices
}

// add is for an entity whose index is not held.
func (cs *copies) add(remote ecs.Entity, proto *prototype) *replicated {
	n, c := cs.records.take()
	*c = replicated{id: copyID(n), remote: remote, proto: proto.id}
	cs.byIndex.add(remote.Index(), c.id)
	cs.bytes += len(proto.fields.data)
	return c
}

func (cs *copies) free(c *replicated, proto *prototype) {
	if id := cs.byIndex.find(c.remote.Index()); id != nil && *id == c.id {
		cs.byIndex.remove(c.remote.Index())
	}
	if cs.bytes -= len(proto.fields.data); c.own != 0 {
		f := cs.fieldsOf(c)
		cs.bytes -= len(f.data)
		f.clear()
		cs.own.free = append(cs.own.free, c.own)
	}
	cs.records.free = append(cs.records.free, uint32(c.id))
	*c = replicated{}
}

// fieldsOf returns what differs from c's prototype. Only setFields may change it.
func (cs *copies) fieldsOf(c *replicated) *fields { return cs.own.values.Reach(c.own) }

func (cs *copies) setFields(c *replicated, to *fields) {
	if c.own == 0 {
		if len(to.entries) == 0 {
			return
		}
		c.own, _ = cs.own.take()
	}
	f := cs.fieldsOf(c)
	cs.bytes += len(to.data) - len(f.data)
	if cap(f.data) > 4*len(to.data) {
		f.clear() // so that room which cs.bytes doesn't count stays in proportion
	}
	f.copyFrom(to)
}
