package ecs

import (
	"cmp"
	"container/heap"
	"slices"
)

// TimerConfig describes a function to run after a number of ticks.
type TimerConfig struct {
	// Name appears in the report of a panic. The default is "timer".
	Name string
	// After is the number of ticks until the first run. Zero means Every, or
	// the next tick if that is zero too.
	After Tick
	// Every is the number of ticks between runs. Zero means one run only.
	Every Tick
	// Entity, if set, ties the timer to an entity: it stops counting while the entity is paused and stops when the
	// entity is deleted.
	Entity Entity
	Run    func(*World)
}

// Timer is a started timer. Timers are neither replicated nor saved.
type Timer struct {
	config TimerConfig
	world  *World // nil once it has stopped
	serial uint64 // orders the timers of one tick
	due    uint64 // the tick of the next run; while frozen, the ticks that remain
	place  int    // in the heap, or frozen
	rank   int    // among its entity's timers
}

const frozen = -1

// StartTimer starts a timer. RunSystems runs the due ones ahead of the systems,
// those of one tick in the order in which they were started. A timer tied to
// an entity that is not alive never runs.
func (w *World) StartTimer(config TimerConfig) *Timer {
	if config.Run == nil {
		panic("ecs: StartTimer needs a Run function")
	}
	config.Name = cmp.Or(config.Name, "timer")
	q := &w.timers
	q.started++
	t := &Timer{config: config, serial: q.started, place: frozen}
	t.due = uint64(cmp.Or(config.After, config.Every, 1))
	if e := config.Entity; !e.IsZero() {
		if !w.Alive(e) {
			return t
		}
		if q.byEntity == nil {
			q.byEntity = map[Entity][]*Timer{}
		}
		t.rank = len(q.byEntity[e])
		q.byEntity[e] = append(q.byEntity[e], t)
	}
	t.world = w
	if !w.IsPaused(config.Entity) {
		q.resume(t, w.tick)
	}
	return t
}

// Stop cancels the timer, and reports whether it was still due to run. It may be called on a nil Timer, and from the
// timer's own function.
func (t *Timer) Stop() bool {
	if t == nil || t.world == nil {
		return false
	}
	q := &t.world.timers
	t.world = nil
	if t.place != frozen {
		heap.Remove(&q.running, t.place)
	}
	q.untie(t)
	return true
}

// untie takes a timer out of its entity's list, if that has one.
func (q *timerQueue) untie(t *Timer) {
	e := t.config.Entity
	timers := q.byEntity[e]
	last := len(timers) - 1
	if last <= 0 {
		delete(q.byEntity, e)
		return
	}
	timers[last].rank, timers[t.rank] = t.rank, timers[last]
	q.byEntity[e] = slices.Delete(timers, last, last+1)
}

func (w *World) runTimers() error {
	q := &w.timers
	for len(q.running) > 0 && q.running[0].due <= uint64(w.tick) {
		t := q.running[0]
		if t.config.Every == 0 {
			t.Stop()
		} else {
			t.due = uint64(w.tick) + uint64(t.config.Every)
			heap.Fix(&q.running, 0)
		}
		if err := w.Protect(t.config.Name, func() { t.config.Run(w) }); err != nil {
			return err
		}
	}
	return nil
}

type timerQueue struct {
	running  timerHeap
	byEntity map[Entity][]*Timer
	started  uint64
}

func (q *timerQueue) resume(t *Timer, now Tick) {
	t.due += uint64(now)
	heap.Push(&q.running, t)
}

func (q *timerQueue) freeze(e Entity, now Tick) {
	for _, t := range q.byEntity[e] {
		heap.Remove(&q.running, t.place)
		t.due -= min(t.due, uint64(now))
	}
}

func (q *timerQueue) thaw(e Entity, now Tick) {
	for _, t := range q.byEntity[e] {
		q.resume(t, now)
	}
}

func (q *timerQueue) stopAll(e Entity) {
	timers := q.byEntity[e]
	delete(q.byEntity, e)
	for _, t := range timers {
		t.Stop()
	}
}

// timerHeap is a heap.Interface with the next timer to run on top.
type timerHeap []*Timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	if h[i].due != h[j].due {
		return h[i].due < h[j].due
	}
	return h[i].serial < h[j].serial
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.place = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	t.place = frozen
	*h = slices.Delete(*h, last, last+1)
	return t
}
