package mixed

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
)

const noStall promise = "3. One lost packet doesn't stall"

// steadyTicks is how often an entity must change for the guarantee to cover it.
const steadyTicks = 8

var (
	freshAfterLoss       = expect(0.5, "a drone is checked to be fresh on the packet that follows a lost one")
	freshAfterLossSlow   = expect(0.06, "that is for a client with fewer updates")
	freshAfterLossUneven = expect(0.02, "its updates are between one and two ticks apart")
)

type stallCheck struct {
	tick ecs.Tick // of the client's newest state at the last check
}

// checkOneLossStallsNothing checks that, in a drizzle, each packet that does come brings the drones that have moved since the
// one before it up to date.
func (c *client) checkOneLossStallsNothing() {
	v, before, tick := c.visit, c.stall.tick, c.Replica().Tick()
	c.stall.tick = tick
	if tick == before || v.steadyFor() < time.Second || v.wasChoked() || v.hadTightBudget() {
		return
	}
	for _, held := range c.handles.inView {
		l := held.life
		if l.latest().tag.Kind != Drone || !v.isSentPromptly(l, tick) {
			continue
		}
		// It may still be waiting for the repair of an outage or a storm.
		caughtUp := v.since(held.freshAt) < v.steadyFor()
		if l.indexAt(held.version) >= l.indexAt(tick) {
			held.freshAt = v.Now()
		}
		// A change that only the lost packet could have held has to wait for its repair, or for the next.
		change := l.changes[l.indexAt(tick)]
		if !caughtUp || change+ecs.Tick(min(tickRate/c.updateRate, 2)) <= tick {
			continue
		}
		if held.version < change {
			c.fail(noStall, "it has tick %d, but the server's %v of tick %d, which has changed on tick %d", tick, l.entity, held.version, change)
		}
		afterLoss := int(tick-before) > c.updateTicks && v.losslessFor() < dropSpacing
		v.meet(freshAfterLoss, afterLoss)
		v.meet(freshAfterLossSlow, afterLoss && c.updateTicks > 1)
		v.meet(freshAfterLossUneven, afterLoss && c.updateTicks > 1 && c.updateRate > tickRate/2)
	}
}

// isSentPromptly reports whether an entity has been in view, and at no lower rate, for a second before a tick.
func (v *visit) isSentPromptly(l *life, tick ecs.Tick) bool {
	from := ticksBefore(tick, tickRate)
	if l.slowUntil >= from || !v.sightings.every(l.entity, from, tick) {
		return false
	}
	avatar := v.server.history.lives[v.avatar]
	for then := from; then <= tick && v.server.slowsFar; then++ {
		if l.at(then).pos().Sub(avatar.at(then).pos()).Len() > farRange {
			return false
		}
	}
	return true
}
