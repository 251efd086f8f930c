package protocol

// A Placement is an entity's parent, and the kind of transform that it has.
//
//	[u8      3, if the transform is a 3D one]
//	uvarint  bit 0: it has a transform; the other bits are its parent's index plus 1, or 0
//
// No entity has index 0, so the second part is never 3.
type Placement uint32

const (
	// NoPlacement is the placement of no entity. It stands for the last full state's where there is none.
	NoPlacement = ^Placement(0)
	// OrphanPlacement is the placement, in a checkpoint, of a full state whose parent had gone when it arrived.
	OrphanPlacement = Placement(0+1) << 1

	spatialByte = 3
	// placedInSpace is the bit that stands for that byte in memory.
	placedInSpace Placement = 1 << 31
)

// RootPlacement returns the placement of an entity that has no parent.
func RootPlacement(shape Shape) Placement {
	if shape == Spatial {
		return placedInSpace | 1
	}
	return Placement(flag(shape == Flat, 1))
}

// ChildPlacement returns the placement of an entity whose parent has an index.
func ChildPlacement(shape Shape, parent uint32) Placement {
	return RootPlacement(shape) | Placement(parent+1)<<1
}

// HasTransform reports whether the entity has a transform of either kind.
func (p Placement) HasTransform() bool { return p&1 != 0 }

// Spatial reports whether the entity has a 3D transform.
func (p Placement) Spatial() bool { return p&placedInSpace != 0 }

// Parent returns the index of the entity's parent, if it has one.
func (p Placement) Parent() (index uint32, ok bool) {
	plusOne := uint32(p&^placedInSpace) >> 1
	return plusOne - 1, plusOne != 0
}

func (p Placement) append(dst []byte) []byte {
	if p.Spatial() {
		dst = append(dst, spatialByte)
	}
	return appendUvarint(dst, uint32(p&^placedInSpace))
}

func (c *cursor) readPlacement() Placement {
	p := Placement(c.uvarint())
	spatial := p == spatialByte
	if spatial {
		p = Placement(c.uvarint())
	}
	switch {
	case p.Spatial() || spatial && (!p.HasTransform() || p == spatialByte):
		c.fail()
		return 0
	case spatial:
		return p | placedInSpace
	}
	return p
}
