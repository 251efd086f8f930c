package receiver

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// applyRecords applies all the records of a packet. Each is parsed in full before anything is changed.
func (r *Receiver) applyRecords(in *protocol.Reader) error {
	r.intervals.current = 1
	if in.More() {
		r.prefetchRecords(*in)
	}
	for in.More() {
		if err := r.applyRecordOrFragment(in); err != nil {
			return err
		}
	}
	return nil
}

func (r *Receiver) applyRecordOrFragment(in *protocol.Reader) error {
	if in.Peek() == protocol.KindFragment {
		return r.applyFragment(in)
	}
	return r.applyRecord(in)
}

// applyRecord applies the next record, which may not be a fragment.
func (r *Receiver) applyRecord(in *protocol.Reader) error {
	if r.ghosts.bytes > MaxBytes {
		return errTooMuch
	}
	switch in.Peek() {
	case protocol.KindMove:
		return r.applyMove(in)
	case protocol.KindPatch:
		return r.applyPatch(in)
	case protocol.KindFull:
		return r.applyFull(in)
	case protocol.KindReparent:
		return r.applyReparent(in)
	case protocol.KindLeave:
		return r.applyLeave(in)
	case protocol.KindBundle:
		return r.applyBundle(in)
	case protocol.KindPrototype:
		return r.applyPrototype(in)
	case protocol.KindInterval:
		return r.applyInterval(in)
	}
	return in.Unexpected()
}

// deltaTarget returns the ghost that a delta is valid on, or nil if it must be passed over.
// The server learns of the loss behind that by itself, and sends what is missing.
func (r *Receiver) deltaTarget(index uint32, tick, age ecs.Tick, isPrivate bool) *ghost {
	g := r.ghosts.at(index)
	if g == nil || g.is(leaving) || g.is(private) != isPrivate || g.version >= tick {
		return nil
	}
	if tick-g.version > age {
		g.skipped = tick
		return nil
	}
	if r.intervals.current > 1 || g.is(slow) {
		r.noteInterval(g)
	}
	return g
}

// errOtherShape is for what no server sends, since no delta has a base before a change of the kind of transform.
var errOtherShape = protocol.Malformed("a delta for another kind of transform than its entity has")

func (r *Receiver) applyMove(in *protocol.Reader) error {
	var move protocol.Move
	if err := in.Move(&move); err != nil {
		return err
	}
	g := r.deltaTarget(move.Index, in.Stamp.Tick, move.Age, move.Private)
	if g == nil {
		return nil
	}
	if move.Spatial != g.is(spatial) {
		return errOtherShape
	}
	pose := move.Apply(r.ghosts.poseOf(g))
	g.version = in.Stamp.Tick
	r.ghosts.setPose(g, pose)
	switch {
	case g.is(unwritten):
	case move.Spatial:
		if t := r.transforms3.Mut(g.local); t != nil {
			*t = pose.Transform3(r.schema.PositionStep)
			return nil
		}
	default:
		if t := r.transforms.Mut(g.local); t != nil {
			*t = pose.Transform(r.schema.PositionStep)
			return nil
		}
	}
	return r.writeAll(g)
}

func (r *Receiver) applyPatch(in *protocol.Reader) error {
	var patch protocol.Patch
	if err := in.Patch(&patch); err != nil {
		return err
	}
	g := r.deltaTarget(patch.Index, in.Stamp.Tick, patch.Age, patch.Private)
	if g == nil {
		return nil
	}
	if patch.HasPose && patch.Spatial != g.is(spatial) {
		return errOtherShape
	}
	if err := r.readPatchEntries(patch.Entries, r.ghosts.valuesOf(g), r.prototypes[g.prototype], in.Stamp.Tick-g.version); err != nil {
		return err
	}
	g.version = in.Stamp.Tick
	if patch.KeepsRotation {
		patch.Pose.Turn = r.ghosts.poseOf(g).Turn
	}
	if patch.HasPose {
		r.ghosts.setPose(g, patch.Pose)
	}
	if g.is(unwritten) || !r.world.Alive(g.local) {
		r.ghosts.setValues(g, &r.next)
		return r.writeAll(g)
	}
	if patch.HasPose {
		r.writeTransform(g)
	}
	return r.writeNext(g, false)
}

// A fullState is a full record, checked and with its references looked up. Its fields are in Receiver.next.
type fullState struct {
	pose      protocol.Pose
	remote    ecs.Entity
	parent    *ghost
	prototype *schema.Prototype
	version   ecs.Tick
	flags     ghostFlags
	spawned   bool
	// keepsFields is set if its fields are those that its entity's ghost has, and are not in Receiver.next.
	keepsFields bool
}

func (r *Receiver) applyFull(in *protocol.Reader) error {
	var record protocol.Full
	if err := in.Full(&record); err != nil {
		return err
	}
	return r.applyFullOf(&record, in.Stamp.Tick, in.ParentGeneration)
}

// applyFullOf applies a full state that is of a tick. The parent's generation is zero if the record does not give it.
func (r *Receiver) applyFullOf(record *protocol.Full, tick ecs.Tick, parentGeneration uint32) error {
	full := fullState{
		pose: record.Pose, remote: ecs.EntityAt(record.Index, record.Generation), prototype: r.prototype(record.Prototype),
		version: tick, spawned: record.Spawned,
	}
	if record.Private {
		full.flags |= private
	}
	if full.prototype == nil || record.Generation == 0 {
		return protocol.Malformed("entity %d has no such prototype or generation", record.Index)
	}
	if err := r.readFullEntries(record.Entries, full.prototype); err != nil {
		return err
	}
	return r.takePlaced(&full, record.Placement, parentGeneration)
}

// takeFull has an entity enter, or replaces all that its ghost holds.
func (r *Receiver) takeFull(full *fullState) error {
	if err := r.checkAncestry(full); err != nil {
		return err
	}
	if full.parent != nil {
		// It is counted first, so that a parent on its way out is kept for this child.
		full.parent.children++
	}
	g := r.ghosts.at(full.remote.Index())
	if g != nil && g.remote != full.remote {
		// The server has reused the index, so the entity that had it was deleted.
		r.ghosts.displace(g)
		r.leaveDeleted(g)
		g = nil
	}
	if g == nil {
		return r.enter(full)
	}
	return r.replace(g, full)
}

// checkAncestry refuses what no server sends: a cycle, or too deep a chain.
func (r *Receiver) checkAncestry(full *fullState) error {
	depth := 1
	for p := full.parent; p != nil; p, depth = r.ghosts.get(p.parent), depth+1 {
		if p.remote == full.remote || depth > ecs.MaxDepth {
			return protocol.Malformed("entity %v can't have the parent that it names", full.remote)
		}
	}
	return nil
}

// enter makes a ghost for an entity that has come into view, and puts the entity in the world.
func (r *Receiver) enter(full *fullState) error {
	if r.ghosts.pool.Len() >= r.maxEntities {
		r.dropChildOf(full.parent)
		return errTooMuch
	}
	g := r.ghosts.add(full.remote, full.prototype)
	r.ghosts.setState(g, full)
	if full.spawned {
		g.flags |= bornInView
	}
	claimed := r.claimPredictedSpawn(g)
	if claimed {
		return nil
	}
	r.takeHandle(g)
	if p := r.predicted.predictor; p != nil {
		p.OnEnter(g.local)
	}
	placed := r.parentIsAlive(g)
	if placed {
		r.spawn(g)
		placed = r.writeParent(g)
	}
	if !placed {
		r.ghosts.setValues(g, &r.next)
		r.world.Suspend(g.local)
		r.deferWrite(g)
		return nil
	}
	r.writeTransform(g)
	r.affected = r.stateOf(g).AppendComponents(r.affected)
	if err := r.writeNext(g, true); err != nil {
		return err
	}
	r.raiseEntered(g)
	return nil
}

// replace gives a ghost a new full state.
func (r *Receiver) replace(g *ghost, full *fullState) error {
	g.flags &^= leaving | deleted
	older := full.version < g.version
	if older && g.is(private) == (full.flags&private != 0) {
		r.dropChildOf(full.parent)
		return nil // it came in fragments, and deltas have overtaken it
	}
	wasWritten := !g.is(unwritten) && r.world.Alive(g.local)
	formerParent := r.ghosts.get(g.parent)
	moved := r.ghosts.poseOf(g) != full.pose || g.flags&shapeFlags != full.flags&shapeFlags
	r.ghosts.setState(g, full)
	defer r.dropChildOf(formerParent)

	if older {
		// The world keeps what it has until the next delta, which will be newer than that.
		r.ghosts.setValues(g, &r.next)
		g.flags |= overtaken
		return nil
	}
	if wasWritten && formerParent != full.parent {
		wasWritten = r.writeParent(g)
	}
	if !wasWritten {
		if !full.keepsFields {
			r.ghosts.setValues(g, &r.next)
		}
		return r.writeAll(g)
	}
	if moved || formerParent != full.parent {
		r.writeTransform(g)
	}
	if full.keepsFields {
		return nil
	}
	r.affected = r.schema.AppendComponents(r.affected, r.ghosts.valuesOf(g))
	return r.writeNext(g, false)
}

func (r *Receiver) applyLeave(in *protocol.Reader) error {
	var record protocol.Leave
	if err := in.Leave(&record); err != nil {
		return err
	}
	r.dropOrphan(record.Index)
	switch g := r.ghosts.at(record.Index); {
	case g == nil:
	case record.Deleted:
		r.leaveDeleted(g)
	default:
		r.leave(g, false)
	}
	return nil
}

func (r *Receiver) applyPrototype(in *protocol.Reader) error {
	var record protocol.Prototype
	if err := in.Prototype(&record); err != nil {
		return err
	}
	if r.prototype(record.ID) != nil {
		return nil // it is repeated until it is acknowledged
	}
	if err := r.readFullEntries(record.Entries, r.prototypes[0]); err != nil {
		return err
	}
	p := r.schema.ReceivedPrototype(record.ID, record.Name, &r.next, r.affected)
	r.ghosts.bytes += p.Values.Size()
	r.prototypes = append(r.prototypes, make([]*schema.Prototype, max(int(p.ID)+1-len(r.prototypes), 0))...)
	r.prototypes[p.ID] = p
	return nil
}
