package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/pvs"
)

// SourceStats describes what a source is holding back now.
type SourceStats struct {
	// UpdateInterval is what [Source.SetUpdateInterval] has set, or 1.
	UpdateInterval int
	// Held is about how many entities have changes that wait for their [pvs.Visibility.Interval].
	Held int
	// Waiting is the peers that have joined, and wait for their first view.
	Waiting int
}

// Stats returns the source's figures.
func (s *Source) Stats() SourceStats {
	return SourceStats{UpdateInterval: s.sender.Interval(), Held: s.snapshot.Held(), Waiting: s.sender.Waiting()}
}

// SetUpdateInterval serves each peer on only one of so many ticks, in turn, which divides most of the cost of sending by as
// much. A peer that has asked for fewer updates keeps its own interval, and a lossless one is still served on every tick.
//
// A server's Run calls it when ticks overrun. It fails with [ErrInvalid] unless ticks is from 1 to [pvs.MaxInterval].
func (s *Source) SetUpdateInterval(ticks int) error {
	if ticks < 1 || ticks > pvs.MaxInterval {
		return fmt.Errorf("%w: an update interval of %d ticks; want 1 to %d", ErrInvalid, ticks, pvs.MaxInterval)
	}
	s.sender.SetInterval(ticks)
	return nil
}

// Shed reports whether [Source.SetUpdateInterval] has the tick in progress pass the peer over. Its Send may call it,
// to leave all else that it has for the client until its turn. It is false for a peer that has asked for fewer updates still.
func (p *Peer) Shed() bool { return p.client.Shed(p.source.columns.World.Tick()) }
