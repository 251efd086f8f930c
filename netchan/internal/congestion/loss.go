package congestion

import "time"

const (
	// lossPackets is the fewest packets over which the loss is measured.
	lossPackets = 64
	// lossTolerance is the share of packets, beyond the path's usual loss, that may be lost without effect.
	lossTolerance = 0.12
	// usualFade is the part of the usual loss that each measurement under load forgets, so that it is put to the test again.
	usualFade = 128
	// lightRate is a rate that is taken to cause no loss.
	lightRate = 2 * MinRate
	// A limit is set at limitMargin times the rate that was delivered. It then rises by firstRise, and by twice
	// as much after each further measurement, until a rise would pass lastRise and it is lifted.
	limitMargin         = 0.9
	firstRise, lastRise = 1.0 / 128, 1.0
	// The loss is random if trialCuts limits in a row have left more than persistentLoss of it.
	trialCuts      = 2
	persistentLoss = 0.7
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

// update ends a measurement if it has enough packets.
func (l *lossLimit) update(now time.Duration, s sample) {
	if s.sentAt < l.setAt {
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
	switch {
	case rate < lightRate:
		l.relax(l.usual + (loss-l.usual)/8)
	case loss <= l.usual+lossTolerance:
		l.relax(l.usual - l.usual/usualFade)
	case l.heavy > trialCuts && loss > persistentLoss*l.before:
		l.usual, l.limit, l.heavy = min(loss, l.before), 0, 0
	case l.heavy == 0:
		l.heavy, l.before = 1, loss
	default:
		if l.heavy == 1 {
			l.before = max(l.before, loss)
		}
		l.heavy++
		l.limit, l.rise, l.setAt = limitMargin*l.apply(rate)*(1-loss+l.usual), firstRise, now
	}
}

// relax takes a new value for the usual loss, and raises the limit.
func (l *lossLimit) relax(usual float64) {
	l.usual, l.heavy = usual, 0
	if usual < 1e-6 {
		l.usual = 0 // or it would decay into slow subnormal numbers
	}
	if l.limit == 0 || l.rise > lastRise {
		l.limit = 0
		return
	}
	l.limit, l.rise = max(l.limit, MinRate)*(1+l.rise), 2*l.rise
}

// apply returns a rate held to the limit.
func (l *lossLimit) apply(rate float64) float64 {
	if l.limit == 0 {
		return rate
	}
	return min(rate, l.limit)
}
