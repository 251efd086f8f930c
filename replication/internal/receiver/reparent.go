package receiver

import (
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// An orphan is a full state that came in fragments, and whose parent had gone by the time that it was complete.
// It is kept aside as the base of the reparent that the server sends next. Its entity's ghost stays as it was.
type orphan struct {
	fullState
	values schema.Values
}

// findParent gives a full state the parent that its placement names, and reports whether that has gone.
// Only a record in fragments gives the parent's generation, and only a checkpoint has [protocol.OrphanPlacement].
func (r *Receiver) findParent(full *fullState, placement protocol.Placement, generation uint32) (gone bool, err error) {
	index, ok := placement.Parent()
	if !ok {
		return false, nil
	}
	full.parent = r.ghosts.at(index)
	switch {
	case generation != 0:
		return full.parent == nil || full.parent.remote.Generation() != generation || r.checkAncestry(full) != nil, nil
	case full.parent != nil:
		return false, nil
	case placement == protocol.OrphanPlacement:
		return true, nil
	}
	return false, protocol.Malformed("entity %d came before its parent", full.remote.Index())
}

// takePlaced takes a full state, whose fields are in r.next, under the parent that its placement names.
func (r *Receiver) takePlaced(full *fullState, placement protocol.Placement, parentGeneration uint32) error {
	if placement.HasTransform() {
		full.flags |= hasTransform
	}
	if placement.Spatial() {
		full.flags |= spatial
	}
	gone, err := r.findParent(full, placement, parentGeneration)
	if err != nil {
		return err
	}
	r.dropOrphan(full.remote.Index())
	if gone {
		return r.keepOrphan(full)
	}
	return r.takeFull(full)
}

func (r *Receiver) keepOrphan(full *fullState) error {
	if g := r.ghosts.of(full.remote); g != nil && !g.is(leaving) && g.version >= full.version && g.flags&private == full.flags&private {
		return nil // deltas have overtaken it
	}
	if len(r.orphans) >= r.maxEntities {
		return errTooMuch
	}
	if r.orphans == nil {
		r.orphans = map[uint32]*orphan{}
	}
	o := &orphan{fullState: *full}
	values := &r.next
	if full.keepsFields {
		values = r.ghosts.valuesOf(r.ghosts.of(full.remote))
	}
	o.parent, o.keepsFields = nil, false
	o.values.CopyFrom(values)
	r.ghosts.bytes += o.values.Size()
	r.orphans[full.remote.Index()] = o
	return nil
}

func (r *Receiver) dropOrphan(index uint32) {
	if len(r.orphans) == 0 {
		return
	}
	if o := r.orphans[index]; o != nil {
		r.ghosts.bytes -= o.values.Size()
		delete(r.orphans, index)
	}
}

// reparentBase returns the state that a reparent of an entity builds on. Its fields are nil if there is none.
func (r *Receiver) reparentBase(index uint32) (fullState, *schema.Values) {
	if o := r.orphans[index]; o != nil {
		return o.fullState, &o.values
	}
	g := r.ghosts.at(index)
	if g == nil || g.is(leaving) {
		return fullState{}, nil
	}
	return fullState{remote: g.remote, prototype: r.prototypes[g.prototype], version: g.version, flags: g.flags}, r.ghosts.valuesOf(g)
}

// applyReparent applies a reparent as the full state that its patch makes of its base.
func (r *Receiver) applyReparent(in *protocol.Reader) error {
	var record protocol.Reparent
	if err := in.Reparent(&record); err != nil {
		return err
	}
	full, values := r.reparentBase(record.Index)
	switch tick := in.Stamp.Tick; {
	case values == nil || (full.flags&private != 0) != record.Private:
		return protocol.Malformed("a reparent of entity %d, which is not here", record.Index)
	case full.version >= tick:
		return nil // it is repeated until it is acknowledged
	case tick-full.version > record.Age:
		return protocol.Malformed("a reparent of entity %d came before its base", record.Index)
	}
	full.keepsFields = len(record.Entries) == 0 && r.orphans[record.Index] == nil
	if !full.keepsFields {
		if err := r.readPatchEntries(record.Entries, values, full.prototype, in.Stamp.Tick-full.version); err != nil {
			return err
		}
		r.affected = r.schema.AppendComponents(r.affected, values) // an orphan's have yet to reach the world
	}
	full.pose, full.version, full.flags = record.Pose, in.Stamp.Tick, full.flags&private
	return r.takePlaced(&full, record.Placement, in.ParentGeneration)
}
