package sender

import "github.com/tickwire/tickwire/ecs"

// An Unacked is an entity in a client's view whose full state the client has not acknowledged.
type Unacked struct {
	Born ecs.Tick
	// Sent is set if that state is in flight, in the one packet that Sequence names.
	Sent     bool
	Sequence uint16
}

// Unacked yields those of the tracked entities, in no order. An entity that is spawned in view is tracked until it is acknowledged.
func (c *Client) Unacked(yield func(Unacked) bool) {
	es := &c.entities
	for i, t := range es.tracked.All() {
		if t.inView() && t.stage != fullAcked && !yield(Unacked{es.snapshot.Detail(i).Born(), t.stage == fullSent, t.sequence}) {
			return
		}
	}
}
