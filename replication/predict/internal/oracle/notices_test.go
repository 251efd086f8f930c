package oracle

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// This file checks guarantee 14: an event finds its entities.

var (
	noticeOfKnown   = situation{"an event names an entity that the client has", 5}
	noticeOfLeft    = situation{"an event names an entity that has lately left", 0.1}
	noticeOfDeleted = situation{"an event names an entity of its own tick's deletion, with no loss", 0.3}
)

// lately is how long after an entity has left that an event must still name it by its old handle.
const lately = time.Second

// A sentNotice is what the server meant by a Notice.
type sentNotice struct {
	about   ecs.Entity
	sent    time.Time
	deleted bool // in the same tick
	known   bool // the client had the entity by then
}

type noticeCheck struct {
	sent    []sentNotice // by serial number
	awaited []int        // the reliable ones that have yet to be raised
}

// sendNotice tells the clients that see an entity about it, and may then delete it. It may tell them again of the last that it deleted.
func (s *server) sendNotice() {
	m := s.match
	for _, c := range m.clients {
		if last := len(c.notices.sent) - 1; last >= 0 && c.notices.sent[last].deleted && m.chance(0.3) {
			s.notify(c, sentNotice{about: c.notices.sent[last].about, sent: m.now})
		}
	}
	role := oneOf(m, Toy, Scenery)
	among := s.having(role)
	if len(among) == 0 {
		return
	}
	e := oneOf(m, among...)
	foreseen := m.round.kind == faithful && (role == Toy || s.motions.Has(e))
	deleted := m.chance(0.4) && !foreseen && s.mayDelete(e)
	for _, c := range m.clients {
		if c.session.View().Sees(e) {
			s.notify(c, sentNotice{e, m.now, deleted, c.hasStayed(e)})
		}
	}
	if deleted {
		s.witnessDeletion(e)
		s.world.Delete(e)
	}
}

// notify sends a Notice or a Rumour.
func (s *server) notify(c *client, meant sentNotice) {
	m, n := s.match, Notice{Serial: len(c.notices.sent), About: meant.about}
	c.notices.sent = append(c.notices.sent, meant)
	if m.chance(0.7) {
		c.notices.awaited = append(c.notices.awaited, n.Serial)
		m.must(events.Send(s.host.Bus(), c.session.ID(), n))
	} else {
		m.must(events.Send(s.host.Bus(), c.session.ID(), Rumour(n)))
	}
}

// hasStayed reports whether the client has one of the server's entities, and no news of its leaving is on the way.
func (c *client) hasStayed(remote ecs.Entity) bool {
	s, ok := c.handles.inView[remote]
	for tick := s.since; ok && tick < c.match.server.tick; tick++ {
		ok = c.saw(tick, remote)
	}
	return ok
}

func (c *client) awaitsNoticeOfDeletion() bool {
	return slices.ContainsFunc(c.notices.awaited, func(n int) bool { return !c.match.server.world.Alive(c.notices.sent[n].about) })
}

func (c *client) watchNotices() {
	events.Receive(c.host.Bus(), func(_ events.SessionID, n *Notice) {
		if len(c.notices.awaited) == 0 || n.Serial != c.notices.awaited[0] {
			c.fail(eventsFind, "event %d comes twice or out of order", n.Serial)
			return
		}
		c.notices.awaited = c.notices.awaited[1:]
		c.checkNotice(*n)
	})
	events.Receive(c.host.Bus(), func(_ events.SessionID, n *Rumour) { c.checkNotice(Notice(*n)) })
}

func (c *client) checkNotice(n Notice) {
	m := c.match
	sent := c.notices.sent[n.Serial]
	s, known := c.handles.inView[sent.about]
	m.meet(&noticeOfKnown, known)
	if old, ok := c.handles.left[sent.about]; !known && ok && m.now.Sub(old.ended) < lately {
		// It has a new handle if a field has named it since it left, or if it is back and waits for a place in the world.
		renamed := m.server.referredSince(old.since, sent.about) || c.host.Replica().Version(n.About) != 0
		s, known = old, c.remote(n.About) != sent.about || !renamed
		m.meet(&noticeOfLeft, known)
	}
	if known && n.About != s.handle {
		c.fail(eventsFind, "an event names the server's %v as %v, and not as %v", sent.about, n.About, s.handle)
	}

	// A loss before the event can hold it back too, since reliable messages keep their order.
	unhindered := sent.sent.Sub(c.route.lastFault) > time.Second
	if sent.deleted && sent.known && unhindered && !c.handles.doomed[s.handle] && !c.deletedByPrediction(sent.about) {
		m.meet(&noticeOfDeleted, true)
		if !c.world.Alive(n.About) {
			c.fail(eventsFind, "the server's %v, which was deleted in the tick of event %d, is not alive in the handler", sent.about, n.Serial)
		}
	}
}
