package rooms

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
)

// This file ticks the rooms on the real clock. One goroutine reads the socket and queues the rooms that are due, and the workers tick them.

const (
	// The host reads its socket when a room is due, but at least every maxStep, and at most every minStep.
	minStep, maxStep = time.Millisecond, 10 * time.Millisecond
	// slowTick is how long a tick may hold a worker. After that another takes the worker's place,
	// and the room ticks on a goroutine of its own until it is quick again.
	slowTick = 10 * time.Millisecond
	// stalledAfter is how long a tick may run before its room takes no more reservations.
	stalledAfter = 2 * time.Second
	// maxCatchUp is how many late ticks a room makes up after a stall, as under [tickwire.Server.Run].
	maxCatchUp = 5
	// maxStuckStep is the most that one step adds to a room's time towards StuckTimeout, so that a suspended process gives up no room.
	maxStuckStep = 250 * time.Millisecond
	// warningInterval is how often the log says that rooms shed load.
	warningInterval = 10 * time.Second
	// loadWindow is the time over which the load is measured.
	loadWindow = 250 * time.Millisecond
)

// A pool is the workers and their queue. The host's lock guards it.
type pool struct {
	wake    sync.Cond
	queue   []*Room
	workers []*worker
	// placed counts the rooms that have been given a phase.
	placed int

	// idle and ticking are the time that the workers have waited, and that all ticks have taken, since windowStart.
	windowStart   time.Time
	idle, ticking time.Duration
	// load is the share of the last window that the workers did not wait. Unlike busy, it leaves out slow rooms, so that they make no other room shed load.
	load, busy float64
}

type worker struct {
	// Only one of these is set, unless the worker has yet to start.
	idleSince, tickingSince time.Time
	retired                 bool
}

// Run serves until ctx ends, the host is closed, or its socket fails. Unless the socket has failed, every room first
// delivers its queued reliable events. Each room ticks at its own rate, and their ticks are spread over the interval
// and the workers. A room that panics is closed, and one that is slow or stuck holds up no other. When the workers
// can't keep up, every room sheds load.
func (h *Host) Run(ctx context.Context) error {
	if err := h.startDriving(); err != nil {
		return err
	}
	defer h.stopDriving()
	defer h.retireWorkers()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var failure error
	for done, last := ctx.Done(), time.Now(); ; {
		select {
		case <-done:
			h.Shutdown(reasonShutdown)
			done = nil
		case <-timer.C:
		}
		now := time.Now()
		failure = cmp.Or(failure, h.receive(now))
		h.abandonStuck(min(now.Sub(last), maxStuckStep))
		for _, r := range h.sweep() {
			go r.open()
		}
		next := h.schedule(time.Now())
		h.warnOfShedding(now)
		switch err := h.finishStep(); {
		case errors.Is(err, tickwire.ErrClosed):
			return failure
		case err != nil:
			return cmp.Or(failure, err)
		}
		last = now
		timer.Reset(time.Until(next))
	}
}

// schedule starts the ticks that are due, and returns when to look again.
func (h *Host) schedule(now time.Time) (next time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := &h.pool
	h.replaceWorkers(now)
	p.measure(now)
	wait := maxStep
	for _, r := range h.rooms {
		if r.state != running && r.state != closing || r.interval == 0 {
			continue
		}
		if r.due.IsZero() {
			r.due = p.firstTick(now, r.interval)
		}
		if !r.busy && !r.due.After(now) {
			h.dispatch(r, now)
		}
		if until := r.due.Sub(now); until > 0 || !r.slow {
			wait = min(wait, until)
		}
	}
	if len(p.queue) > 0 {
		p.wake.Broadcast()
	}
	return now.Add(max(wait, minStep))
}

// firstTick gives a new room its place in the interval. Steps of the golden ratio spread any number of rooms evenly.
func (p *pool) firstTick(now time.Time, interval time.Duration) time.Time {
	_, phase := math.Modf(float64(p.placed) * math.Phi)
	p.placed++
	first := now.Truncate(interval).Add(time.Duration(phase * float64(interval)))
	return now.Add((first.Sub(now) + interval) % interval)
}

func (h *Host) dispatch(r *Room, now time.Time) {
	r.busy, r.due = true, r.due.Add(r.interval)
	// Whole intervals are given up, so that the room keeps its place among the others.
	if behind := now.Sub(r.due) / r.interval; behind > maxCatchUp-2 {
		r.due = r.due.Add((behind - (maxCatchUp - 2)) * r.interval)
	}
	if r.slow {
		go h.timeTick(r, h.pool.load)
	} else {
		h.pool.queue = append(h.pool.queue, r)
	}
}

// replaceWorkers starts the workers, and a new one in place of each that a slow tick holds.
func (h *Host) replaceWorkers(now time.Time) {
	p := &h.pool
	if p.workers == nil {
		p.workers, p.windowStart = make([]*worker, h.cfg.Workers), now
	}
	for i, w := range p.workers {
		if w != nil && (w.tickingSince.IsZero() || now.Sub(w.tickingSince) < slowTick) {
			continue
		}
		if w != nil {
			w.retired = true
		}
		p.workers[i] = &worker{}
		go h.work(p.workers[i])
	}
}

func (h *Host) retireWorkers() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.pool.workers {
		w.retired = true
	}
	h.pool.wake.Broadcast()
}

func (h *Host) work(w *worker) {
	for r, load := h.nextRoom(w); r != nil; r, load = h.nextRoom(w) {
		h.timeTick(r, load)
	}
}

// nextRoom waits for a room to tick, and returns it with the pool's load. It returns nil once the worker has been retired.
func (h *Host) nextRoom(w *worker) (*Room, float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := &h.pool
	w.tickingSince = time.Time{}
	for len(p.queue) == 0 && !w.retired {
		w.idleSince = time.Now()
		p.wake.Wait()
		p.idle += time.Since(w.idleSince)
		w.idleSince = time.Time{}
	}
	if w.retired {
		return nil, 0
	}
	r := p.queue[0]
	p.queue[0], p.queue, w.tickingSince = nil, p.queue[1:], time.Now()
	return r, p.load
}

func (h *Host) timeTick(r *Room, load float64) {
	r.tick(func(srv *tickwire.Server) error {
		start := time.Now()
		err := srv.TickInPool(start, load)
		took := time.Since(start)
		h.mu.Lock()
		defer h.mu.Unlock()
		r.slow = took >= slowTick
		h.pool.ticking += took
		return err
	})
}

// measure works out the load when a window is over.
func (p *pool) measure(now time.Time) {
	window := now.Sub(p.windowStart)
	if window < loadWindow {
		return
	}
	for _, w := range p.workers {
		if !w.idleSince.IsZero() {
			p.idle, w.idleSince = p.idle+now.Sub(w.idleSince), now
		}
	}
	capacity := window.Seconds() * float64(len(p.workers))
	p.load, p.busy = min(max(1-p.idle.Seconds()/capacity, 0), 1), min(p.ticking.Seconds()/capacity, 1)
	p.windowStart, p.idle, p.ticking = now, 0, 0
}

// warnOfShedding logs how many rooms shed load, if any do, since each room's own changes are logged only at the debug level.
func (h *Host) warnOfShedding(now time.Time) {
	if now.Before(h.nextWarning) {
		return
	}
	h.nextWarning = now.Add(warningInterval)
	shedding := 0
	for _, room := range h.Rooms() {
		if room.Stats.UpdateInterval > 1 {
			shedding++
		}
	}
	if shedding > 0 {
		h.log.Info("rooms are serving their clients less often than they tick", "rooms", shedding, "busy", h.Load().Busy)
	}
}

// abandonStuck gives up the rooms that game code has held for StuckTimeout. Their sealed clients get a reset.
func (h *Host) abandonStuck(step time.Duration) {
	var stuck []*Room
	h.mu.Lock()
	for _, r := range h.rooms {
		if !r.started || r.state == closed {
			continue
		}
		r.busyFor += step
		if r.busyFor >= h.cfg.StuckTimeout {
			r.abandon()
			stuck = append(stuck, r)
		}
	}
	h.mu.Unlock()
	for _, r := range stuck {
		r.report(ErrStuck)
		_ = r.branch.Close() // it can't fail
	}
}
