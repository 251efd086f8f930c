package mixed

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/replication"
)

const hurtsOnlyItself promise = "7. A slow client hurts only itself"

var (
	awayTick       = expect(4, "a tick passes over a session that is away")
	choked         = expect(20, "a client's budget holds an update back")
	servedAmidSlow = expect(10, "a client is checked to be served on time while another of its server is in trouble")
)

type boundsCheck struct {
	sent    replication.PeerStats // after the last tick
	wasAway bool
	// chokedAt is when the client's budget last held an update back.
	chokedAt time.Time
	// spending is a running mean of the bytes of a tick's updates, and tightAt is when that last took most of the budget.
	spending float64
	tightAt  time.Time
}

// datagramBytes is about what IP, UDP and the transport add to a packet.
const datagramBytes = 48

// hadTightBudget reports whether an update may lately have had room for its changes, but not for repeating earlier ones.
func (v *visit) hadTightBudget() bool { return v.since(v.bounds.tightAt) < time.Second }

func (v *visit) wasChoked() bool { return v.since(v.bounds.chokedAt) < 1500*time.Millisecond }

// checkSlowClientIsBounded checks that the server keeps no more than an entry for each entity for a client, however
// far behind that is, and that it builds nothing for one that is away.
func (v *visit) checkSlowClientIsBounded() {
	b, sent, away := &v.bounds, v.session.Peer().Stats(), v.session.Away()
	// Owed counts an entity twice if it is queued, and has also just crossed the border of the view.
	if most := v.server.history.mostIndexes; sent.Known > most || sent.Owed > 2*most {
		v.fail(hurtsOnlyItself, v, "the server tracks %d entities for it and owes it %d, in a world of at most %d", sent.Known, sent.Owed, most)
	}
	if away && b.wasAway && sent.Packets != b.sent.Packets {
		v.fail(hurtsOnlyItself, v, "it is away, but the server builds packets for it")
	}
	if sent.Choked > b.sent.Choked {
		b.chokedAt = v.Now()
	}
	b.spending += (float64(sent.Bytes-b.sent.Bytes+datagramBytes*(sent.Packets-b.sent.Packets)) - b.spending) / 4
	if v.client.narrow && b.spending > 0.75*narrowRate/tickRate {
		b.tightAt = v.Now()
	}
	v.meet(awayTick, away)
	v.meet(choked, sent.Choked > b.sent.Choked)
	b.sent, b.wasAway = sent, away
}

// checkUnhurtByOthers checks that a client with a good link and budget gets its updates on time, whatever befalls the others.
func (c *client) checkUnhurtByOthers() {
	v, s := c.visit, c.visit.server
	if c.narrow || v.losslessFor() < 2*time.Second {
		return
	}
	age := v.since(s.history.times[c.Replica().Tick()])
	if limit := c.roundTrip() + time.Duration(c.updateTicks+3)*s.tickTime(); age > limit {
		c.fail(hurtsOnlyItself, "its newest state is %v old, past %v", age, limit)
	}
	inTrouble := func(other *visit) bool { return other.steadyFor() < time.Second || other.wasChoked() }
	v.meet(servedAmidSlow, slices.ContainsFunc(s.present, inTrouble))
}
