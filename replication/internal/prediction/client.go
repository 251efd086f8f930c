package prediction

import (
	"encoding/binary"
	"fmt"
	"math"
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
	// Inputs are those of the step in progress, once Latch has been called.
	Inputs Inputs
	// Wanted are those that the game last set.
	Wanted Inputs
	// AfterPacket is called when the receiver has taken a state packet. It may be nil.
	AfterPacket func(now time.Time)
	// ViewTick returns the server's tick, with its fraction, that the player is looking at. Nil means the newest.
	ViewTick func(now time.Time) float64

	host     driver.Host
	world    *ecs.World
	rounder  rounder
	receiver *receiver.Receiver
	clock    clock
	now      time.Time

	wanted [][]byte // by input type, encoded
	idle   []byte
	frames []sentFrame // by tick
	writer wire.Writer
	reader wire.Reader
	// These say whether the game has ever set an input, and ever asked for one.
	everSet, everRead bool
	warned            bool

	tick      ecs.Tick // of the step in progress, or else of the last
	stepping  bool
	replaying bool
	latched   bool
	decoded   bool      // Inputs are this step's
	stepped   time.Time // when the last step was taken
	spawns    uint32    // in this step

	predicted *ecs.Store[schema.Predicted]
	tracks    []*track
	spare     []*track
}

type sentFrame struct {
	frame
	at time.Time
}

// NewClient makes a receiver's world a client's.
func NewClient(r *receiver.Receiver, host driver.Host) *Client {
	w, types := r.Columns().World, r.Columns().Schema
	c := &Client{host: host, world: w, receiver: r, Inputs: newInputs(types)}
	if len(c.Inputs) > 0 {
		c.Wanted, c.idle = newInputs(types), c.Inputs.encode()
		for i := range c.Inputs {
			c.wanted = append(c.wanted, c.Inputs[i:i+1].encode())
		}
		c.writer.MapEntity, c.reader.MapEntity = r.Remote, r.Local
		c.rounder = newRounder(r.Columns())
		c.predicted = ecs.StoreOf[schema.Predicted](w)
		r.EnablePrediction(c.claim)
	}
	Of(w).Client = c
	return c
}

// Receiver returns the client's end of replication.
func (c *Client) Receiver() *receiver.Receiver { return c.receiver }

// Connected starts the clock.
func (c *Client) Connected(now time.Time, tickRate int) {
	c.clock = clock{start: now, tickRate: tickRate}
	if len(c.Inputs) > 0 {
		c.frames = make([]sentFrame, windowOf(tickRate))
	}
}

// TickRate is zero until the client is connected.
func (c *Client) TickRate() int { return c.clock.tickRate }

// Elapsed returns the time since the client connected, in ticks. It must be connected.
func (c *Client) Elapsed(now time.Time) float64 { return c.clock.local(now) }

// Stretch returns the factor by which a loop should change its next interval.
func (c *Client) Stretch() float64 { return c.clock.stretch() }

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

// OnReceipt takes a receipt from the server, and reports whether it is one.
func (c *Client) OnReceipt(receipt []byte, now time.Time) bool {
	if len(receipt) != receiptLen || c.frames == nil {
		return false
	}
	c.clock.onReceipt(receipt, now)
	return true
}

// OnState is called after the receiver has taken a state packet.
func (c *Client) OnState(now time.Time) {
	if c.clock.synced {
		newest, _ := c.receiver.Newest()
		if f := c.frameAt(newest); f.tick == newest && !f.at.IsZero() {
			c.Stats.InputDelay, f.at = now.Sub(f.at), time.Time{}
		}
	}
	if c.AfterPacket != nil {
		c.AfterPacket(now)
	}
}

func (c *Client) frameAt(tick ecs.Tick) *sentFrame { return &c.frames[tick%ecs.Tick(len(c.frames))] }

// Commit makes Wanted[i] part of the inputs of the steps to come.
func (c *Client) Commit(i int) error {
	c.writer.Reset()
	c.Wanted[i].Write(&c.writer)
	if c.writer.Err() != nil {
		return c.writer.Err()
	}
	size := len(c.writer.Buf) - len(c.wanted[i])
	for _, encoded := range c.wanted {
		size += len(encoded)
	}
	if size > MaxInputBytes {
		return fmt.Errorf("a tick's inputs would take %d bytes, and the limit is %d", size, MaxInputBytes)
	}
	zeroNonFinite(c.writer.Buf)
	c.wanted[i], c.everSet = append(c.wanted[i][:0], c.writer.Buf...), true
	return nil
}

// ClearInputs makes every input zero in the steps to come.
func (c *Client) ClearInputs() {
	c.Wanted = newInputs(c.receiver.Columns().Schema)
	for i := range c.wanted {
		c.wanted[i] = c.Wanted[i : i+1].encode()
	}
}

// Run is a client's tick, after its packets: it corrects what was mispredicted, and takes the steps that are due.
func (c *Client) Run(now time.Time) {
	c.now = now
	after, steps := c.clock.plan(now, c.tick)
	if !c.clock.synced {
		c.host.Run(ecs.ClientSide)
		return
	}
	if after != c.tick {
		c.jump(after)
	}
	c.reconcile()
	for n := range steps {
		for _, t := range c.tracks {
			t.beforeStep()
		}
		// The client's own systems run once, and first, since they may set the input.
		side := ecs.Shared
		if n == 0 {
			side = ecs.ClientSide
		}
		c.step(side)
		if len(c.tracks) > 0 {
			c.Stats.PredictedTicks++
		}
		c.stepped = now
	}
	newest, _ := c.receiver.Newest()
	c.Stats.Lead = int(int32(c.tick - newest))
}

// jump forgets the steps so far, which no longer lead up to the next.
func (c *Client) jump(after ecs.Tick) {
	c.tick = after
	clear(c.frames)
	for _, t := range c.tracks {
		t.forget()
		t.born = min(t.born, after)
	}
}

func (c *Client) step(side ecs.Side) {
	c.tick++
	c.stepping, c.latched, c.decoded, c.spawns = true, false, false, 0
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

// Latch fixes the step's inputs, and returns the entity that they are for, or zero if there is none.
func (c *Client) Latch() ecs.Entity {
	c.everRead = true
	e := c.host.Entity()
	if !c.stepping || !c.predicted.Has(e) || c.world.IsPaused(e) {
		return ecs.Entity{}
	}
	// The step sees what the server will decode, so an input that is quantised causes no correction.
	// It is decoded once, as there, so what one system makes of it reaches the next.
	if !c.decoded {
		c.decoded = true
		_ = c.Inputs.decode(&c.reader, c.latch()) // this build encoded them
	}
	return e
}

func (c *Client) latch() []byte {
	f := c.frameAt(c.tick)
	switch {
	case c.replaying && f.tick != c.tick:
		return c.idle // the clock jumped over this tick
	case c.replaying || c.latched:
		return f.inputs
	}
	c.latched = true
	f.tick, f.at, f.inputs = c.tick, c.now, f.inputs[:0]
	for _, encoded := range c.wanted {
		f.inputs = append(f.inputs, encoded...)
	}
	newest, _ := c.receiver.Newest()
	view := float64(newest)
	if c.ViewTick != nil {
		view = c.ViewTick(c.now)
	}
	f.viewDelay = uint16(min(max(math.Round((float64(c.tick)-view)*subticks), 0), math.MaxUint16))
	return f.inputs
}

// AppendMessage appends what to send the server on this tick, which is nothing in a game without inputs.
func (c *Client) AppendMessage(dst []byte) []byte {
	if c.frames == nil {
		return dst
	}
	dst = binary.LittleEndian.AppendUint16(dst, c.clock.stamp(c.now))
	if !c.clock.synced {
		return dst
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(c.tick))
	var last *frame
	for tick := c.tick; tick > 0 && c.tick-tick < redundancy && len(dst) < messageBudget && c.frameAt(tick).tick == tick; tick-- {
		f := &c.frameAt(tick).frame
		dst, last = f.append(dst, last), f
	}
	return dst
}
