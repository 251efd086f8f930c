package protocol

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/ecs"
)

// A Move is the delta for an entity whose pose has changed a little, and nothing else. It carries only the
// low byte of each coordinate, so its size does not depend on the size of the world.
//
//	[228, if it is private]
//	u8     bit 0: it has an angle; bits 1-7: its age, less 1
//	index
//	u8 x, u8 y, [u16 angle]
type Move struct {
	Index uint32
	// Age is how many ticks ago its base is: the oldest version of the entity that it is valid on.
	Age        ecs.Tick
	LowX, LowY byte
	Angle      uint16
	HasAngle   bool
	// Private is set in a record for the entity's owner.
	Private bool
}

const (
	// MaxMoveAge is the oldest base that a move can name.
	MaxMoveAge = (maxMoveByte + 1) / 2
	// MaxMoveSteps is the furthest that an entity may have come on either axis since a move's base.
	MaxMoveSteps = 127

	moveHasAngle = 1 << 0
)

// A PackedMove is a public move, encoded. It is small enough to travel in registers.
type PackedMove struct {
	// Bytes holds the record, with its first byte lowest.
	Bytes uint64
	Len   int
}

// PackMove encodes the move of an entity to a pose.
func (s Stamp) PackMove(index uint32, age ecs.Tick, to Pose, withAngle bool) PackedMove {
	head := uint64(age-1)<<1 | uint64(index)<<8
	body, n := uint64(byte(to.X))|uint64(byte(to.Y))<<8, 3+s.Width
	if withAngle {
		head, body, n = head|moveHasAngle, body|uint64(to.Angle)<<16, n+2
	}
	return PackedMove{head | body<<((8+8*s.Width)&63), n}
}

// Append appends the move, as a public or as a private record.
func (m PackedMove) Append(dst []byte, private bool) []byte {
	if private {
		dst = append(dst, privateMoveByte)
	}
	return binary.LittleEndian.AppendUint64(dst, m.Bytes)[:len(dst)+m.Len]
}

func moveLen(first byte, width int) int { return 3 + width + 2*int(first&moveHasAngle) }

// Move parses a record of [KindMove].
func (r *Reader) Move(m *Move) error {
	b, width := r.rest, r.Stamp.Width
	m.Private = len(b) > 0 && b[0] == privateMoveByte
	if m.Private {
		b = b[1:]
	}
	if len(b) == 0 || b[0] > maxMoveByte || len(b) < moveLen(b[0], width) {
		r.fail()
		return errTruncated
	}
	m.Index, m.Age, m.HasAngle = moveIndex(b, width), ecs.Tick(b[0]>>1)+1, b[0]&moveHasAngle != 0
	m.LowX, m.LowY, m.Angle = b[1+width], b[2+width], 0
	if m.HasAngle {
		m.Angle = binary.LittleEndian.Uint16(b[3+width:])
	}
	r.rest = b[moveLen(b[0], width):]
	return nil
}

// moveIndex returns the index in a move, of which b holds at least the first 4 bytes.
func moveIndex(b []byte, width int) uint32 {
	return binary.LittleEndian.Uint32(b) >> 8 & (1<<(8*width&31) - 1)
}

// AppendMoveIndices appends the index in each public move that comes next, without
// consuming any. It lets a client start to load those entities before it applies the moves.
func (r *Reader) AppendMoveIndices(dst []uint32) []uint32 {
	width := r.Stamp.Width
	for b := r.rest; len(b) >= 3+width && b[0] <= maxMoveByte; {
		dst = append(dst, moveIndex(b, width))
		b = b[min(moveLen(b[0], width), len(b)):]
	}
	return dst
}

// Apply returns the pose after the move. Each coordinate is the one nearest to the old that ends in the move's byte.
func (m *Move) Apply(old Pose) Pose {
	old.X += int64(int8(m.LowX - byte(old.X)))
	old.Y += int64(int8(m.LowY - byte(old.Y)))
	if m.HasAngle {
		old.Angle = m.Angle
	}
	return old
}
