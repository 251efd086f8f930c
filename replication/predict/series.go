package predict

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A series is the recent values of something by the server's tick, oldest first.
// Each sample is the same number of elements.
type series[T any] struct {
	ticks  []ecs.Tick
	values []T
	width  int
}

func (s *series[T]) sample(i int) []T   { return s.values[i*s.width : (i+1)*s.width] }
func (s *series[T]) last() []T          { return s.sample(len(s.ticks) - 1) }
func (s *series[T]) lastTick() ecs.Tick { return s.ticks[len(s.ticks)-1] }

// restart makes a sample the only one. The value may be one of the series' own.
func (s *series[T]) restart(tick ecs.Tick, value []T) {
	s.ticks, s.values, s.width = append(s.ticks[:0], tick), append(s.values[:0], value...), len(value)
}

// dropFrom drops the samples of a tick and later.
func (s *series[T]) dropFrom(tick ecs.Tick) {
	n := len(s.ticks)
	for n > 0 && s.ticks[n-1] >= tick {
		n--
	}
	s.ticks, s.values = s.ticks[:n], s.values[:n*s.width]
}

// put makes a sample the last. Nothing before horizon will be asked for.
func (s *series[T]) put(tick ecs.Tick, value []T, horizon float64) {
	s.dropFrom(tick)
	s.makeRoom(horizon)
	s.ticks, s.values, s.width = append(s.ticks, tick), append(s.values, value...), len(value)
}

// restUntil records that the last value still held at a tick, unless the series has got that far.
func (s *series[T]) restUntil(tick ecs.Tick, horizon float64) {
	if len(s.ticks) > 0 && tick > s.lastTick() {
		s.makeRoom(horizon)
		s.ticks, s.values = append(s.ticks, tick), append(s.values, s.last()...)
	}
}

// makeRoom drops old samples only when that frees half of the room, so that its cost stays constant.
// It keeps at least two, which with the next are enough to tell whether a motion is steady.
func (s *series[T]) makeRoom(horizon float64) {
	if half := len(s.ticks) / 2; len(s.ticks) == cap(s.ticks) && half > 1 && float64(s.ticks[half]) <= horizon {
		s.ticks, s.values = slices.Delete(s.ticks, 0, half), slices.Delete(s.values, 0, half*s.width)
	}
}

// around returns the samples on each side of a tick, and its share of the way between them.
// Outside the series they are both the nearest sample.
func (s *series[T]) around(tick float64) (from, to int, share float64) {
	to = len(s.ticks) - 1
	for to > 0 && float64(s.ticks[to-1]) >= tick {
		to--
	}
	if to == 0 || tick >= float64(s.ticks[to]) {
		return to, to, 1
	}
	return to - 1, to, (tick - float64(s.ticks[to-1])) / s.span(to)
}

// span returns the ticks that lead up to a sample from the one before.
func (s *series[T]) span(i int) float64 { return float64(s.ticks[i] - s.ticks[i-1]) }
