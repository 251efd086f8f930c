package tickwire

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/ticker"
	"github.com/tickwire/tickwire/netchan"
)

// ErrClosed is the result of using a server or a client after its Close.
var ErrClosed = errors.New("tickwire: closed")

// maxCallsPerTick bounds the calls of Do that one tick runs. The rest wait for the next.
const maxCallsPerTick = 4096

// core is what a server and a client have in common.
type core struct {
	world   *ecs.World
	bus     *events.Bus
	network *events.Network
	log     *slog.Logger
	now     time.Time // of the tick in progress

	calls  chan *call
	closed *latch
	// ticking defers a Close from game code until the tick is over, and closing holds it meanwhile.
	ticking bool
	closing closeMode
	// running is set while Run drives the ticks, and lingering while the transport stays open only to finish a goodbye.
	running, lingering bool
	// panicked is the first panic of game code in this tick, unless panics are recovered.
	panicked error

	onError      func(error)
	lastLogged   time.Time
	unlogged     int
	rawListeners []func(netchan.Event)
	recordings   []*Recording
}

// A closeMode says how the game has asked for a client or a server to be closed.
type closeMode uint8

const (
	notClosing closeMode = iota
	// closeGracefully lets the ticks go on until what was sent has been delivered.
	closeGracefully
	closeAtOnce
)

// A latch tells any goroutine that a loop has stopped. Only the tick's goroutine changes it.
type latch struct{ channel atomic.Pointer[chan struct{}] }

func newLatch() *latch {
	l := &latch{}
	l.channel.Store(new(make(chan struct{})))
	return l
}

func (l *latch) done() <-chan struct{} { return *l.channel.Load() }

func (l *latch) close() {
	if !isDone(l.done()) {
		close(*l.channel.Load())
	}
}

func (l *latch) reopen() {
	if isDone(l.done()) {
		l.channel.Store(new(make(chan struct{})))
	}
}

func isDone(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

type call struct {
	run  func()
	done chan struct{}
}

func newCore(log *slog.Logger, onError func(error), recoverPanics bool) core {
	w := ecs.NewWorld()
	c := core{
		world: w, bus: events.BusOf(w), log: cmp.Or(log, slog.Default()), onError: onError,
		calls: make(chan *call), closed: newLatch(),
	}
	if recoverPanics {
		log := c.log
		w.OnPanic(func(p *ecs.PanicError) {
			log.Error("panic in game code", "in", p.Name, "value", p.Value, "stack", string(p.Stack))
		})
	}
	return c
}

func (c *core) do(ctx context.Context, f func()) error {
	call := &call{run: f, done: make(chan struct{})}
	select {
	case c.calls <- call:
		<-call.done
		return nil
	case <-c.closed.done():
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *core) runCalls() {
	for range maxCallsPerTick {
		select {
		case call := <-c.calls:
			c.protect("Do", call.run)
			close(call.done)
		default:
			return
		}
	}
}

// protect runs game code. After a panic that is to stop the loop, the rest of the tick still runs its course.
func (c *core) protect(name string, f func()) { c.note(c.world.Protect(name, f)) }

func (c *core) note(panicked error) { c.panicked = cmp.Or(c.panicked, panicked) }

func (c *core) runSystems(side ecs.Side) { c.finishSystems(c.world.RunSystems(side)) }

// finishSystems takes the result of running the systems, and raises the events that they queued.
func (c *core) finishSystems(err error) {
	c.note(err)
	if c.panicked == nil {
		c.note(c.bus.Flush())
	}
}

func (c *core) isClosed() bool { return isDone(c.closed.done()) }

// finishGoodbye ticks a loop that has been shut down, for as long as its goodbye takes.
func (c *core) finishGoodbye(interval func() time.Duration, tick func(time.Time) error) error {
	if !c.lingering {
		return nil
	}
	if err := ticker.Run(context.Background(), interval, tick); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

func ignoreEvent(netchan.Event) {}

// report handles an error that the loop survives. The log gets one a second, so that no peer or entity can flood it.
func (c *core) report(err error) {
	switch {
	case c.onError != nil:
		c.protect("OnError", func() { c.onError(err) })
	case c.now.Sub(c.lastLogged) < time.Second:
		c.unlogged++
	default:
		c.log.Error("replication or event failed", "error", err, "others_since_last", c.unlogged)
		c.lastLogged, c.unlogged = c.now, 0
	}
}

func (c *core) passRaw(event netchan.Event) {
	for _, listener := range c.rawListeners {
		c.protect("OnRaw", func() { listener(event) })
	}
}
