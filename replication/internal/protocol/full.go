package protocol

// A Full is the full state of an entity: all that differs from its prototype. It replaces whatever the client holds.
//
//	u8        192, with the flags below
//	index
//	uvarint   generation
//	uvarint   prototype
//	[placement, unless it is that of the packet's last full state]
//	[pose, if the placement says that there is a transform]
//	[block    entries]
type Full struct {
	Index, Generation uint32
	// Prototype is an id. Zero is the empty prototype.
	Prototype uint32
	Placement Placement
	Pose      Pose
	// Spawned is set if the entity came into being within the view.
	Spawned bool
	// Private is set in a record for the entity's owner.
	Private bool
	Entries []byte
}

const (
	fullSamePlacement = 1 << 0
	fullHasAngle      = 1 << 1
	fullHasEntries    = 1 << 2
	fullSpawned       = 1 << 3
	fullPrivate       = 1 << 4
)

// Append appends the record, leaving out what it can. Previous is the placement of the packet's last full state.
func (f *Full) Append(dst []byte, s Stamp, previous Placement) []byte {
	optional := flag(f.Placement == previous, fullSamePlacement) | flag(f.Pose.Turn != 0, fullHasAngle) |
		flag(len(f.Entries) > 0, fullHasEntries)
	return f.append(dst, s, optional)
}

// append appends the record with the optional parts that the flags call for.
func (f *Full) append(dst []byte, s Stamp, optional byte) []byte {
	dst = s.appendHead(dst, firstFull|optional|flag(f.Spawned, fullSpawned)|flag(f.Private, fullPrivate), f.Index)
	dst = appendUvarint(appendUvarint(dst, f.Generation), f.Prototype)
	if optional&fullSamePlacement == 0 {
		dst = f.Placement.append(dst)
	}
	if f.Placement.HasTransform() {
		dst = f.Pose.append(dst, f.Placement.Spatial(), optional&fullHasAngle != 0)
	}
	if optional&fullHasEntries != 0 {
		dst = appendBlock(dst, f.Entries)
	}
	return dst
}

// Full parses a record of [KindFull].
func (r *Reader) Full(f *Full) error {
	first := r.byte()
	*f = Full{
		Index: r.fixed(r.Stamp.Width), Generation: r.uvarint(), Prototype: r.uvarint(),
		Spawned: first&fullSpawned != 0, Private: first&fullPrivate != 0,
	}
	if first&fullSamePlacement == 0 {
		r.placement = r.readPlacement()
	}
	f.Placement = r.placement
	if f.Placement.HasTransform() {
		f.Pose = r.notePose(f.Placement.Spatial(), first&fullHasAngle != 0)
	}
	if first&fullHasEntries != 0 {
		f.Entries = r.noteEntries()
	}
	return r.err()
}
