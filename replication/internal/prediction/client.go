package prediction

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// Stats is predict.Stats.
type Stats struct {
	PredictedTicks, MispredictedTicks, ReplayedTicks uint64
	Lead                                             int
	InputDelay                                       time.Duration
}

// A Client runs a world's systems in step with the server's clock.
type Client struct {
	Stats Stats
	// Observer is told what prediction does. It is never nil.
	Observer Observer
	clientInputs

	host     driver.Host
	world    *ecs.World
	rounder  rounder
	receiver *receiver.Receiver
	clock    clock
	now      time.Time

	writer wire.Writer
	reader wire.Reader
	warned bool

	tick      ecs.Tick // of the step in progress, or else of the last
	stepping  bool
	replaying bool
	spawns    uint32 // in this step

	predicted *ecs.Store[schema.Predicted]
	tracks    []*track
	spare     []*track
}

// NewClient makes a receiver's world a client's.
func NewClient(r *receiver.Receiver, host driver.Host) *Client {
	w, types := r.Columns().World, r.Columns().Schema
	c := &Client{host: host, world: w, receiver: r, Observer: noObserver{r}, clientInputs: newClientInputs(types)}
	if c.enabled() {
		c.writer.MapEntity, c.reader.MapEntity = r.Remote, r.Local
		c.rounder = newRounder(r.Columns())
		c.predicted = ecs.StoreOf[schema.Predicted](w)
		r.EnablePrediction(c.claim)
	}
	Of(w).Client = c
	return c
}

// enabled reports whether the game predicts at all.
func (c *Client) enabled() bool { return len(c.Inputs) > 0 }

// Receiver returns the client's end of replication.
func (c *Client) Receiver() *receiver.Receiver { return c.receiver }

// Tick returns the tick that is being predicted, or the newest from the server until there is one.
func (c *Client) Tick() ecs.Tick {
	if !c.clock.synced {
		newest, _ := c.receiver.Newest()
		return newest
	}
	return c.tick
}

// Replaying reports whether the step in progress has been taken before.
func (c *Client) Replaying() bool { return c.replaying }

func (c *Client) step(side ecs.Side) {
	c.tick++
	c.stepping, c.spawns = true, 0
	c.beginInputStep()
	c.host.Run(side)
	c.latch()
	c.stepping = false
	for _, t := range c.tracks {
		if c.world.Alive(t.entity) {
			c.rounder.round(t.entity)
		}
		c.rounder.capture(t.record(c.tick), t.entity)
	}
}

// advance corrects what was mispredicted, and then takes some steps after a tick. That is the last, unless the clock has jumped.
func (c *Client) advance(after ecs.Tick, steps int) {
	if after != c.tick {
		c.tick = after
		c.forgetInputs()
		for _, t := range c.tracks {
			t.forget()
			t.born = min(t.born, after)
		}
	}
	c.reconcile()
	for n := range steps {
		// The client's own systems run once, and first, since they may set the input.
		side := ecs.Shared
		if n == 0 {
			side = ecs.ClientSide
		}
		c.Observer.BeforeStep(c.now)
		c.step(side)
		c.Observer.AfterStep(c.now)
		if len(c.tracks) > 0 {
			c.Stats.PredictedTicks++
		}
	}
}

// Predicts reports whether the world shows a predicted state of e.
func (c *Client) Predicts(e ecs.Entity) bool {
	return slices.ContainsFunc(c.tracks, func(t *track) bool { return t.entity == e })
}

// Predicted yields the entities that are predicted and alive.
func (c *Client) Predicted(yield func(ecs.Entity) bool) {
	for _, t := range c.tracks {
		if c.world.Alive(t.entity) && !yield(t.entity) {
			return
		}
	}
}
