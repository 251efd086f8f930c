package congestion

import (
	"math"
	"time"
)

const (
	// lossPackets is the fewest packets over which the loss is measured.
	lossPackets = 64
	// The share of packets that may be lost without effect is lossTolerance, and usualMargin times the path's usual loss.
	lossTolerance, usualMargin = 0.12, 1.5
	// usualFade is the part of the usual loss that each measurement under load forgets, so that it is put to the test again.
	usualFade = 512
	// lightRate is a rate that is taken to cause no loss.
	lightRate = 2 * minRate
	// A limit is set at limitMargin times the rate that was delivered. It then rises by firstRise, and by twice
	// as much after each further measurement, up to lastRise.
	limitMargin         = 0.9
	firstRise, lastRise = 1.0 / 128, 1.0 / 8
	// Until its rise passes lastSafeRise, a limit is below the rate that was delivered, and the loss under it counts as usual.
	// That is only so above minLearningRate, since a lower rate is measured too roughly.
	lastSafeRise    = 1.0 / 32
	minLearningRate = 5 * minRate
	// The loss is random if trialCuts limits in a row have left more than persistentLoss of it.
	trialCuts      = 2
	persistentLoss = 0.6
)

// A lossLimit finds a bottleneck that drops packets with little or no queue, such as a policer. Heavy loss that lasts
// sets a limit at the rate that was delivered. If the loss goes on all the same, it is random, and is ignored.
type lossLimit struct {
	// These are of the present measurement.
	packets, missed int
	lowestRate      float64

	usual  float64 // the share of packets that is lost at any rate
	heavy  int     // the measurements in a row that found much more
	before float64 // what they found before any limit

	limit float64 // bytes a second, or 0 for none
	rise  float64
	setAt time.Duration
}

func (l *lossLimit) add(packets, missed int) {
	if l.packets > 1<<20 { // nobody ends the measurement of an end that has stopped sending
		l.restart()
	}
	l.packets, l.missed = l.packets+packets, l.missed+min(max(missed, -lossPackets), packets)
}

func (l *lossLimit) restart() { l.packets, l.missed, l.lowestRate = 0, 0, 0 }

// update ends a measurement if it has enough packets. Only a backlog of reliable data is limited: a game alone never is.
func (l *lossLimit) update(now time.Duration, s sample, backlog bool) {
	if s.sentAt < l.setAt+s.rtt/2 { // the loss of a packet is reported with a later one
		l.restart()
	}
	if l.lowestRate == 0 || s.rate() < l.lowestRate {
		l.lowestRate = s.rate()
	}
	if l.packets < lossPackets {
		return
	}
	loss, rate := float64(max(l.missed, 0))/float64(l.packets), l.lowestRate
	l.restart()
	if !backlog {
		l.limit = 0
	}
	isHeavy := loss > usualMargin*l.usual+lossTolerance
	switch {
	case !backlog || rate < lightRate:
		l.relax(l.usual + (loss-l.usual)/8)
	case !isHeavy && l.limit > minLearningRate && l.rise <= lastSafeRise:
		l.learnUsual(loss)
	case !isHeavy:
		l.relax(l.usual - l.usual/usualFade)
	case l.heavy > trialCuts && loss > persistentLoss*l.before:
		l.usual, l.limit, l.heavy = (loss+l.before)/2, 0, 0
	case l.heavy == 0:
		l.heavy, l.before = 1, loss
	default:
		if l.heavy == 1 {
			l.before = (l.before + loss) / 2
		}
		l.heavy++
		l.limit, l.rise, l.setAt = limitMargin*l.apply(rate)*(1-loss+l.usual), firstRise, now
	}
}

// learnUsual takes the loss under a limit that is still below what was delivered, which no bottleneck
// can have caused. If that explains most of the loss for which the limit was set, it lifts the limit.
func (l *lossLimit) learnUsual(loss float64) {
	l.relax((l.usual + loss) / 2)
	if l.usual > persistentLoss*l.before {
		l.limit = 0
	}
}

// relax takes a new value for the usual loss, and raises the limit.
func (l *lossLimit) relax(usual float64) {
	l.usual, l.heavy = usual, 0
	if usual < 1e-6 {
		l.usual = 0 // or it would decay into slow subnormal numbers
	}
	if l.limit > 0 {
		l.limit, l.rise = min(max(l.limit, minRate)*(1+l.rise), math.MaxInt64), min(2*l.rise, lastRise)
	}
}

// apply returns a rate held to the limit.
func (l *lossLimit) apply(rate float64) float64 {
	if l.limit == 0 {
		return rate
	}
	return min(rate, l.limit)
}
