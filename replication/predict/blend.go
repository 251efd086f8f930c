package predict

import (
	"math"

	"github.com/tickwire/tickwire/codegen/wire"
)

// A blender does the arithmetic on one kind of value that is drawn. Each kind is a list of numbers:
// X, Y and the angle of a transform, or the lerp fields of a component.
type blender struct {
	// angles says which numbers turn the short way round.
	angles []bool
	// teleport is the distance in one tick past which a transform jumps. It is zero for lerp fields, which never do.
	teleport float64
}

// newValue returns room for one value.
func (b *blender) newValue() []float64 { return make([]float64, len(b.angles)) }

// change returns how far one number is from another. It is zero unless both are finite.
func (b *blender) change(i int, from, to []float64) float64 {
	d := to[i] - from[i]
	switch {
	case math.IsNaN(d) || math.IsInf(d, 0):
		return 0
	case b.angles[i] && math.Abs(d) > math.Pi:
		return math.Remainder(d, 2*math.Pi)
	}
	return d
}

// length returns the size of a position, a move or a velocity. It is zero for lerp fields.
func (b *blender) length(v []float64) float64 {
	if b.teleport == 0 {
		return 0
	}
	return math.Hypot(v[0], v[1])
}

// jumps reports whether a move that took some ticks is a teleport.
func (b *blender) jumps(from, to []float64, ticks float64) bool {
	if b.teleport == 0 {
		return false
	}
	x, y, most := to[0]-from[0], to[1]-from[1], b.teleport*ticks
	return x*x+y*y > most*most
}

// velocity returns the change in a tick of one number, on the way to a sample. It is zero for the first, and for a teleport.
func (b *blender) velocity(s *series[float64], sample, i int) float64 {
	if sample < 1 || b.jumps(s.sample(sample-1), s.sample(sample), s.span(sample)) {
		return 0
	}
	return b.change(i, s.sample(sample-1), s.sample(sample)) / s.span(sample)
}

// steadyVelocity returns the velocity that a number has kept up over the last two updates:
// the lesser of the two, or zero if they differ in direction. So a single step is not carried on.
func (b *blender) steadyVelocity(s *series[float64], i int) float64 {
	last := len(s.ticks) - 1
	v, before := b.velocity(s, last, i), b.velocity(s, last-1, i)
	return max(min(v, before), 0) + min(max(v, before), 0)
}

// valueAt sets dst to a series' value at a tick. Steady motion is carried on for up to beyond ticks past the last sample.
func (b *blender) valueAt(dst []float64, s *series[float64], tick, beyond float64) {
	i, j, share := s.around(tick)
	from, to := s.sample(i), s.sample(j)
	copy(dst, from)
	if past := min(tick-float64(s.lastTick()), beyond); past > 0 {
		for n := range dst {
			dst[n] += past * b.steadyVelocity(s, n)
		}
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
}

// shift moves all of a series by the same amount, so that it ends on a value.
func (b *blender) shift(s *series[float64], to []float64) {
	for n := range to {
		d := b.change(n, s.last(), to)
		for i := n; d != 0 && i < len(s.values); i += s.width {
			s.values[i] += d
		}
	}
	copy(s.last(), to)
}
