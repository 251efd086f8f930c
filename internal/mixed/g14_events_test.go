package mixed

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/mixed/newer"
	"github.com/tickwire/tickwire/replication/predict"
)

const eventsFind promise = "14. An event finds its entities"

// lately is for how long after an entity has left an event must still name it by its old handle.
const lately = time.Second

var (
	noticeOfHeld    = expect(30, "an event names an entity that the client has")
	noticeOfLeft    = expect(5, "an event names one that has lately left")
	noticeOfDeleted = expect(2, "an event on a lossless link names one that was deleted in its own tick")
	remarkOfShot    = expect(2, "a client's event names a shot that the server has yet to make")
)

// A sentNotice is what the server meant by a Notice.
type sentNotice struct {
	about ecs.Entity
	tick  ecs.Tick
	// deleted is set if the server deleted the entity in the same tick.
	deleted bool
}

type eventCheck struct {
	// awaited has the serial numbers of the notices that have been sent to the client, and not yet raised there.
	awaited []int
}

// sendNotices sends a few, about anything, about what it then deletes, and about what it deleted a little earlier.
func (s *server) sendNotices() {
	if s.chance(0.15) {
		s.notify(s.anyOf(Avatar, Gate, Crate, Shot, Drone, Spark, Guard), false)
	}
	if last := len(s.notices) - 1; last >= 0 && s.notices[last].deleted && s.chance(0.2) {
		s.notify(s.notices[last].about, false)
	}
	if spark := s.anyOf(Spark); !spark.IsZero() && s.chance(0.12) {
		s.notify(spark, true)
		s.w.Delete(spark)
	}
	if s.build == newerBuild && s.chance(0.05) {
		s.must(events.Send(s.host.Bus(), events.Everyone(), newer.Cheer{}))
	}
}

func (s *server) notify(about ecs.Entity, deleted bool) {
	notice, to := Notice{Serial: len(s.notices), About: about}, events.Sessions{}
	for _, v := range s.present {
		if !v.ended {
			to, v.events.awaited = append(to, v.session.ID()), append(v.events.awaited, notice.Serial)
		}
	}
	if len(to) > 0 {
		s.notices = append(s.notices, sentNotice{about, s.w.Tick(), deleted})
		s.must(events.Send(s.host.Bus(), to, notice))
	}
}

func (c *client) checkNotice(_ events.SessionID, n *Notice) {
	v := c.visit
	if v == nil || len(v.events.awaited) == 0 || v.events.awaited[0] != n.Serial {
		c.fail(eventsFind, "event %d comes twice, out of order, or from another connection", n.Serial)
		return
	}
	v.events.awaited = v.events.awaited[1:]
	c.tapeNotice(n)

	meant := v.server.notices[n.Serial]
	switch last := c.handles.last[meant.about]; {
	case last == nil:
		if n.About.IsZero() || c.w.Alive(n.About) && !predict.IsPredicted(c.w, n.About) {
			c.fail(eventsFind, "event %d names the server's %v, which it has never had, as %v", n.Serial, meant.about, n.About)
		}
	case last.leftAt.IsZero() || v.since(last.leftAt) < lately:
		if n.About != last.handle && !c.mayBeRenamed(last) {
			c.fail(eventsFind, "event %d names the server's %v as %v, and not as %v", n.Serial, meant.about, n.About, last.handle)
		}
		v.meet(noticeOfHeld, last.leftAt.IsZero())
		v.meet(noticeOfLeft, !last.leftAt.IsZero())
		c.checkDeletedIsAlive(n, meant, last)
	}
}

// mayBeRenamed reports whether an entity that has left can have a new handle, because a field has named it.
func (c *client) mayBeRenamed(last *stay) bool {
	namesIt := func(p portrait) bool { return p.note.About == last.life.entity }
	for _, l := range c.visit.server.history.lives {
		if !last.leftAt.IsZero() && slices.ContainsFunc(l.portraits, namesIt) {
			return true
		}
	}
	return false
}

// checkDeletedIsAlive checks that an entity which stayed in view until the event's tick deleted it is alive in the handler.
func (c *client) checkDeletedIsAlive(n *Notice, meant sentNotice, last *stay) {
	v := c.visit
	lossless := v.losslessFor() > v.since(v.server.history.times[meant.tick])+time.Second
	if !meant.deleted || !lossless || !v.sightings.every(meant.about, last.enteredOn, meant.tick-1) {
		return
	}
	if !c.w.Alive(n.About) {
		c.fail(eventsFind, "the server's %v was deleted in the tick of event %d, and is not alive in its handler", meant.about, n.Serial)
	}
	v.meet(noticeOfDeleted, true)
}

func (c *client) eventsAwaited() error {
	if c.visit != nil && len(c.visit.events.awaited) > 0 {
		return fmt.Errorf("the events %v never came", c.visit.events.awaited)
	}
	return nil
}

// sendRemark names an entity to the server, unless it is zero.
func (c *client) sendRemark(about ecs.Entity) {
	if !about.IsZero() {
		id := c.tags.Get(about).ID
		c.match.meet(remarkOfShot, c.visit.server.history.byID[id] == nil)
		c.match.must(events.SendToServer(c.Bus(), Remark{About: about, ID: id}))
	}
}

// checkRemark checks that a client's event names the entity that it meant, if that still exists, and otherwise none that does.
func (s *server) checkRemark(from events.SessionID, r *Remark) {
	meant := s.history.byID[r.ID]
	switch {
	case meant == nil && s.visits[from].ended && !s.w.Alive(r.About):
		// The session is on its way out, and its commands have been dropped.
	case meant == nil:
		s.fail(eventsFind, s.visits[from], "its event about shot %d is raised before the server has made that", r.ID)
	case r.About != meant.entity && (s.w.Alive(meant.entity) || s.w.Alive(r.About)):
		s.fail(eventsFind, s.visits[from], "its event names %v, and not %v", r.About, meant.entity)
	}
}
