package prediction

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// A clock says which tick a client should be predicting. Each receipt gives the
// offset from the client's time to the first server tick that a message sent then
// could reach. That does not depend on the lead in use, so there is no loop to oscillate.
type clock struct {
	start    time.Time
	tickRate int
	needed   Peak
	offset   float64 // from local ticks to the tick to predict
	synced   bool
	// lateness is how far the last step was behind the clock, in ticks.
	lateness float64
}

const (
	// safetyTicks lets the next message make up for one that is lost.
	safetyTicks = 1.25
	// The offset closes these shares of its error on each tick: a late input is worse than a long lead.
	riseRate, fallRate = 0.25, 0.03
	// The client steps once a tick while its lateness is within this band, which is over a tick wide so that it doesn't flutter.
	maxLateness, minLateness = 0.5, -1.0
	// maxSteps bounds the steps of one tick. One message carries them all.
	maxSteps = redundancy
	// maxStretch is the share by which a client's own loop changes its interval, to stay within the band.
	maxStretch = 0.05

	peakPeriod = 2 * time.Second
	// jumpPast is the error at which the clock is set, and not eased.
	jumpPast = time.Second
)

func (c *clock) local(now time.Time) float64 { return Ticks(now.Sub(c.start), c.tickRate) }

func (c *clock) stamp(now time.Time) uint16 { return uint16(int64(c.local(now) * subticks)) }

func (c *clock) jumpTicks() float64 { return max(Ticks(jumpPast, c.tickRate), 2*maxSteps) }

// onReceipt measures the offset that the receipt's message needed.
func (c *clock) onReceipt(receipt []byte, now time.Time) {
	local := c.local(now)
	sent := local - float64(c.stamp(now)-binary.LittleEndian.Uint16(receipt))/subticks
	needed := float64(binary.LittleEndian.Uint32(receipt[stampLen:])) - sent
	if peak, _ := c.needed.Value(); needed < peak-c.jumpTicks() {
		c.needed = Peak{} // the server has stood still, or the path has changed
	}
	c.needed.Add(needed, local, max(Ticks(peakPeriod, c.tickRate), 4*receiptTicks))
}

// plan returns how many steps to take now, and the tick after which they start: last, unless the clock has jumped.
func (c *clock) plan(now time.Time, last ecs.Tick) (after ecs.Tick, steps int) {
	needed, ok := c.needed.Value()
	if !ok {
		return last, 0
	}
	switch wrong := needed + safetyTicks - c.offset; {
	case !c.synced || math.Abs(wrong) > c.jumpTicks():
		c.offset += wrong
	case wrong > 0:
		c.offset += wrong * riseRate
	default:
		c.offset += wrong * fallRate
	}
	due := min(max(c.local(now)+c.offset, 1), math.MaxUint32)
	if !c.synced || math.Abs(due-float64(last)) > c.jumpTicks() {
		last, c.synced = ecs.Tick(math.Ceil(due))-1, true
	}
	if late := due - float64(last) - 1; late >= minLateness {
		steps = min(1+int(math.Ceil(max(late-maxLateness, 0))), maxSteps)
	}
	c.lateness = due - float64(last) - float64(steps)
	return last, steps
}

// stretch returns the factor on the interval until the next tick that steers towards the middle of the band.
func (c *clock) stretch() float64 {
	if !c.synced {
		return 1
	}
	const middle = (minLateness + maxLateness) / 2
	return 1 - maxStretch*min(max(c.lateness-middle, -1), 1)
}
