package mixed

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

const noIdleCorrection promise = "10. No correction without a cause"

// Nobody but the careful player touches what is in the yard. So what its client predicts there may be corrected only if the
// server ran a tick with another input or command than the client did, or has put a new crate there.

// statesToSettle is how many states a client may take, after that of a cause, until it has been corrected for it.
const statesToSettle = 12

var (
	rolledBack       = expect(20, "a client is corrected")
	causelessTick    = expect(80, "the careful player plays a tick with no cause for a correction")
	causelessInStorm = expect(5, "that is in a storm")
	causelessReplay  = expect(20, "its client replays a tick then, for the sake of something else")
)

// A step is what the rules were given for one avatar on one tick.
type step struct {
	walk    ecs.Vec3
	lastAct int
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
	check, tick := &v.corrections, v.server.history.newest()
	if predicted := check.onClient[tick]; predicted == nil || *predicted != check.onServer {
		check.cause, check.statesSince = tick, 0
	}
	if heard := v.client.Replica().Tick(); v.client.visit == v && heard > max(check.cause, check.heard) {
		check.heard = heard
		check.statesSince++
	}
	causeless := v.client.careful && !check.hasCause() && v.playing()
	v.meet(causelessTick, causeless)
	v.meet(causelessInStorm, causeless && v.client.weather.sky == storm)
}

// surpriseCarefulPlayer notes a cause that is the server's own doing.
func (s *server) surpriseCarefulPlayer() {
	for _, v := range s.present {
		v.corrections.cause, v.corrections.statesSince = s.w.Tick(), 0
	}
}

func (c *client) checkCorrectionHasCause(report predict.Misprediction) {
	c.match.meet(rolledBack, true)
	if c.careful && c.visit != nil && !c.visit.corrections.hasCause() && c.isInYard(report.Entity) {
		c.fail(noIdleCorrection, "%v, the server's %v; the last cause was on tick %d", report, c.Replica().Remote(report.Entity), c.visit.corrections.cause)
	}
}

// isInYard also holds for a spawn that the server has not made, since only the client's own player can have caused that.
func (c *client) isInYard(e ecs.Entity) bool {
	l := c.visit.server.history.lives[c.Replica().Remote(e)]
	return l == nil || l.latest().tag.Fenced || l.latest().chunk.corner.X < 0
}
