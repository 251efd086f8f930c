package predict

import (
	"math"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A blender does the arithmetic on one kind of value that is drawn. Each kind is a list of numbers: those of
// a transform, or the lerp fields of a component. A difference or a velocity is a list of the same length.
type blender struct {
	// angles says which numbers turn the short way round.
	angles []bool
	// rotations has the index of the first of each four numbers that are a 3D rotation, in order.
	rotations []int
	// teleport is the distance in one tick past which a transform jumps. It is zero for lerp fields, which never do.
	teleport float64

	// Scratch space.
	delta, earlier []float64
}

func fieldBlender(fields *schema.LerpFields) blender {
	return newBlender(fields.Angles, fields.Rotations, 0)
}

func newBlender(angles []bool, rotations []int, teleport float64) blender {
	b := blender{angles: angles, rotations: rotations, teleport: teleport}
	b.delta, b.earlier = b.newValue(), b.newValue()
	return b
}

// newValue returns room for one value.
func (b *blender) newValue() []float64 { return make([]float64, len(b.angles)) }

// difference sets dst, which is neither of them, to how far one value is from another. A number of it is zero unless both are finite.
func (b *blender) difference(dst, from, to []float64) {
	for n, isAngle := range b.angles {
		d := to[n] - from[n]
		switch {
		case math.IsNaN(d) || math.IsInf(d, 0):
			d = 0
		case isAngle && math.Abs(d) > math.Pi:
			d = math.Remainder(d, 2*math.Pi)
		}
		dst[n] = d
	}
	for _, n := range b.rotations {
		putTurn(dst, n, turnBetween(quatAt(from, n), quatAt(to, n)))
	}
}

// add moves a value by a multiple of a difference.
func (b *blender) add(dst, difference []float64, times float64) {
	n := 0
	for _, rotation := range b.rotations {
		for ; n < rotation; n++ {
			dst[n] += times * difference[n]
		}
		putQuat(dst, n, turned(quatAt(dst, n), turnAt(difference, n).Scale(times)))
		n += 4
	}
	for ; n < len(dst); n++ {
		dst[n] += times * difference[n]
	}
}

// length returns the size of a position, a move or a velocity. It is zero for lerp fields.
func (b *blender) length(v []float64) float64 {
	switch {
	case b.teleport == 0:
		return 0
	case len(v) == spatialWidth:
		return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2])
	}
	return math.Hypot(v[0], v[1])
}

// jumps reports whether a move that took some ticks is a teleport.
func (b *blender) jumps(from, to []float64, ticks float64) bool {
	if b.teleport == 0 {
		return false
	}
	x, y, z, most := to[0]-from[0], to[1]-from[1], 0.0, b.teleport*ticks
	if len(to) == spatialWidth {
		z = to[2] - from[2]
	}
	return x*x+y*y+z*z > most*most
}

// velocity sets dst to the change in a tick, on the way to a sample. It is zero for the first, and for a teleport.
func (b *blender) velocity(dst []float64, s *series[float64], sample int) {
	if sample < 1 || b.jumps(s.sample(sample-1), s.sample(sample), s.span(sample)) {
		clear(dst)
		return
	}
	b.difference(dst, s.sample(sample-1), s.sample(sample))
	if span := s.span(sample); span != 1 {
		for n := range dst {
			dst[n] /= span
		}
	}
}

// steadyVelocity returns, in b.delta, the velocity that each number has kept up over the last two updates:
// the lesser of the two, or zero if they differ in direction. So a single step is not carried on.
func (b *blender) steadyVelocity(s *series[float64]) []float64 {
	last := len(s.ticks) - 1
	b.velocity(b.delta, s, last)
	b.velocity(b.earlier, s, last-1)
	for n, before := range b.earlier {
		v := b.delta[n]
		b.delta[n] = max(min(v, before), 0) + min(max(v, before), 0)
	}
	return b.delta
}

// valueAt sets dst to a series' value at a tick. Steady motion is carried on for up to beyond ticks past the last sample.
func (b *blender) valueAt(dst []float64, s *series[float64], tick, beyond float64) {
	i, j, share := s.around(tick)
	from, to := s.sample(i), s.sample(j)
	copy(dst, from)
	if past := min(tick-float64(s.lastTick()), beyond); past > 0 {
		b.add(dst, b.steadyVelocity(s), past)
	}
	if i == j || b.jumps(from, to, s.span(j)) {
		return
	}
	for n, isAngle := range b.angles {
		if isAngle {
			wire.LerpAngle(&dst[n], from[n], to[n], share)
		} else {
			wire.Lerp(&dst[n], from[n], to[n], share)
		}
	}
	for _, n := range b.rotations {
		q := quatAt(from, n)
		wire.LerpQuat(&q, q, quatAt(to, n), share)
		putQuat(dst, n, q)
	}
}

// shift moves all of a series by the same amount, so that it ends on a value.
func (b *blender) shift(s *series[float64], to []float64) {
	b.difference(b.delta, s.last(), to)
	for i := range len(s.ticks) - 1 {
		b.add(s.sample(i), b.delta, 1)
	}
	copy(s.last(), to)
}
