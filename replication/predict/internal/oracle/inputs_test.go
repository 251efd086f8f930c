package oracle

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file checks guarantee 11: no input vanishes, and a command acts exactly once and in order.

var (
	inputInTime  = situation{"an input's packets reach the server in time", 100}
	commandActed = situation{"a command acts on the server", 20}
	commandLate  = situation{"a command acts later than it was predicted", 1}
)

// A value is what became of one input that the client set.
type value struct {
	set     time.Time
	applied ecs.Tick // the first tick on which the server did, or zero
}

type inputCheck struct {
	current Control
	values  []value // by serial number, less one
	// stepped is the newest serial number that a step has run with, and blindSteps
	// counts the steps since then that were given no input, for want of an unpaused player.
	stepped, blindSteps int
}

func (in *inputCheck) lastSet() time.Time {
	if len(in.values) == 0 {
		return time.Time{}
	}
	return in.values[len(in.values)-1].set
}

// maxWaiting is the most values that the player sets while the client takes no step. It is below the client's limit.
const maxWaiting = 8

func (c *client) setInput(in Control) {
	c.inputs.values = append(c.inputs.values, value{set: c.match.now})
	in.Client, in.Serial = c.index, len(c.inputs.values)
	in.Odd = in.Serial%2 == 1
	c.inputs.current = in
	c.match.must(predict.SetInput(c.world, in))
}

// checkInputStepped checks that the client's steps pass over no value. One that no step has is never sent.
func (c *client) checkInputStepped(serial int) {
	in := &c.inputs
	in.blindSteps-- // this one has an input
	if serial == 0 {
		return // it makes up for a hitch, and does as the server did meanwhile
	}
	if serial > in.stepped+1 && in.blindSteps == 0 {
		c.fail(noLostInput, "no step ran with input %d, but one runs with %d", in.stepped+1, serial)
	}
	if serial < in.stepped {
		c.fail(noLostInput, "a step runs with input %d, after one with %d", serial, in.stepped)
	}
	in.stepped, in.blindSteps = serial, 0
}

// checkInputApplied checks the tick that the server has just run against the client's step for it.
func (c *client) checkInputApplied(step *stepLog) {
	values := c.inputs.values
	if serial := c.applied.input; serial > 0 && values[serial-1].applied == 0 {
		values[serial-1].applied = c.match.server.tick
	}
	if step.input == 0 || !step.flight.complete() || !c.applied.hasInput {
		return
	}
	c.match.meet(&inputInTime, true)
	if values[step.input-1].applied == 0 {
		c.fail(noLostInput, "input %d came in time, but the server applies %d", step.input, c.applied.input)
	}
}

type commandCheck struct {
	// issued and acted are the newest serial numbers on the client and on the server.
	issued, acted int
	// The commands up to settled have acted, or may have been dropped because the session had no entity.
	settled int
	// orphaned is set if the session has been without an entity in this tick.
	orphaned bool
}

func (c *client) checkCommand(player ecs.Entity, serial int) {
	check := &c.commands
	c.match.meet(&commandActed, true)
	if serial <= check.acted || serial > check.settled+1 {
		c.fail(noLostInput, "command %d acts after command %d", serial, check.acted)
	}
	if player != c.session.Entity() && !check.orphaned {
		c.fail(noLostInput, "command %d acts for %v, and not for %v", serial, player, c.session.Entity())
	}
	check.acted, check.settled = serial, max(check.settled, serial)
}

// excuseDroppedCommands allows for the commands that may have fallen due while the session had no entity.
func (c *client) excuseDroppedCommands() {
	check := &c.commands
	if check.orphaned {
		check.settled = check.issued
	}
	check.orphaned = c.session.Entity().IsZero()
}
