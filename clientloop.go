package tickwire

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/ticker"
)

// This file has the three ways to drive a client: Run, Frame and Tick.

// Run ticks the client at the server's measured tick rate, and closes the client before it returns. When ctx ends or
// Close is called, it delivers the queued reliable events, as [Client.Shutdown] does, and returns nil. Otherwise it
// returns the error from [Client.Tick]. It may be called again after [Client.Connect].
func (c *Client) Run(ctx context.Context) error {
	c.running = true
	err := ticker.Run(ctx, c.interval, c.Tick)
	c.running = false
	switch {
	case errors.Is(err, ErrClosed):
		return nil
	case err != nil:
		_ = c.Close() // the first error is the one to report
		return err
	}
	return cmp.Or(c.Shutdown(), c.finishGoodbye(c.interval, c.Tick))
}

// interval returns the time from the last tick to the next.
func (c *Client) interval() time.Duration {
	return time.Duration(float64(time.Second/time.Duration(c.tickRate)) * c.predictor.Stretch())
}

// One frame runs the ticks of the last maxFrameBacklog, or the last minFrameTicks if those are more.
const (
	maxFrameBacklog = 250 * time.Millisecond
	minFrameTicks   = 8
)

// Frame is for a render loop. Call it at any rate, before drawing and with the time that you draw for. It runs the
// ticks that have come due, which may be none or several, and spaces them so that predicted motion is drawn evenly.
// After a hitch it catches up on at most 250 ms of ticks. It never blocks.
//
// If now goes backwards, no time passes in that frame. The errors are those of [Client.Tick].
func (c *Client) Frame(now time.Time) error {
	now = c.clock.read(now, 0)
	if c.isClosed() {
		return c.tickClosed(now)
	}
	if c.due.IsZero() {
		c.due = now
	}
	interval := c.interval()
	if excess := now.Sub(c.due) - max(maxFrameBacklog, minFrameTicks*interval); excess > 0 {
		c.due = c.due.Add(excess.Truncate(interval)).Add(interval)
	}
	for !c.due.After(now) {
		err := c.runTick(now, c.due)
		if err != nil || c.isClosed() && c.lingering {
			return err
		}
	}
	return nil
}

// Tick runs one tick, for a program with its own fixed-step loop. It applies the packets that have arrived, runs the
// systems, and sends the client's packets. Call it at the tick rate. It never blocks.
//
// In a game with inputs or commands, the client stays in step with the server, so a call occasionally runs no systems,
// or runs the shared systems more than once. If now goes backwards, the client assumes that one tick has passed.
//
// If the connection has failed or ended, and the client is not connecting again, the client is closed and the error is
// a [netchan.DisconnectError]. Any other error is [ErrClosed], the error of a socket that the client can't replace, or
// an [ecs.PanicError] from game code.
func (c *Client) Tick(now time.Time) error {
	c.prefetch()
	return c.runTick(c.clock.read(now, c.interval()), time.Time{})
}

// prefetch starts to load what every tick reads. In a load test the other clients have pushed all of it out of the cache since the last.
func (c *Client) prefetch() {
	prefetch.All(c)
	prefetch.All(c.net)
	prefetch.All(c.world)
	prefetch.Hint(c.replica)
	c.predictor.Prefetch()
}

// runTick runs a tick, and schedules the next. Due is zero if the game chose this one's moment.
func (c *Client) runTick(now, due time.Time) error {
	if c.isClosed() {
		return c.tickClosed(now)
	}
	c.now, c.ticking, c.panicked = now, true, nil
	err := c.tick(due)
	c.due = cmp.Or(due, now).Add(c.interval())
	// A frame's ticks are sent together, since the rate would hold back all but the first.
	if err == nil && c.live && c.due.After(now) {
		err = c.survive(c.net.Flush(now))
	}
	closeErr := c.applyRequests()
	// A traveller has no world meanwhile, so its handshake does not wait for the next tick.
	if err == nil && c.trip != nil && c.dial != nil {
		err = c.pump()
		closeErr = c.applyRequests()
	}
	c.ticking = false
	return cmp.Or(c.panicked, c.ended, err, closeErr)
}

// tickClosed is the tick of a client that has stopped. It only finishes the goodbye, and then returns why the client stopped.
func (c *Client) tickClosed(now time.Time) error {
	if c.lingering {
		c.now = now
	}
	busy := c.linger()
	if busy {
		return nil
	}
	return cmp.Or(c.ended, c.closeTransport(), ErrClosed)
}

func (c *Client) tick(due time.Time) error {
	if err := c.pump(); err != nil {
		return err
	}
	c.finishState()
	if c.trip != nil {
		c.watchTrip()
	}
	c.runCalls()
	c.protect("prediction", func() { c.predictor.Run(c.now, due) })
	c.pollRequests()
	c.protect("queued deletions", c.world.EndTick)

	if c.live {
		c.sendUplink()
	}
	return nil
}

// A steadyClock turns the game's times into ones that never go backwards, by adding a shift.
type steadyClock struct {
	last    time.Time
	started bool
	// present is the shift in use. Former is the one before the last step back, in case that was a single wrong reading.
	present, former time.Duration
}

func (s *steadyClock) shift() time.Duration { return s.present }

// read takes the least of the known shifts that keeps time from going backwards, or else a new one by which usual has passed.
func (s *steadyClock) read(now time.Time, usual time.Duration) time.Time {
	switch back := s.last.Sub(now); {
	case !s.started || back <= 0:
		s.present, s.former = 0, 0
	case back <= s.former:
		s.present = s.former
	case back > s.present:
		s.present, s.former = max(back+usual, back), s.present // the sum overflows for a time that is centuries out
	}
	// A shift is at most 292 years, so a time as wrong as the zero one is still behind.
	if steady := now.Add(s.present); !s.started || steady.After(s.last) {
		s.last, s.started = steady, true
	}
	return s.last
}
