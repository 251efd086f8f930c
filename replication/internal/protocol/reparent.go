package protocol

import "github.com/tickwire/tickwire/ecs"

// A Reparent is a patch that also gives its entity a placement, so that a large entity need not be sent again.
// Its base is one that the client is known to have, since the records of the entity's children count on it.
//
//	u8       240; bit 0: private
//	index
//	placement
//	[pose, with its angle or rotation, if the placement says that there is a transform]
//	block    entries
//	uvarint  age
type Reparent struct {
	Index     uint32
	Age       ecs.Tick
	Placement Placement
	Pose      Pose
	// Private is set in a record for the entity's owner.
	Private bool
	Entries []byte
}

const reparentPrivate = 1 << 0

// Append appends the record.
func (p *Reparent) Append(dst []byte, s Stamp) []byte {
	dst = p.Placement.append(s.appendHead(dst, reparentByte|flag(p.Private, reparentPrivate), p.Index))
	if p.Placement.HasTransform() {
		dst = p.Pose.append(dst, p.Placement.Spatial(), true)
	}
	return appendUvarint(appendBlock(dst, p.Entries), uint32(p.Age))
}

// Reparent parses a record of [KindReparent].
func (r *Reader) Reparent(p *Reparent) error {
	first := r.byte()
	*p = Reparent{Index: r.fixed(r.Stamp.Width), Placement: r.readPlacement(), Private: first&reparentPrivate != 0}
	if p.Placement.HasTransform() {
		p.Pose = r.notePose(p.Placement.Spatial(), true)
	}
	p.Entries = r.noteEntries()
	p.Age = ecs.Tick(r.uvarint())
	return r.err()
}
