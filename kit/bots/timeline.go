package bots

import (
	"cmp"
	"time"
)

// A timeline keeps at most maxSamples, by halving their number and their rate when it is full.
type timeline struct {
	samples  []Sample
	recent   totals // since the last sample
	taken    int
	halvings int
	// counts has what lies behind each of the samples, if the run is a segment.
	counts      []sampleCounts
	keepsCounts bool
	// second numbers the newest sample, in the same way in every segment.
	second int

	clock serverClock
	// lostTime is the end of the run in which no bot heard the server, which counts as time without ticks.
	lostTime time.Duration
}

// A serverClock follows the server's ticks from the first state that any bot had to the last. It
// can't simply run until the end of play, since a view in which nothing changes is sent no state.
// If the bots are on several servers, it runs at the mean of the rates that they see.
type serverClock struct {
	until time.Time
	span  time.Duration
	ticks float64
}

// advance takes in what the bots have seen lately, and returns the part of the clock that it adds.
func (c *serverClock) advance(recent *totals) (added serverClock) {
	c.until = cmp.Or(c.until, recent.firstStateAt)
	if recent.tickTime <= 0 {
		return added
	}
	added.span = recent.lastStateAt.Sub(c.until)
	added.ticks = float64(recent.tickSteps) * added.span.Seconds() / recent.tickTime.Seconds()
	c.until, c.span, c.ticks = recent.lastStateAt, c.span+added.span, c.ticks+added.ticks
	return added
}

// rate returns the ticks a second over the clock's span, and through the silence that followed it.
func (c *serverClock) rate(silence time.Duration) float64 {
	if c.span <= 0 {
		return 0
	}
	return rounded(c.ticks / (c.span + silence).Seconds())
}

// ordinaryGap is the least time between packets that counts as silence in a rate. Two ticks count, if they are longer.
const ordinaryGap = 250 * time.Millisecond

// silenceAt returns how long no bot had heard the server at a time, or zero if that is ordinary.
func (r *runner) silenceAt(now time.Time) time.Duration {
	silence := r.silence.silenceAt(now)
	if silence < max(ordinaryGap, 2*r.total.interval) {
		return 0
	}
	return silence
}

// sample adds the figures since the last one to the timeline. The last one also ends play.
func (r *runner) sample(last bool) Sample {
	t, connected, travelling := &r.timeline, 0, 0
	var silence time.Duration
	r.paused(func() {
		now := time.Now()
		for _, w := range r.workers {
			w.playing = !last
		}
		r.collect(&t.recent)
		for _, b := range r.seats {
			if b == nil || !b.connected {
				continue
			}
			connected++
			if b.travelling() {
				travelling++
			}
			if last {
				b.expectConfirmation(now)
			}
		}
		if travelling == 0 || travelling < connected { // or else nobody is there to hear a server
			silence = r.silenceAt(now)
		}
		t.lostTime = silence
		if r.allLost() { // play stops early, but the rate is that of the whole run
			t.lostTime = max(silence, r.silenceAt(r.start.Add(r.cfg.Duration)))
		}
	})
	added := t.clock.advance(&t.recent)
	s := t.recent.sample(rounded(time.Since(r.start).Seconds()), connected, added.rate(silence))
	t.second++
	if !last { // a stall may have skipped some
		t.second = max(t.second, int(s.Seconds))
	}
	t.keep(s)
	t.recent = totals{}
	return s
}

// sample summarises totals that cover one second.
func (l *totals) sample(seconds float64, connected int, serverTickHz float64) Sample {
	all := l.all()
	return Sample{
		Seconds: seconds, Connected: connected, ServerTickHz: serverTickHz, BytesPerTick: all.BytesPerTick, LossPct: l.lossPct(),
		RTTMs: all.RTTMs, StateAgeMs: all.StateAgeMs, InputAckMs: all.InputAckMs, TickLateMs: l.lateness.distribution(),
	}
}

// keep adds the sample that summarises t.recent.
func (t *timeline) keep(s Sample) {
	if len(t.samples) == maxSamples {
		t.samples, t.counts = everyOther(t.samples), everyOther(t.counts)
		t.halvings++
	}
	if t.taken%(1<<t.halvings) == 0 {
		t.samples = append(t.samples, s)
		if t.keepsCounts {
			t.counts = append(t.counts, t.recent.sampleCounts(t.second))
		}
	}
	t.taken++
}

func everyOther[T any](list []T) []T {
	for i := range len(list) / 2 {
		list[i] = list[2*i]
	}
	return list[:len(list)/2]
}
