package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/pvs"
)

// SetUpdateInterval updates each peer only once in the given number of ticks, and staggers the peers. That divides most
// of the cost of sending by the same number. A peer that has asked for fewer updates keeps its own interval, and a
// lossless peer is still updated on every tick.
//
// A server's Run calls it when ticks overrun, but never goes below the interval that the game has set. A program with
// its own loop may do the same. It fails with [ErrInvalid] unless ticks is from 1 to [pvs.MaxInterval].
func (s *Source) SetUpdateInterval(ticks int) error {
	if ticks < 1 || ticks > pvs.MaxInterval {
		return fmt.Errorf("%w: an update interval of %d ticks; want 1 to %d", ErrInvalid, ticks, pvs.MaxInterval)
	}
	s.sender.SetInterval(ticks)
	return nil
}
