package replication

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/feed"
)

// A join or a teleport brings thousands of entities into view, which take many
// ticks to send. Opening an account for each would cost more than all else that
// the client ever needs. So the plain ones are ranked once and set aside, and are
// then looked at a window at a time, as if they had just crossed into view.

// minWindow is a little more than a usual rate carries in one tick.
const minWindow = 512

// leastDrawShare is the part of a window that is drawn on every tick, even if
// it is full. Otherwise a steady stream of other arrivals would starve the backlog.
const leastDrawShare = 64

// joinWindow is how many entities may be on their way at once, other than the quiet.
func (p *Peer) joinWindow() int {
	const leastWholeBytes = 6
	if p.cfg.Lossless {
		return math.MaxInt32
	}
	return int(min(max(p.pace.perTick/leastWholeBytes, minWindow), math.MaxInt32))
}

// setAside takes the plain entities that a jump has brought into view. The first window of them become debts at once.
func (w *worker) setAside(p *Peer, newcomers []uint32) {
	if window := p.joinWindow(); len(newcomers) > window {
		// The bits of a positive float sort as it does.
		ranked := w.ranked[:0]
		for _, i := range newcomers {
			ranked = append(ranked, uint64(^math.Float32bits(p.source.feed.Priority(p.view, i)))<<32|uint64(i))
		}
		slices.Sort(ranked)
		for n, r := range ranked {
			newcomers[n] = uint32(r)
		}
		w.ranked, p.joining = ranked, true
		newcomers, p.backlog = newcomers[:window], slices.Clone(newcomers[window:])
	}
	for _, i := range newcomers {
		p.reconsider(i, feed.Seen)
	}
}

// drawBacklog returns those whose turn has come.
func (p *Peer) drawBacklog() (drawn []uint32) {
	// The view is complete no sooner than the last of them is acknowledged.
	p.jumpedAt = p.flight.next
	if len(p.backlog)+len(p.crossings.entering) == 0 {
		p.backlog, p.joining = nil, false
		return nil
	}
	window := p.joinWindow()
	n := min(max(window-p.unstreamed-len(p.crossings.entering), window/leastDrawShare), len(p.backlog))
	if p.window.Jumped {
		n = len(p.backlog) // to be ranked again
	}
	drawn, p.backlog = p.backlog[:n], p.backlog[n:]
	return drawn
}
