package mixed

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

const noIdleCorrection promise = "10. No correction without a cause"

// Nobody but the careful player touches what is in the yard. So what its client predicts there may be corrected only if the
// server ran a tick with another input or command than the client did, or if the client had yet to get a part of the yard.

// statesToSettle is how many states a client may take, after that of a cause, until it has been corrected for it.
const statesToSettle = 12

var (
	rolledBack       = expect(10, "a client is corrected")
	causelessTick    = expect(20, "the careful player plays a tick with no cause for a correction")
	causelessInStorm = expect(4, "that is in a storm")
	causelessReplay  = expect(10, "its client replays a tick then, for the sake of something else")
)

// A step is what the rules were given for one avatar on one tick.
type step struct {
	walk ecs.Vec3
	// lastAct is the serial number of the newest command so far, and acts counts those of this tick.
	lastAct, acts int
}

type correctionCheck struct {
	// onClient has each tick as the client first ran it, and onServer the tick that the server is running.
	onClient         map[ecs.Tick]*step
	onServer         step
	lastPredictedAct int
	// cause is the tick of the last cause, and statesSince counts the client's states after that, of which the newest is of heard.
	cause, heard ecs.Tick
	statesSince  int
}

func (c *correctionCheck) hasCause() bool { return c.statesSince < statesToSettle }

// firstRunOfStep returns the log of the tick that the client's rules are running, or nil if they have run it before.
func (c *client) firstRunOfStep() *step {
	if c.visit == nil {
		return nil
	}
	check, tick := &c.visit.corrections, predict.Tick(c.w)
	if predict.Replaying(c.w) {
		c.match.meet(causelessReplay, c.careful && !check.hasCause())
		return nil
	}
	if check.onClient[tick] == nil {
		check.onClient[tick] = &step{lastAct: check.lastPredictedAct}
	}
	return check.onClient[tick]
}

// compareSteps notes a cause if the tick that the server has just run is not the one that the client predicted.
func (v *visit) compareSteps() {
	if !v.client.careful {
		return
	}
	check, tick := &v.corrections, v.server.history.newest()
	if predicted := check.onClient[tick]; predicted == nil || *predicted != check.onServer || v.lacksPartOfYard() {
		check.cause, check.statesSince = tick, 0
	}
	check.onServer.acts = 0
	if heard := v.client.Replica().Tick(); v.client.visit == v && heard > max(check.cause, check.heard) && v.hasYardOf(check.cause) {
		check.heard = heard
		check.statesSince++
	}
	causeless := !check.hasCause() && v.playing()
	v.meet(causelessTick, causeless)
	v.meet(causelessInStorm, causeless && v.client.weather.sky == storm)
}

// lacksPartOfYard reports whether the client has yet to get something in the yard that it could not have predicted, such as a new crate.
func (v *visit) lacksPartOfYard() bool {
	return slices.ContainsFunc(v.server.history.living, func(l *life) bool {
		p := l.latest()
		return p.isInYard() && p.tag.Kind != Shot && p.chunk.layer != builtLayer && v.client.handles.find(l.entity) == nil
	})
}

// hasYardOf reports whether the client has been told of each change in the yard up to a tick. A small budget may hold that up for long.
func (v *visit) hasYardOf(tick ecs.Tick) bool {
	return !slices.ContainsFunc(v.client.handles.inView, func(held *stay) bool {
		return held.life.latest().isInYard() && held.life.indexAt(held.version) < held.life.indexAt(tick)
	})
}

func (p *portrait) isInYard() bool { return p.tag.Fenced || p.chunk.corner.X < 0 }

func (c *client) checkCorrectionHasCause(report predict.Misprediction) {
	c.match.meet(rolledBack, true)
	if c.careful && c.visit != nil && !c.visit.corrections.hasCause() && c.isInYard(report.Entity) {
		c.fail(noIdleCorrection, "%v, the server's %v; the last cause was on tick %d", report, c.Replica().Remote(report.Entity), c.visit.corrections.cause)
	}
}

// isInYard also holds for a spawn that the server has not made, since only the client's own player can have caused that.
func (c *client) isInYard(e ecs.Entity) bool {
	l := c.visit.server.history.lives[c.Replica().Remote(e)]
	return l == nil || l.latest().isInYard()
}
