package protocol

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/ecs"
)

// A Move3Form is one of the four forms of a [Move] in space. Each divides the bits of one integer between the axes and the age.
//
//	[228, if it is private]
//	u8     244, plus the form, plus 4 times its TurnForm
//	index
//	bits   from the lowest: x, y and z, and then the age, less 1
//	[turn]
type Move3Form uint8

// The forms, from the one that reaches least far.
const (
	Creep  Move3Form = iota // 3 bytes: 6 bits for each axis, and 6 for the age
	Walk                    // 3 bytes: 7 and 3
	Run                     // 4 bytes: 9 and 5
	Flight                  // 5 bytes: 11 and 7
)

// A TurnForm says how a move in space gives its rotation.
type TurnForm uint8

// The forms of a turn.
const (
	NoTurn    TurnForm = iota // the rotation is as it was
	SmallTurn                 // 3 bytes: the low byte of each of its three components; the same one is left out as before
	AnyTurn                   // 4 bytes: its code
)

// These tables have a byte for each form. They are strings, as the only constants that can be indexed.
const (
	move3AxisBits = "\x06\x07\x09\x0b"
	move3Bytes    = "\x03\x03\x04\x05"
	turnBytes     = "\x00\x03\x04"
)

// MaxMove3Steps is the furthest that an entity may have come on any axis since the base of a move in space.
const MaxMove3Steps = 1<<10 - 1

func (f Move3Form) axisBits() uint { return uint(move3AxisBits[f&3]) & 15 }
func (f Move3Form) bytes() int     { return int(move3Bytes[f&3]) }

// MaxSteps returns the furthest that an entity may have come on any axis since the base of such a move.
func (f Move3Form) MaxSteps() uint32 { return 1<<(f.axisBits()-1) - 1 }

// MaxAge returns the oldest base that such a move can name.
func (f Move3Form) MaxAge() ecs.Tick { return 1 << (8*uint(f.bytes()) - 3*f.axisBits()) }

// AppendMove3 appends a move in space. Its age is from 1 to the most that its form can name.
func (s Stamp) AppendMove3(dst []byte, index uint32, form Move3Form, turn TurnForm, age ecs.Tick, to Pose, private bool) []byte {
	if private {
		dst = append(dst, privateMoveByte)
	}
	dst = s.appendHead(dst, firstMove3+byte(form)+4*byte(turn), index)
	n := form.axisBits()
	mask := uint64(1)<<n - 1
	bits := ((uint64(age-1)<<n|uint64(to.Z)&mask)<<n|uint64(to.Y)&mask)<<n | uint64(to.X)&mask
	dst = binary.LittleEndian.AppendUint64(dst, bits)[:len(dst)+form.bytes()]
	if turn == SmallTurn {
		to.Turn = lowBytes(to.Turn)
	}
	return binary.LittleEndian.AppendUint32(dst, to.Turn)[:len(dst)+int(turnBytes[turn])]
}

// move3 parses a move in space. The reader is past the byte that makes it private.
func (r *Reader) move3(m *Move, private bool) error {
	first := r.byte()
	if first < firstMove3 {
		r.fail()
		return errTruncated
	}
	form, turn := Move3Form(first&3), TurnForm(first-firstMove3)/4
	*m = Move{Index: r.fixed(r.Stamp.Width), Spatial: true, HasTurn: turn != NoTurn, SmallTurn: turn == SmallTurn, Private: private}
	var bits int64
	for k, b := range r.bytes(uint32(form.bytes())) {
		bits |= int64(b) << (8 * k)
	}
	n := form.axisBits()
	mask := int64(1)<<n - 1
	m.X, m.Y, m.Z, m.Modulus, m.Age = bits&mask, bits>>n&mask, bits>>(2*n)&mask, mask+1, ecs.Tick(bits>>(3*n))+1
	m.Turn = r.fixed(int(turnBytes[turn]))
	return r.err()
}
