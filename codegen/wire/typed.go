package wire

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// The functions here store through a pointer so that Go infers the type. Generated code can then
// fill a field whose type it may not name, such as an unexported one of another package.

// ReadBool reads a boolean into *p.
func ReadBool[T ~bool](r *Reader, p *T) { *p = T(r.Bool()) }

// ReadInt reads a signed integer into *p. One that does not fit is an error.
func ReadInt[T ~int | ~int8 | ~int16 | ~int32 | ~int64](r *Reader, p *T) {
	v := r.Int()
	*p = T(v)
	if int64(*p) != v {
		r.malformed("an integer in range")
	}
}

// ReadUint reads an unsigned integer into *p. One that does not fit is an error.
func ReadUint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](r *Reader, p *T) {
	v := r.Uint()
	*p = T(v)
	if uint64(*p) != v {
		r.malformed("an integer in range")
	}
}

// ReadFloat reads a float into *p.
func ReadFloat[T ~float32 | ~float64](r *Reader, p *T) { *p = T(r.Float()) }

// ReadQuant reads a quantised float into *p.
func ReadQuant[T ~float32 | ~float64](r *Reader, p *T, step float64) { *p = T(r.Quant(step)) }

// ReadComplex reads an array of a real and an imaginary part into *p.
func ReadComplex[T ~complex64 | ~complex128](r *Reader, p *T) {
	r.Array(2)
	*p = T(complex(r.Float(), r.Float()))
}

// ReadString reads a string into *p. It allocates only if *p holds another string.
// It is not inlined, since a copy for every string field would slow a large game's build.
//
//go:noinline
func ReadString[T ~string](r *Reader, p *T) {
	if b := r.text(); string(b) != string(*p) {
		*p = T(b)
	}
}

// ReadBytes reads a byte string into *p, reusing its memory.
func ReadBytes[T ~[]byte](r *Reader, p *T) { *p = append((*p)[:0], r.blob()...) }

// ReadSlice starts an array and gives *p its length, reusing memory. Read each element next.
// minSize is the fewest bytes that an element can take on the wire.
func ReadSlice[S ~[]E, E any](r *Reader, p *S, minSize int) {
	Resize(p, r.claim(r.count(tagFixArray, tagArray16, "an array"), max(minSize, 1)))
}

// ReadPointer reads a nil into *p and returns false, or makes sure that *p points at something
// and returns true: read into that next. minSize is the fewest bytes that it can take.
func ReadPointer[P ~*T, T any](r *Reader, p *P, minSize int) bool {
	// The value's first byte stands in for the nil, and may be claimed by a collection already.
	if r.Nil() || r.claim(1, max(minSize-1, 0)) == 0 || r.err != nil {
		*p = nil
		return false
	}
	if *p == nil {
		*p = new(T)
	}
	return true
}

// Lerp sets *dst to the point at t on the line through from (t = 0) and to (t = 1).
func Lerp[T ~float32 | ~float64](dst *T, from, to T, t float64) {
	if t == 1 || from == to {
		*dst = to
		return
	}
	*dst = T(float64(from) + (float64(to)-float64(from))*t)
}

// LerpAngle is [Lerp] for radians, turning the short way round. Between the ends the result may
// be up to half a turn outside the range that they are in.
func LerpAngle[T ~float32 | ~float64](dst *T, from, to T, t float64) {
	if t == 1 || from == to {
		*dst = to
		return
	}
	*dst = T(float64(from) + math.Remainder(float64(to)-float64(from), 2*math.Pi)*t)
}

// LerpQuat is [Lerp] for a rotation, which turns at a steady rate along the shortest arc.
func LerpQuat[T ~struct{ X, Y, Z, W float64 }](dst *T, from, to T, t float64) {
	if t == 1 || from == to {
		*dst = to
		return
	}
	*dst = T(ecs.Quat(from).Slerp(ecs.Quat(to), t))
}
