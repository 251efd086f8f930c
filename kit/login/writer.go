package login

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/kit/login/internal/store"
)

const (
	// pollInterval is how often a server with players asks whether their accounts are wanted elsewhere.
	pollInterval = 500 * time.Millisecond
	// retryInterval is the pause after the database has failed.
	retryInterval = 500 * time.Millisecond
)

// writer sends all that is queued as one transaction, and one transaction at a
// time. So saves land in the order in which they were made, and those of one
// tick land together. An account has only its newest save queued, which bounds
// the memory that an outage takes.
type writer struct {
	queued  map[*hold]store.Write
	waiters []waiter
	flying  map[*hold]store.Write // nil while no job runs
	pollAt  time.Duration
	retryAt time.Duration
}

// waiter is told how the next transaction went for some holds.
type waiter struct {
	holds []*hold
	done  func(error)
}

func (s *Service) enqueue(h *hold, w store.Write) {
	w.Hold = h.Hold
	s.writer.queued[h] = merged(s.writer.queued[h], w)
}

// merged returns one write with the effect of both.
func merged(older, newer store.Write) store.Write {
	if newer.Character == nil {
		newer.Character = older.Character
	}
	newer.Arrived, newer.Depart = cmp.Or(newer.Arrived, older.Arrived), cmp.Or(newer.Depart, older.Depart)
	newer.Release = newer.Release || older.Release
	newer.Remove = newer.Remove || older.Remove
	return newer
}

func (s *Service) await(done func(error), holds ...*hold) {
	s.writer.waiters = append(s.writer.waiters, waiter{holds, done})
}

// write starts the next job, if one is due and none is running.
func (s *Service) write() {
	w := &s.writer
	if w.flying != nil || s.now < w.retryAt {
		return
	}
	if len(s.byEntity) > 0 && s.now >= w.pollAt {
		w.pollAt = s.now + pollInterval
		s.commit(slices.Collect(maps.Values(s.byEntity)))
	} else if len(w.queued) > 0 || len(w.waiters) > 0 {
		s.commit(nil)
	}
}

// commit writes the queue, and then asks which of the polled holds may stay.
// Only holds from before the question are judged by its answer.
func (s *Service) commit(polled []*hold) {
	w := &s.writer
	waiters := w.waiters
	w.flying, w.queued, w.waiters = w.queued, map[*hold]store.Write{}, nil
	// Servers that lock rows in one order can't deadlock.
	writes := slices.SortedFunc(maps.Values(w.flying), func(a, b store.Write) int { return strings.Compare(a.Key, b.Key) })
	s.start(func() func() {
		var lost, uncontested map[string]bool
		var writeErr, pollErr error
		if len(writes) > 0 {
			lost, writeErr = s.db.Commit(s.ctx, writes, queryTimeout)
		}
		pollErr = writeErr
		if pollErr == nil && len(polled) > 0 {
			pollErr = query(s.ctx, func(ctx context.Context) (err error) {
				uncontested, err = s.db.Uncontested(ctx, s.id)
				return err
			})
		}
		return func() {
			s.noteDatabase(pollErr)
			s.landed(lost, writeErr)
			for _, h := range polled {
				if pollErr == nil && h.player != nil && !uncontested[h.Token] {
					s.drop(h.player, displaced)
				}
			}
			for _, waiter := range waiters {
				s.protect("login done", func() { waiter.done(outcome(waiter.holds, lost, writeErr)) })
			}
		}
	})
}

func (s *Service) landed(lost map[string]bool, err error) {
	w := &s.writer
	flown := w.flying
	w.flying = nil
	if err != nil {
		w.retryAt = s.now + retryInterval
		for h, older := range flown {
			older.Depart = nil // the trip is called off, and its tickets are never handed out
			if newer, ok := w.queued[h]; ok {
				older = merged(older, newer)
			}
			w.queued[h] = older
		}
		return
	}
	for h, write := range flown {
		if lost[h.Token] && write.Character != nil {
			s.cfg.Logger.Warn("a save was refused, because a newer login has the account", "account", h.Key)
		}
		if lost[h.Token] && h.player != nil {
			s.drop(h.player, displaced)
		}
		if (write.Release || write.Remove) && s.holds[h.Key] == h {
			delete(s.holds, h.Key)
		}
	}
}

func outcome(holds []*hold, lost map[string]bool, err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if slices.ContainsFunc(holds, func(h *hold) bool { return lost[h.Token] }) {
		return ErrSuperseded
	}
	return nil
}

// unsaved is the error of a Close that ran out of time.
func (s *Service) unsaved(cause error) error {
	pending := maps.Clone(s.writer.queued)
	maps.Copy(pending, s.writer.flying)
	if len(pending) == 0 {
		return nil
	}
	return fmt.Errorf("login: %w: characters not saved: %d: %w", ErrUnavailable, len(pending), cause)
}
