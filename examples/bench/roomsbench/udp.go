package roomsbench

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/rooms"
)

const (
	// The bots join over rampUp, and the measuring starts warmUp after the first.
	rampUp, warmUp = 2 * time.Second, 4 * time.Second
	// sampleEvery is how often the host's load is read.
	sampleEvery = 250 * time.Millisecond
)

// OverUDP runs the host and its bots in this process, on loopback, for as long as the ticks should take.
func OverUDP(ctx context.Context, o Options) (*Result, error) {
	g := new(game)
	before := liveHeap()
	host, err := rooms.New(o.config(g, tickwire.ServerConfig{Addr: "127.0.0.1:0"}))
	if err != nil {
		return nil, err
	}
	length := time.Duration(o.Ticks) * time.Second / tickRate
	hosting, stop := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	var hostErr error
	var r *Result
	tasks.Go(func() { hostErr = host.Run(hosting) })
	tasks.Go(func() { r = o.watch(hosting, host, length) })

	report, err := bots.Run(ctx, bots.Config{
		Bots: o.Rooms * o.Clients, RampUp: rampUp, Duration: warmUp + length + time.Second,
		Join: func(_ context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) error {
			cfg.Addr = tickwire.JoinAddr(host.Addr().String(), o.roomOf(b.Seat()), "")
			return nil
		},
		Play: func(b *bots.Bot) func(*ecs.World) {
			if err := addWalking(b.Client().World()); err != nil {
				b.Fail(err)
			}
			return func(w *ecs.World) {
				if err := wander(w, b.Rand()); err != nil {
					b.Fail(err)
				}
			}
		},
		Verify: func(ctx context.Context, all []*bots.Bot) []error {
			g.over.Store(true)
			return o.verifyBots(ctx, host, all)
		},
	}, Register)
	after := liveHeap() // the bots have gone, and the rooms have yet to close
	stop()
	tasks.Wait()
	if err := cmp.Or(hostErr, err, ctx.Err()); err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("the bots ended before the measuring did")
	}
	r.VerifiedClients, r.BytesPerRoom = report.All.Verified, (after-before)/o.Rooms
	return r, nil
}

// watch measures the rooms' ticks after the warm-up. It returns nil if ctx ends first.
func (o Options) watch(ctx context.Context, host *rooms.Host, length time.Duration) *Result {
	if !sleep(ctx, warmUp) {
		return nil
	}
	first := map[string]tickwire.ServerStats{}
	for _, room := range host.Rooms() {
		first[room.Name] = room.Stats
	}
	start, busy, samples := time.Now(), 0.0, 0.0
	for ; time.Since(start) < length; samples++ {
		if !sleep(ctx, sampleEvery) {
			return nil
		}
		busy += host.Load().Busy
	}
	last, seconds := host.Rooms(), time.Since(start).Seconds()
	var ticks, shed float64
	slowest := math.Inf(1)
	for _, room := range last {
		ran := float64(room.Stats.Ticks - first[room.Name].Ticks)
		ticks, shed, slowest = ticks+ran, shed+float64(room.Stats.OverloadedTicks-first[room.Name].OverloadedTicks), min(slowest, ran)
	}
	if len(last) < o.Rooms {
		slowest = 0
	}
	tickHz := ticks / float64(o.Rooms) / seconds
	r := o.result(1000 * busy / samples * float64(runtime.GOMAXPROCS(0)) / tickHz)
	r.TickHz, r.TickHzMin, r.ShedPct = tickHz, slowest/seconds, 100*shed/ticks
	return r
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// verifyBots compares each bot in a tick of its room.
func (o Options) verifyBots(ctx context.Context, host *rooms.Host, all []*bots.Bot) []error {
	errs := make([]error, len(all))
	var calls sync.WaitGroup
	for i, b := range all {
		errs[i] = rooms.ErrNoRoom
		if room := host.Room(o.roomOf(b.Seat())); room != nil && room.Server() != nil {
			calls.Go(func() {
				if err := room.Server().Do(ctx, func() { errs[i] = compare(room.Server(), b.Client()) }); err != nil {
					errs[i] = err
				}
			})
		}
	}
	calls.Wait()
	return errs
}
