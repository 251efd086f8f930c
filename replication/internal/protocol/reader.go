package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrMalformed is the cause of every error that is due to a peer's bytes.
var ErrMalformed = errors.New("malformed")

// Malformed returns an error whose cause is [ErrMalformed].
func Malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

var errTruncated = Malformed("a record is cut short")

// The first byte of each kind of record. Where a kind has a range, the low bits are its flags.
const (
	firstSteadyMove = 112 // the short moves are below it
	firstLongMove   = 160
	lastMove        = 191
	firstFull       = 192
	lastFull        = 223
	firstPatch      = 224
	lastPatch       = 227
	privateMoveByte = 228
	leaveByte       = 229
	deleteByte      = 230
	prototypeByte   = 231
	fragmentByte    = 232
	parentByte      = 233 // only at the start of a large record
	oldMoveByte     = 234
	firstBundle     = 236
	lastBundle      = 238
	reparentByte    = 240
	intervalByte    = 242
	patch3Byte      = 243
	firstMove3      = 244 // they go up to 255
)

// A Kind says which of a [Reader]'s methods parses the next record.
type Kind uint8

// The kinds of record.
const (
	KindUnknown Kind = iota
	KindMove
	KindFull
	KindPatch
	KindLeave
	KindPrototype
	KindFragment
	KindBundle
	KindReparent
	KindInterval
)

// A Reader parses a run of records. What it returns points into the bytes that it was given.
type Reader struct {
	cursor
	// Stamp is what the records were written against.
	Stamp Stamp
	// ParentGeneration is that of the parent that a large record names. It is zero if the record does not say.
	ParentGeneration uint32

	placement Placement // of the last full state, or NoPlacement
	// These say where the last pose and the last entries were, for AppendSpans.
	poseAt, entriesAt mark
}

// NewReader returns a reader of records that were written against a stamp.
func NewReader(records []byte, stamp Stamp) Reader {
	return Reader{cursor: cursor{rest: records}, Stamp: stamp, placement: NoPlacement}
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Peek returns the kind of the next record, or [KindUnknown] if there is none.
func (r *Reader) Peek() Kind {
	if len(r.rest) == 0 {
		return KindUnknown
	}
	switch first := r.rest[0]; {
	case first <= lastMove || first == privateMoveByte || first&^moveHasAngle == oldMoveByte:
		return KindMove
	case first <= lastFull:
		return KindFull
	case first <= lastPatch:
		return KindPatch
	case first == leaveByte || first == deleteByte:
		return KindLeave
	case first == prototypeByte:
		return KindPrototype
	case first == fragmentByte:
		return KindFragment
	case first >= firstBundle && first <= lastBundle:
		return KindBundle
	case first&^reparentPrivate == reparentByte:
		return KindReparent
	case first == intervalByte:
		return KindInterval
	case first >= firstMove3:
		return KindMove
	case first == patch3Byte:
		return KindPatch
	}
	return KindUnknown
}

// Unexpected returns the error for a next record that has no place here.
func (r *Reader) Unexpected() error {
	if len(r.rest) == 0 {
		return errTruncated
	}
	return Malformed("a record of kind %d", r.rest[0])
}

// A cursor reads integers and blocks. Once it runs out it yields zeros and stays
// failed, so a parser reads all of its fields and then checks once.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) err() error {
	if c.failed {
		return errTruncated
	}
	return nil
}

func (c *cursor) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}

func (c *cursor) byte() byte { return byte(c.fixed(1)) }

// fixed reads an integer of up to 4 bytes.
func (c *cursor) fixed(width int) uint32 {
	var v uint32
	for i, b := range c.bytes(uint32(width)) {
		v |= uint32(b) << (8 * i)
	}
	return v
}

func (c *cursor) uvarint() uint32 {
	v := c.uvarint64()
	if v>>32 != 0 {
		c.fail()
		return 0
	}
	return uint32(v)
}

func (c *cursor) uvarint64() uint64 {
	v, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) varint() int64 {
	v, n := binary.Varint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

func (c *cursor) block() []byte { return c.bytes(c.uvarint()) }

func appendUvarint(dst []byte, v uint32) []byte { return binary.AppendUvarint(dst, uint64(v)) }

func appendBlock(dst, block []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(block))), block...)
}

func flag(on bool, bit byte) byte {
	if on {
		return bit
	}
	return 0
}
