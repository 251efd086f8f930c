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
}

// A sighting is when state from one of the server's ticks arrived.
type sighting struct {
	tick ecs.Tick
	at   time.Time
}

func tickRate(from, to sighting) float64 {
	if from.tick == 0 || !to.at.After(from.at) {
		return 0
	}
	return rounded(float64(to.tick-from.tick) / to.at.Sub(from.at).Seconds())
}

// sample adds the figures since the last one to the timeline. The last one also ends play.
func (r *runner) sample(last bool) Sample {
	t, connected := &r.timeline, 0
	r.paused(func() {
		for _, w := range r.workers {
			w.playing = !last
			if w.first.tick != 0 && (t.first.tick == 0 || w.first.at.Before(t.first.at)) {
				t.first = w.first
			}
		}
		r.collect(&t.recent)
		for _, b := range r.seats {
			if b != nil && b.connected {
				connected++
			}
		}
	})
	if t.last.tick == 0 {
		t.last = t.first
	}
	newest, all := sighting{r.total.newest, r.total.newestAt}, t.recent.all()
	s := Sample{
		Seconds: rounded(time.Since(r.start).Seconds()), Connected: connected,
		ServerTickHz: tickRate(t.last, newest), BytesPerTick: all.BytesPerTick, LossPct: t.recent.lossPct(),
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
