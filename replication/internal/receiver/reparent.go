package receiver

import (
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// findParent gives a full state the parent that its placement names.
//
// A record in fragments also names the parent's generation, and is an orphan if that parent has gone while it was
// on its way. Its entity then stays where it is, and its state is not shown before the reparent that the server sends next.
func (r *Receiver) findParent(full *fullState, placement protocol.Placement, generation uint32) error {
	index, ok := placement.Parent()
	if !ok {
		return nil
	}
	full.parent = r.ghosts.at(index)
	switch {
	case generation != 0 && (full.parent == nil || full.parent.remote.Generation() != generation || r.checkAncestry(full) != nil):
		full.parent, full.orphan = nil, true
		if g := r.ghosts.of(full.remote); g != nil {
			full.parent = r.ghosts.get(g.parent)
		}
	case full.parent == nil:
		return protocol.Malformed("entity %d came before its parent", full.remote.Index())
	}
	return nil
}

// applyReparent applies a reparent as the full state that its patch makes of the ghost.
func (r *Receiver) applyReparent(in *protocol.Reader) error {
	var record protocol.Reparent
	if err := in.Reparent(&record); err != nil {
		return err
	}
	g, tick := r.ghosts.at(record.Index), in.Stamp.Tick
	switch {
	case g == nil || g.is(leaving) || g.is(private) != record.Private:
		return protocol.Malformed("a reparent of entity %d, which is not here", record.Index)
	case g.version >= tick:
		return nil // it is repeated until it is acknowledged
	case tick-g.version > record.Age:
		return protocol.Malformed("a reparent of entity %d came before its base", record.Index)
	}
	full := fullState{pose: record.Pose, remote: g.remote, prototype: r.prototypes[g.prototype], version: tick, flags: g.flags & private}
	if record.Placement.HasTransform() {
		full.flags |= hasTransform
	}
	if err := r.findParent(&full, record.Placement, in.ParentGeneration); err != nil {
		return err
	}
	if err := r.readPatchEntries(record.Entries, g, tick); err != nil {
		return err
	}
	return r.takeFull(&full)
}
