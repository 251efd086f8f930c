package oracle

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file checks guarantee 8: prediction leaves no trace.

var unpredictedCompared = situation{"an entity that is not predicted is compared with the model", 1000}

// checkUnpredicted checks that whatever the client does not predict is just as the server once had it.
func (c *client) checkUnpredicted() {
	replica, compared := c.host.Replica(), 0
	for e := range c.world.Entities() {
		if !c.showsLastWord(e) {
			continue
		}
		compared++
		if err := c.compare(e, replica.Version(e)); err != nil && !c.match.server.hadSince(replica.Version(e), c.remote(e), c.stateOf(e, c.remote)) {
			c.fail(noTrace, "though it is not predicted, %v", err)
		}
	}
	c.match.met[&unpredictedCompared] += compared
}

// showsLastWord reports whether an entity must be as the server last described it. One that is not predicted may
// still have to wait for its place, if the client's systems have deleted its new parent or put that inside it.
func (c *client) showsLastWord(e ecs.Entity) bool {
	if predict.IsPredicted(c.world, e) || c.remote(e).IsZero() {
		return false
	}
	if !c.handles.rearranged {
		return true
	}
	truth := c.lastWord(c.remote(e))
	return truth == nil || truth.parent == c.remote(c.world.Parent(e))
}

// compare checks one of the client's entities against the server's after a tick.
func (c *client) compare(e ecs.Entity, tick ecs.Tick) error {
	truth := c.match.server.factAt(tick, c.remote(e)).state
	if got := c.stateOf(e, c.remote); truth == nil || !got.matches(*truth, c.host.Replica().Owns(e)) {
		return &differenceError{c.remote(e), tick, got, truth}
	}
	return nil
}

// A differenceError is put into words only when it is reported, since a rest finds many that pass.
type differenceError struct {
	entity ecs.Entity
	tick   ecs.Tick
	got    state
	truth  *state
}

func (d *differenceError) Error() string {
	return fmt.Sprintf("the server's %v is\n%v, but after tick %d it was\n%v", d.entity, d.got, d.tick, d.truth)
}

func (c *client) checkNoResync() {
	if c.session.Peer().Stats().Resyncs > 0 {
		c.fail(noTrace, "it needed a resync")
	}
}

// unsettled returns a reason why the client has yet to converge, with the guarantee that is broken if it never does.
func (c *client) unsettled() (guarantee, error) {
	s := c.match.server
	if c.commands.settled < c.commands.issued {
		return noLostInput, fmt.Errorf("command %d has not acted", c.commands.settled+1)
	}
	if c.applied.hasInput && c.applied.input != c.inputs.current.Serial {
		return noLostInput, fmt.Errorf("the server applies input %d, and not %d", c.applied.input, c.inputs.current.Serial)
	}
	if c.host.Replica().Tick() < max(c.match.round.to, c.lastActive) {
		return noTrace, fmt.Errorf("it has no state from after tick %d", max(c.match.round.to, c.lastActive))
	}
	if got, want := c.remote(c.host.Entity()), c.session.Entity(); got != want || want.IsZero() {
		return noTrace, fmt.Errorf("its entity is the server's %v, and not %v", got, want)
	}
	for e := range c.world.Entities() {
		if !c.saw(s.tick, c.remote(e)) {
			return noTrace, fmt.Errorf("it has %v (the server's %v), which is not in its view", e, c.remote(e))
		}
		if err := c.compare(e, s.tick); err != nil {
			return noTrace, err
		}
		if predict.IsPredicted(c.world, e) && !ecs.StoreOf[predict.Predicted](c.world).Has(e) {
			return noTrace, fmt.Errorf("it still predicts the server's %v", c.remote(e))
		}
	}
	for _, f := range s.history[s.tick].facts {
		if c.saw(s.tick, f.entity) && !c.world.Alive(c.handles.inView[f.entity].handle) {
			return noTrace, fmt.Errorf("it lacks the server's %v", f.entity)
		}
	}
	return noTrace, nil
}
