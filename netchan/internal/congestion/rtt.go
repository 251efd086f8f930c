package congestion

import "time"

const (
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
	jitter         time.Duration
	latest, change time.Duration // the last sample, and the step to it
}

// add takes a sample. It counts towards the jitter only if this connection is not keeping a queue of its own.
func (r *roundTrip) add(rtt time.Duration, unloaded bool) {
	r.deviation += ((rtt - r.smoothed).Abs() - r.deviation) / 8
	r.smoothed = max(r.smoothed+(rtt-r.smoothed)/4, minRTT)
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
	r.latest, r.change = rtt, change
}

// allowance returns the delay that jitter may add under load. What ticks would scatter
// does not count, and nor does the time that a full packet may take on the line at a rate.
func (r *roundTrip) allowance(tick time.Duration, rate float64) time.Duration {
	if r.jitter <= tick/8 {
		return 0
	}
	packetTime := time.Duration(packetSize / rate * float64(time.Second))
	return min(jitterWeight*max(r.jitter-max(tick/8, packetTime/4), 0), maxJitterAllowance)
}
