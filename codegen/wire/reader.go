package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/rawpack"
)

// Reader takes values from a byte slice. Call Reset first. After an error every read returns a
// zero value, and whatever was being decoded is valid Go but meaningless.
type Reader struct {
	// MapEntity translates each entity reference that is read. It is not called for the zero
	// entity. Nil leaves references as they are.
	MapEntity func(ecs.Entity) ecs.Entity

	residualSeam
	data  []byte
	pos   int
	err   error
	depth int

	// unclaimed is the input that no collection has yet promised to its elements. A check
	// against the bytes that remain is not enough, as nested headers could each claim them all.
	unclaimed int

	spares []any // each a *Spare of some map type
}

// Reset starts reading data and clears the error. It keeps MapEntity and all scratch memory.
func (r *Reader) Reset(data []byte) {
	r.data = data
	r.pos = 0
	r.err = nil
	r.depth = 0
	r.unclaimed = len(data)
}

// Err returns the first error since Reset.
func (r *Reader) Err() error { return r.err }

// Len returns how many bytes are left. After an error there are none.
func (r *Reader) Len() int { return len(r.data) - r.pos }

// fail also drops the input, so that the fast paths need no test for an earlier error.
func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
	r.pos = 0
}

func (r *Reader) malformed(want string) {
	if r.err == nil {
		r.fail(fmt.Errorf("%w: expected %s before byte %d", ErrMalformed, want, r.pos))
	}
}

// tag takes a value's first byte. Past the end it returns one that starts no value.
func (r *Reader) tag() byte {
	const neverUsed = 0xc1
	if r.pos >= len(r.data) {
		r.fail(ErrTruncated)
		return neverUsed
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(r.Len()) {
		r.fail(ErrTruncated)
		return nil
	}
	start := r.pos
	r.pos += int(n)
	return r.data[start:r.pos:r.pos]
}

// number takes a big-endian number of up to 8 bytes. It is small enough to be inlined.
func (r *Reader) number(width int) (v uint64) {
	if width > r.Len() {
		r.fail(ErrTruncated)
		return 0
	}
	for range width {
		v = v<<8 | uint64(r.data[r.pos])
		r.pos++
	}
	return v
}

// Enter starts one level of a recursive value. If it returns true, read the level and call
// [Reader.Leave]. Otherwise the Reader has failed.
func (r *Reader) Enter(field string) bool {
	if r.err != nil {
		return false
	}
	if r.depth == MaxDepth {
		r.fail(tooDeep(field))
		return false
	}
	r.depth++
	return true
}

// Leave ends the level that [Reader.Enter] started.
func (r *Reader) Leave() { r.depth-- }

// Limit fails the Reader with [ErrTooLong] if the next value, which is the named field, declares
// a length past the limit. It consumes nothing.
func (r *Reader) Limit(limit int, field string) {
	h, err := rawpack.ParseHeader(r.data[r.pos:])
	if err == nil && h.Length > uint64(limit) {
		r.fail(tooLong(field, int(min(h.Length, math.MaxInt32)), limit))
	}
}

// Nil takes a nil if that is the next value, and reports whether it was.
func (r *Reader) Nil() bool {
	if r.pos < len(r.data) && r.data[r.pos] == tagNil {
		r.pos++
		return true
	}
	return false
}

// Bool reads a boolean.
func (r *Reader) Bool() bool {
	tag := r.tag()
	if tag != tagTrue && tag != tagFalse {
		r.malformed("a boolean")
	}
	return tag == tagTrue
}

// Uint reads an unsigned integer.
func (r *Reader) Uint() uint64 {
	tag := r.tag()
	if tag < tagFixMap {
		return uint64(tag)
	}
	if tag >= tagUint8 && tag <= tagUint64 {
		return r.number(1 << (tag - tagUint8))
	}
	v := r.wideInt(tag)
	if v < 0 {
		r.malformed("an unsigned integer")
		return 0
	}
	return uint64(v)
}

// Int reads a signed integer.
func (r *Reader) Int() int64 {
	tag := r.tag()
	if int8(tag) >= -32 {
		return int64(int8(tag))
	}
	return r.wideInt(tag)
}

// wideInt reads the rest of an integer that does not fit in its tag.
func (r *Reader) wideInt(tag byte) int64 {
	switch {
	case tag >= tagUint8 && tag <= tagUint64:
		if v := r.number(1 << (tag - tagUint8)); v <= math.MaxInt64 {
			return int64(v)
		}
	case tag >= tagInt8 && tag <= tagInt64:
		width := 1 << (tag - tagInt8)
		unused := 64 - 8*width
		return int64(r.number(width)<<unused) >> unused
	}
	r.malformed("an integer in range")
	return 0
}

// Float reads a float of either size.
func (r *Reader) Float() float64 {
	switch rest := r.data[r.pos:]; {
	case len(rest) >= 9 && rest[0] == tagFloat64:
		r.pos += 9
		return math.Float64frombits(binary.BigEndian.Uint64(rest[1:]))
	case len(rest) >= 5 && rest[0] == tagFloat32:
		r.pos += 5
		return float64(math.Float32frombits(binary.BigEndian.Uint32(rest[1:])))
	case r.atFloat():
		r.fail(ErrTruncated)
		return 0
	}
	return float64(r.Int())
}

func (r *Reader) atFloat() bool {
	return r.pos < len(r.data) && r.data[r.pos]&^1 == tagFloat32
}

// Quant reads what [Writer.Quant] wrote with the same step.
func (r *Reader) Quant(step float64) float64 {
	if r.atFloat() {
		return r.Float()
	}
	steps := float64(r.Int()) + r.takeResidual()
	// Seven steps of 0.01 should be 0.07. Dividing by 100 gives that; multiplying does not.
	if perUnit := math.RoundToEven(1 / step); 1/perUnit == step {
		return steps / perUnit
	}
	return steps * step
}

// text reads a string as a view of the input.
func (r *Reader) text() []byte {
	switch tag := r.tag(); {
	case tag&^31 == tagFixStr:
		return r.take(uint64(tag & 31))
	case tag >= tagStr8 && tag <= tagStr32:
		return r.take(r.number(1 << (tag - tagStr8)))
	}
	r.malformed("a string")
	return nil
}

// blob reads a byte string as a view of the input.
func (r *Reader) blob() []byte {
	if tag := r.tag(); tag >= tagBin8 && tag <= tagBin32 {
		return r.take(r.number(1 << (tag - tagBin8)))
	}
	r.malformed("a byte string")
	return nil
}

// ByteArray reads a byte string of exactly len(dst) bytes into dst.
func (r *Reader) ByteArray(dst []byte) {
	b := r.blob()
	if len(b) != len(dst) {
		r.malformed("a byte array of another length")
	}
	copy(dst, b)
}

// count reads the header of an array or map, given the family's first two tags.
func (r *Reader) count(fix, wide byte, want string) uint64 {
	switch tag := r.tag(); {
	case tag&^15 == fix:
		return uint64(tag & 15)
	case tag == wide || tag == wide+1:
		return r.number(2 << (tag - wide))
	}
	r.malformed(want)
	return 0
}

// Array starts an array, or a struct, that must have exactly n values. Read them next.
func (r *Reader) Array(n int) {
	if n < 16 && r.pos < len(r.data) && r.data[r.pos] == tagFixArray|byte(n) {
		r.pos++
		return
	}
	if r.count(tagFixArray, tagArray16, "an array") != uint64(n) {
		r.malformed("an array of another length")
	}
}

// claim sets input aside for n elements of at least minSize bytes, before they are allocated.
// It returns n, or 0 if the input cannot hold them.
func (r *Reader) claim(n uint64, minSize int) int {
	need := n * uint64(minSize)
	if need > uint64(min(r.Len(), r.unclaimed)) {
		r.fail(ErrTruncated)
		return 0
	}
	r.unclaimed -= int(need)
	return int(n)
}

// Entity reads an entity reference, through MapEntity.
func (r *Reader) Entity() ecs.Entity {
	if r.Nil() {
		return ecs.Entity{}
	}
	if r.tag() != tagFixArray|2 {
		r.malformed("an entity")
	}
	index, generation := r.Uint(), r.Uint()
	if index >= ecs.MaxEntities || generation == 0 || generation > math.MaxUint32 {
		r.malformed("an entity")
		return ecs.Entity{}
	}
	e := ecs.EntityAt(uint32(index), uint32(generation))
	if r.MapEntity != nil {
		return r.MapEntity(e)
	}
	return e
}

// Time reads an instant, in UTC.
func (r *Reader) Time() time.Time {
	var width uint64
	switch r.tag() {
	case tagFixExt4:
		width = 4
	case tagFixExt8:
		width = 8
	case tagExt8:
		width = r.number(1)
	}
	if r.number(1) != extTimestamp {
		width = 0
	}
	var seconds, nanos uint64
	switch width {
	case 4:
		seconds = r.number(4)
	case 8:
		packed := r.number(8)
		seconds, nanos = packed&(1<<34-1), packed>>34
	case 12:
		nanos = r.number(4)
		seconds = r.number(8)
	default:
		r.malformed("a time")
	}
	if nanos >= uint64(time.Second) {
		r.malformed("a time")
	}
	if r.err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), int64(nanos)).UTC()
}
