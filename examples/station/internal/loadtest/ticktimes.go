package loadtest

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
)

// tickTimeStep is what tick times are rounded to, which keeps a long run's counts small.
const tickTimeStep = 10 * time.Microsecond

// A tickTimer times a server's ticks while the bots play. Read it once the server has stopped.
type tickTimer struct {
	first, last time.Time
	ticks       int
	// counts says how many ticks took each length of time.
	counts map[time.Duration]int
}

// measureTicks counts the ticks up to the first that begins after duration, so that
// a stall at the end lowers the rate. The very first, which takes in the whole map, is not timed.
func measureTicks(server *tickwire.Server, duration time.Duration) (*tickTimer, error) {
	t := &tickTimer{counts: map[time.Duration]int{}}
	var end time.Time
	return t, server.World().AddSystem(ecs.System{Name: "tick timer", Side: ecs.ServerSide, Run: func(*ecs.World) {
		now, previous := time.Now(), server.Stats()
		switch {
		case previous.Ticks == 0:
			end = now.Add(duration)
			t.first, t.last = now, now
		case t.last.Before(end):
			t.last = now
			t.ticks++
			if previous.Ticks > 1 {
				t.counts[(previous.Receive+previous.Simulate+previous.Send).Round(tickTimeStep)]++
			}
		}
	}})
}

// rate returns the ticks a second, to two decimal places.
func (t *tickTimer) rate() float64 {
	if !t.last.After(t.first) {
		return 0
	}
	return math.Round(100*float64(t.ticks)/t.last.Sub(t.first).Seconds()) / 100
}

// percentile returns the time in milliseconds within which p percent of the ticks were done.
func (t *tickTimer) percentile(p int) float64 {
	timed, seen := t.ticks-1, 0
	for _, took := range slices.Sorted(maps.Keys(t.counts)) {
		seen += t.counts[took]
		if 100*seen >= p*timed {
			return float64(took) / float64(time.Millisecond)
		}
	}
	return 0
}
