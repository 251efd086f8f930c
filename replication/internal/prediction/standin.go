package prediction

import "github.com/tickwire/tickwire/ecs"

// A stand-in is a predicted spawn that is not the client's own. The server's entity, its counterpart, shares no name with it, and
// comes as any other does. The stand-in has to go on the tick on which that comes, however late that is. So it goes when an entity
// enters that is just as it was predicted, or else when the client has all that the server spawned in its view on the stand-in's tick.
// The client learns that by putting the key of the tick in its query.

// A standIn is what the track of a stand-in knows of its counterpart.
type standIn struct {
	// waits is set while the counterpart may yet come.
	waits bool
	// births is the server's last answer about the stand-in's tick, if answered is set.
	births   births
	answered bool
	// counterpart is the entity that was found to be just like it, or zero.
	counterpart ecs.Entity
}

// births says how far the entities that were spawned in a client's view on one tick have got. Zero means that all were acknowledged.
type births struct {
	// unsent is set if any of them waits to be sent, or is going in fragments.
	unsent bool
	// Otherwise they are in so many packets in a row, from the one with the first sequence number.
	first, packets uint16
}

// include widens the run of packets to hold one more.
func (b *births) include(sequence uint16) {
	switch offset := sequence - b.first; {
	case b.packets == 0:
		b.first, b.packets = sequence, 1
	case int16(offset) < 0:
		b.first, b.packets = sequence, b.packets-offset
	default:
		b.packets = max(b.packets, offset+1)
	}
}

// keyOfTick returns the key that asks about all the spawns of a tick. No spawn has it, since a command counts its spawns from 1.
func keyOfTick(tick ecs.Tick) spawnKey { return spawnKey(byCommand | uint32(tick)<<countBits) }

func (k spawnKey) isOfTick() bool { return k&(byCommand|countMask) == byCommand }

// findBirths works out the answers to the query's keys of ticks.
func (p *Player) findBirths() {
	q := &p.queries
	clear(q.births)
	for _, key := range q.query.spawns {
		if !key.isOfTick() {
			continue
		}
		if q.births == nil {
			q.births = map[spawnKey]births{}
		}
		q.births[key] = births{}
	}
	if len(q.births) == 0 {
		return
	}
	for e := range p.client.Unacked {
		b, asked := q.births[keyOfTick(e.Born)]
		switch {
		case !asked || b.unsent:
			continue
		case e.Sent:
			b.include(e.Sequence)
		default:
			b = births{unsent: true}
		}
		q.births[keyOfTick(e.Born)] = b
	}
}

func (c *Client) onBirthsAnswer(tick ecs.Tick, a *answer) {
	for _, t := range c.tracks.all {
		// A query arrives a little early, so the first answers may be from before the tick.
		if t.standIn.waits && keyOfTick(t.spawn.born) == a.key && tick >= t.spawn.born {
			t.standIn.births, t.standIn.answered = a.births, true
		}
	}
}

// maxArrivals bounds the entities that are compared with stand-ins in one tick. The server's answer settles the rest.
const maxArrivals = 1024

func (c predictedSet) OnEnter(e ecs.Entity) {
	if s := &c.spawns; s.anyWaits && len(s.arrivals) < maxArrivals {
		s.arrivals = append(s.arrivals, e)
	}
}

// retireStandIns has each stand-in that need wait no longer compared with nothing, so that a replay goes on without it.
func (c *Client) retireStandIns(newest ecs.Tick) {
	s := &c.spawns
	for _, e := range s.arrivals {
		c.matchStandIn(e)
	}
	s.arrivals, s.anyWaits = s.arrivals[:0], false
	for _, t := range c.tracks.all {
		if t.replicated || !t.spawn.foreign() {
			continue
		}
		t.standIn.waits = t.standIn.waits && (newest < t.spawn.born || c.mayYetCome(t))
		s.anyWaits = s.anyWaits || t.standIn.waits
		if !t.standIn.waits && newest >= t.spawn.born {
			tick := c.handOverTick(t, newest)
			t.certain, t.unchecked, t.countsFrom = tick, true, tick+1
		}
	}
}

// mayYetCome reports whether a stand-in has reason to go on waiting for its counterpart.
func (c *Client) mayYetCome(t *track) bool {
	if t.history.len == 1 && !t.history.newest().state.alive {
		return false // a replay has undone it
	}
	b := t.standIn.births
	return !t.standIn.answered || b.unsent || !c.receiver.Took(b.first, b.packets)
}

// handOverTick returns the tick after which the shared systems must act on the counterpart. That is the newest,
// unless the counterpart's state is older, as one that came in fragments is, and the stand-in has changed since.
func (c *Client) handOverTick(t *track, newest ecs.Tick) ecs.Tick {
	version := c.receiver.Version(t.standIn.counterpart)
	if version == 0 || t.history.at(version) == t.history.at(newest) {
		return newest
	}
	return min(max(version, c.oldestTick()), newest)
}

// matchStandIn ends the wait of the first stand-in that was, on the tick of an entity's state, just as that entity is.
func (c *Client) matchStandIn(e ecs.Entity) {
	version := c.receiver.Version(e)
	if version == 0 || c.tracks.of(e) != nil {
		return // it has left again, or is a spawn of the client's own
	}
	server, predicted := &c.authority, &c.live
	c.recorder.captureAuthority(server, c.receiver.Authority(e))
	for _, t := range c.tracks.all {
		if !t.standIn.waits || !t.history.at(version).alive {
			continue
		}
		predicted.set(t.history.at(version))
		if parent := c.tracks.of(predicted.parent); parent != nil && !parent.standIn.counterpart.IsZero() {
			predicted.parent = parent.standIn.counterpart
		}
		if c.isAlike(t, predicted, server) {
			t.standIn.waits, t.standIn.counterpart = false, e
			return
		}
	}
}

// isAlike reports whether a state of a stand-in differs from an entity's only by the wire's rounding.
func (c *Client) isAlike(t *track, predicted, server *state) bool {
	return predicted.parent == server.parent && predicted.transform.shape == server.transform.shape &&
		!c.comparePose(t, &predicted.transform, &server.transform, inexactTolerance).isMisprediction &&
		!c.compareComponents(t, predicted, server).isMisprediction
}
