package bots

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication/predict"
)

// An arrival is a bot whose client is ready for its first tick, or the reason why it has none.
type arrival struct {
	bot *Bot
	err error
}

// seat starts a new bot. It reaches its worker by way of r.arrivals.
func (r *runner) seat(ctx context.Context, seat int) {
	place, _ := slices.BinarySearch(r.own, seat)
	b := &Bot{
		seat: seat, light: r.cfg.isLight(seat), worker: r.workers[place%len(r.workers)],
		rand: rand.New(rand.NewPCG(r.cfg.Seed, uint64(seat)<<32|uint64(r.occupants[seat]))),
	}
	r.occupants[seat]++
	r.joining++
	go func() {
		r.joinSlots <- struct{}{}
		b.started = time.Now()
		err := r.open(ctx, b)
		<-r.joinSlots
		r.arrivals <- arrival{b, err}
	}()
}

func (r *runner) open(ctx context.Context, b *Bot) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cfg := r.cfg.Client
	cfg.Net.Name += strconv.Itoa(b.seat)
	cfg.Light, cfg.LinkSeed = b.light, b.rand.Uint64()
	if r.cfg.Link != nil {
		cfg.Link = r.cfg.Link(b.seat)
	}
	if r.cfg.Join != nil {
		if err := r.cfg.Join(ctx, b, &cfg); err != nil {
			return err
		}
		cfg.Schema = cmp.Or(cfg.Schema, r.cfg.Client.Schema) // Join may have replaced the whole config
	}
	b.client, err = tickwire.NewClient(cfg)
	if err != nil {
		if cfg.Socket != nil {
			_ = cfg.Socket.Close() // the first error says more
		}
		return err
	}
	if err := r.teach(b); err != nil {
		return errors.Join(err, b.client.Close())
	}
	return nil
}

func (r *runner) teach(b *Bot) error {
	if r.cfg.Play == nil {
		return nil
	}
	// The behaviour's system is added first, so that its input precedes any shared systems that Play adds.
	var behave func(*ecs.World)
	world, stopped := b.client.World(), false
	err := world.AddSystem(ecs.System{Name: SystemName, Side: ecs.ClientSide, Run: func(w *ecs.World) {
		switch {
		case stopped:
		case !b.worker.playing:
			predict.ClearInputs(w) // an input stands until it is replaced
			stopped = true
		case behave != nil && b.client.Connected():
			behave(w)
		}
	}})
	if err != nil {
		return err
	}
	return world.Protect("Play", func() { behave = r.cfg.Play(b) })
}

func (r *runner) arrive(a arrival) {
	r.joining--
	if a.err != nil {
		r.depart(departure(a))
		return
	}
	r.seats[a.bot.seat] = a.bot
	a.bot.worker.calls <- func() { a.bot.worker.add(a.bot, time.Now()) }
}

// depart counts a bot that has failed or was dropped. Its seat stays empty.
func (r *runner) depart(d departure) {
	r.seats[d.bot.seat] = nil
	t := r.total.of(d.bot)
	if d.bot.connected {
		t.dropped++
	} else {
		t.failed++
	}
	if r.firstFailure == nil {
		r.firstFailure = d.err
	}
	if errors.Is(d.err, netchan.ErrGoodbye) {
		r.goodbye = d.err
	}
	if panicked := (*ecs.PanicError)(nil); r.panicked == nil && errors.As(d.err, &panicked) {
		r.panicked = d.err
	}
	r.reasons.add(printable(d.err.Error()), 1)
}

// churn replaces some of the connected bots. Every segment draws the same seats, and replaces those that are its own.
func (r *runner) churn(ctx context.Context) {
	wanted := int(math.Ceil(float64(r.cfg.Bots) * r.cfg.Churn.Percent / 100))
	// This is when the churn was due, on which the segments agree.
	due := time.Since(r.start).Truncate(r.cfg.Churn.Every)
	var vacated []int
	r.paused(func() {
		for _, seat := range r.rand.Perm(r.cfg.Bots) {
			if wanted == 0 {
				break
			}
			if !r.cfg.owns(seat) {
				if r.cfg.startOf(seat) < due { // its bot is taken to have connected
					wanted--
				}
			} else if b := r.seats[seat]; b != nil && b.connected && b.worker.release(b) {
				r.total.of(b).churn++
				r.seats[seat] = nil
				vacated = append(vacated, seat)
				wanted--
			}
		}
	})
	for _, seat := range vacated {
		r.seat(ctx, seat)
	}
}
