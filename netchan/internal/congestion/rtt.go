package congestion

import "time"

const (
	// rttSamples is about how many samples the round trip is smoothed over.
	rttSamples = 4
	// Jitter delays more under load, since a late packet holds up those behind it.
	// So α grows by jitterWeight times the jitter, up to maxJitterAllowance.
	jitterWeight       = 6
	maxJitterAllowance = 150 * time.Millisecond
)

// roundTrip follows the round trip and its scatter.
type roundTrip struct {
	smoothed  time.Duration // over a few ticks
	deviation time.Duration // the mean distance of a sample from that
	// jitter is the mean size of the steps that the next sample takes back. A queue that fills or drains makes none.
	jitter, coarseJitter time.Duration
	latest, change       time.Duration // the last sample, and the step to it
}

// add takes a sample. Unloaded says that this connection is not keeping a queue of its own,
// and step is how much one would move the round trip at a time: a tick, or a packet's time on the line.
func (r *roundTrip) add(rtt time.Duration, unloaded bool, step time.Duration) {
	r.deviation += ((rtt - r.smoothed).Abs() - r.deviation) / 8
	r.smoothed = max(r.smoothed+(rtt-r.smoothed)/rttSamples, minRTT)
	change, zigzag := rtt-r.latest, time.Duration(0)
	if r.latest == 0 {
		change = 0
	}
	if (change < 0) != (r.change < 0) {
		zigzag = min(change.Abs(), r.change.Abs())
	}
	if unloaded {
		r.jitter += (zigzag - r.jitter) / 16
	}
	// Under load only what is larger than such a step counts. That is rarer, and counts double.
	if zigzag < 3*step/2 {
		zigzag = 0
	}
	r.coarseJitter += (2*zigzag - r.coarseJitter) / 64
	r.latest, r.change = rtt, change
}

// allowance returns the delay that jitter may add under load. What ticks would scatter
// does not count, and nor does the time that a full packet may take on the line at a rate.
func (r *roundTrip) allowance(tick time.Duration, rate float64) time.Duration {
	jitter := max(r.jitter, r.coarseJitter)
	if jitter <= tick/8 {
		return 0
	}
	return min(jitterWeight*max(jitter-max(tick/8, packetTime(rate)/4), 0), maxJitterAllowance)
}

// packetTime returns how long a full packet takes at a rate.
func packetTime(rate float64) time.Duration {
	return time.Duration(packetSize / max(rate, alphaMinRate) * float64(time.Second))
}
