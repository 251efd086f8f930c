package main

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
)

// meterStep is what tick times are rounded to, which keeps a long run's counts small.
const meterStep = 10 * time.Microsecond

// A tickMeter times a server's ticks while the bots play. Read it once the server has stopped.
type tickMeter struct {
	first, last time.Time
	ticks       int
	counts      map[time.Duration]int
}

// newTickMeter counts the ticks up to the first that begins after duration, so that
// a stall at the end lowers the rate. The very first, which takes in the whole map, is not timed.
func newTickMeter(server *tickwire.Server, duration time.Duration) (*tickMeter, error) {
	m := &tickMeter{counts: map[time.Duration]int{}}
	var end time.Time
	return m, server.World().AddSystem(ecs.System{Name: "meter", Side: ecs.ServerSide, Run: func(*ecs.World) {
		now, previous := time.Now(), server.Stats()
		switch {
		case previous.Ticks == 0:
			end = now.Add(duration)
			m.first, m.last = now, now
		case m.last.Before(end):
			m.last = now
			m.ticks++
			if previous.Ticks > 1 {
				m.counts[(previous.Receive+previous.Simulate+previous.Send).Round(meterStep)]++
			}
		}
	}})
}

func (m *tickMeter) rate() float64 {
	if !m.last.After(m.first) {
		return 0
	}
	return math.Round(100*float64(m.ticks)/m.last.Sub(m.first).Seconds()) / 100
}

// percentile is in milliseconds.
func (m *tickMeter) percentile(p int) float64 {
	timed, seen := m.ticks-1, 0
	for _, took := range slices.Sorted(maps.Keys(m.counts)) {
		seen += m.counts[took]
		if 100*seen >= p*timed {
			return float64(took) / float64(time.Millisecond)
		}
	}
	return 0
}
