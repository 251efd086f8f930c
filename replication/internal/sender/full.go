package sender

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A group is an entity's full state, after every ancestor and prototype that the client is
// not known to have. A group goes in one packet, so that it can always be applied.
type group struct {
	members []groupMember // in the order of their records
	// placement is that of the last full state in the group.
	placement protocol.Placement
}

// A groupMember is either an entity or a prototype.
type groupMember struct {
	entity    *tracked
	prototype *snapshot.Prototype
}

// sendFull sends an entity with its group: in the open packet, or else in a new one, or else a member at a time.
func (w *worker) sendFull(t *tracked) outcome {
	out := &w.out
	fits := w.encodeGroup(t, true)
	if fits && len(w.record) <= out.room() {
		return w.sendGroup()
	}
	fits = w.encodeGroup(t, false)
	if !fits {
		return w.sendFirstOfGroup(t)
	}
	if !out.canAfford(max(len(w.record), out.room()+1)) {
		return outOfBudget
	}
	out.nextPacket()
	return w.sendGroup()
}

// findAncestry starts a group with those that the client needs of a parent and its ancestors, for the open packet or for a new one.
func (w *worker) findAncestry(parent ecs.Entity, inOpenPacket bool) {
	w.group.members = w.group.members[:0]
	for !parent.IsZero() {
		d := w.snapshot.Detail(parent.Index())
		if t := w.client.entities.tracked.Find(parent.Index()); t != nil && w.needs(t.delivery, inOpenPacket) {
			w.group.members = append(w.group.members, groupMember{entity: t})
			w.addPrototype(d.Prototype(), inOpenPacket)
		}
		parent = d.Parent()
	}
	slices.Reverse(w.group.members)
}

// needs reports whether a record that depends on another must bring that along.
func (w *worker) needs(d delivery, inOpenPacket bool) bool {
	return d.stage != fullAcked && (!inOpenPacket || !w.out.canCountOn(d))
}

// addPrototype adds a prototype to the group, if the client needs it.
func (w *worker) addPrototype(p *snapshot.Prototype, inOpenPacket bool) {
	if p.ID != 0 && w.needs(*w.client.prototypes.of(p), inOpenPacket) {
		w.group.members = append(w.group.members, groupMember{prototype: p})
	}
}

// encodeGroup fills w.group and w.record, for the open packet or for a new one. It reports whether the records fit a packet.
func (w *worker) encodeGroup(t *tracked, inOpenPacket bool) bool {
	d := w.snapshot.Detail(t.index)
	w.findAncestry(d.Parent(), inOpenPacket)
	w.addPrototype(d.Prototype(), inOpenPacket)
	w.group.members = append(w.group.members, groupMember{entity: t})
	return w.encodeMembers(inOpenPacket)
}

// encodeMembers is encodeGroup for the members that have been listed.
func (w *worker) encodeMembers(inOpenPacket bool) bool {
	g := &w.group
	w.record, g.placement = w.record[:0], protocol.NoPlacement
	if inOpenPacket {
		g.placement = w.out.placement
	}
	for _, m := range g.members {
		room := protocol.MaxRecordBytes - len(w.record)
		if m.prototype != nil {
			if len(m.prototype.Record) > room {
				return false
			}
			w.record = append(w.record, m.prototype.Record...)
			continue
		}
		if m.entity.is(transferring) {
			return false
		}
		fits := w.encodeEntity(m.entity, room)
		if !fits {
			return false
		}
	}
	return true
}

// encodeEntity adds to w.record an entity's full state, or the reparent that stands in for it. It reports whether that fits.
func (w *worker) encodeEntity(t *tracked, room int) (fits bool) {
	es := &w.client.entities
	if t.is(reparenting) {
		w.record, fits = w.encoder.AppendReparent(w.record, es.subject(t), es.bases[t.index], room)
		return fits
	}
	w.record, fits = w.encoder.AppendFull(w.record, es.subject(t), t.is(spawned), w.group.placement, room)
	w.group.placement = w.snapshot.Placement(t.index)
	return fits
}

// sendGroup writes what encodeGroup has encoded.
func (w *worker) sendGroup() outcome {
	out := &w.out
	if !out.tryWrite(w.record) {
		return outOfBudget
	}
	out.placement = w.group.placement
	for _, m := range w.group.members {
		if m.prototype != nil {
			w.onPrototypeSent(m.prototype)
			continue
		}
		// An earlier full state may yet be acknowledged. The loss of this one must then restore what was pending.
		out.remember(sentFull, m.entity.index, uint32(m.entity.since))
		m.entity.onFullSent(out.sequence())
		w.client.entities.setParked(m.entity, false)
	}
	return done
}

// sendFirstOfGroup is for a group that fits no packet. Its members go one at a time, each when those before it are acknowledged.
func (w *worker) sendFirstOfGroup(t *tracked) outcome {
	first := w.group.members[0]
	switch {
	case first.entity == t:
		return w.startEntityTransfer(t)
	case first.entity != nil:
		return needsAncestor // that one is pending itself
	case len(first.prototype.Record) > protocol.MaxRecordBytes:
		return w.transferPrototype(first.prototype)
	case w.client.prototypes.of(first.prototype).stage == needsFull:
		if !w.out.tryWrite(first.prototype.Record) {
			return outOfBudget
		}
		w.onPrototypeSent(first.prototype)
	}
	return blocked
}

func (w *worker) onPrototypeSent(p *snapshot.Prototype) {
	w.out.remember(sentPrototype, p.ID, 0)
	*w.client.prototypes.of(p) = delivery{sequence: w.out.sequence(), stage: fullSent}
}

// prototypeStates says, by id, how far each prototype has got to a client.
type prototypeStates []delivery

func (ps *prototypeStates) of(p *snapshot.Prototype) *delivery {
	for int(p.ID) >= len(*ps) {
		*ps = append(*ps, delivery{stage: needsFull})
	}
	return &(*ps)[p.ID]
}

// acked reports whether the client is known to have a prototype. It always has the empty one.
func (ps prototypeStates) acked(p *snapshot.Prototype) bool {
	return p.ID == 0 || int(p.ID) < len(ps) && ps[p.ID].stage == fullAcked
}

func (ps prototypeStates) onAcked(id uint32) { ps[id].stage = fullAcked }

// onLost has a prototype sent again, unless a later packet has done so.
func (ps prototypeStates) onLost(id uint32, sequence uint16) {
	if ps[id] == (delivery{sequence: sequence, stage: fullSent}) {
		ps[id].stage = needsFull
	}
}
