package rooms

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A Host holds rooms, and the socket that they share. It is the only authority on their seats.
type Host struct {
	cfg     Config
	log     *slog.Logger
	drained chan struct{}

	// These belong to the goroutine that is in Run or Tick.
	trunk       *netchan.Server
	console     console.Console
	refusals    []refusal
	nextWarning time.Time

	// mu guards the rest, and the state of every room. It is never held while game code runs or the socket is used.
	mu  sync.Mutex
	now time.Time
	// clock is the time since the first step. Deadlines are in it, so that they can be set before that step.
	clock time.Duration

	rooms  []*Room          // oldest first, until each has closed
	byName map[string]*Room // those that are opening or open
	// closing holds a name until its room has closed, so that the next of that name finds what this one saved.
	closing map[string]*Room
	// opening counts the calls of Open that are running, and abandoned the stuck rooms whose goroutine has yet to return.
	opening, abandoned int
	// madeFor counts the rooms that were made for each source's clients, and failedFor lists failures that still count.
	madeFor   map[netip.Prefix]int
	failedFor []failedOpen
	onOpen    []func(*Room)
	stepped   chan struct{} // closed at the end of the next step; nil if nobody waits for that

	driving, draining, isDrained, closed bool
	stop                                 stopRequest
	pool                                 pool
	stats                                Stats
}

// A stopRequest asks a host or a room to close.
type stopRequest struct {
	mode   stopMode
	reason string
}

type stopMode uint8

const (
	keepRunning stopMode = iota
	stopGracefully
	stopAtOnce
)

// raise makes the request at least as urgent as another.
func (s *stopRequest) raise(other stopRequest) {
	if other.mode > s.mode {
		*s = other
	}
}

// Load describes how busy a host is.
type Load struct {
	// Rooms counts the rooms that [Config.MaxRooms] applies to, including those that are opening or closing.
	Rooms, MaxRooms int
	// Seats and Taken are the sums over [Host.Rooms], and Reserved is the part of Taken that no client has claimed yet.
	Seats, Taken, Reserved int
	// Busy is the share of the pool's time that ticks have lately taken, from 0 to 1. Only [Host.Run] measures it.
	Busy     float64
	Draining bool
}

// Stats counts what a host has done since its start.
type Stats struct {
	// Ticks is the total number of ticks in all rooms.
	Ticks uint64
	// Opened and Closed count rooms. Failed counts those that could not be opened, or ended with an error.
	Opened, Closed, Failed uint64
	// Refused counts the clients that were given no seat, and Expired the reserved seats that nobody claimed in time.
	Refused, Expired uint64
	// Drops counts the packets that were dropped before they reached a room.
	Drops netchan.Drops
}

// New starts to listen. The host answers nobody until [Host.Run] or [Host.Tick] is called. The error for a bad setting
// of this package matches [ErrInvalid].
func New(cfg Config) (*Host, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	h := &Host{
		cfg: cfg, log: cfg.Server.Logger, drained: make(chan struct{}),
		byName: map[string]*Room{}, closing: map[string]*Room{}, madeFor: map[netip.Prefix]int{},
	}
	h.pool.wake.L = &h.mu
	if err := h.listen(); err != nil {
		return nil, err
	}
	h.addCommands()
	return h, nil
}

func (h *Host) listen() (err error) {
	cfg := h.cfg.Server
	sock := cfg.Socket
	if sock == nil {
		sock, err = socket.Listen(cmp.Or(cfg.Addr, tickwire.DefaultAddr))
		if err != nil {
			return err
		}
	}
	linked, err := link.New(sock, cfg.Link, cfg.LinkSeed)
	if err == nil {
		h.trunk, err = netchan.NewServer(linked, h.withQueries(cfg.Net))
	}
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	console.AddBans(&h.console, h.trunk, func() time.Time { return h.now }, nil)
	return nil
}

// Addr returns the address that the host listens on.
func (h *Host) Addr() netip.AddrPort { return h.trunk.LocalAddr() }

// Key returns the key of the host and of all its rooms. Clients pin its public half.
func (h *Host) Key() netchan.Key { return h.trunk.Key() }

// Transport returns the low-level server that owns the socket, for bans and connectionless packets. It belongs to the
// goroutine that is in Run or Tick: use it before that starts, or in a command of [Host.Console].
func (h *Host) Transport() *netchan.Server { return h.trunk }

// OnOpen adds a hook for each room that opens from now on. It runs straight after [Config.Open], on the same goroutine, and may use the room's server.
func (h *Host) OnOpen(hook func(*Room)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onOpen = append(h.onOpen, hook)
}

// Room returns the room of that name, or nil unless it is opening or open.
func (h *Host) Room(name string) *Room {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byName[name]
}

// Rooms describes the rooms that are opening or open, oldest first.
func (h *Host) Rooms() []Info {
	h.mu.Lock()
	defer h.mu.Unlock()
	infos := make([]Info, 0, len(h.byName))
	for _, r := range h.rooms {
		if r.listed() {
			infos = append(infos, r.info())
		}
	}
	return infos
}

// Load returns the host's current load.
func (h *Host) Load() Load {
	h.mu.Lock()
	defer h.mu.Unlock()
	load := Load{Rooms: h.count(), MaxRooms: h.cfg.MaxRooms, Busy: h.pool.busy, Draining: h.draining}
	for _, r := range h.byName {
		load.Seats += r.spec.Seats
		load.Taken += len(r.seats)
		load.Reserved += r.reserved()
	}
	return load
}

// Stats returns the host's counts.
func (h *Host) Stats() Stats {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stats
}

func (h *Host) count() int { return len(h.rooms) + h.abandoned }

// Ping waits until the host has next read its socket, which shows that it is alive. The error is the context's, or [tickwire.ErrClosed].
// It is not for the goroutine that calls Tick.
func (h *Host) Ping(ctx context.Context) error {
	h.mu.Lock()
	if h.stepped == nil {
		h.stepped = make(chan struct{})
	}
	stepped, closed := h.stepped, h.closed
	h.mu.Unlock()
	if closed {
		return tickwire.ErrClosed
	}
	select {
	case <-stepped:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Drain calls [Host.StartDrain] and waits. It returns nil when the last room has closed, and the context's error if ctx
// ends first. Drain does not stop the host. Do not call it from game code, or on the goroutine that calls Tick.
func (h *Host) Drain(ctx context.Context) error {
	select {
	case <-h.StartDrain():
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isDrained {
		return nil
	}
	return ctx.Err()
}

// StartDrain makes the host refuse new clients and reservations with [netchan.ErrDraining], and drains every room.
// Each closes when its last session has left, even one with [Spec.Keep]. The channel is closed when all have. It never blocks.
//
// A room also waits for the clients that have a reserved seat, and lets them in, so no player is lost between two
// rooms. See [Reservation.CancelOnDrain] and [Room.KeepSeat].
func (h *Host) StartDrain() (drained <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.draining = true
	return h.drained
}

// Draining reports whether the host has started to drain or to close.
func (h *Host) Draining() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.draining
}

// Shutdown makes every room deliver its queued reliable events, disconnect its clients with the reason, and close. It
// does not wait: [Host.Run] returns once that is done, and in a loop of your own, go on calling Tick until the error is
// [tickwire.ErrClosed].
func (h *Host) Shutdown(reason string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requestStop(stopRequest{stopGracefully, reason})
}

// Close closes every room as [tickwire.Server.Close] does, and then the socket. If Run or Tick is in progress, it leaves that to them, and does not wait.
func (h *Host) Close(reason string) error {
	h.mu.Lock()
	h.requestStop(stopRequest{stopAtOnce, reason})
	now := h.now
	h.mu.Unlock()
	if err := h.Tick(now); !errors.Is(err, tickwire.ErrClosed) {
		return err
	}
	return nil
}

func (h *Host) requestStop(stop stopRequest) {
	h.draining = true
	h.stop.raise(stop)
}

// Tick is for tests and for a host with a loop of its own. It reads the socket, opens the rooms that were asked for, and ticks each room that
// is due, all on the calling goroutine and in a fixed order. So a slow room holds up the others, and no load is shed. Call it at the highest of the rooms' tick rates.
//
// A room's failure closes only that room. The error is [tickwire.ErrClosed] or the socket's.
func (h *Host) Tick(now time.Time) error {
	if err := h.startDriving(); err != nil {
		return err
	}
	defer h.stopDriving()
	err := h.receive(now)
	for opens := h.sweep(); len(opens) > 0; opens = h.sweep() {
		for _, r := range opens {
			r.open()
		}
	}
	for _, r := range h.dueInTick(now) {
		r.tick(func(srv *tickwire.Server) error { return srv.Tick(now) })
	}
	return cmp.Or(err, h.finishStep())
}

// dueInTick returns the rooms whose next tick is nearer to now than the one after it, and marks them as busy.
func (h *Host) dueInTick(now time.Time) (due []*Room) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if !r.tickable() || r.due.Sub(now) > r.interval/2 && r.stop.mode != stopAtOnce {
			continue
		}
		r.due = cmp.Or(r.due, now).Add(r.interval)
		if r.due.Before(now) {
			r.due = now
		}
		r.busy, due = true, append(due, r)
	}
	return due
}

func (h *Host) startDriving() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.closed || h.driving && h.stop.mode == stopAtOnce:
		return tickwire.ErrClosed
	case h.driving:
		panic("rooms: Run or Tick was called while another call of them was in progress")
	}
	h.driving = true
	return nil
}

func (h *Host) stopDriving() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.driving = false
}

// receive starts a step: it advances the clock, and reads the socket. If the socket has failed, the host is to close.
func (h *Host) receive(now time.Time) error {
	h.mu.Lock()
	if !h.now.IsZero() {
		h.clock += max(now.Sub(h.now), 0)
	}
	h.now = now
	// Until then a drain lets expected clients through, so findSeat refuses the others.
	takesNobody := h.isDrained || h.stop.mode != keepRunning
	h.mu.Unlock()

	if takesNobody && !h.trunk.Draining() {
		h.trunk.StartDrain()
	}
	err := h.trunk.Pump(now, h.handle)
	logFailure(h.log, protect("the console", func() error { h.console.RunQueued(); return nil }))

	h.mu.Lock()
	defer h.mu.Unlock()
	h.stats.Drops = h.trunk.Drops()
	if err != nil {
		h.requestStop(stopRequest{stopAtOnce, reasonFailed})
	}
	return err
}

func (h *Host) handle(event netchan.Event) {
	switch event.Kind {
	case netchan.EventRequest:
		h.seatClient(event.Request)
	case netchan.EventRcon:
		h.postCommand(event)
	default:
	}
}

// sweep does what time and other goroutines have left for each room. It returns the rooms that are now to be opened.
func (h *Host) sweep() (opens []*Room) {
	h.mu.Lock()
	h.forgiveFailures()
	for _, r := range h.rooms {
		r.sweep()
		if r.mayStartOpening() {
			r.startOpening()
			opens = append(opens, r)
		}
	}
	h.dropClosed()
	h.mu.Unlock()
	for _, r := range h.refusals {
		r.request.RejectWith(r.err)
	}
	h.refusals = nil
	return opens
}

func (h *Host) dropClosed() {
	h.rooms = slices.DeleteFunc(h.rooms, func(r *Room) bool { return r.state == closed && len(r.waiting) == 0 })
}

// finishStep ends a drain or the host, if no room is left. It returns [tickwire.ErrClosed] if the host has closed.
func (h *Host) finishStep() error {
	h.mu.Lock()
	h.dropClosed()
	if h.draining && len(h.rooms) == 0 && !h.isDrained {
		h.isDrained = true
		close(h.drained)
	}
	if h.stepped != nil {
		close(h.stepped)
		h.stepped = nil
	}
	h.closed = h.isDrained && h.stop.mode != keepRunning
	closed, reason := h.closed, h.stop.reason
	h.mu.Unlock()
	if closed {
		return cmp.Or(h.trunk.Close(reason), tickwire.ErrClosed)
	}
	return nil
}
