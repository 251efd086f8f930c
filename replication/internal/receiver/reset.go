package receiver

import (
	"maps"
	"slices"
)

// Reset makes every entity leave and forgets the server, so that the next packet may be any server's first.
// No handle of this server's entities ever comes alive again.
func (r *Receiver) Reset() {
	r.complete = false
	r.startEpoch(0)
	r.tick, r.deferred = 0, nil

	h := &r.handles
	// They go in order, so that a run replays from its seed.
	for _, local := range slices.SortedFunc(maps.Keys(h.reserved), compareEntities) {
		r.world.Release(local)
	}
	clear(h.reserved)
	clear(h.referenced)
	h.recent, h.sweepAt = recentHandles{}, 0
}
