package receiver

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// predictedSet is the entities that prediction has taken over. Their ghosts are kept up
// to date, but are not written to the world, which shows a later tick of them.
type predictedSet struct {
	claim Claim
	// column is that of schema.Predicted.
	column *schema.Column
	// announced has, by the server's entity, the values for which events were last raised.
	announced map[ecs.Entity]*schema.Values
}

func (p *predictedSet) has(g *ghost) bool { return p.announced[g.remote] != nil }

// A Claim is asked about each arriving entity that is a predicted spawn. If the
// client has spawned it too, it returns that entity, which may since have been deleted.
type Claim func(remote ecs.Entity, p schema.Predicted) (local ecs.Entity, ok bool)

// EnablePrediction prepares for entities to be predicted. The schema must have inputs. An entity that is claimed is predicted from its start.
func (r *Receiver) EnablePrediction(claim Claim) {
	column := r.columns.ByStore(ecs.StoreOf[schema.Predicted](r.world).ID())
	r.predicted = predictedSet{claim: claim, column: column, announced: map[ecs.Entity]*schema.Values{}}
}

// WrittenVersion returns the version that the world shows of an entity, or zero if it is predicted or is not
// replicated. Skipped is the last tick at which it is known to have changed, in a way that a loss kept from it.
func (r *Receiver) WrittenVersion(local ecs.Entity) (version, skipped ecs.Tick) {
	if g := r.ghostOf(local); g != nil && !g.is(unwritten) {
		return g.version, g.skipped
	}
	return 0, 0
}

// claimPredictedSpawn gives an entering ghost, whose values are in r.next, the entity that the client spawned for it, if there is one.
func (r *Receiver) claimPredictedSpawn(g *ghost, spawned bool) bool {
	p := &r.predicted
	if p.claim == nil {
		return false
	}
	delete(p.announced, g.remote) // it may have left and come back
	state := r.stateWith(g, &r.next)
	if !state.Has(p.column.Type) {
		return false
	}
	if err := p.column.Decode(&r.reader, state); err != nil {
		return false
	}
	local, ok := p.claim(g.remote, *schema.StateAs[schema.Predicted](p.column))
	if !ok {
		return false
	}
	if _, referenced := r.handles.referenced[g.remote]; referenced {
		r.world.Delete(local) // a field or an event has given the game another handle for it
		return false
	}
	g.local, g.flags, p.announced[g.remote] = local, g.flags|unwritten, r.nothingAnnounced(g)
	r.ghosts.setValues(g, &r.next)
	if r.world.Alive(local) {
		r.handles.bind(g)
		if label := r.prototypes[g.prototype].Label; label != nil {
			r.world.SetPrototype(local, label)
		}
		r.events.Entered(local, spawned)
	}
	return true
}

// nothingAnnounced returns values that deny each of a ghost's prototype's components.
func (r *Receiver) nothingAnnounced(g *ghost) *schema.Values {
	values := &schema.Values{}
	for _, typ := range r.prototypes[g.prototype].Components {
		values.Set(schema.Entry{ID: typ.Presence}, []byte(schema.Absent))
	}
	return values
}

// StartPredicting adds an entity to the predicted set. It reports false if it is there already, or is not replicated.
func (r *Receiver) StartPredicting(local ecs.Entity) (remote ecs.Entity, ok bool) {
	g := r.ghostOf(local)
	if g == nil || g.is(unwritten) || !r.stateOf(g).Has(r.predicted.column.Type) {
		return ecs.Entity{}, false
	}
	announced := &schema.Values{}
	announced.CopyFrom(r.ghosts.valuesOf(g))
	r.predicted.announced[g.remote] = announced
	g.flags |= unwritten
	return g.remote, true
}

func (r *Receiver) predictedGhost(remote ecs.Entity) *ghost {
	if g := r.ghosts.of(remote); g != nil && r.predicted.has(g) {
		return g
	}
	return nil
}

// StillPredicted returns a predicted entity's handle and version. It reports false once the entity has
// left, or has lost its Predicted component. Then it takes it out of the set, and writes it as the server has it.
func (r *Receiver) StillPredicted(remote ecs.Entity) (local ecs.Entity, version ecs.Tick, ok bool) {
	g := r.predictedGhost(remote)
	if g != nil && r.stateOf(g).Has(r.predicted.column.Type) {
		return g.local, g.version, true
	}
	delete(r.predicted.announced, remote)
	if g == nil {
		return ecs.Entity{}, 0, false
	}
	if err := r.writeAll(g); err != nil {
		r.Resync()
	}
	return ecs.Entity{}, 0, false
}

// An Authority is what the server last said of a predicted entity.
type Authority struct {
	Parent       ecs.Entity
	Pose         protocol.Pose
	HasTransform bool
	// Components lists the components, manual states apart, in the schema's order. Each one's column holds its state.
	Components []*schema.Component
}

// Authority decodes what the server last said of a predicted entity. The result is valid until the receiver is next used.
func (r *Receiver) Authority(remote ecs.Entity) Authority {
	g := r.predictedGhost(remote)
	state := r.stateOf(g)
	r.affected = state.AppendComponents(r.affected[:0])
	slices.SortFunc(r.affected, func(a, b *schema.Component) int { return a.Number - b.Number })
	r.affected = slices.DeleteFunc(r.affected, func(typ *schema.Component) bool {
		if typ.Manual() || !state.Has(typ) {
			return true
		}
		err := r.columns.Of(typ).Decode(&r.reader, state)
		if err != nil {
			r.Resync()
		}
		return err != nil
	})
	return Authority{Parent: r.parentOf(g), Pose: g.pose(), HasTransform: g.is(hasTransform), Components: r.affected}
}

// Announce raises the events for what the server has changed in a predicted entity since the last call.
func (r *Receiver) Announce(remote ecs.Entity) {
	g := r.predictedGhost(remote)
	if g == nil || !r.world.Alive(g.local) {
		return
	}
	old, state := r.stateWith(g, r.predicted.announced[remote]), r.stateOf(g)
	r.affected = old.AppendComponents(state.AppendComponents(r.affected[:0]))
	for _, typ := range r.affected {
		column, had := r.columns.Of(typ), old.Has(typ)
		if !state.Has(typ) {
			if typ.Manual() {
				column.Remove(g.local)
			}
			continue
		}
		r.changed = appendChangedFields(r.changed[:0], typ, old, state)
		if had && len(r.changed) == 0 {
			continue
		}
		// A manual state can't be read back on a client, so it is written as it comes.
		if typ.Manual() {
			_ = r.writeComponent(g, column, state) // one that does not decode is passed over
		}
		column.RaiseStateApplied(g.local, !had, r.changed)
	}
	old.Own.CopyFrom(state.Own)
}

// Respawn gives a predicted entity that was deleted a new, empty one.
func (r *Receiver) Respawn(remote ecs.Entity) ecs.Entity {
	g := r.predictedGhost(remote)
	_, referenced := r.handles.referenced[remote]
	delete(r.handles.referenced, remote)
	r.spawn(g)
	if referenced {
		r.handles.referenced[remote] = g.local
	}
	r.predicted.announced[remote] = r.nothingAnnounced(g)
	r.respawnChildren(g)
	return g.local
}
