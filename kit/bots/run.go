package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
)

// Run plays a load test, and returns when every bot has left. Pass it the same
// Register functions as the server. Ending ctx cuts the test short, which is not an
// error: the report says so, and nothing is verified or held to a threshold.
//
// The error is [ErrConfig], with no report; or else [ErrNoneConnected], [ErrUnverified],
// [ErrThreshold] or an [ecs.PanicError] from a bot, with the report of what did happen.
func Run(ctx context.Context, cfg Config, register ...func(*replication.Registry)) (*Report, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	thresholds, err := parseThresholds(cfg.Thresholds)
	if err == nil {
		_, err = replication.NewSchema(register...)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}

	r := newRunner(cfg, register)
	joinCtx, stopJoining := context.WithCancel(ctx)
	defer stopJoining()
	r.play(joinCtx)
	// Without Verify, a server that has let nobody in is not waited for.
	if cfg.Verify != nil || r.total.full.joins+r.total.light.joins > 0 {
		r.settle(ctx)
	}
	stopJoining()
	report, unverified := r.finish(ctx.Err() != nil)

	switch {
	case r.panicked != nil || report.Interrupted:
		return report, r.panicked
	case report.All.Joins == 0:
		return report, fmt.Errorf("%w: %w", ErrNoneConnected, r.firstFailure)
	}
	unmet := report.judge(thresholds)
	if unverified != nil && unmet != nil {
		return report, fmt.Errorf("%w; %w", unverified, unmet)
	}
	return report, cmp.Or(unverified, unmet)
}

// A runner belongs to the goroutine that called Run.
type runner struct {
	cfg      Config
	register []func(*replication.Registry)
	rand     *rand.Rand
	workers  []*worker
	running  sync.WaitGroup

	seats     []*Bot   // nil while empty, or while its bot is joining
	occupants []uint32 // how many bots each seat has had
	joining   int      // bots that are yet to come out of arrivals
	joinSlots chan struct{}
	arrivals  chan arrival

	start        time.Time
	played       time.Duration
	total        ledger
	timeline     timeline
	reasons      map[string]int
	firstFailure error
	panicked     error
}

func newRunner(cfg Config, register []func(*replication.Registry)) *runner {
	r := &runner{
		cfg: cfg, register: register, rand: rand.New(rand.NewPCG(cfg.Seed, ^uint64(0))),
		seats: make([]*Bot, cfg.Bots), occupants: make([]uint32, cfg.Bots),
		joinSlots: make(chan struct{}, maxJoining), arrivals: make(chan arrival),
		start: time.Now(), reasons: map[string]int{},
	}
	for range cfg.Workers {
		w := &worker{calls: make(chan func(), 1), epoch: r.start, playing: true}
		r.workers = append(r.workers, w)
		r.running.Go(w.run)
	}
	return r
}

// paused runs f while every worker waits, so that f may touch them and their bots.
func (r *runner) paused(f func()) {
	stopped, resume := make(chan struct{}, len(r.workers)), make(chan struct{})
	defer close(resume)
	for _, w := range r.workers {
		w.calls <- func() {
			stopped <- struct{}{}
			<-resume
		}
	}
	for range r.workers {
		<-stopped
	}
	f()
}

func (r *runner) play(ctx context.Context) {
	end, ramp, sample := time.NewTimer(r.cfg.Duration), time.NewTimer(0), time.NewTicker(time.Second)
	defer end.Stop()
	defer ramp.Stop()
	defer sample.Stop()
	var churn <-chan time.Time
	if r.cfg.Churn.Every > 0 {
		t := time.NewTicker(r.cfg.Churn.Every)
		defer t.Stop()
		churn = t.C
	}
	live := newProgress(r.cfg.Progress)
	defer live.clear()

	// Timers that fall due together fire in any order, so the end is also tested for.
	over := func() bool { return time.Since(r.start) >= r.cfg.Duration }
	seated := 0
	for ctx.Err() == nil && !r.hopeless() && (!over() || seated < r.cfg.Bots) {
		select {
		case <-ctx.Done():
		case <-end.C:
		case <-ramp.C:
			for ; seated < r.cfg.Bots && r.untilStart(seated) <= 0; seated++ {
				r.seat(ctx, seated)
			}
			if seated < r.cfg.Bots {
				ramp.Reset(r.untilStart(seated))
			}
		case a := <-r.arrivals:
			r.arrive(a)
		case <-churn:
			if !over() {
				r.churn(ctx)
			}
		case <-sample.C:
			if !over() {
				live.show(r.sample(false), r.cfg)
			}
		}
	}
	r.played = time.Since(r.start)
	r.sample(true)
}

func (r *runner) untilStart(seat int) time.Duration {
	return time.Until(r.start.Add(r.cfg.RampUp / time.Duration(r.cfg.Bots) * time.Duration(seat)))
}

// hopeless reports whether there is no point in going on.
func (r *runner) hopeless() bool {
	t := &r.total
	return r.panicked != nil || t.full.failed+t.full.dropped+t.light.failed+t.light.dropped == r.cfg.Bots
}

// collect moves what the workers have counted into the totals, and into recent. They must be paused.
func (r *runner) collect(recent *ledger) {
	for _, w := range r.workers {
		recent.merge(&w.ledger)
		r.total.merge(&w.ledger)
		w.ledger = ledger{}
		for _, d := range w.gone {
			r.depart(d)
		}
		w.gone = nil
	}
}

// verifyInterval is how long the bots run between two calls of Verify.
const verifyInterval = 250 * time.Millisecond

// settle waits for the bots that are still joining, and verifies.
func (r *runner) settle(ctx context.Context) {
	deadline := time.Now().Add(r.cfg.VerifyTimeout)
	for ctx.Err() == nil && !r.hopeless() {
		waiting, start := false, time.Now()
		r.paused(func() { waiting = r.verifyOnce(ctx) })
		// Checking a large swarm takes seconds, in which no bot can catch up. So that time
		// doesn't count, and the bots then get at least as long to themselves.
		took := time.Since(start)
		if deadline = deadline.Add(took); !waiting || time.Now().After(deadline) {
			return
		}
		for again := time.After(max(verifyInterval, took)); again != nil; {
			select {
			case a := <-r.arrivals:
				r.arrive(a)
			case <-again:
				again = nil
			case <-ctx.Done():
				return
			}
		}
	}
}

// verifyOnce reports whether any bot is still to connect or to pass.
func (r *runner) verifyOnce(ctx context.Context) (waiting bool) {
	r.collect(&r.timeline.recent)
	waiting = r.joining > 0
	var due []*Bot
	for _, b := range r.seats {
		switch {
		case b == nil:
		case !b.connected:
			waiting = true
		case r.cfg.Verify != nil && !b.light && !b.verified:
			due = append(due, b)
		}
	}
	if len(due) == 0 {
		return waiting
	}
	verdicts := r.cfg.Verify(ctx, due)
	if len(verdicts) != len(due) {
		panic(fmt.Sprintf("bots: Verify was given %d bots, and returned %d results", len(due), len(verdicts)))
	}
	for i, b := range due {
		b.verdict, b.verified = verdicts[i], verdicts[i] == nil
		waiting = waiting || !b.verified
	}
	return waiting
}

var errStillJoining = errors.New("still joining when the test ended")

// finish stops every goroutine and closes every client. The error is that of verification.
func (r *runner) finish(interrupted bool) (*Report, error) {
	for r.joining > 0 {
		a := <-r.arrivals
		if errors.Is(a.err, context.Canceled) {
			a.err = errStillJoining
		}
		r.arrive(a)
	}
	for _, w := range r.workers {
		w.calls <- nil
	}
	r.running.Wait()
	r.collect(&r.timeline.recent)

	for _, b := range r.seats {
		if b == nil {
			continue
		}
		if !b.connected {
			reason := errStillJoining
			if b.client.Transport().State() == netchan.StateChallenging {
				reason = netchan.ErrNoAnswer
			}
			r.depart(departure{b, reason})
		}
		_ = b.client.Close() // if the goodbye is lost, the server times the bot out
	}
	report := r.report(interrupted)
	if r.cfg.Verify == nil {
		return report, nil
	}
	return report, r.unverified(report)
}

func (r *runner) unverified(report *Report) error {
	missing := report.Full.Bots - report.Full.Verified
	if missing == 0 {
		return nil
	}
	cause := cmp.Or(r.firstFailure, errStillJoining)
	for _, b := range r.seats {
		if b != nil && b.verdict != nil {
			cause = fmt.Errorf("seat %d: %w", b.seat, b.verdict)
			break
		}
	}
	return fmt.Errorf("%d of %d bots %w: %w", missing, report.Full.Bots, ErrUnverified, cause)
}
