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
	// A limit has failed if the loss under it is more than this part of the loss before it.
	persistentLoss = 0.6
)

// A lossLimit finds a bottleneck that drops packets with little or no queue, such as a policer. Heavy loss that lasts
// sets a limit at the rate that was delivered. If the loss goes on all the same, it is random, and is ignored.
type lossLimit struct {
	packets, missed int     // in the present measurement
	lowestRate      float64 // likewise

	usual    float64 // the share of packets that is lost at any rate
	previous float64 // the loss in the last measurement, if it was heavy
	limit    float64 // bytes a second, or 0 for none
	rise     float64
	setAt    time.Duration
	onTrial  bool // the limit has yet to be measured
}

func (l *lossLimit) add(packets, missed int) {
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
	loss := float64(max(l.missed, 0)) / float64(l.packets)
	rate, heavy, previous, onTrial := l.lowestRate, loss > l.usual+lossTolerance, l.previous, l.onTrial
	l.restart()
	l.previous, l.onTrial = 0, false
	switch {
	case onTrial && loss > persistentLoss*previous:
		l.usual, l.limit = (loss+previous)/2, 0
	case rate < lightRate:
		l.usual += (loss - l.usual) / 8
		l.raise()
	case !heavy:
		l.usual -= l.usual / usualFade
		l.raise()
	case previous == 0:
		l.previous = loss
	default:
		l.limit, l.rise = limitMargin*rate*(1-loss+l.usual), firstRise
		l.previous, l.setAt, l.onTrial = (loss+previous)/2, now, true
	}
	if l.usual < 1e-6 {
		l.usual = 0 // or it would decay into slow subnormal numbers
	}
}

func (l *lossLimit) raise() {
	if l.limit == 0 || l.rise > lastRise {
		l.limit = 0
		return
	}
	l.limit, l.rise = l.limit*(1+l.rise), 2*l.rise
}

// apply returns a rate held to the limit.
func (l *lossLimit) apply(rate float64) float64 {
	if l.limit == 0 {
		return rate
	}
	return min(rate, l.limit)
}
