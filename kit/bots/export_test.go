package bots

import (
	"context"
	"time"

	"github.com/tickwire/tickwire/replication"
)

// A Swarm is one worker's bots, on a clock that a benchmark turns.
type Swarm struct {
	runner *runner
	worker *worker
}

// NewSwarm returns a swarm with no bots yet.
func NewSwarm(cfg Config, register ...func(*replication.Registry)) (*Swarm, error) {
	cfg, err := cfg.resolved()
	if err == nil {
		err = cfg.shareSchema(register)
	}
	if err != nil {
		return nil, err
	}
	cfg.Workers = 0
	r := newRunner(cfg)
	w := &worker{epoch: r.start, silence: &r.silence, playing: true}
	r.workers = append(r.workers, w)
	return &Swarm{r, w}, nil
}

// Seat starts the bot of a seat.
func (s *Swarm) Seat(seat int, now time.Time) error {
	s.runner.seat(context.Background(), seat)
	a := <-s.runner.arrivals
	if a.err == nil {
		s.runner.seats[seat] = a.bot
		s.worker.add(a.bot, now)
	}
	return a.err
}

// TickUntil ticks each bot that falls due before a time, and returns why one has left, if any has.
func (s *Swarm) TickUntil(end time.Time) error {
	for w := s.worker; len(w.gone) == 0; w.tickFirst(w.nextDue()) {
		if !w.nextDue().Before(end) {
			return nil
		}
	}
	return s.worker.gone[0].err
}

// Close closes every bot, and returns how many had joined.
func (s *Swarm) Close() (joined int) {
	for _, b := range s.runner.seats {
		if s.worker.release(b) && b.joined {
			joined++
		}
	}
	return joined
}

// Start returns the time at which the swarm's clock begins.
func (s *Swarm) Start() time.Time { return s.runner.start }
