package congestion

import "time"

const (
	// baseLifetime is the least time for which the lowest round trip is remembered.
	baseLifetime = 10 * time.Second
	// probeInterval is how often a connection that fills its path lets the queue drain. Even with
	// maxProbeDelay it is shorter than baseLifetime, so that the others on the line keep their base too.
	probeInterval = 8 * time.Second
	// A probe whose time has come waits for as long as probeDelayBytes take to send, within these bounds.
	probeDelayBytes              = 64_000
	minProbeDelay, maxProbeDelay = 300 * time.Millisecond, 1500 * time.Millisecond
	// minProbeInterval spaces the probes that a falling rate brings on.
	minProbeInterval = time.Second
	// probeFall is the part of its peak to which the rate must fall to bring on a probe.
	probeFall = 0.6
	// A probe measures the packets of one probeStep after another while the round trip falls, for at most maxProbeSteps.
	probeStep     = 100 * time.Millisecond
	maxProbeSteps = 10
	// probeResolution is the least difference in the round trip that a probe heeds.
	probeResolution = 4 * time.Millisecond
)

// baseRTT is the round trip of a path with no queue.
//
// It is the lowest of the smoothed round trips, not of the samples, since ticks and jitter scatter those. A route that has
// grown longer looks like a queue. So a connection that is limited probes now and then, and whenever its rate has fallen
// and the queue is still there: it stops its files, halves the rest, and takes the round trip that it then finds.
type baseRTT struct {
	rtt     time.Duration
	lowest  time.Duration // since renewed
	renewed time.Duration

	probedAt time.Duration
	peakRate float64 // the highest since then
	probe    probe
}

type probe struct {
	active   bool
	steps    int
	stepFrom time.Duration // the step measures the packets sent from then on
	sum      time.Duration
	samples  int
	lowest   time.Duration // the lowest mean of a step
}

// follow takes a smoothed round trip. Without a limit there are no probes, and old values expire instead.
func (b *baseRTT) follow(now, smoothed time.Duration, limited bool) {
	if b.rtt == 0 {
		b.rtt, b.lowest, b.renewed = smoothed, smoothed, now
	}
	b.rtt, b.lowest = min(b.rtt, smoothed), min(b.lowest, smoothed)
	if limited {
		return
	}
	// A probe falls due as soon as there is a limit, since what is taken for a queue may have been there before the load.
	b.probedAt = now - probeInterval
	if now-b.renewed > baseLifetime {
		b.rtt, b.lowest, b.renewed, b.peakRate = b.lowest, smoothed, now, 0
	}
}

// probeDue reports whether it is time for a probe, for a connection that finds too long a queue at a rate.
func (b *baseRTT) probeDue(now time.Duration, rate float64) bool {
	since := now - b.probedAt
	return since >= probeInterval+probeDelay(rate) || since >= minProbeInterval && rate < probeFall*b.peakRate
}

// probeDelay keeps a slow connection from probing at the same time as a fast one on its line.
//
// The phase of the other end's ticks can hide up to a tick of the queue from one connection and none from another, which
// then yields most of the line. If it probes alone, the faster one's packets are still queued and count towards its
// base, so it takes its share back. If the two probed together, both would find an empty line and nothing would change.
func probeDelay(rate float64) time.Duration {
	delay := min(probeDelayBytes/rate, seconds(maxProbeDelay))
	return max(time.Duration(delay*float64(time.Second)), minProbeDelay)
}

func (b *baseRTT) startProbe(now, smoothed time.Duration) {
	b.probe = probe{active: true, stepFrom: now + min(smoothed-b.rtt, probeStep), lowest: 2 * smoothed}
}

// measure gives a sample to the probe, and reports whether that ends it.
func (b *baseRTT) measure(now time.Duration, s sample) (ended bool) {
	p := &b.probe
	if s.sentAt < p.stepFrom {
		return false
	}
	p.sum += s.rtt
	p.samples++
	if s.sentAt < p.stepFrom+probeStep {
		return false
	}
	mean := max(p.sum/time.Duration(p.samples), minRTT)
	falling := mean < p.lowest-probeResolution
	*p = probe{active: true, steps: p.steps + 1, stepFrom: s.sentAt + 1, lowest: min(p.lowest, mean)}
	if falling && mean > b.rtt+probeResolution && p.steps < maxProbeSteps {
		return false
	}
	mean = (mean + p.lowest) / 2
	*b = baseRTT{rtt: mean, lowest: mean, renewed: now, probedAt: now}
	return true
}
