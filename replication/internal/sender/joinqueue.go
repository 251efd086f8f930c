package sender

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/interest"
)

// A joinQueue holds the simple entities that a join or a teleport has brought into view. They are thousands, and take
// many ticks to send. Tracking each would cost more than all else that the client ever needs. So they are ranked
// once, and then let in a window at a time, as if they had just crossed the border of the view.
type joinQueue struct {
	// waiting is in order of priority. Any of it may have been sent, or have left, since.
	waiting []uint32
	// active is set until the queue, and all that was taken from it, has been sent.
	active bool
}

const (
	// minJoinWindow is a little more than a usual rate carries in one tick.
	minJoinWindow = 512
	// minFullBytes is the size of the smallest full state.
	minFullBytes = 6
	// One in minTakenShare of a window is let in on every tick, even if the
	// window is full. Otherwise a steady stream of other arrivals would starve the queue.
	minTakenShare = 64
)

// joinWindow returns how many entities may be on their way to the client at once, other than those in sync.
func (c *Client) joinWindow() int {
	if c.cfg.Lossless {
		return math.MaxInt32
	}
	return int(min(max(c.budget.perTick/minFullBytes, minJoinWindow), math.MaxInt32))
}

// startJoin takes the simple entities that a jump has brought into view. The best
// window of them is let in at once, and the rest become the join queue.
func (w *worker) startJoin(c *Client, newcomers []uint32) {
	es := &c.entities
	window := min(c.joinWindow(), len(newcomers))
	if window < len(newcomers) || w.snapshot.HasBundles() {
		w.sortByPriority(c, newcomers)
	}
	for _, i := range newcomers[:window] {
		if w.snapshot.Seat(i) != 0 && !c.cfg.Lossless {
			es.queueEnter(i)
		} else {
			w.judgeTracked(c, i, interest.Seen)
		}
	}
	if window < len(newcomers) || len(es.border.entering) > 0 {
		es.setJoinQueue(slices.Clone(newcomers[window:]))
	}
}

// sortByPriority puts the entities that the client wants most first. Equals keep their order, so a bundle's members stay together.
func (w *worker) sortByPriority(c *Client, entities []uint32) {
	// The bits of a positive float sort as it does, so each entity is one integer: its priority inverted, and then its place.
	keys, bundle, priority := w.sortKeys[:0], uint32(0), float32(0)
	for n, i := range entities {
		if id := w.snapshot.Seat(i).BundleID(); id == 0 || id != bundle {
			bundle, priority = id, w.sender.interest.Priority(c.view, i)
		}
		keys = append(keys, uint64(^math.Float32bits(priority))<<32|uint64(n))
	}
	slices.Sort(keys)
	w.carried = append(w.carried[:0], entities...)
	for n, key := range keys {
		entities[n] = w.carried[uint32(key)]
	}
	w.sortKeys = keys
}

// takeFromJoinQueue returns the entities whose turn has come. Entering is how many were left in the enter queue.
func (c *Client) takeFromJoinQueue(entering int) []uint32 {
	q := &c.entities.join
	// The view is complete no sooner than the last of them is acknowledged.
	c.firstPacketAfterJump = c.sent.next
	if len(q.waiting)+entering == 0 {
		*q = joinQueue{}
		return nil
	}
	window := c.joinWindow()
	n := min(max(window-c.entities.streaming-entering, window/minTakenShare), len(q.waiting))
	if c.window.Jumped {
		n = len(q.waiting) // they are all ranked again
	}
	taken := q.waiting[:n]
	q.waiting = q.waiting[n:]
	return taken
}
