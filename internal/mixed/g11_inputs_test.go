package mixed

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

const noInputVanishes promise = "11. No input vanishes"

// settleTime is how long a client's clock may take to recover from a hitch, a storm or a join.
const settleTime = 2 * time.Second

// maxQueued is well below the 16 waiting values past which a client drops the oldest.
const maxQueued = 8

var (
	valueInTime = expect(4, "an input is checked to have been applied")
	actActed    = expect(30, "a command acts on a server")
	actLate     = expect(5, "that is later than the client predicted")
)

// A value is what became of one input that a player set.
type value struct {
	visit *visit
	setAt time.Time
	// inTime is set if the link had long been steady, and has stayed so until the value was due. A narrow one sends inputs on fewer ticks.
	inTime bool
	// applied is the first tick on which the server used it, or zero, and timed is set once its delay has been checked.
	applied ecs.Tick
	timed   bool
	// queued is how many earlier values were still waiting for their ticks when it was set.
	queued int
}

type inputCheck struct {
	current Control
	values  []*value // by serial number, less one
	// stepped is the newest serial number that the client's rules have been given.
	stepped int
}

func (c *client) setWalk(walk ecs.Vec3) {
	in, now := &c.inputs, c.match.Now()
	v := &value{visit: c.visit, setAt: now, queued: len(in.values) - in.stepped}
	v.inTime = c.visit != nil && c.visit.steadyFor() > settleTime && !c.narrow && v.queued < maxQueued
	in.values = append(in.values, v)
	in.current = Control{Serial: len(in.values), Odd: len(in.values)%2 == 1, Walk: walk}
	c.match.must(predict.SetInput(c.w, in.current))
}

// noteApplied takes the input that the server has for this tick.
func (v *visit) noteApplied(in Control) {
	values := v.client.inputs.values
	if in.Serial > 0 && values[in.Serial-1].visit == v && values[in.Serial-1].applied == 0 {
		values[in.Serial-1].applied = v.server.w.Tick()
	}
}

// excuseValuesOnTheirWay stops counting on the values of the last second, if the link is no longer steady.
func (c *client) excuseValuesOnTheirWay() {
	for _, v := range slices.Backward(c.inputs.values) {
		if c.match.since(v.setAt) > time.Second {
			return
		}
		v.inTime = v.inTime && (v.timed || v.visit.steadyFor() > settleTime)
	}
}

type actCheck struct {
	issued, acted int // serial numbers
}

func (c *client) issue(act Act) {
	c.visit.acts.issued++
	act.Serial = c.visit.acts.issued
	c.match.must(predict.Issue(c.w, act))
}

func (v *visit) checkActsOnceInOrder(act Act) {
	if act.Serial != v.acts.acted+1 || act.Serial > v.acts.issued {
		v.fail(noInputVanishes, v, "command %d acts after command %d, of %d", act.Serial, v.acts.acted, v.acts.issued)
	}
	v.acts.acted = act.Serial
	v.meet(actActed, true)
	v.meet(actLate, v.corrections.onClient[v.server.w.Tick()] == nil || v.corrections.onClient[v.server.w.Tick()].lastAct > act.Serial)
}

// checkNoInputVanished checks, at rest, that each value that was in time has been applied, and that each command has acted.
func (c *client) checkNoInputVanished() {
	for i, v := range c.inputs.values {
		if v.inTime && v.applied == 0 {
			c.fail(noInputVanishes, "input %d was set on a steady link %v before the rest, and never applied", i+1, c.match.restAt.Sub(v.setAt))
		}
		c.match.meet(valueInTime, v.inTime)
	}
	if v := c.visit; v != nil && v.acts.acted != v.acts.issued {
		c.fail(noInputVanishes, "%d of its %d commands have acted", v.acts.acted, v.acts.issued)
	}
}
