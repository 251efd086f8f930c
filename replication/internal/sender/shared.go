package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A sharedPart is the ranges of one section that a client is to be sent.
type sharedPart struct {
	ranges []snapshot.Range
	// age and redundantTicks are the section's, and interval is how often this client is sent these entities.
	age, redundantTicks, interval ecs.Tick
}

// findShared lists, in w.parts, the shared records that the client's view covers, and has not had.
func (w *worker) findShared() {
	c, now := w.client, w.snapshot.Now().Tick
	if c.turn.served == 0 {
		c.turn.served = now - 1
	}
	w.parts, w.ranges = w.parts[:0], w.ranges[:0]
	if usual := w.snapshot.Changes().Only(); usual != nil && c.turn.served == now-1 && w.sender.far.Interval == 1 {
		// No rate is lower, as in most games.
		w.ranges = usual.AppendRanges(w.ranges, c.window.Runs, c.window.Everything)
		w.parts, c.turn.served = append(w.parts, sharedPart{w.ranges, 1, usual.RedundantTicks(), 1}), now
		return
	}
	farIsLost := c.far.active && (!c.slowsFar() || c.farIsDue(now) && !w.sender.hasSpan(now-c.far.served))
	if farIsLost || !w.sender.hasSpan(now-c.turn.served) {
		w.catchUp(c)
	}
	if c.slowsFar() {
		w.findDivided(c)
	} else {
		w.addShared(now-c.turn.served, c.window.Runs, 1)
	}
	c.turn.served = now
}

// addShared lists the records of a span in some buckets, which are served at an interval. It enqueues what has no shared record.
func (w *worker) addShared(span ecs.Tick, runs []interest.Run, interval ecs.Tick) {
	c, now := w.client, w.snapshot.Now().Tick
	es, all, merged := &c.entities, c.window.Everything, c.takesMerged(span)
	for _, section := range w.snapshot.Changes().Sections(span, merged) {
		if c.cfg.Lossless && section.Interval > 1 {
			continue
		}
		first := len(w.ranges)
		if merged {
			w.ranges = section.AppendUnsharedRanges(w.ranges, runs, all)
			for _, r := range w.ranges[first:] {
				es.enqueueDeltas(section.Unshared(r), now-min(now, section.Age()))
			}
		}
		w.ranges = section.AppendRanges(w.ranges[:first], runs, all)
		if len(w.ranges) > first {
			w.parts = append(w.parts, sharedPart{w.ranges[first:], min(now, section.Age()), section.RedundantTicks(), interval + section.Interval - 1})
		}
	}
}

// intervalOf returns how often the client is sent entity i, which it does not own.
func (c *Client) intervalOf(i uint32) ecs.Tick {
	if c.cfg.Lossless {
		return 1
	}
	interval := c.sender.snapshot.Interval(i)
	if c.isFar(i) {
		interval += c.sender.far.Interval - 1
	}
	return interval
}

// Lag returns how many ticks further in the past than the rest the client draws entity i, because it is sent it less often.
func (c *Client) Lag(i uint32) ecs.Tick {
	if c.sender.LongestLag() == 0 || !c.entities.inView(i) {
		return 0
	}
	return c.intervalOf(i) - 1
}

// LongestLag bounds [Client.Lag].
func (s *Sender) LongestLag() ecs.Tick { return s.snapshot.LongestHold() + s.far.Interval - 1 }

// sharedFits reports whether the client's shared records fit a budget. It allows
// for each packet to end early, by as much as the longest shared record.
func (w *worker) sharedFits(budget int) bool {
	changes, size := w.snapshot.Changes(), 0
	for _, r := range w.ranges {
		size += changes.Size(r)
	}
	interval := ecs.Tick(1)
	for _, part := range w.parts {
		if part.interval != interval {
			interval, size = part.interval, size+protocol.IntervalLen
		}
	}
	if size <= protocol.MaxRecordBytes {
		return size <= budget
	}
	morePackets := size / (protocol.MaxRecordBytes - snapshot.MaxSharedLen)
	return morePackets < maxUpdatePackets*3/4 && size+morePackets*w.client.packetCost() <= budget
}

// copyShared copies the client's shared records into its packets. In most games this is nearly all of an update.
func (w *worker) copyShared() {
	changes, out := w.snapshot.Changes(), &w.out
	for _, part := range w.parts {
		for _, r := range part.ranges {
			if records := changes.Records(r); part.interval == out.interval && len(records) <= out.room() {
				out.write(records)
				out.rememberShared(r, part.age)
			} else {
				w.copyAcrossPackets(r, part.age, part.interval)
			}
		}
	}
}

// copyAcrossPackets copies a range that needs another interval than the open packet has, or more room.
func (w *worker) copyAcrossPackets(r snapshot.Range, age, interval ecs.Tick) {
	changes, out := w.snapshot.Changes(), &w.out
	for {
		fitting := changes.Fitting(r, max(out.room()-out.intervalCost(interval), 0))
		if fitting.To > fitting.From {
			out.setInterval(interval)
			out.write(changes.Records(fitting))
			out.rememberShared(fitting, age)
		}
		if fitting.To == r.To {
			return
		}
		r.From = fitting.To
		out.nextPacket()
	}
}

// enqueueAll moves the client's shared records to the send queue, since it can't be sent them now.
func (w *worker) enqueueAll() {
	es, changes := &w.client.entities, w.snapshot.Changes()
	es.endBorderTurn()
	for _, part := range w.parts {
		for _, r := range part.ranges {
			es.enqueueDeltas(changes.Entities(r), w.snapshot.Now().Tick-part.age)
		}
	}
}
