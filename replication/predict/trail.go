package predict

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A trail is what a client knows of one entity's transform, or of one component's lerp fields.
//
// One rule keeps the picture continuous. Before anything changes how a trail is drawn, it is held:
// the value on screen is noted. When the changes are over it is resumed, and an ease hides the difference.
type trail struct {
	series[float64]
	entity ecs.Entity
	// parent is the frame that all the samples of a transform are in, and wasMap is set once a map has been deleted.
	parent ecs.Entity
	wasMap bool

	// predicted says which of the two times it is drawn in.
	predicted bool
	// version is that of the server's state when the trail was last predicted.
	version ecs.Tick
	lag     lag
	// beyond is how many ticks past the last sample it may be extrapolated.
	beyond float64
	// unsure is set if it seems to have stopped, but a lost packet may have moved it on.
	unsure bool
	// moving is set while it is in its layer's list of that name.
	moving bool
	// removed is set once its component has gone, which was at the time removedAt.
	removed   bool
	removedAt float64
	// removedOn is the world's own tick of that. A tick's first packet is applied before the timeline moves on, so removedAt alone may seem to be now.
	removedOn ecs.Tick
	// lapsed is set if it has come back after a time. Its samples are then out of date, even if a change of kind removes it again.
	lapsed bool
	// remade is set from when its entity is spawned again until its next sample.
	remade bool

	hold  hold
	eases []ease
	// offsets has a value for each ease.
	offsets []float64
}

// A hold is how a trail was being drawn before the changes in progress.
type hold struct {
	active bool
	at     float64
	// shown is the value at that time, and speed the size of each number's velocity.
	shown, speed []float64
	// ticks is how much of the entity's own motion the changes can skip or repeat.
	ticks float64
	// reframed is set if it has a new parent, and drift is how far that alone has moved the picture.
	reframed bool
	drift    float64
}

// An ease is an offset that shrinks evenly to nothing. Its times are in seconds.
type ease struct{ start, end float64 }

const (
	// minEase is the seconds that an ease takes, unless it has to be slower.
	minEase = 0.3
	// negligible is the largest difference that is not worth an ease.
	negligible = 1e-9
)

// draw sets dst to the value to draw.
func (l *layer) draw(dst []float64, t *trail, now float64) {
	if t.hold.active {
		copy(dst, t.hold.shown)
		return
	}
	l.valueAt(dst, &t.series, l.tickOf(t, now), t.beyond)
	for i, e := range t.eases {
		left := min(max((e.end-now)/(e.end-e.start), 0), 1)
		l.add(dst, t.offsets[i*len(dst):], left)
	}
}

// holdTrail notes how a trail is drawn, before a change that can skip or repeat some ticks of its motion.
func (l *layer) holdTrail(t *trail, ticks float64) {
	h := &t.hold
	if h.active {
		h.ticks = max(h.ticks, ticks)
		return
	}
	l.draw(h.shown, t, l.time.changeAt)
	*h = hold{active: true, at: l.time.changeAt, shown: h.shown, speed: h.speed, ticks: ticks}
	clear(h.speed)
	l.noteSpeed(t)
	l.held = append(l.held, t)
}

// noteSpeed raises the speeds of a hold to those with which the trail ends, unless it has come to rest.
func (l *layer) noteSpeed(t *trail) {
	if t.beyond == 0 {
		return
	}
	l.velocity(l.delta, &t.series, len(t.ticks)-1)
	for n, v := range l.delta {
		t.hold.speed[n] = max(t.hold.speed[n], math.Abs(v))
	}
}

// snap lets a trail jump to where its samples put it.
func (t *trail) snap() {
	t.hold.active, t.eases, t.offsets = false, t.eases[:0], t.offsets[:0]
}

// resume ends a hold with an ease from what was shown, unless the difference is a teleport.
func (l *layer) resume(t *trail) {
	h, gap := &t.hold, l.scratch
	h.active = false
	t.dropEasesOver(h.at)
	l.draw(l.value, t, h.at)
	l.difference(gap, l.value, h.shown)
	if !slices.ContainsFunc(gap, func(d float64) bool { return math.Abs(d) > negligible }) {
		return
	}
	l.noteSpeed(t)
	// A long way in its parent's frame is no teleport if the parent's own correction makes up for it.
	if most := l.teleport + l.length(h.speed)*h.ticks + h.drift; l.length(gap) > most && l.tree.gapInWorld(t) > most {
		t.snap()
		return
	}
	t.eases = append(t.eases, ease{h.at, h.at + max(minEase, l.easeTicks(h, gap)/l.time.rate)})
	t.offsets = append(t.offsets, gap...)
}

// easeTicks returns how long it takes to close a gap in time at half the speed of the motion
// itself, so that nothing is drawn going backwards. It is zero for a gap of another kind.
func (l *layer) easeTicks(h *hold, gap []float64) float64 {
	// Speeds are measured between rounded samples, so a gap in time may seem this much longer than it is.
	const margin = 1.5
	ticks := 0.0
	if h.reframed {
		ticks = l.time.lead()
	}
	for n, speed := range h.speed {
		if size := math.Abs(gap[n]); size < margin*speed*h.ticks {
			ticks = max(ticks, size/speed)
		}
	}
	return 2 * ticks
}

func (t *trail) dropEasesOver(now float64) {
	for i := len(t.eases) - 1; i >= 0; i-- {
		if t.eases[i].end <= now {
			t.eases, t.offsets = slices.Delete(t.eases, i, i+1), slices.Delete(t.offsets, i*t.width, (i+1)*t.width)
		}
	}
}
