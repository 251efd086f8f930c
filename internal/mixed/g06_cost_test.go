package mixed

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication"
)

const costFollowsChange promise = "6. Cost follows change"

// These are the most bytes that the model allows for each thing in an update.
const (
	headerBytes = 7
	moveBytes   = 16
	changeBytes = 100
	entryBytes  = 170
	leaveBytes  = 8
	// ownerBytes is for what only an owner is sent: a note's secret, and what rounding loses of a transform.
	ownerBytes = 32
	// intervalBytes goes before the record of an entity that is sent at a lower rate.
	intervalBytes = 2
)

// maxWait is the most ticks for which the lower rates may hold a change back, with the two on which it may be repeated.
const maxWait = maxInterval + farInterval + 3 + 2

var (
	costBounded       = expect(30, "an update's size is bounded by what has changed")
	costBoundedAtRest = expect(5, "that is an update which must be empty")
)

type costCheck struct {
	sent replication.PeerStats // after the last tick
}

// checkCostFollowsChange checks that an update on a lossless link is no larger than what has lately changed in the view.
func (v *visit) checkCostFollowsChange() {
	before, sent := v.cost.sent, v.session.Peer().Stats()
	v.cost.sent = sent
	if sent.Packets == before.Packets || v.losslessFor() < time.Second+v.client.roundTrip() || v.wasChoked() {
		return
	}
	now, allowed := v.server.history.newest(), 0
	for e := range v.sightings {
		l, from := v.server.history.lives[e], ticksBefore(now, maxWait)
		allowed += v.costOf(l, from, now) + v.costOfPages(l, from, now)
	}
	if records := int(sent.Bytes-before.Bytes) - headerBytes*int(sent.Packets-before.Packets); records > allowed {
		v.fail(costFollowsChange, v, "it is sent %d bytes of records, and what has changed explains %d", records, allowed)
	}
	v.meet(costBounded, true)
	v.meet(costBoundedAtRest, allowed == 0)
}

// costOf returns the bytes that what befell an entity from one tick to another may take.
func (v *visit) costOf(l *life, from, to ecs.Tick) int {
	switch {
	case !v.sightings.any(l.entity, from, to):
		return 0
	case !v.sightings.every(l.entity, from, to):
		return entryBytes + leaveBytes
	}
	cost := 0
	for i := l.indexAt(from); i < l.indexAt(to); i++ {
		moved, next := l.portraits[i], &l.portraits[i+1]
		moved.at, moved.at3 = next.at, next.at3
		if moved.parent != next.parent {
			return entryBytes
		} else if moved != *next {
			cost = changeBytes
		}
		cost = max(cost, moveBytes)
	}
	if cost > 0 && v.owns(l) {
		// The owner is sent the record that all clients share, which it passes over, and then its own.
		cost += cost + ownerBytes
	}
	if cost > 0 && (l.slowUntil >= from || v.server.slowsFar) {
		cost += intervalBytes
	}
	return cost
}
