package congestion

import "time"

const (
	// baseLifetime is the least time for which the lowest round trip is remembered.
	baseLifetime = 10 * time.Second
	// probeInterval is how often a connection that fills its path lets the queue drain. It is
	// shorter than baseLifetime, so that the others on the line keep their base too.
	probeInterval = 8 * time.Second
	// minProbeInterval spaces the probes that a shrinking window brings on.
	minProbeInterval = time.Second
	// probeTime is for how long a probe's packets are measured, once the queue should be gone.
	probeTime = 100 * time.Millisecond
	// probeShrinkage is the part of its peak to which a window must fall to bring on a probe.
	probeShrinkage = 0.6
)

// baseRTT is the round trip of a path with no queue.
//
// It is the lowest of the smoothed round trips, not of the samples, since ticks and jitter scatter those. A route that has
// grown longer looks like a queue. So a connection that is limited probes now and then, and whenever its window has shrunk
// and the queue is still there: it stops its reliable data, halves the rest, and takes the round trip that it then finds.
type baseRTT struct {
	rtt    time.Duration
	jitter time.Duration // the mean deviation while the path is not limited
	tick   time.Duration // the usual time between this end's ticks

	lowest   time.Duration // since renewed
	renewed  time.Duration
	probedAt time.Duration
	peak     float64 // the largest window since then

	probing     bool
	measureFrom time.Duration // the probe measures the packets sent from then on
	sum         time.Duration
	samples     int
}

func (b *baseRTT) known() bool { return b.rtt > 0 }

// update takes a sample, with the smoothed round trip and its deviation. It reports whether a probe has held the sample's packet back.
func (b *baseRTT) update(now time.Duration, s sample, smoothed, jitter time.Duration, limited bool) (probed bool) {
	if !b.known() {
		b.rtt, b.lowest, b.renewed = smoothed, smoothed, now
	}
	b.rtt, b.lowest = min(b.rtt, smoothed), min(b.lowest, smoothed)
	if !limited {
		b.jitter += (jitter - b.jitter) / 32
		b.probedAt = now - minProbeInterval
	}
	if !limited && now-b.renewed > baseLifetime {
		b.rtt, b.lowest, b.renewed = b.lowest, smoothed, now
	}
	if b.probing && s.sentAt >= b.measureFrom {
		b.sum += s.rtt
		b.samples++
	}
	if b.probing && s.sentAt >= b.measureFrom+probeTime {
		b.rtt = max(b.sum/time.Duration(b.samples), minRTT)
		b.lowest, b.renewed, b.probedAt, b.peak, b.probing = b.rtt, now, now, 0, false
	}
	return b.probing || limited && s.sentAt < b.renewed
}

// probeIfDue starts a probe if it is time for one. Queued says whether the queue is longer than it should be.
func (b *baseRTT) probeIfDue(now, smoothed time.Duration, window float64, queued bool) {
	b.peak = max(b.peak, window)
	since := now - b.probedAt
	shrunk := window < probeShrinkage*b.peak && since >= minProbeInterval
	if queued && (shrunk || since >= probeInterval) {
		b.probing, b.measureFrom, b.sum, b.samples = true, now+smoothed-b.rtt, 0, 0
	}
}
