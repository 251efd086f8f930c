package prediction

import (
	"math"
	"time"
)

// A tempo measures when a server really ticks. The server does that itself, since a client could not
// tell its hitches from the network's. Times are in nominal ticks since the first tick.
type tempo struct {
	tickRate int
	first    time.Time
	// times is a ring of the times of the last three blocks of ticks.
	times []float64
	count int // of ticks so far
	// steady is how many of the last intervals belong to the present rate.
	steady int
	// rate is the real ticks per nominal tick.
	rate float64
}

const (
	// The rate is measured over three blocks of ticks, so that one with a hitch is outvoted.
	tempoBlock    = 400 * time.Millisecond
	minTempoBlock = 4
	// Lengths that differ by less than this share count as the same pace.
	paceTolerance = 0.15
	// changeTicks in a row at another pace start a new measurement. So do recoveryTicks at
	// the nominal one, since inputs are late until the clients know of that.
	changeTicks, recoveryTicks = 6, 2
	// A rate within nominalTolerance of 1 is taken for 1.
	nominalTolerance = 0.02
	minRate, maxRate = 1.0 / 16, 8.0
	// maxBurst is the most ticks by which a server is expected to catch up at once.
	maxBurst = 4
)

func newTempo(tickRate int) tempo {
	block := max(int(math.Round(Ticks(tempoBlock, tickRate))), minTempoBlock)
	return tempo{tickRate: tickRate, times: make([]float64, 3*block+1), rate: 1}
}

// ago returns the time of the tick that was n before the newest.
func (t *tempo) ago(n int) float64 { return t.times[(t.count-1-n)%len(t.times)] }

// add takes the time of a tick.
func (t *tempo) add(now time.Time) {
	if t.count == 0 {
		t.first, t.count = now, 1
		return
	}
	at := Ticks(now.Sub(t.first), t.tickRate)
	if back := t.ago(0) - at; back > 0 {
		t.first, at = t.first.Add(-durationOf(back, t.tickRate)), t.ago(0)
	}
	t.times[t.count%len(t.times)] = at
	t.count++
	t.steady = min(t.steady+1, len(t.times)-1)

	period := 1 / t.rate
	shortest, longest := t.intervals(min(recoveryTicks, t.steady))
	if t.steady >= recoveryTicks && !samePace(period, 1) && samePace(shortest, 1) && samePace(longest, 1) {
		t.steady, t.rate = recoveryTicks, 1
	}
	if t.steady < changeTicks {
		return
	}
	shortest, longest = t.intervals(changeTicks)
	period = 1 / t.rate
	if shortest > period*(1+paceTolerance) || longest < period*(1-paceTolerance) && shortest > longest/2 {
		t.steady = changeTicks
	}
	t.measure()
}

func samePace(a, b float64) bool { return math.Abs(a-b) <= paceTolerance*b }

// intervals returns the extremes of the last n times between ticks.
func (t *tempo) intervals(n int) (shortest, longest float64) {
	shortest = math.Inf(1)
	for i := range n {
		interval := t.ago(i) - t.ago(i+1)
		shortest, longest = min(shortest, interval), max(longest, interval)
	}
	return shortest, longest
}

// measure sets the rate from three blocks of ticks: their mean if they agree, or else their median.
// A slow server that is gathering speed is taken at its newest, since to underrate it makes inputs late.
func (t *tempo) measure() {
	n := t.steady / 3
	ticks := float64(n)
	a, b, c := t.ago(0)-t.ago(n), t.ago(n)-t.ago(2*n), t.ago(2*n)-t.ago(3*n)
	isNominal := func(length float64) bool { return math.Abs(length-ticks) < nominalTolerance*ticks }
	length := max(min(a, b), min(max(a, b), c))
	switch {
	case isNominal(length):
	case length > ticks && a < b && b < c:
		length = max(a, ticks)
	case samePace(a, length) && samePace(b, length) && samePace(c, length):
		length = (a + b + c) / 3
	}
	switch {
	case isNominal(length):
		t.rate = 1
	case length > 0:
		t.rate = min(max(ticks/length, minRate), maxRate)
	}
}

// behind returns how many ticks the newest tick was later than the recent ones promised. The server may make those up at once.
func (t *tempo) behind() float64 {
	most := 0.0
	for n := 1; n <= min(t.steady, len(t.times)/3); n++ {
		most = max(most, (t.ago(0)-t.ago(n))*t.rate-float64(n))
	}
	return min(most, maxBurst)
}

// readAt returns when the newest tick would have read its messages, had it not been held up.
func (t *tempo) readAt() float64 {
	if t.count == 1 {
		return 0
	}
	return min(t.ago(0), t.ago(1)+1/t.rate)
}
