package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/pvs"
)

// SetUpdateInterval serves each peer on only one of so many ticks, in turn, which divides most of the cost of sending by as
// much. A peer that has asked for fewer updates keeps its own interval, and a lossless one is still served on every tick.
//
// A server's Run calls it when ticks overrun, and a host with a loop of its own may do the same. Run goes no lower than what the game has set.
// It fails with [ErrInvalid] unless ticks is from 1 to [pvs.MaxInterval].
func (s *Source) SetUpdateInterval(ticks int) error {
	if ticks < 1 || ticks > pvs.MaxInterval {
		return fmt.Errorf("%w: an update interval of %d ticks; want 1 to %d", ErrInvalid, ticks, pvs.MaxInterval)
	}
	s.sender.SetInterval(ticks)
	return nil
}
