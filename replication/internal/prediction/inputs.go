package prediction

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// clientInputs is what a client's player has done on each tick, and is doing now.
type clientInputs struct {
	// Inputs are those of the step in progress, once Latch has been called.
	Inputs Inputs
	// Wanted are those that the game last set.
	Wanted Inputs

	queues []inputQueue // by input type
	idle   []byte
	frames []sentFrame // by tick
	// These say whether the game has ever set an input, and ever asked for one.
	everSet, everRead bool
	// These say whether the step in progress has fixed its inputs, and decoded them into Inputs.
	latched, decoded bool
	// cleared says of each input type that ClearInputs has been called, and nothing has happened since.
	cleared []bool
	zeros   [][]byte // by input type

	// sentAt is the time of the client's tick in progress, as it was scheduled.
	sentAt time.Time
	// unsentSince is that of the first tick since the last message, which is an earlier one if the rate has held messages back.
	unsentSince time.Time
	// timely is the last step whose input could reach the server in time, and took is set if one of this tick's steps was such.
	timely ecs.Tick
	took   bool
}

type sentFrame struct {
	frame
	at time.Time
}

func newClientInputs(types *schema.Schema) clientInputs {
	in := clientInputs{Inputs: newInputs(types), Wanted: newInputs(types)}
	in.idle = in.Inputs.encode()
	in.cleared = make([]bool, len(in.Inputs))
	for i := range in.Inputs {
		in.zeros = append(in.zeros, in.Inputs[i:i+1].encode())
		in.queues = append(in.queues, inputQueue{applied: in.Inputs[i : i+1].encode()})
	}
	return in
}

// beginInputTick starts one of the client's ticks, which may take any number of steps.
func (in *clientInputs) beginInputTick(now time.Time) {
	in.sentAt, in.took = now, false
	if in.unsentSince.IsZero() && in.frames != nil {
		in.unsentSince = now
	}
	in.applyClear()
}

// applyClear sets to zero the inputs that were cleared and not set again.
func (in *clientInputs) applyClear() {
	for i, cleared := range in.cleared {
		if cleared {
			in.queues[i].set(in.zeros[i])
		}
	}
	clear(in.cleared)
}

// beginInputStep starts a step, first or replayed, that has yet to fix its inputs.
func (in *clientInputs) beginInputStep() { in.latched, in.decoded = false, false }

// forgetInputs drops the inputs of the steps so far, which no longer lead up to the next.
func (in *clientInputs) forgetInputs() { clear(in.frames) }

func (c *Client) frameAt(tick ecs.Tick) *sentFrame { return &c.frames[tick%ecs.Tick(len(c.frames))] }

// Commit makes Wanted[i] part of the inputs of the steps to come.
func (c *Client) Commit(i int) error {
	if a := c.other.adapter; a != nil && a.Inputs[i].Number < 0 {
		return events.ErrOtherBuild
	}
	c.writer.Reset()
	c.Wanted[i].Write(&c.writer)
	if c.writer.Err() != nil {
		return c.writer.Err()
	}
	size := len(c.writer.Buf)
	for other := range c.queues {
		if other != i {
			size += len(c.newestInput(other))
		}
	}
	if c.other.adapter != nil {
		size = max(size, c.serverInputBytes(i, c.writer.Buf))
	}
	if size > MaxInputBytes {
		return fmt.Errorf("a tick's inputs would take %d bytes, and the limit is %d", size, MaxInputBytes)
	}
	zeroNonFinite(c.writer.Buf)
	c.queues[i].set(c.writer.Buf)
	c.cleared[i], c.everSet = false, true
	if !c.clock.synced {
		c.queues[i].skip() // there is no tick yet for the earlier values
	}
	return nil
}

// newestInput returns the value that an input type has once all that wait have been applied.
func (in *clientInputs) newestInput(i int) []byte {
	if in.cleared[i] {
		return in.zeros[i]
	}
	return in.queues[i].newest()
}

// ClearInputs makes every input zero in the steps to come.
func (c *Client) ClearInputs() {
	for i := range c.cleared {
		c.cleared[i] = true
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
		c.decodeInputs(c.latch())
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
	f.tick, f.at, f.inputs = c.tick, c.sentAt, c.appendInputs(f.inputs[:0])
	view := c.Observer.ViewTick(c.now)
	f.viewDelay = uint16(min(max(math.Round((float64(c.tick)-view)*subticks), 0), math.MaxUint16))
	return f.inputs
}

// smallInputs is the size up to which a message has room for different inputs in all of its frames.
const smallInputs = messageBudget/redundancy - 8

// appendInputs appends the inputs of a new step. A step that makes up for a hitch is too late for the server, so it
// does as the server did without it, and leaves the waiting values for a step that is in time.
func (c *Client) appendInputs(dst []byte) []byte {
	switch tick := float64(c.tick); {
	case tick >= c.clock.firstTimely:
		c.timely = c.tick
		c.takeInputs()
	case tick < c.clock.firstUnmissed && c.tick-c.timely > repeatTicks(c.TickRate()):
		return append(dst, c.idle...)
	}
	if c.other.adapter != nil {
		inputs := c.appendServerInputs(dst, func(i int) []byte { return c.queues[i].applied })
		if len(inputs)-len(dst) > MaxInputBytes {
			return append(dst, c.idle...) // they were set before the server's build was known
		}
		return inputs
	}
	for i := range c.queues {
		dst = append(dst, c.queues[i].applied...)
	}
	return dst
}

// takeInputs moves each input type on to its next value.
func (in *clientInputs) takeInputs() {
	in.applyClear()
	size := 0
	for i := range in.queues {
		q := &in.queues[i]
		if len(q.waiting) > 0 {
			size += len(q.waiting[0])
		} else {
			size += len(q.applied)
		}
	}
	if in.took && size > smallInputs {
		return // it would crowd an earlier step of this tick out of the message
	}
	for i := range in.queues {
		q := &in.queues[i]
		if !in.took {
			q.rest()
		}
		q.next()
		if size > MaxInputBytes {
			q.skip() // only the newest values are known to fit together
		}
	}
	in.took = true
}

// AppendMessage appends what to send the server on this tick, which is nothing in a game without inputs.
func (c *Client) AppendMessage(dst []byte) []byte {
	if c.frames == nil {
		return dst
	}
	dst = binary.LittleEndian.AppendUint16(dst, uint16(inSubticks(c.clock.local(c.unsentSince))))
	c.unsentSince = time.Time{}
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
