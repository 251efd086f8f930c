package prediction

import (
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
	// OnMisprediction lists the functions that are told of each disagreement.
	OnMisprediction []func(Misprediction)
	clientInputs

	host     driver.Host
	world    *ecs.World
	receiver *receiver.Receiver
	clock    clock
	now      time.Time

	// These map entities to and from the server's.
	writer wire.Writer
	reader wire.Reader
	warned bool

	tick ecs.Tick // of the step in progress, or else of the last
	// newestAtStep is the tick of the newest state when the last new step ended.
	newestAtStep ecs.Tick
	stepping     bool
	replaying    bool

	predicted *ecs.Store[schema.Predicted] // nil in a game that predicts nothing
	recorder  recorder
	journal   journal
	tracks    tracks
	spawns    clientSpawns
	commands  clientCommands
	queries   clientQueries
	other     otherBuild
	// mustReplay asks the next reconciliation for a replay, even if nothing disagrees.
	mustReplay bool

	// Scratch space.
	live, authority state
	restoring       []*track
	mispredictions  []Misprediction
}

// NewClient makes a receiver's world a client's.
func NewClient(r *receiver.Receiver, host driver.Host) *Client {
	w, types := r.Columns().World, r.Columns().Schema
	c := &Client{host: host, world: w, receiver: r, Observer: noObserver{r}, clientInputs: newClientInputs(types)}
	if types.Predicts() {
		c.writer.MapEntity, c.reader.MapEntity = c.remoteOrSpawn, c.localOrSpawn
		c.predicted, c.recorder = ecs.StoreOf[schema.Predicted](w), newRecorder(r.Columns())
		c.tracks, c.commands = newTracks(), newClientCommands(types)
		c.startJournal()
		r.EnablePrediction(predictedSet{c})
	}
	Of(w).Client = c
	return c
}

// enabled reports whether the game predicts at all.
func (c *Client) enabled() bool { return c.predicted != nil }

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

// RequestWaitsFor returns what must happen before the server has applied the inputs and the commands so far.
func (c *Client) RequestWaitsFor() driver.EventWait {
	if !c.enabled() || !c.clock.synced || c.host.Entity().IsZero() {
		return driver.EventWait{}
	}
	return driver.EventWait{Tick: c.tick, Commands: c.commands.issued}
}

// Replaying reports whether the step in progress has been taken before.
func (c *Client) Replaying() bool { return c.replaying }

// Predicts reports whether the world shows a predicted state of e.
func (c *Client) Predicts(e ecs.Entity) bool { return c.tracks.of(e) != nil }

// Predicted yields the entities that are predicted and alive.
func (c *Client) Predicted(yield func(ecs.Entity) bool) {
	for _, t := range c.tracks.all {
		if c.world.Alive(t.entity) && !yield(t.entity) {
			return
		}
	}
}

// advance corrects what was mispredicted, and then takes some steps after a tick. That is the last, unless the clock has jumped.
func (c *Client) advance(after ecs.Tick, steps int) {
	c.readJournal()
	if after != c.tick {
		c.jump(after)
	}
	c.reconcile()
	if steps == 0 && c.receiver.AnyCameLate() {
		c.Observer.OnLateWrites(c.now)
	}
	for n := range steps {
		// The client's own systems run once, and first, since they may set the input.
		side := ecs.Shared
		if n == 0 {
			side = ecs.ClientSide
		}
		c.Observer.BeforeStep(c.now)
		c.step(side)
		c.newestAtStep, _ = c.receiver.Newest()
		c.receiver.OnStep()
		c.Observer.AfterStep(c.now)
		if len(c.tracks.all) > 0 {
			c.Stats.PredictedTicks++
		}
	}
}

// jump forgets the steps so far, which no longer lead up to the next. What they did stays until the server's state undoes it.
func (c *Client) jump(after ecs.Tick) {
	c.tick = after
	c.forgetInputs()
	c.commands.rescheduleAfter(after)
	for _, t := range c.tracks.all {
		c.recorder.capture(&c.live, t.entity)
		t.history.reset(&c.live)
		t.lastChange, t.countsFrom, t.unchecked = after, after+1, true
	}
}

// step runs the systems of the next tick, for the first time or again, and records what they did.
func (c *Client) step(side ecs.Side) {
	c.tick++
	c.stepping = true
	c.beginInputStep()
	c.spawns.beginStep()
	c.commands.beginStep()
	c.host.Run(side)
	c.latch()
	c.latchCommands()
	c.stepping = false
	c.recordChanges()
}

// recordChanges adds to the history of each entity that was touched its state at the end of this tick.
func (c *Client) recordChanges() {
	for _, t := range c.tracks.all {
		if t.touched && t.rounded && c.world.Alive(t.entity) {
			c.recorder.round(t.entity)
		}
	}
	c.readJournal()
	for _, t := range c.tracks.all {
		if t.touched {
			c.record(t)
		}
		t.history.trim(c.oldestTick())
	}
}

// oldestTick returns the oldest tick that a replay can start from, which is the one before the oldest input.
func (c *Client) oldestTick() ecs.Tick { return c.tick - min(c.tick, ecs.Tick(len(c.frames))) }
