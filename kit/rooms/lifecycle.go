package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"runtime/debug"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
)

// This file takes a room from being asked for to being closed. Methods that run game code take the host's lock themselves, and the others need it held.

const (
	reasonEmpty    = "the room is empty"
	reasonFailed   = "the server has failed"
	reasonShutdown = "the server is shutting down"
)

// reopenDelay is how long a room waits to open if it was asked for while a failed room of its name ran its close hooks.
// So a hook that makes its room again can't keep the host busy with one that always fails.
const reopenDelay = time.Second

var errExited = errors.New("game code ended its goroutine")

// add makes a room that is yet to be opened, unless the host has too many.
func (h *Host) add(spec Spec) (*Room, error) {
	// A room that follows a closing one of its name takes that one's place.
	if h.count() >= h.cfg.MaxRooms && h.closing[spec.Name] == nil && !h.evictUnused() {
		return nil, fmt.Errorf("%w: the host has %d", ErrTooManyRooms, h.cfg.MaxRooms)
	}
	r := &Room{host: h, name: spec.Name, spec: spec, emptySince: h.clock}
	if before := h.closing[r.name]; before != nil && before.err != nil {
		r.opensAt = h.clock + reopenDelay
	}
	h.rooms, h.byName[r.name] = append(h.rooms, r), r
	return r, nil
}

// evictUnused closes the oldest empty room that was made for a client and that nobody ever joined, and reports whether there was one.
// So strangers whom Admit turns away can't hold all the rooms, from however many addresses they come.
func (h *Host) evictUnused() bool {
	for _, r := range h.rooms {
		if r.state == running && r.madeFor.IsValid() && r.stats.Joins == 0 && len(r.seats) == 0 {
			r.evicted = true
			r.requestStop(stopRequest{stopGracefully, reasonEmpty})
			return true
		}
	}
	return false
}

// sweep applies the timeouts and the host's drain, and passes on the clients that waited for the room.
func (r *Room) sweep() {
	h := r.host
	if h.stop.mode != keepRunning || h.draining && r.state < opened && !r.awaitsClient() {
		r.requestStop(stopRequest{max(h.stop.mode, stopGracefully), cmp.Or(h.stop.reason, reasonShutdown)})
	}
	if r.state == opened {
		r.start()
	}
	r.sweepWaiting()
	r.expireSeats()
	if len(r.seats) > 0 {
		r.emptySince = h.clock
	}
	switch {
	case r.state == asked && len(r.seats) == 0 && r.madeFor.IsValid():
		r.requestStop(stopRequest{stopGracefully, reasonEmpty})
	case r.state != running:
	case r.isDraining():
		select {
		case <-r.server.StartDrain():
			r.requestStop(stopRequest{stopGracefully, reasonEmpty})
		default:
		}
	case len(r.seats) == 0 && !r.spec.Keep && h.clock-r.emptySince >= h.cfg.EmptyTimeout:
		r.requestStop(stopRequest{stopGracefully, reasonEmpty})
	}
}

// requestStop frees the room's name, and has its next tick close it.
func (r *Room) requestStop(stop stopRequest) {
	r.stop.raise(stop)
	r.unlist()
	switch r.state {
	case asked:
		r.markClosed()
	case opening:
		r.cancelOpen()
	case opened, running:
		r.state = closing
	case closing, closed:
	}
}

func (r *Room) unlist() {
	h := r.host
	if !r.listed() {
		return
	}
	delete(h.byName, r.name)
	if r.state != asked {
		h.closing[r.name] = r
	}
}

// markClosed lets go of the room's name and of its place among the host's rooms.
func (r *Room) markClosed() {
	h := r.host
	r.unlist()
	if h.closing[r.name] == r {
		delete(h.closing, r.name)
	}
	if r.err != nil {
		h.stats.Failed++
	}
	if r.server != nil {
		h.stats.Closed++
	}
	switch {
	case !r.madeFor.IsValid():
	case r.err != nil || r.evicted:
		h.failedFor = append(h.failedFor, failedOpen{r.madeFor, h.clock + h.cfg.EmptyTimeout})
	default:
		h.forgive(r.madeFor)
	}
	r.state = closed
}

// A failedOpen keeps a room that failed or was evicted counting against its source for a while, so that a stranger can't keep the host busy with opening rooms.
type failedOpen struct {
	source netip.Prefix
	until  time.Duration
}

func (h *Host) forgiveFailures() {
	for len(h.failedFor) > 0 && h.failedFor[0].until <= h.clock {
		h.forgive(h.failedFor[0].source)
		h.failedFor = h.failedFor[1:]
	}
}

func (h *Host) forgive(source netip.Prefix) {
	h.madeFor[source]--
	if h.madeFor[source] == 0 {
		delete(h.madeFor, source)
	}
}

func (r *Room) mayStartOpening() bool {
	return r.state == asked && r.host.closing[r.name] == nil && r.host.clock >= r.opensAt && r.host.opening < maxOpening
}

func (r *Room) startOpening() {
	r.state, r.branch, r.busy, r.started = opening, r.host.trunk.NewBranch(), true, true
	r.openContext, r.cancelOpen = context.WithCancel(context.Background())
	r.host.opening++
}

// open calls the game's function and the hooks.
func (r *Room) open() {
	h := r.host
	h.mu.Lock()
	cfg, hooks := h.cfg.Server, h.onOpen
	cfg.Socket, cfg.Addr, cfg.Link = r.branch, "", link.Conditions{}
	cfg.Net.Key, cfg.Net.MaxPeers = h.Key(), r.spec.Seats
	cfg.Logger = h.log.With("room", r.name)
	h.mu.Unlock()

	var srv *tickwire.Server
	err := errExited
	defer func() { r.finishOpening(srv, err) }()
	err = protect("Open", func() (err error) {
		srv, err = h.cfg.Open(r.openContext, r, cfg)
		if err != nil {
			return err
		}
		return r.adopt(srv, hooks)
	})
}

// adopt puts the game's server behind the host's socket.
func (r *Room) adopt(srv *tickwire.Server, hooks []func(*Room)) error {
	if srv == nil {
		return fmt.Errorf("%w: Open returned neither a server nor an error", ErrInvalid)
	}
	if err := r.branch.Attach(srv.Transport()); err != nil {
		return fmt.Errorf("%w: Open must make its server with the Socket that it is given: %w", ErrInvalid, err)
	}
	h := r.host
	h.mu.Lock()
	if r.state != closed {
		h.stats.Opened++
	}
	r.server, r.interval = srv, time.Second/time.Duration(srv.TickRate())
	for _, s := range r.seats {
		r.expect(s, s.expires-h.clock)
	}
	h.mu.Unlock()
	for _, hook := range hooks {
		hook(r)
	}
	return nil
}

func (r *Room) finishOpening(srv *tickwire.Server, err error) {
	h := r.host
	r.cancelOpen()
	h.mu.Lock()
	if r.state == closed {
		err = ErrStuck
	} else {
		h.opening--
		r.state = opened
	}
	if err == nil {
		err = r.shrinkTo(srv.Transport().MaxPeers())
	}
	if err == nil {
		r.rest()
	} else if r.state != closed {
		r.state = closing
	}
	h.mu.Unlock()
	if err != nil {
		r.finish(srv, err)
	}
}

// start lets an opened room tick.
func (r *Room) start() {
	r.state, r.emptySince = running, r.host.clock
	if r.stop.mode != keepRunning {
		r.state = closing
	}
}

// rest notes that no goroutine has the room any longer.
func (r *Room) rest() { r.busy, r.started, r.busyFor = false, false, 0 }

// tick runs one tick of a room that has been marked as busy, and closes the room if its server has ended.
func (r *Room) tick(run func(*tickwire.Server) error) {
	h := r.host
	h.mu.Lock()
	srv, stop := r.server, r.stop
	r.started = true
	h.mu.Unlock()

	err := errExited
	defer func() { r.finishTick(srv, err) }()
	err = protect("a room's tick", func() (err error) {
		switch stop.mode {
		case stopGracefully:
			err = srv.Shutdown(stop.reason)
		case stopAtOnce:
			err = srv.Close(stop.reason)
		case keepRunning:
		}
		if err != nil {
			return err
		}
		return run(srv)
	})
}

func (r *Room) finishTick(srv *tickwire.Server, err error) {
	h := r.host
	// A transport that drains without a drain having been started belongs to a server that the game has shut down.
	stats, shutDown := srv.Stats(), srv.Transport().Draining() && !srv.Draining()
	h.mu.Lock()
	h.stats.Ticks += stats.Ticks - r.stats.Ticks
	r.stats = stats
	if r.state == closed {
		err = ErrStuck
	} else if shutDown || err != nil {
		r.unlist()
		r.state = closing
	}
	if err == nil {
		r.rest()
	}
	h.mu.Unlock()
	switch {
	case err == nil:
	case errors.Is(err, tickwire.ErrClosed) && !isPanic(err):
		r.finish(srv, nil)
	default:
		r.finish(srv, err)
	}
}

// finish closes the room's server, which may be nil, and runs the close hooks.
func (r *Room) finish(srv *tickwire.Server, err error) {
	h := r.host
	h.mu.Lock()
	r.unlist()
	hooks := r.onClose
	r.onClose, r.err = nil, cmp.Or(r.err, err)
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if r.state == closed {
			h.abandoned--
		} else {
			r.markClosed()
		}
	}()

	if !errors.Is(err, ErrStuck) {
		r.report(err)
	}
	if srv != nil {
		r.report(protect("Close", func() error { return srv.Close(reasonFailed) }))
		// A panic that the server did not catch leaves it in mid-tick, where Close does nothing.
		r.report(protect("Close", func() error { return srv.Transport().Close(reasonFailed) }))
	}
	_ = r.branch.Close() // it can't fail
	// Deferred calls run in reverse order, and also after one of them has ended the goroutine.
	for _, hook := range hooks {
		defer func() { r.report(protect("OnClose", func() error { hook(err); return nil })) }()
	}
}

// abandon gives up a room whose goroutine has not returned. The caller must close its branch, without the lock.
func (r *Room) abandon() {
	if r.state == opening {
		r.cancelOpen()
		r.host.opening--
	}
	r.err = ErrStuck
	r.host.abandoned++
	r.markClosed()
}

// report logs a room's failure, if there is one.
func (r *Room) report(err error) {
	if err != nil {
		logFailure(r.host.log.With("room", r.name), err)
	}
}

func logFailure(log *slog.Logger, err error) {
	if p, ok := errors.AsType[*ecs.PanicError](err); ok {
		log.Error("panic in game code", "in", p.Name, "value", p.Value, "stack", string(p.Stack))
	} else if err != nil {
		log.Error("the room has failed", "error", err)
	}
}

func isPanic(err error) bool { return errors.As(err, new(*ecs.PanicError)) }

// protect runs game code, and returns its panic as an error.
func protect(name string, f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &ecs.PanicError{Name: name, Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}
