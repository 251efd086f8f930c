package sender

import (
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// An update reads a few dozen scattered cache lines, and does little with each.
// These functions start the loads early, so that the waits overlap. None changes anything.

// prefetchClients loads the client after next, and what the next client points to.
func prefetchClients(next []*Client) {
	if len(next) > 1 {
		prefetch.All(next[1])
	}
	if len(next) == 0 {
		return
	}
	c := next[0]
	es := &c.entities
	prefetch.All(c.view)
	c.transport.Hint()
	prefetch.Start(es.queue.Items)
	c.sent.packets.Prefetch()
	c.sent.records.Prefetch()
	if es.tracked.Len() > 0 {
		prefetch.Hint(es.snapshot.Motion(es.lastOwned))
		es.tracked.Prefetch(es.lastOwned)
	}
}

// ShareFootprints adds what an acknowledgement touches to a client's footprints, and has the outgoing one loaded ahead of each update.
func (c *Client) ShareFootprints(footprints *prefetch.Duplex) {
	prefetch.Add(&footprints.In, &c.sent)
	c.transport = footprints.Out
}

// prefetch loads the states of the entities.
func (es *entityStates) prefetch(entities []uint32) {
	for _, i := range entities {
		// Most often the only candidate is the client's own entity, and the marks need not be touched at all.
		if i != es.lastOwned {
			prefetch.Hint(es.snapshot.Motion(i))
			es.marks.Prefetch(i)
		}
	}
}

// prefetch loads how far a prototype has got.
func (ps prototypeStates) prefetch(p *snapshot.Prototype) {
	if int(p.ID) < len(ps) {
		prefetch.Hint(&ps[p.ID])
	}
}
