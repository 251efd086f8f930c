package replication

import (
	"bytes"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/bridge"
)

// A keeper is a replica's [bridge.Replica]. It keeps the server's records of
// predicted entities out of the world, which shows a later tick of them.
type keeper struct {
	r     *Replica
	types *rewinder
	claim bridge.Claim
	// held has, by the server's entity, the fields as they were last announced.
	held map[ecs.Entity]*fields
	mark *typedColumn[bridge.Predicted, bridge.Predicted] // nil if the schema has no inputs
}

func (k *keeper) attach(r *Replica) {
	ends := bridge.Of(r.world)
	k.r, k.types, ends.Replica = r, ends.Types.(*rewinder), k
	for _, col := range r.columns {
		if mark, ok := col.(*typedColumn[bridge.Predicted, bridge.Predicted]); ok {
			k.mark, k.held = mark, map[ecs.Entity]*fields{}
		}
	}
}

func (k *keeper) holds(c *replicated) bool { return k.held[c.remote] != nil }

func (k *keeper) Newest() (ecs.Tick, uint16) { return k.r.tick, k.r.ack.sequence }

func (k *keeper) Version(local ecs.Entity) (version, skipped ecs.Tick) {
	if c := k.r.copyOf(local); c != nil && !c.is(copyBehind) {
		return c.version, c.skipped
	}
	return 0, 0
}

func (k *keeper) Wire() (wire.Writer, wire.Reader) {
	return wire.Writer{MapEntity: k.r.Remote}, wire.Reader{MapEntity: k.r.Local}
}

func (k *keeper) OnSpawn(claim bridge.Claim) { k.claim = claim }

// adopt gives an entering copy, whose fields are in Replica.next, the entity that the client spawned for it.
func (k *keeper) adopt(c *replicated, spawned bool) bool {
	if k.claim == nil {
		return false
	}
	r := k.r
	delete(k.held, c.remote) // it has left and come back
	state := r.over(c, &r.next)
	if !state.has(k.mark.typ) || k.mark.decode(&r.reader, state) != nil {
		return false
	}
	local, ok := k.claim(c.remote, k.mark.state)
	if !ok {
		return false
	}
	if _, referenced := r.handles.referenced[c.remote]; referenced {
		r.world.Delete(local) // a field or an event has given the game another handle for it
		return false
	}
	c.local, c.flags, k.held[c.remote] = local, c.flags|copyBehind, k.nothingAnnounced(c)
	r.copies.setFields(c, &r.next)
	if r.world.Alive(local) {
		r.handles.bind(c)
		if label := r.prototypes[c.proto].label; label != nil {
			r.world.SetPrototype(local, label)
		}
		announce(r.bus, local, Entered{local, spawned})
	}
	return true
}

// nothingAnnounced returns fields that deny each of the prototype's components.
func (k *keeper) nothingAnnounced(c *replicated) *fields {
	f := &fields{}
	for _, typ := range k.r.prototypes[c.proto].components {
		f.set(entry{id: typ.presence}, []byte(absent))
	}
	return f
}

func (k *keeper) Hold(local ecs.Entity) (ecs.Entity, bool) {
	c := k.r.copyOf(local)
	if c == nil || c.is(copyBehind) || !k.r.stateOf(c).has(k.mark.typ) {
		return ecs.Entity{}, false
	}
	announced := &fields{}
	announced.copyFrom(k.r.copies.fieldsOf(c))
	k.held[c.remote] = announced
	c.flags |= copyBehind
	return c.remote, true
}

func (k *keeper) find(remote ecs.Entity) *replicated {
	if c := k.r.copies.at(remote.Index()); c != nil && c.remote == remote && k.holds(c) {
		return c
	}
	return nil
}

func (k *keeper) Held(remote ecs.Entity) (ecs.Entity, ecs.Tick, bool) {
	c := k.find(remote)
	if c != nil && k.r.stateOf(c).has(k.mark.typ) {
		return c.local, c.version, true
	}
	if delete(k.held, remote); c != nil && k.r.showAll(c) != nil {
		k.r.Resync()
	}
	return ecs.Entity{}, 0, false
}

func (k *keeper) Authority(dst *bridge.State, remote ecs.Entity) {
	r, c := k.r, k.find(remote)
	k.types.prepare()
	*dst = bridge.State{Alive: true, Placed: c.is(copyPlaced), Parent: r.parentOf(c), Components: dst.Components[:0]}
	r.affected = r.appendComponents(r.affected[:0], k.r.stateOf(c))
	slices.SortFunc(r.affected, func(a, b *componentType) int { return a.number - b.number })
	for _, typ := range r.affected {
		if typ.manual || !k.r.stateOf(c).has(typ) {
			continue
		}
		if r.columns[typ.number].decode(&r.reader, k.r.stateOf(c)) != nil {
			r.Resync()
			continue
		}
		k.types.appendState(dst, typ.number)
	}
	if dst.Placed {
		dst.Transform = c.pose().fineTransform(r.schema.step, k.mark.state.Fine)
	}
}

func (k *keeper) Announce(remote ecs.Entity) {
	r, c := k.r, k.find(remote)
	if c == nil || !r.world.Alive(c.local) {
		return
	}
	old, state := r.over(c, k.held[remote]), k.r.stateOf(c)
	r.affected = r.appendComponents(r.appendComponents(r.affected[:0], state), old)
	for _, typ := range r.affected {
		col, had := r.columns[typ.number], old.has(typ)
		if !state.has(typ) {
			if typ.manual {
				col.remove(c.local)
			}
			continue
		}
		r.changed = r.changed[:0]
		for i := range typ.fields {
			if !bytes.Equal(old.value(typ.field(i)), state.value(typ.field(i))) {
				r.changed = append(r.changed, i)
			}
		}
		if had && len(r.changed) == 0 {
			continue
		}
		// A manual state can't be read back on a client, so it is shown as it comes.
		if typ.manual && col.decode(&r.reader, state) == nil {
			col.handle(c.local)
		}
		col.raiseApplied(c.local, !had, r.changed)
	}
	old.own.copyFrom(state.own)
}

func (k *keeper) Revive(remote ecs.Entity) ecs.Entity {
	r, c := k.r, k.find(remote)
	_, referenced := r.handles.referenced[remote]
	delete(r.handles.referenced, remote)
	if r.arrive(c); referenced {
		r.handles.referenced[remote] = c.local
	}
	k.held[remote] = k.nothingAnnounced(c)
	r.reviveChildren(c)
	return c.local
}
