package sender

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A waitList yields ranked items by their scores, as the send queue does, without scoring them all on every tick.
// Among items of one priority the oldest always has the highest score, so it keeps a heap by age for each, and compares only their tops.
type waitList struct {
	classes []priorityClass // none is empty
	len     int
	// origin is the tick that ages count from, so that they stay exact as floats.
	origin ecs.Tick
}

// A priorityClass holds the items whose priorities agree in their exponent and the first bits of their mantissa.
type priorityClass struct {
	key   uint32
	byAge sendHeap
}

// classShift keeps 4 bits of the mantissa: enough to tell every distance apart, while any weights make only a few hundred classes.
const classShift = 23 - 4

func (l *waitList) add(send pendingSend) {
	if l.len == 0 {
		l.origin = send.queued
	}
	l.len++
	key := math.Float32bits(send.priority) >> classShift
	n := slices.IndexFunc(l.classes, func(c priorityClass) bool { return c.key == key })
	if n < 0 {
		n, l.classes = len(l.classes), append(l.classes, priorityClass{key: key})
	}
	send.score = float32(int64(l.origin) - int64(send.queued))
	l.classes[n].byAge = l.classes[n].byAge.push(send)
}

// takeAbove removes the item with the highest score, if that is above a bar, and returns it with its score.
func (l *waitList) takeAbove(bar float32, now ecs.Tick) (best pendingSend, ok bool) {
	from := -1
	for n := range l.classes {
		if top := l.classes[n].byAge[0]; top.scoreAt(top.priority, now) > bar {
			bar, from, best = top.scoreAt(top.priority, now), n, top
		}
	}
	if from < 0 {
		return best, false
	}
	best.score = bar
	l.len--
	class := &l.classes[from]
	class.byAge = class.byAge.pop()
	if len(class.byAge) == 0 {
		l.classes = slices.Delete(l.classes, from, from+1)
	}
	return best, true
}

// appendAll appends the items, in no useful order.
func (l *waitList) appendAll(dst []pendingSend) []pendingSend {
	for _, class := range l.classes {
		dst = append(dst, class.byAge...)
	}
	return dst
}
