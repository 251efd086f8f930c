package transcode

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/rawpack"
	"github.com/tickwire/tickwire/internal/seam"
)

const (
	// MaxBytes is the size of a result past which the further elements of a slice or a map do not fit.
	MaxBytes = 16 << 20
	// giveUpBytes is the size past which a value that has no such elements to lose is an error.
	giveUpBytes = 2 * MaxBytes
)

// A Transcoder carries out plans. Its zero value is ready to use, and belongs to one goroutine.
//
// A member that the source lacks becomes zero, and one that the result lacks is skipped. What does not fit is
// made to: a number is clamped, a string or a collection is cut short, and a map loses an entry whose key doesn't fit.
// Of the entries whose keys become equal, a map keeps the first.
type Transcoder struct {
	// Residuals is what rounding has lost of the quantised floats in the next value, in order. That value uses it up.
	Residuals []int16

	w     *wire.Writer
	start int // of the result in w.Buf
	rest  []byte
	depth int
	err   error
	// misfits counts the values that did not fit.
	misfits int
	// coarsened counts the members that were skipped and the floats that were narrowed, after which two values may be equal.
	coarsened int

	// Scratch space.
	scalar wire.Reader
	ends   []int // of the members of the structs that are open, innermost last
	bytes  []byte
	result wire.Writer
}

// Write writes the one value in data to w, by a plan, and reports whether all of it fitted. A nil plan copies it.
// Entities are not mapped, and leaves that need no change are only measured, so the result must still be decoded with care.
func (t *Transcoder) Write(w *wire.Writer, p *Plan, data []byte) (fits bool, err error) {
	if p == nil {
		w.Buf, t.Residuals = append(w.Buf, data...), nil
		return true, nil
	}
	t.w, t.start, t.rest, t.err, t.misfits, t.ends = w, len(w.Buf), data, nil, 0, t.ends[:0]
	seam.Set(&t.scalar, seam.Codec{Residuals: &t.Residuals})
	t.value(p)
	if len(t.rest) > 0 {
		t.fail(fmt.Errorf("%w: %d bytes left over", wire.ErrMalformed, len(t.rest)))
	}
	t.w, t.Residuals = nil, nil
	return t.misfits == 0, t.err
}

// Exact returns a value by a plan, for a decoder that is not to round its floats again.
// The result is valid until the next call, which it must not be passed to. A nil plan returns data.
func (t *Transcoder) Exact(p *Plan, data []byte) ([]byte, error) {
	if p == nil {
		t.Residuals = nil
		return data, nil
	}
	t.result.Reset()
	seam.Set(&t.result, seam.Codec{Exact: true})
	_, err := t.Write(&t.result, p, data)
	return t.result.Buf, err
}

// Rounded is [Transcoder.Exact] for the wire, and so rounds the floats. It also reports whether all of the value fitted.
func (t *Transcoder) Rounded(p *Plan, data []byte) (value []byte, fits bool, err error) {
	t.result.Reset()
	seam.Set(&t.result, seam.Codec{})
	fits, err = t.Write(&t.result, p, data)
	return t.result.Buf, fits, err
}

// fail keeps the first error, and drops the input.
func (t *Transcoder) fail(err error) {
	if t.err == nil {
		t.err = err
	}
	t.rest = nil
}

func (t *Transcoder) size() int { return len(t.w.Buf) - t.start }

// cut takes the next value.
func (t *Transcoder) cut() []byte {
	size, err := rawpack.Size(t.rest)
	if err != nil {
		t.fail(err)
		return nil
	}
	value := t.rest[:size]
	t.rest = t.rest[size:]
	return value
}

// open takes the header of the next value, which must be of a family, and returns its length.
func (t *Transcoder) open(family rawpack.Family, s *manifest.Shape) int {
	h, err := rawpack.ParseHeader(t.rest)
	switch {
	case err != nil:
		t.fail(err)
	case h.Family != family:
		t.fail(fmt.Errorf("%w: expected %v", wire.ErrMalformed, s))
	case h.Length > uint64(len(t.rest)-h.Size):
		t.fail(wire.ErrTruncated)
	default:
		t.rest = t.rest[h.Size:]
		return int(h.Length)
	}
	return 0
}

// openArray takes the header of an array that must have n values, and reports whether it has.
func (t *Transcoder) openArray(n int, s *manifest.Shape) bool {
	if t.open(rawpack.Array, s) != n {
		t.failLength(n, s)
	}
	return t.err == nil
}

func (t *Transcoder) failLength(want int, s *manifest.Shape) {
	t.fail(fmt.Errorf("%w: expected %d values in %v", wire.ErrMalformed, want, s))
}

func (t *Transcoder) value(p *Plan) {
	if t.depth > wire.MaxNesting {
		t.fail(wire.ErrTooDeep)
	}
	if t.err != nil {
		return
	}
	t.depth++
	switch {
	case isBytes(p.from) == isBytes(p.to):
		t.sameFamily(p)
	case isBytes(p.from):
		t.bytesToIntegers(p)
	default:
		t.integersToBytes(p)
	}
	t.depth--
}

// sameFamily writes a value whose two shapes have the same family of MessagePack.
func (t *Transcoder) sameFamily(p *Plan) {
	switch p.from.Kind {
	case manifest.Int, manifest.Uint:
		t.integer(p)
	case manifest.Float:
		t.float(p)
	case manifest.String, manifest.Bytes:
		t.text(p)
	case manifest.Array:
		t.array(p)
	case manifest.Slice:
		t.slice(p)
	case manifest.Map:
		t.entries(p)
	case manifest.Pointer:
		t.pointer(p)
	case manifest.Struct:
		t.members(p)
	default:
		t.w.Buf = append(t.w.Buf, t.cut()...)
	}
}

// skip passes over a value, and over its residuals. Only a value with no slice, map or pointer has any.
func (t *Transcoder) skip(s *manifest.Shape) {
	switch {
	case len(t.Residuals) == 0:
		t.cut()
	case s.Kind == manifest.Float:
		t.readFloat(s)
	case s.Kind == manifest.Array:
		for range t.open(rawpack.Array, s) {
			t.skip(s.Elem)
		}
	case s.Kind == manifest.Struct:
		t.openArray(len(s.Members), s)
		for i := 0; i < len(s.Members) && t.err == nil; i++ {
			t.skip(s.Members[i].Shape)
		}
	default:
		t.cut()
	}
}

func (t *Transcoder) pointer(p *Plan) {
	const tagNil = 0xc0
	if len(t.rest) > 0 && t.rest[0] == tagNil {
		t.w.Buf = append(t.w.Buf, t.cut()...)
		return
	}
	if p.from.Elem.Nillable() {
		t.openArray(1, p.from)
		t.w.Array(1)
	}
	t.value(p.elem)
}

func (t *Transcoder) array(p *Plan) {
	t.openArray(p.from.Len, p.from)
	t.w.Array(p.to.Len)
	for i := 0; i < p.from.Len && t.err == nil; i++ {
		t.value(p.elem)
	}
}

// hasRoom reports whether a collection that has kept so many elements can take another.
func (t *Transcoder) hasRoom(s *manifest.Shape, kept int) bool {
	return (s.Max == 0 || kept < s.Max) && t.size() < MaxBytes
}

func (t *Transcoder) slice(p *Plan) {
	start, kept := len(t.w.Buf), 0
	for range t.open(rawpack.Array, p.from) {
		if t.hasRoom(p.to, kept) {
			t.value(p.elem)
			kept++
		} else {
			t.cut()
			t.misfits++
		}
	}
	end := len(t.w.Buf)
	t.w.Array(kept)
	t.moveHeader(start, end)
}

func (t *Transcoder) entries(p *Plan) {
	w := t.w
	start, kept := len(w.Buf), 0
	var coarseKeys map[string]bool
	for range t.open(rawpack.Map, p.from) {
		keyStart, misfits, coarsened := len(w.Buf), t.misfits, t.coarsened
		t.value(p.key)
		key, keyEnd := w.Buf[keyStart:], len(w.Buf)
		w.Buf = w.Buf[:keyStart]
		if t.misfits == misfits && coarseKeys[string(key)] {
			t.cut()
			if isSet := p.to.Elem.Kind == manifest.Struct && len(p.to.Elem.Members) == 0; !isSet {
				t.misfits++
			}
			continue
		}
		if t.misfits > misfits || !t.hasRoom(p.to, kept) {
			t.cut()
			t.misfits++
			continue
		}
		if t.coarsened > coarsened {
			if coarseKeys == nil {
				coarseKeys = map[string]bool{}
			}
			coarseKeys[string(key)] = true
		}
		w.Entry()
		w.Buf = w.Buf[:keyEnd]
		t.value(p.elem)
		kept++
	}
	w.EndMap(kept)
	end := len(w.Buf)
	w.BeginMap(kept)
	t.moveHeader(start, end)
}

// moveHeader puts the header that was written last before the elements from start to end, whose number was not known before.
func (t *Transcoder) moveHeader(start, end int) {
	var header [5]byte
	n := copy(header[:], t.w.Buf[end:])
	t.w.Buf = slices.Insert(t.w.Buf[:end], start, header[:n]...)
}

// members writes a struct's members as they come, writes the struct after them in its own order, and moves that into their place.
func (t *Transcoder) members(p *Plan) {
	ok := t.openArray(len(p.members), p.from)
	if !ok {
		return
	}
	w := t.w
	start, outer := len(w.Buf), len(t.ends)
	t.ends = append(t.ends, start)
	for i, member := range p.members {
		if member != nil {
			t.value(member)
		} else {
			t.skip(p.from.Members[i].Shape)
			t.coarsened++
		}
		t.ends = append(t.ends, len(w.Buf))
	}
	ordered := len(w.Buf)
	w.Array(len(p.sources))
	for i, source := range p.sources {
		if source >= 0 {
			w.Buf = append(w.Buf, w.Buf[t.ends[outer+source]:t.ends[outer+source+1]]...)
		} else if t.err == nil {
			writeZero(w, p.to.Members[i].Shape)
		}
	}
	w.Buf, t.ends = slices.Delete(w.Buf, start, ordered), t.ends[:outer]
	if t.size() > giveUpBytes {
		t.fail(fmt.Errorf("%w: it would take over %d bytes in the other build", wire.ErrTooLong, giveUpBytes))
	}
}
