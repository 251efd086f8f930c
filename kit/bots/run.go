package bots

import (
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
// Register functions as the server. The verdict is [Report.Passed].
//
// The error is [ErrConfig], with no report; or else [ErrLateStart], [ErrNoneConnected], [ErrServerLost], [ErrUnverified],
// [ErrThreshold] or an [ecs.PanicError] from a bot, with the report of what did happen.
// A test can also fail without an error: when it loses some of its bots, when a bot never
// receives its view, or when ctx ends, after which nothing is verified or held to a threshold.
func Run(ctx context.Context, cfg Config, register ...func(*replication.Registry)) (*Report, error) {
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	thresholds, err := parseThresholds(cfg.Thresholds)
	if err == nil {
		err = cfg.shareSchema(register)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}

	if cfg.Segment.isSet() {
		thresholds = nil // they are about the whole, and Merge judges them
	}

	late := awaitStart(ctx, cfg.StartAt)
	r := newRunner(cfg)
	if late != nil {
		r.finish()
		report := r.report(false)
		report.Fail(late)
		return report, late
	}
	joinCtx, stopJoining := context.WithCancel(ctx)
	defer stopJoining()
	r.play(joinCtx)
	r.confirm(ctx)
	// Without Verify, a server that has let nobody in is not waited for.
	if cfg.Verify != nil || r.total.full.joins+r.total.light.joins > 0 {
		r.finishJoinsAndVerify(ctx)
	}
	stopJoining()
	interrupted := ctx.Err() != nil
	r.finish()
	report := r.report(interrupted)
	return report, r.judge(report, thresholds)
}

// awaitStart returns at a time, or when ctx ends. It fails if the time is well past.
func awaitStart(ctx context.Context, at time.Time) error {
	if at.IsZero() {
		return nil
	}
	select {
	case <-time.After(time.Until(at)):
	case <-ctx.Done():
	}
	if late := time.Since(at); late > maxStartDelay {
		return fmt.Errorf("%w: the start was at %s, %v ago by this machine's clock",
			ErrLateStart, at.Format(time.RFC3339), late.Round(100*time.Millisecond))
	}
	return nil
}

// A runner belongs to the goroutine that called Run.
type runner struct {
	cfg     Config
	rand    *rand.Rand
	workers []*worker
	running sync.WaitGroup

	own       []int    // the seats that this process fills, in order
	seats     []*Bot   // nil while empty, while its bot is joining, or if it is another segment's
	occupants []uint32 // how many bots each seat has had
	joining   int      // bots that are yet to come out of arrivals
	joinSlots chan struct{}
	arrivals  chan arrival

	start        time.Time
	played       time.Duration
	total        totals
	timeline     timeline
	silence      silenceMeter
	reasons      reasonCounts
	firstFailure error
	goodbye      error // why the server last closed a bot's connection
	panicked     error
}

func newRunner(cfg Config) *runner {
	r := &runner{
		cfg: cfg, rand: rand.New(rand.NewPCG(cfg.Seed, ^uint64(0))),
		own: cfg.ownSeats(), seats: make([]*Bot, cfg.Bots), occupants: make([]uint32, cfg.Bots),
		joinSlots: make(chan struct{}, maxJoining), arrivals: make(chan arrival),
		start: time.Now(), reasons: reasonCounts{},
	}
	r.timeline.keepsCounts = cfg.Segment.isSet()
	r.silence.epoch, r.silence.maxSilence = r.start, cfg.MaxSilence
	for range cfg.Workers {
		w := &worker{calls: make(chan func(), 1), epoch: r.start, silence: &r.silence, playing: true}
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
	for ctx.Err() == nil && !r.hopeless() && (!over() || seated < len(r.own)) {
		select {
		case <-ctx.Done():
		case <-end.C:
		case <-ramp.C:
			for ; seated < len(r.own) && r.untilStart(r.own[seated]) <= 0; seated++ {
				r.seat(ctx, r.own[seated])
			}
			if seated < len(r.own) {
				ramp.Reset(r.untilStart(r.own[seated]))
			}
		case a := <-r.arrivals:
			r.arrive(a)
		case <-churn:
			if !over() {
				r.churn(ctx)
			}
		case <-sample.C:
			if !over() {
				live.print(r.sample(false), r.cfg.Duration, len(r.own))
			}
		}
	}
	r.played = time.Since(r.start)
	r.sample(true)
}

func (r *runner) untilStart(seat int) time.Duration {
	return time.Until(r.start.Add(r.cfg.startOf(seat)))
}

// hopeless reports whether there is no point in going on.
func (r *runner) hopeless() bool { return r.panicked != nil || r.allLost() }

// allLost reports whether every seat's bot has failed or been dropped.
func (r *runner) allLost() bool {
	t := &r.total
	return t.full.failed+t.full.dropped+t.light.failed+t.light.dropped == len(r.own)
}

// collect moves what the workers have counted into the totals, and into recent. They must be paused.
func (r *runner) collect(recent *totals) {
	for _, w := range r.workers {
		recent.merge(&w.totals)
		r.total.merge(&w.totals)
		w.totals = totals{}
		for _, d := range w.gone {
			r.depart(d)
		}
		w.gone = nil
	}
}

// verifyInterval is how long the bots run between two calls of Verify.
const verifyInterval = 250 * time.Millisecond

// finishJoinsAndVerify waits for the bots that are still joining, and verifies.
func (r *runner) finishJoinsAndVerify(ctx context.Context) {
	deadline := time.Now().Add(r.cfg.VerifyTimeout)
	for ctx.Err() == nil && !r.hopeless() {
		waiting, start := false, time.Now()
		r.paused(func() { waiting = r.verifyOnce(ctx) })
		// Checking a large swarm takes seconds, in which no bot can catch up. So that time
		// doesn't count, and the bots then get at least as long to themselves.
		took := time.Since(start)
		deadline = deadline.Add(took)
		left := time.Until(deadline)
		if !waiting || left <= 0 {
			return
		}
		r.wait(ctx, max(min(verifyInterval, left), took))
	}
}

// wait lets the bots run for a time, and seats those that arrive meanwhile.
func (r *runner) wait(ctx context.Context, d time.Duration) {
	over := time.After(d)
	for {
		select {
		case a := <-r.arrivals:
			r.arrive(a)
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

// verifyOnce reports whether any bot is still to connect, to receive its view or to pass.
func (r *runner) verifyOnce(ctx context.Context) (waiting bool) {
	r.collect(&r.timeline.recent)
	waiting = r.joining > 0
	// A server that has sent state to nobody is not waited for.
	sendsState := r.total.hasSeenState()
	var due []*Bot
	for _, b := range r.seats {
		switch {
		case b == nil:
		case !b.connected:
			waiting = true
		case r.cfg.Verify != nil && !b.light && !b.verified:
			if b.travelling() {
				waiting = true
			} else {
				due = append(due, b)
			}
		case !b.joined && sendsState:
			waiting = true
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
		waiting = waiting || !b.verified || !b.joined && sendsState
	}
	return waiting
}

var errStillJoining = errors.New("still joining when the test ended")

// finish stops every goroutine and closes every client.
func (r *runner) finish() {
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
		switch {
		case b.failure != nil:
			r.depart(departure{b, b.failure})
		case b.connected:
		case b.client.Transport().State() == netchan.StateChallenging:
			r.depart(departure{b, netchan.ErrNoAnswer})
		default:
			r.depart(departure{b, errStillJoining})
		}
		_ = b.client.Close() // if the goodbye is lost, the server times the bot out
	}
}
