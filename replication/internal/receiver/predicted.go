package receiver

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Predictor owns the world's version of the entities in the predicted set.
type Predictor interface {
	// Predicts reports whether a handle is that of a predicted entity, alive or not.
	Predicts(local ecs.Entity) bool
	// Claim is asked about each arriving entity that the client may have spawned too, and returns that spawn.
	// Mark is the entity's Predicted component or zero, and handle is the one that refers to it already, or zero.
	Claim(remote ecs.Entity, mark schema.Predicted, handle ecs.Entity) (local ecs.Entity, ok bool)
	// OnEnter is called for each arriving entity that was not claimed, before it is written to the world.
	OnEnter(local ecs.Entity)
	// OnLeave is called before a predicted entity leaves, and ends its prediction.
	// If revive is set, an entity whose deletion was predicted must be brought back.
	OnLeave(local ecs.Entity, revive bool)
	// OnNamedDying is called when an event names a predicted entity that the server has deleted, which must be alive for the handlers.
	OnNamedDying(local ecs.Entity)
	// OnOrphaned is called for a predicted entity that was made a root, because the parent that it had in the world has left.
	OnOrphaned(local ecs.Entity)
	// OnRemapped is called for a predicted entity whose ghost names an entity that has been given another handle.
	OnRemapped(local ecs.Entity)
}

// predictedSet is the entities that prediction has taken over. Their ghosts are kept up
// to date, but are not written to the world, which shows a later tick of them.
type predictedSet struct {
	predictor Predictor // nil in a game that predicts nothing
	// column is that of schema.Predicted.
	column *schema.Column
	// announced has, for each member, the values for which events were last raised.
	announced map[ghostID]*schema.Values
	spare     []*schema.Values
	// late lists the versions that have reached the world since the last step, and after the first packet of their tick.
	late []ecs.Tick
}

// maxLate bounds that list, for a client that takes no steps.
const maxLate = 64

func (p *predictedSet) noteLate(version ecs.Tick) {
	if p.predictor != nil && len(p.late) < maxLate && !slices.Contains(p.late, version) {
		p.late = append(p.late, version)
	}
}

// CameLate reports whether a state of that tick has reached the world since [Receiver.OnStep], and after that tick's first packet:
// in a further one, in fragments, or after a wait for its place.
func (r *Receiver) CameLate(version ecs.Tick) bool { return slices.Contains(r.predicted.late, version) }

// AnyCameLate reports whether [Receiver.CameLate] holds for any tick.
func (r *Receiver) AnyCameLate() bool { return len(r.predicted.late) > 0 }

// OnStep notes that the shared systems have seen the world as it is.
func (r *Receiver) OnStep() { r.predicted.late = r.predicted.late[:0] }

// AwaitParent has an entity that is not predicted put back as the server has it, once its parent is alive.
func (r *Receiver) AwaitParent(local ecs.Entity) { r.deferWrite(r.ghostOf(local)) }

func (p *predictedSet) predicts(local ecs.Entity) bool {
	return p.predictor != nil && p.predictor.Predicts(local)
}

// add makes a ghost a member, and returns its announced values, which start empty.
func (p *predictedSet) add(g *ghost) *schema.Values {
	var values *schema.Values
	if last := len(p.spare) - 1; last >= 0 {
		values, p.spare = p.spare[last], p.spare[:last]
	} else {
		values = &schema.Values{}
	}
	g.flags = g.flags&^deferred | predicted
	p.announced[g.id] = values
	return values
}

func (p *predictedSet) remove(g *ghost) {
	values := p.announced[g.id]
	values.Clear()
	p.spare = append(p.spare, values)
	g.flags &^= predicted
	delete(p.announced, g.id)
}

// EnablePrediction lets entities be predicted. The schema must have inputs or commands.
func (r *Receiver) EnablePrediction(predictor Predictor) {
	column := r.columns.ByStore(ecs.StoreOf[schema.Predicted](r.world).ID())
	r.predicted = predictedSet{predictor: predictor, column: column, announced: map[ghostID]*schema.Values{}}
}

// WrittenVersion returns the version that the world shows of an entity, or zero if it is predicted or is not
// replicated. Skipped is the last tick at which it is known to have changed, in a way that a loss kept from it.
func (r *Receiver) WrittenVersion(local ecs.Entity) (version, skipped ecs.Tick) {
	g := r.ghostOf(local)
	switch {
	case g == nil:
		return 0, 0
	case g.is(unwritten):
		return 0, g.skipped
	}
	return g.version, g.skipped
}

// LocalAt returns the handle of the entity that has one of the server's indices, or zero.
func (r *Receiver) LocalAt(index uint32) ecs.Entity {
	if g := r.ghosts.at(index); g != nil {
		return g.local
	}
	return ecs.Entity{}
}

// markOf returns the Predicted component in a state, and whether there is one.
func (r *Receiver) markOf(state schema.State) (schema.Predicted, bool) {
	column := r.predicted.column
	if !column.IsIn(state) {
		return schema.Predicted{}, false
	}
	if err := column.Decode(&r.reader, state); err != nil {
		return schema.Predicted{}, false
	}
	return *schema.StateAs[schema.Predicted](column), true
}

// claimPredictedSpawn gives an entering ghost, whose values are in r.next, the entity that the client spawned for it, if there is one.
func (r *Receiver) claimPredictedSpawn(g *ghost) bool {
	p, h := &r.predicted, &r.handles
	if p.predictor == nil {
		return false
	}
	mark, marked := r.markOf(r.stateWith(g, &r.next))
	handle, referenced := h.referenced[g.remote]
	if !marked && !referenced {
		return false
	}
	local, ok := p.predictor.Claim(g.remote, mark, handle)
	if !ok {
		return false
	}
	g.local = local
	h.bind(g)
	delete(h.reserved, local)
	r.ghosts.setValues(g, &r.next)
	// Nothing has been announced, so the prototype's components are denied.
	announced := p.add(g)
	for _, typ := range r.prototypes[g.prototype].Components {
		announced.Set(schema.Entry{ID: typ.Presence}, []byte(schema.Absent))
	}
	if referenced && handle != local {
		r.remap(g.remote, local)
	}
	return true
}

// Bind says that one of the client's predicted spawns is an entity of the server's, which has yet to arrive.
// It reports false if the entity is here already, or has come and gone, under another handle.
func (r *Receiver) Bind(remote, local ecs.Entity) bool {
	h := &r.handles
	if _, left := h.recent.find(remote); left || r.ghosts.of(remote) != nil {
		return false
	}
	h.reserved[local] = remote
	if _, referenced := h.referenced[remote]; referenced {
		r.remap(remote, local)
	}
	h.referenced[remote] = local
	return true
}

// remap gives up the handle that was reserved for one of the server's entities, and has all
// fields that name the entity hold another. It reads every ghost, and is needed only after a loss.
func (r *Receiver) remap(remote, local ecs.Entity) {
	h := &r.handles
	if old := h.referenced[remote]; old != local {
		delete(h.reserved, old)
		r.world.Release(old)
	}
	h.referenced[remote] = local
	marks := map[ecs.Entity]bool{}
	for _, index := range r.ghosts.indices() {
		g := r.ghosts.at(index)
		clear(marks)
		h.marks = marks
		r.markReferences(g)
		h.marks = nil
		switch {
		case !marks[remote]:
		case g.is(predicted):
			r.predicted.predictor.OnRemapped(g.local)
		case !g.is(unwritten):
			r.deferWrite(g)
		}
	}
}

// ReleaseSpawn gives up the handle of a predicted spawn that is gone, unless a field may refer to it.
func (r *Receiver) ReleaseSpawn(local ecs.Entity) {
	if _, reserved := r.handles.reserved[local]; !reserved {
		r.world.Release(local)
	}
}

// StartPredicting adds a replicated entity to the predicted set.
func (r *Receiver) StartPredicting(local ecs.Entity) {
	g := r.ghostOf(local)
	r.predicted.add(g).CopyFrom(r.ghosts.valuesOf(g))
}

// StopPredicting takes an entity out of the predicted set. The caller has made it as its ghost is, as far as the world allowed.
func (r *Receiver) StopPredicting(local ecs.Entity) {
	g := r.ghostOf(local)
	r.predicted.remove(g)
	if !r.world.Alive(local) || r.world.Parent(local) != r.parentOf(g) {
		r.deferWrite(g)
	}
}

// An Authority is what the server last said of an entity.
type Authority struct {
	Parent    ecs.Entity
	Pose      protocol.Pose
	Shape     protocol.Shape
	Prototype *ecs.Prototype
	// Mark is its Predicted component, if Marked is set.
	Mark   schema.Predicted
	Marked bool
	// Components lists the components, manual states apart, in the schema's order. Each one's column holds its state.
	Components []*schema.Component
}

// Authority decodes what the server last said of a replicated entity. The result is valid until the receiver is next used.
func (r *Receiver) Authority(local ecs.Entity) Authority {
	g := r.ghostOf(local)
	state := r.stateOf(g)
	a := Authority{Parent: r.parentOf(g), Pose: r.ghosts.poseOf(g), Shape: g.shape(), Prototype: state.Prototype.Label}
	a.Mark, a.Marked = r.markOf(state)
	r.affected = state.AppendComponents(r.affected[:0])
	slices.SortFunc(r.affected, func(a, b *schema.Component) int { return a.Number - b.Number })
	a.Components = r.affected[:0]
	for _, typ := range r.affected {
		column := r.columns.OfWire(typ)
		if column == nil || column.Type.Manual() || !state.Has(typ) {
			continue
		}
		if err := column.Decode(&r.reader, state); err != nil {
			r.Resync()
			continue
		}
		a.Components = append(a.Components, column.Type)
	}
	return a
}

// State returns the fields that the server last sent of a replicated entity.
func (r *Receiver) State(local ecs.Entity) schema.State { return r.stateOf(r.ghostOf(local)) }

// WriteManualStates gives a live entity its manual states again, after the client has changed those components.
func (r *Receiver) WriteManualStates(local ecs.Entity) {
	if err := r.writeComponents(r.ghostOf(local), (*schema.Component).Manual); err != nil {
		r.Resync()
	}
}

// Announce raises the events for what the server has changed in a live, predicted entity since the last call.
func (r *Receiver) Announce(local ecs.Entity) {
	g := r.ghostOf(local)
	old, state := r.stateWith(g, r.predicted.announced[g.id]), r.stateOf(g)
	r.affected = old.AppendComponents(state.AppendComponents(r.affected[:0]))
	r.applied, r.changed = r.applied[:0], r.changed[:0]
	for _, typ := range r.affected {
		column, had, from := r.columns.OfWire(typ), old.Has(typ), len(r.changed)
		if column == nil {
			continue
		}
		if !state.Has(typ) {
			if column.Type.Manual() {
				column.Remove(local)
			}
			continue
		}
		r.changed = column.AppendChangedFields(r.changed, old, state)
		if had && len(r.changed) == from {
			continue
		}
		// A manual state can't be read back on a client, so it is written as it comes.
		if column.Type.Manual() {
			if err := r.writeComponent(g, column, state); err != nil {
				r.Resync()
			}
		}
		r.applied = append(r.applied, appliedState{column, !had, from, len(r.changed)})
	}
	old.Own.CopyFrom(state.Own)
	for _, a := range r.applied {
		a.column.RaiseStateApplied(local, a.added, r.changed[a.from:a.to])
	}
	r.raiseEntered(g)
}
