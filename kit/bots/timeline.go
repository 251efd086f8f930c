package bots

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// A timeline keeps at most maxSamples, by halving their number and their rate when it is full.
type timeline struct {
	samples  []Sample
	recent   ledger // since the last sample
	taken    int
	halvings int

	first, last sighting
	// lostTime is the end of the run in which no bot heard the server, which counts as time without ticks.
	lostTime time.Duration
}

// A sighting is when state from one of the server's ticks arrived.
type sighting struct {
	tick ecs.Tick
	at   time.Time
}

// tickRate returns the ticks a second between two sightings, and through the silence that followed the second.
//
// It can't simply run until the end of play, since a view in which nothing changes is sent no state.
func tickRate(from, to sighting, silence time.Duration) float64 {
	if from.tick == 0 || !to.at.After(from.at) {
		return 0
	}
	return rounded(float64(to.tick-from.tick) / (to.at.Sub(from.at) + silence).Seconds())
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
	t, connected := &r.timeline, 0
	var silence time.Duration
	r.paused(func() {
		now := time.Now()
		for _, w := range r.workers {
			w.playing = !last
			if w.first.tick != 0 && (t.first.tick == 0 || w.first.at.Before(t.first.at)) {
				t.first = w.first
			}
		}
		r.collect(&t.recent)
		for _, b := range r.seats {
			if b == nil || !b.connected {
				continue
			}
			connected++
			if last {
				b.expectConfirmation(now)
			}
		}
		silence = r.silenceAt(now)
		t.lostTime = silence
		if r.allLost() { // play stops early, but the rate is that of the whole run
			t.lostTime = max(silence, r.silenceAt(r.start.Add(r.cfg.Duration)))
		}
	})
	if t.last.tick == 0 {
		t.last = t.first
	}
	newest, all := sighting{r.total.newest, r.total.newestAt}, t.recent.all()
	s := Sample{
		Seconds: rounded(time.Since(r.start).Seconds()), Connected: connected,
		ServerTickHz: tickRate(t.last, newest, silence), BytesPerTick: all.BytesPerTick, LossPct: t.recent.lossPct(),
		RTTMs: all.RTTMs, StateAgeMs: all.StateAgeMs, InputAckMs: all.InputAckMs,
		TickLateMs: t.recent.lateness.distribution(),
	}
	t.last, t.recent = newest, ledger{}
	t.keep(s)
	return s
}

func (t *timeline) keep(s Sample) {
	if len(t.samples) == maxSamples {
		for i := range maxSamples / 2 {
			t.samples[i] = t.samples[2*i]
		}
		t.samples = t.samples[:maxSamples/2]
		t.halvings++
	}
	if t.taken%(1<<t.halvings) == 0 {
		t.samples = append(t.samples, s)
	}
	t.taken++
}
