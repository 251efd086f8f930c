// Package ticker runs a function at a fixed rate on the real clock.
package ticker

import (
	"context"
	"time"
)

// maxCatchUp is how many late ticks are made up after a stall. The rest of the lost time is given up.
const maxCatchUp = 5

// Run calls tick until it fails, or until ctx ends, which is not an error.
// It asks for the interval after each tick.
func Run(ctx context.Context, interval func() time.Duration, tick func(now time.Time) error) error {
	due := time.Now()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		}
		if err := tick(time.Now()); err != nil {
			return err
		}
		step, now := interval(), time.Now()
		due = due.Add(step)
		if earliest := now.Add(-(maxCatchUp - 1) * step); due.Before(earliest) {
			due = earliest
		}
		timer.Reset(due.Sub(now))
	}
}
