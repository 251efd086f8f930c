package protocol

import "github.com/tickwire/tickwire/ecs"

// An Interval says how often the entities of the public deltas that follow it in its packet are sent: a change to
// one may wait for up to so many ticks, less 1. A packet starts with an interval of 1. It matters only for drawing.
//
//	u8  242
//	u8  ticks, from 1
type Interval struct{ Ticks ecs.Tick }

// IntervalLen is the length of an [Interval].
const IntervalLen = 2

// Append appends the record. Its ticks must be at most 255.
func (i Interval) Append(dst []byte) []byte { return append(dst, intervalByte, byte(i.Ticks)) }

// Interval parses a record of [KindInterval].
func (r *Reader) Interval(i *Interval) error {
	r.byte()
	i.Ticks = ecs.Tick(r.byte())
	if !r.failed && i.Ticks == 0 {
		return Malformed("an interval of no ticks")
	}
	return r.err()
}
