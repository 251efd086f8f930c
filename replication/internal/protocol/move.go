package protocol

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/ecs"
)

// A Move is the delta for an entity whose pose has changed a little, and nothing else. It carries only the
// remainder of each coordinate, so its size does not depend on the size of the world. It has four forms in 2D; see also [Move3Form].
//
//	[228, if it is private]
//
//	short   u8 0 to 111, index, u8: the two bytes, high first, are 4,096 times the place of its age in shortAges, plus 64y + x
//	steady  u8 112 to 159, index, u8: likewise 28,672 + 110y + x, and its age is 5
//	long    u8 160 to 191: bit 0: it has an angle; bits 1-4: its age, less 1
//	        index, u8 x, u8 y, [u16 angle]
//	old     u8 234 or 235: bit 0: it has an angle
//	        index, u8 x, u8 y, [u16 angle], u8 age
//
// Version 1 has only the long form, whose first byte runs from 0 to 191, with the age in bits 1-7.
type Move struct {
	Index uint32
	// Age is how many ticks ago its base is: the oldest version of the entity that it is valid on.
	Age ecs.Tick
	// X, Y and Z are the remainders of the coordinates, divided by Modulus.
	X, Y, Z, Modulus int64
	// Turn is as in a [Pose], if HasTurn is set. With SmallTurn it is the bytes of a [SmallTurn].
	Turn               uint32
	HasTurn, SmallTurn bool
	// Spatial is set in a move of a 3D pose.
	Spatial bool
	// Private is set in a record for the entity's owner.
	Private bool
}

const (
	// MaxMoveAge is the oldest base that a move can name.
	MaxMoveAge = 127
	// MaxMoveSteps is the furthest that an entity may have come on either axis since a move's base.
	MaxMoveSteps = longModulus/2 - 1
	// MaxShortSteps is the same for the short form.
	MaxShortSteps = shortModulus/2 - 1
	// MaxSteadySteps is the same for the steady form.
	MaxSteadySteps = steadyModulus/2 - 1
	// SteadyAge is the age of a steady move. It is the least of the two small forms, so that a walker outlasts four lost packets in a row.
	SteadyAge = 5

	moveHasAngle = 1 << 0
	maxLongAge   = (lastMove - firstLongMove + 1) / 2

	shortModulus, steadyModulus, longModulus = 64, 110, 256
)

// shortAges are the ages that a short move can name. They are strings, as the only constants that can be indexed.
// For each age up to the oldest, shortAgePlaces has the place of the greatest that is not above it.
const (
	shortAges      = "\x08\x0c\x11\x18\x22\x32\x50"
	shortAgePlaces = "000000000000111112222222333333333344444444444444445555555555555555555555555555556"
)

// MoveAges are the ages that a move may name. At Least it reaches the clients that it is for, and past Most it would be wrong.
type MoveAges struct{ Least, Most ecs.Tick }

// A PackedMove is a public move, encoded. It is small enough to travel in registers.
type PackedMove struct {
	// Bytes holds the record, with its first byte lowest.
	Bytes uint64
	Len   int
}

// PackShortMove encodes a move with no angle in the short form. It reports false if that can name none of the ages.
func (s Stamp) PackShortMove(index uint32, ages MoveAges, to Pose) (PackedMove, bool) {
	place := shortAgePlaces[min(int(ages.Most), len(shortAgePlaces)-1)] - '0'
	age, point := ecs.Tick(shortAges[place]), to.Y&(shortModulus-1)*shortModulus+to.X&(shortModulus-1)
	return s.packSmall(index, uint64(place)<<12|uint64(point)), ages.Least <= age && age <= ages.Most
}

// PackSteadyMove encodes a move with no angle in the steady form.
func (s Stamp) PackSteadyMove(index uint32, to Pose) PackedMove {
	return s.packSmall(index, uint64(firstSteadyMove<<8+remainder(to.Y, steadyModulus)*steadyModulus+remainder(to.X, steadyModulus)))
}

func (s Stamp) packSmall(index uint32, twoBytes uint64) PackedMove {
	return PackedMove{twoBytes>>8 | uint64(index)<<8 | (twoBytes&0xFF)<<((8+8*s.Width)&63), 2 + s.Width}
}

// remainder is never negative.
func remainder(n, modulus int64) int64 {
	r := n % modulus
	return r + r>>63&modulus
}

// PackMove encodes a move in the long form, or else in the old. It reports false if there is no such age, or if the record would not fit.
func (s Stamp) PackMove(index uint32, ages MoveAges, to Pose, withAngle bool) (PackedMove, bool) {
	first, body, bodyLen := uint64(0), uint64(byte(to.X))|uint64(byte(to.Y))<<8, 2
	if withAngle {
		first, body, bodyLen = moveHasAngle, body|uint64(to.Turn)<<16, 4
	}
	if ages.Least <= maxLongAge {
		first |= firstLongMove | uint64(min(ages.Most, maxLongAge)-1)<<1
	} else {
		first, body, bodyLen = first|oldMoveByte, body|uint64(ages.Most)<<(8*bodyLen), bodyLen+1
	}
	move := PackedMove{first | uint64(index)<<8 | body<<((8+8*s.Width)&63), 1 + s.Width + bodyLen}
	return move, ages.Least <= ages.Most && move.Len <= 8
}

// Append appends the move, as a public or as a private record.
func (m PackedMove) Append(dst []byte, private bool) []byte {
	if private {
		dst = append(dst, privateMoveByte)
	}
	return binary.LittleEndian.AppendUint64(dst, m.Bytes)[:len(dst)+m.Len]
}

// moveLen returns the length of the public 2D move that starts with a byte, or 0 if none does.
func (s Stamp) moveLen(first byte) int {
	switch angle := 2 * int(first&moveHasAngle); {
	case first < firstLongMove && !s.Version1:
		return 2 + s.Width
	case first <= lastMove:
		return 3 + s.Width + angle
	case first&^moveHasAngle == oldMoveByte:
		return 4 + s.Width + angle
	}
	return 0
}

// Move parses a record of [KindMove].
func (r *Reader) Move(m *Move) error {
	b, private := r.rest, len(r.rest) > 0 && r.rest[0] == privateMoveByte
	if private {
		b = b[1:]
	}
	size := 0
	if len(b) > 0 {
		size = r.Stamp.moveLen(b[0])
	}
	if size == 0 {
		r.rest = b
		return r.move3(m, private)
	}
	if size > len(b) {
		r.fail()
		return errTruncated
	}
	r.rest = b[size:]
	first, body := b[0], b[1+r.Stamp.Width:size]
	*m = Move{Index: moveIndex(b, r.Stamp.Width), Private: private}
	if len(body) == 1 {
		m.unpackSmall(int64(first)<<8 | int64(body[0]))
		return nil
	}

	m.X, m.Y, m.Modulus, m.HasTurn = int64(body[0]), int64(body[1]), longModulus, first&moveHasAngle != 0
	if m.HasTurn {
		m.Turn = uint32(binary.LittleEndian.Uint16(body[2:]))
	}
	switch {
	case first > lastMove:
		m.Age = ecs.Tick(body[len(body)-1])
	case r.Stamp.Version1:
		m.Age = ecs.Tick(first>>1) + 1
	default:
		m.Age = ecs.Tick(first-firstLongMove)>>1 + 1
	}
	return nil
}

func (m *Move) unpackSmall(twoBytes int64) {
	if point := twoBytes - firstSteadyMove<<8; point >= 0 {
		m.Age, m.X, m.Y, m.Modulus = SteadyAge, point%steadyModulus, point/steadyModulus, steadyModulus
	} else {
		m.Age, m.X, m.Y, m.Modulus = ecs.Tick(shortAges[twoBytes>>12]), twoBytes%shortModulus, twoBytes/shortModulus%shortModulus, shortModulus
	}
}

// moveIndex returns the index in a move, which is whole.
func moveIndex(move []byte, width int) uint32 {
	index := uint32(move[1]) | uint32(move[2])<<8
	if width == MaxIndexWidth {
		return index | uint32(move[3])<<16
	}
	return index & (1<<(8*width&31) - 1)
}

// Apply returns the pose after the move. Each coordinate is the one nearest to the old that has the move's remainder.
func (m *Move) Apply(old Pose) Pose {
	half := m.Modulus / 2
	x, y := m.X-old.X+half, m.Y-old.Y+half
	if m.Modulus == steadyModulus {
		x, y = remainder(x, steadyModulus), remainder(y, steadyModulus)
	} else {
		x, y = x&(m.Modulus-1), y&(m.Modulus-1)
	}
	old.X, old.Y = old.X+x-half, old.Y+y-half
	if m.Spatial {
		old.Z += (m.Z-old.Z+half)&(m.Modulus-1) - half
	}
	if m.SmallTurn {
		old.Turn = nearestRotation(old.Turn, m.Turn)
	} else if m.HasTurn {
		old.Turn = m.Turn
	}
	return old
}
