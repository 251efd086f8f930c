package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
)

// maxPrefetchedTracks bounds the predicted entities that are loaded ahead of a tick.
const maxPrefetchedTracks = 8

// Prefetch starts to load what the next tick will read of the client, its receiver and its world.
func (c *Client) Prefetch() {
	prefetch.All(c)
	prefetch.All(c.receiver)
	seam.Of(c.world).Prefetch()
	if !c.clock.synced {
		return
	}
	prefetch.Start(c.Wanted)
	prefetch.Start(c.Inputs)
	prefetch.Start(c.queues)
	prefetch.Start(c.writer.Buf)
	prefetch.Start(c.journal.cursors)
	for back := range ecs.Tick(redundancy) {
		prefetch.Hint(c.frameAt(c.tick + 1 - back))
	}
	newest, _ := c.receiver.Newest()
	for _, t := range c.tracks.all[:min(len(c.tracks.all), maxPrefetchedTracks)] {
		prefetch.All(t)
		t.history.prefetch(int(c.tick - newest))
	}
}
