package protocol

import "encoding/binary"

// The members of a bundle are public full states of entities that have one kind of transform and one parent. Most things in a
// level stand on a lattice, such as the centres of tiles, and many have the same prototype, so they pack into about 3 bytes each.
//
//	placement
//	pose     the lattice's origin, with no angle
//	u8       the logarithm of its pitch, in steps
//
// Runs follow to the end, each of up to 8 members that have one prototype and the same parts.
//
//	varint   the prototype, less that of the run before
//	u8       bits 0-2: how many members, less 1; the other bits are the parts below
//
// Each member of the run is then:
//
//	varint   its index, less that of the member before
//	[uvarint generation, unless that is 1]
//	[u8      its column on the lattice, plus 16 times its row; in 3D, then a u8 for its layer]
//	[pose    its offset from the origin, with no angle, if it is neither there nor on the lattice]
//	[u16     angle; in 3D, u32 rotation]
//	[block   entries]
const (
	runCountMask     = 7
	memberGeneration = 1 << 3
	memberOnLattice  = 1 << 4
	memberOffset     = 1 << 5
	memberAngle      = 1 << 6
	memberEntries    = 1 << 7

	latticeSide = 16
	// maxLatticeShift keeps a lattice within the range of a coordinate.
	maxLatticeShift = 56
)

// A lattice is 16 points on each axis.
type lattice struct {
	origin  Pose
	shift   uint8
	spatial bool
}

// latticeFor returns the finest lattice that spans some members, in line with most of them.
func latticeFor(members []Full) lattice {
	low, high := members[0].Pose, members[0].Pose
	for i := range members {
		p := members[i].Pose
		low.X, low.Y, high.X, high.Y = min(low.X, p.X), min(low.Y, p.Y), max(high.X, p.X), max(high.Y, p.Y)
		low.Z, high.Z = min(low.Z, p.Z), max(high.Z, p.Z)
	}
	l := lattice{spatial: members[0].Placement.Spatial()}
	for max(high.X-low.X, high.Y-low.Y, high.Z-low.Z)>>l.shift >= latticeSide-1 && l.shift < maxLatticeShift {
		l.shift++
	}

	// This is Boyer and Moore's vote: an offset within a cell that over half of the members have is the one left standing.
	mask, usual, lead := int64(1)<<l.shift-1, Pose{}, 0
	for i := range members {
		switch offset := (Pose{X: members[i].Pose.X & mask, Y: members[i].Pose.Y & mask, Z: members[i].Pose.Z & mask}); {
		case lead == 0:
			usual, lead = offset, 1
		case offset == usual:
			lead++
		default:
			lead--
		}
	}
	l.origin = Pose{X: low.X - (low.X-usual.X)&mask, Y: low.Y - (low.Y-usual.Y)&mask, Z: low.Z - (low.Z-usual.Z)&mask}
	return l
}

// partsOf returns the bits of the parts that a member needs.
func (l lattice) partsOf(m *Full) byte {
	parts := flag(m.Generation != 1, memberGeneration) | flag(m.Pose.Turn != 0, memberAngle) | flag(len(m.Entries) > 0, memberEntries)
	switch offsets := (m.Pose.X - l.origin.X) | (m.Pose.Y - l.origin.Y) | (m.Pose.Z - l.origin.Z); {
	case offsets == 0:
		return parts
	case offsets&^((latticeSide-1)<<l.shift) == 0:
		return parts | memberOnLattice
	}
	return parts | memberOffset
}

// AppendMembers appends the packed states of at least one entity. All must have the same placement, with a transform.
// They pack best in order of prototype, and then of index.
func AppendMembers(dst []byte, members []Full) []byte {
	l := latticeFor(members)
	dst = append(l.origin.append(members[0].Placement.append(dst), l.spatial, false), l.shift)
	var last Full
	head := -1 // where the open run's second byte is
	for i := range members {
		m := &members[i]
		parts := l.partsOf(m)
		if head >= 0 && m.Prototype == last.Prototype && dst[head]&^runCountMask == parts && dst[head]&runCountMask < runCountMask {
			dst[head]++
		} else {
			dst = append(binary.AppendVarint(dst, int64(m.Prototype)-int64(last.Prototype)), parts)
			head = len(dst) - 1
		}
		dst = l.appendMember(binary.AppendVarint(dst, int64(m.Index)-int64(last.Index)), m, parts)
		last.Prototype, last.Index = m.Prototype, m.Index
	}
	return dst
}

// appendMember appends what follows a member's index.
func (l lattice) appendMember(dst []byte, m *Full, parts byte) []byte {
	offset := Pose{X: m.Pose.X - l.origin.X, Y: m.Pose.Y - l.origin.Y, Z: m.Pose.Z - l.origin.Z}
	if parts&memberGeneration != 0 {
		dst = appendUvarint(dst, m.Generation)
	}
	if parts&memberOnLattice != 0 {
		dst = append(dst, byte(offset.X>>l.shift+offset.Y>>l.shift*latticeSide))
		if l.spatial {
			dst = append(dst, byte(offset.Z>>l.shift))
		}
	}
	if parts&memberOffset != 0 {
		dst = offset.append(dst, l.spatial, false)
	}
	if parts&memberAngle != 0 {
		dst = appendTurn(dst, l.spatial, m.Pose.Turn)
	}
	if parts&memberEntries != 0 {
		dst = appendBlock(dst, m.Entries)
	}
	return dst
}

// A MemberReader parses the members of a bundle, one at a time.
type MemberReader struct {
	Reader
	lattice lattice
	// These are of the last member, whose run has left more to come.
	index, prototype int64
	parts            byte
	left             int
	count            int
}

// NewMemberReader returns a reader of a bundle's members. If they are malformed from the start, Next says so.
func NewMemberReader(members []byte) MemberReader {
	r := MemberReader{Reader: NewReader(members, Stamp{})}
	r.placement = r.readPlacement()
	spatial := r.placement.Spatial()
	r.lattice = lattice{r.pose(spatial, false), r.byte(), spatial}
	return r
}

// More reports whether Next has a member to give, or an error.
func (r *MemberReader) More() bool { return r.count == 0 || r.left > 0 || r.Reader.More() }

// Next parses the next member.
func (r *MemberReader) Next(m *Full) error {
	if r.left == 0 {
		r.prototype += r.varint()
		r.parts = r.byte()
		r.left = int(r.parts&runCountMask) + 1
	}
	r.left, r.count, r.index = r.left-1, r.count+1, r.index+r.varint()
	*m = Full{Index: uint32(r.index), Generation: 1, Prototype: uint32(r.prototype), Placement: r.placement}
	if r.parts&memberGeneration != 0 {
		m.Generation = r.uvarint()
	}
	before := len(r.rest)
	m.Pose = r.memberPose()
	r.poseAt, r.entriesAt = mark{before, len(r.rest)}, mark{}
	if r.parts&memberEntries != 0 {
		m.Entries = r.noteEntries()
	}
	if r.count > MaxBundleMembers || r.index>>(8*MaxIndexWidth) != 0 || r.prototype>>32 != 0 || !r.placement.HasTransform() {
		return Malformed("member %d of a bundle", r.count)
	}
	return r.err()
}

func (r *MemberReader) memberPose() Pose {
	p := r.lattice.origin
	if r.parts&memberOnLattice != 0 {
		point := int64(r.byte())
		p.X, p.Y = p.X+point%latticeSide<<r.lattice.shift, p.Y+point/latticeSide<<r.lattice.shift
		if r.lattice.spatial {
			p.Z += int64(r.byte()) << r.lattice.shift
		}
	}
	if r.parts&memberOffset != 0 {
		offset := r.pose(r.lattice.spatial, false)
		p.X, p.Y, p.Z = p.X+offset.X, p.Y+offset.Y, p.Z+offset.Z
	}
	if r.parts&memberAngle != 0 {
		p.Turn = r.turn(r.lattice.spatial)
	}
	return p
}
