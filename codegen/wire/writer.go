package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/rawpack"
	"github.com/tickwire/tickwire/internal/seam"
)

// Writer appends values to Buf. Its zero value is ready to use.
type Writer struct {
	// Buf holds what was written. What was appended since the last check of Err is of no use
	// if there is an error.
	Buf []byte

	// MapEntity translates each entity reference before it is written. It is not called for the
	// zero entity. Nil leaves references as they are.
	MapEntity func(ecs.Entity) ecs.Entity

	residualSeam
	err     error
	depth   int
	entries []span // of the maps that are open, innermost last
	scratch []byte
}

// span is the place of one map entry in Buf.
type span struct{ start, end int }

// Reset empties Buf and clears the error. It keeps MapEntity and all memory.
func (w *Writer) Reset() {
	w.Buf = w.Buf[:0]
	w.entries = w.entries[:0]
	w.err = nil
	w.depth = 0
}

// Err returns the first error since Reset. It names the field at fault as Type.Field.
func (w *Writer) Err() error { return w.err }

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Limit fails the Writer with [ErrTooLong] if the length of the named field is past its limit.
func (w *Writer) Limit(length, limit int, field string) {
	if length > limit {
		w.fail(tooLong(field, length, limit))
	}
}

// Enter starts one level of a recursive value. If it returns true, write the level and call
// [Writer.Leave]. Otherwise the Writer has failed.
func (w *Writer) Enter(field string) bool {
	if w.err != nil {
		return false
	}
	if w.depth == MaxDepth {
		w.fail(tooDeep(field))
		return false
	}
	w.depth++
	return true
}

// Leave ends the level that [Writer.Enter] started.
func (w *Writer) Leave() { w.depth-- }

// Nil writes the absence of a value.
func (w *Writer) Nil() { w.Buf = append(w.Buf, tagNil) }

// Bool writes a boolean.
func (w *Writer) Bool(v bool) {
	tag := byte(tagFalse)
	if v {
		tag = tagTrue
	}
	w.Buf = append(w.Buf, tag)
}

// Uint writes an unsigned integer.
func (w *Writer) Uint(v uint64) {
	if v < tagFixMap {
		w.Buf = append(w.Buf, byte(v))
	} else {
		w.wideUint(v)
	}
}

// wideUint is apart from Uint so that the common case is inlined.
func (w *Writer) wideUint(v uint64) {
	switch {
	case v <= math.MaxUint8:
		w.Buf = append(w.Buf, tagUint8, byte(v))
	case v <= math.MaxUint16:
		w.put16(tagUint16, uint16(v))
	case v <= math.MaxUint32:
		w.put32(tagUint32, uint32(v))
	default:
		w.put64(tagUint64, v)
	}
}

// Int writes a signed integer.
func (w *Writer) Int(v int64) {
	switch {
	case v >= -32 && v <= math.MaxInt8:
		w.Buf = append(w.Buf, byte(v))
	case v > 0:
		w.wideUint(uint64(v))
	case v >= math.MinInt8:
		w.Buf = append(w.Buf, tagInt8, byte(v))
	case v >= math.MinInt16:
		w.put16(tagInt16, uint16(v))
	case v >= math.MinInt32:
		w.put32(tagInt32, uint32(v))
	default:
		w.put64(tagInt64, uint64(v))
	}
}

// Float writes a float of either size, exactly.
func (w *Writer) Float(v float64) {
	if v >= math.MinInt16 && v <= math.MaxUint16 && float64(int32(v)) == v {
		w.Int(int64(v))
		return
	}
	w.taggedFloat(v)
}

func (w *Writer) taggedFloat(v float64) {
	const quietNaN = 0x7fc00000
	switch {
	case float64(float32(v)) == v:
		w.put32(tagFloat32, math.Float32bits(float32(v)))
	case math.IsNaN(v):
		w.put32(tagFloat32, quietNaN)
	default:
		w.put64(tagFloat64, math.Float64bits(v))
	}
}

// Quant writes v rounded to the nearest multiple of step, which must be positive.
func (w *Writer) Quant(v, step float64) {
	steps := math.RoundToEven(v / step)
	if math.Abs(steps) <= MaxSteps && !seam.Own(&w.residualSeam).Exact {
		w.noteResidual(v/step - steps)
		w.Int(int64(steps))
		return
	}
	w.taggedFloat(v)
}

// Complex writes an array of a real and an imaginary part.
func (w *Writer) Complex(v complex128) {
	w.Array(2)
	w.Float(real(v))
	w.Float(imag(v))
}

// String writes a string, whether or not it is valid UTF-8.
func (w *Writer) String(s string) {
	if len(s) < 32 {
		w.Buf = append(w.Buf, tagFixStr|byte(len(s)))
	} else {
		w.length8(tagStr8, len(s))
	}
	w.Buf = append(w.Buf, s...)
}

// Bytes writes a byte string.
func (w *Writer) Bytes(b []byte) {
	w.length8(tagBin8, len(b))
	w.Buf = append(w.Buf, b...)
}

// Array starts an array, or a struct, of n values. Write them next.
func (w *Writer) Array(n int) {
	if n < 16 {
		w.Buf = append(w.Buf, tagFixArray|byte(n))
		return
	}
	w.length16(tagArray16, n)
}

// Entity writes an entity reference, through MapEntity. A handle that no world can have given
// out is written as the zero entity.
func (w *Writer) Entity(e ecs.Entity) {
	if w.MapEntity != nil && !e.IsZero() {
		e = w.MapEntity(e)
	}
	if e.Generation() == 0 || e.Index() >= ecs.MaxEntities {
		w.Nil()
		return
	}
	w.Buf = append(w.Buf, tagFixArray|2)
	w.Uint(uint64(e.Index()))
	w.Uint(uint64(e.Generation()))
}

// Time writes an instant, without its zone or monotonic reading. It takes the shortest form that
// passes [Check], which is that of 96 bits if a shorter one would start like a map.
func (w *Writer) Time(t time.Time) {
	seconds, nanos := uint64(t.Unix()), uint32(t.Nanosecond())
	whole := seconds>>32 == 0 && nanos == 0
	switch {
	case whole && !rawpack.StartsMap(byte(seconds>>24)):
		w.Buf = append(w.Buf, tagFixExt4)
		w.put32(extTimestamp, uint32(seconds))
	case !whole && seconds>>34 == 0 && !rawpack.StartsMap(byte(nanos>>22)):
		w.Buf = append(w.Buf, tagFixExt8)
		w.put64(extTimestamp, uint64(nanos)<<34|seconds)
	default:
		w.Buf = append(w.Buf, tagExt8, 12)
		w.put32(extTimestamp, nanos)
		w.Buf = binary.BigEndian.AppendUint64(w.Buf, seconds)
	}
}

// BeginMap starts a map of n entries. For each, in any order, call [Writer.Entry] and write the
// key and the value. Then call [Writer.EndMap] with the same n.
func (w *Writer) BeginMap(n int) {
	if n < 16 {
		w.Buf = append(w.Buf, tagFixMap|byte(n))
		return
	}
	w.length16(tagMap16, n)
}

// Entry starts an entry of the innermost open map.
func (w *Writer) Entry() { w.entries = append(w.entries, span{start: len(w.Buf)}) }

// EndMap closes the innermost open map, of n entries, and sorts them.
func (w *Writer) EndMap(n int) {
	outer := len(w.entries) - n
	entries := w.entries[outer:]
	w.entries = w.entries[:outer]
	if n < 2 {
		return
	}
	start, end := entries[0].start, len(w.Buf)
	for i := n - 1; i >= 0; i-- {
		entries[i].end = end
		end = entries[i].start
	}
	// No value's encoding is a prefix of another's, so whole entries sort as their keys do. The
	// value breaks a tie, as between two NaN keys.
	buf := w.Buf
	slices.SortFunc(entries, func(a, b span) int {
		return bytes.Compare(buf[a.start:a.end], buf[b.start:b.end])
	})
	w.scratch = w.scratch[:0]
	for _, e := range entries {
		w.scratch = append(w.scratch, buf[e.start:e.end]...)
	}
	copy(buf[start:], w.scratch)
}

// length8 writes the header of a family whose narrowest length has 8 bits.
func (w *Writer) length8(tag byte, n int) {
	if n <= math.MaxUint8 {
		w.Buf = append(w.Buf, tag, byte(n))
		return
	}
	w.length16(tag+1, n)
}

// length16 writes the header of a family whose narrowest length has 16 bits.
func (w *Writer) length16(tag byte, n int) {
	switch {
	case n <= math.MaxUint16:
		w.put16(tag, uint16(n))
	case uint64(n) <= math.MaxUint32:
		w.put32(tag+1, uint32(n))
	default:
		w.fail(fmt.Errorf("%w: length %d does not fit MessagePack's 32 bits", ErrTooLong, n))
	}
}

func (w *Writer) put16(tag byte, v uint16) {
	w.Buf = append(w.Buf, tag, byte(v>>8), byte(v))
}

func (w *Writer) put32(tag byte, v uint32) {
	w.Buf = append(w.Buf, tag, byte(v>>24), byte(v>>16), byte(v>>8), byte(v))
}

func (w *Writer) put64(tag byte, v uint64) {
	w.Buf = append(w.Buf, tag, byte(v>>56), byte(v>>48), byte(v>>40), byte(v>>32), byte(v>>24), byte(v>>16), byte(v>>8), byte(v))
}
