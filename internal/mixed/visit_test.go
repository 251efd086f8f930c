package mixed

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
)

// A visit is the model of one connection, as both ends see it.
type visit struct {
	*match
	server *server
	client *client
	// session and avatar are the server's, and are unset until it has made the session.
	session *tickwire.Session
	avatar  ecs.Entity
	began   time.Time
	// ended is set once either end has given the connection up.
	ended bool
	// turnedAway is set if a room has kicked it as it arrived.
	turnedAway bool

	// hidden lists what the server has hidden from it with View.Hide.
	hidden    []ecs.Entity
	sightings sightings

	// Each of these belongs to the check of one guarantee.
	cost        costCheck
	bounds      boundsCheck
	corrections correctionCheck
	acts        actCheck
	events      eventCheck
}

// visitOf returns the visit with a session's id, which whichever end learns of it first makes.
func (s *server) visitOf(id events.SessionID, c *client) *visit {
	if s.visits[id] == nil {
		s.visits[id] = &visit{match: s.match, server: s, client: c, began: s.Now(), sightings: sightings{}}
		s.visits[id].corrections.onClient = map[ecs.Tick]*step{}
	}
	return s.visits[id]
}

func (v *visit) String() string {
	return fmt.Sprintf("%v on %v, at tick %d", v.client, v.server, v.server.history.newest())
}

func (v *visit) hide(e ecs.Entity, on bool) {
	v.session.View().Hide(e, on)
	v.hidden = slices.DeleteFunc(v.hidden, func(other ecs.Entity) bool { return other == e })
	if on {
		v.hidden = append(v.hidden, e)
	}
}

// forbids reports whether the game's own rules keep an entity from this client, whatever its view says.
func (v *visit) forbids(e ecs.Entity) bool {
	for ; !e.IsZero(); e = v.server.w.Parent(e) {
		if e == v.server.guard || slices.Contains(v.hidden, e) {
			return true
		}
	}
	return false
}

var (
	hiddenBySight = expect(0.5, "a wall hides an entity that was in view")
	hiddenByHand  = expect(9, "View.Hide hides an entity that was in view")
)

// logSightings notes what the client may see after this tick.
func (v *visit) logSightings() {
	s, view := v.server, v.session.View()
	tick := s.history.newest()
	for _, life := range s.history.living {
		if e := life.entity; view.Sees(e) && !v.forbids(e) {
			v.sightings.add(e, tick)
		} else if v.sightings.any(e, tick-1, tick-1) && view.Why(e) == pvs.Hidden {
			v.meet(hiddenBySight, !s.is3D(e))
			v.meet(hiddenByHand, s.is3D(e))
		}
	}
}

// sightings has the spans of ticks in which each of the server's entities was in a view, oldest first.
type sightings map[ecs.Entity][]span

type span struct{ first, last ecs.Tick }

func (s sightings) add(e ecs.Entity, tick ecs.Tick) {
	if spans := s[e]; len(spans) > 0 && spans[len(spans)-1].last == tick-1 {
		spans[len(spans)-1].last = tick
	} else {
		s[e] = append(spans, span{tick, tick})
	}
}

// any reports whether an entity was in view on any tick from first to last.
func (s sightings) any(e ecs.Entity, first, last ecs.Tick) bool {
	return slices.ContainsFunc(s[e], func(in span) bool { return in.first <= last && first <= in.last })
}

// every reports whether it was on all of them.
func (s sightings) every(e ecs.Entity, first, last ecs.Tick) bool {
	return slices.ContainsFunc(s[e], func(in span) bool { return in.first <= first && last <= in.last })
}

// ticksBefore returns an earlier tick, but none before the first.
func ticksBefore(tick, ticks ecs.Tick) ecs.Tick { return tick - min(ticks, tick) }
