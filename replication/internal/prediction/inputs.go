package prediction

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// clientInputs is what a client's player has done on each tick, and is doing now.
type clientInputs struct {
	// Inputs are those of the step in progress, once Latch has been called.
	Inputs Inputs
	// Wanted are those that the game last set.
	Wanted Inputs

	wanted [][]byte // by input type, encoded
	idle   []byte
	frames []sentFrame // by tick
	// These say whether the game has ever set an input, and ever asked for one.
	everSet, everRead bool
	// These say whether the step in progress has fixed its inputs, and decoded them into Inputs.
	latched, decoded bool
}

type sentFrame struct {
	frame
	at time.Time
}

func newClientInputs(types *schema.Schema) clientInputs {
	in := clientInputs{Inputs: newInputs(types), Wanted: newInputs(types)}
	in.idle = in.Inputs.encode()
	for i := range in.Inputs {
		in.wanted = append(in.wanted, in.Inputs[i:i+1].encode())
	}
	return in
}

// beginInputStep starts a step, first or replayed, that has yet to fix its inputs.
func (in *clientInputs) beginInputStep() { in.latched, in.decoded = false, false }

// forgetInputs drops the inputs of the steps so far, which no longer lead up to the next.
func (in *clientInputs) forgetInputs() { clear(in.frames) }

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
	view := c.Observer.ViewTick(c.now)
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
