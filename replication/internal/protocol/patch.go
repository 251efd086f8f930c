package protocol

import "github.com/tickwire/tickwire/ecs"

// A Patch is the general delta: the fields that changed, and the pose if that did.
//
//	u8       224; bit 0: it has a 2D pose; bit 1: private
//	         or 243, with a 3D pose, and then a u8: bit 0: that has a rotation; bit 1: private
//	index
//	[pose, which in 2D has its angle]
//	block    entries
//	uvarint  age
type Patch struct {
	Index uint32
	// Age is how many ticks ago its base is: the oldest version of the entity that it is valid on.
	Age     ecs.Tick
	Pose    Pose
	HasPose bool
	// Spatial is set if it has a pose, and that is a 3D one. KeepsRotation is set if that pose leaves the rotation out.
	Spatial, KeepsRotation bool
	// Private is set in a record for the entity's owner.
	Private bool
	Entries []byte
}

const (
	patchHasPose     = 1 << 0
	patchHasRotation = 1 << 0
	patchPrivate     = 1 << 1
)

// Append appends the record.
func (p *Patch) Append(dst []byte, s Stamp) []byte {
	first := firstPatch | flag(p.HasPose, patchHasPose)
	if p.Spatial {
		dst, first = append(dst, patch3Byte), flag(!p.KeepsRotation, patchHasRotation)
	}
	dst = s.appendHead(dst, first|flag(p.Private, patchPrivate), p.Index)
	if p.HasPose {
		dst = p.Pose.append(dst, p.Spatial, !p.KeepsRotation)
	}
	return appendUvarint(appendBlock(dst, p.Entries), uint32(p.Age))
}

// Patch parses a record of [KindPatch].
func (r *Reader) Patch(p *Patch) error {
	first := r.byte()
	spatial := first == patch3Byte
	if spatial {
		first = r.byte()
	}
	*p = Patch{Index: r.fixed(r.Stamp.Width), HasPose: first&patchHasPose != 0, Private: first&patchPrivate != 0}
	if spatial {
		p.HasPose, p.Spatial, p.KeepsRotation = true, true, first&patchHasRotation == 0
	}
	if p.HasPose {
		p.Pose = r.notePose(p.Spatial, !p.KeepsRotation)
	}
	p.Entries = r.noteEntries()
	p.Age = ecs.Tick(r.uvarint())
	return r.err()
}
