package tiles

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// A watcher is what a Sight holds for one session.
type watcher struct {
	session *tickwire.Session
	view    *pvs.View
	eyes    []*eye // one for each of its viewers that has a place on the tiles

	seesThrough bool
	revealed    map[ecs.Entity]struct{}
	// unbounded is set while walls can't hide anything from it, since it has no viewer, or one that is not on the tiles.
	unbounded bool
	// endless is set while its view has no range limit.
	endless bool

	// lookAhead is the time from a decision until the player may be looking at its result, in seconds.
	lookAhead float64
	// linger is the length of a period, in ticks.
	linger int
	// recent has the concealed entities that it might have seen in this period, and earlier those of the one before.
	// hidden has those that its view hides. At the end of a tick, those are all the others.
	recent, earlier, hidden slotSet
	periodAge               int
}

// A slotSet is a set of concealed entities, by their slots.
type slotSet []uint64

func (s *slotSet) add(slot int) {
	s.lengthen(slot/64 + 1)
	(*s)[slot/64] |= 1 << (slot % 64)
}

func (s slotSet) remove(slot int) {
	if slot/64 < len(s) {
		s[slot/64] &^= 1 << (slot % 64)
	}
}

func (s *slotSet) lengthen(words int) {
	for len(*s) < words {
		*s = append(*s, 0)
	}
}

func (w *watcher) forget(slot int) {
	w.recent.remove(slot)
	w.earlier.remove(slot)
	w.hidden.remove(slot)
}

// leadTicks is how much further than a round trip a client predicts, to allow for one lost input.
const leadTicks = 2

// measureDelay works out a session's look-ahead. What is decided now waits for the client's next update, and is drawn two
// updates after that has arrived. By then the client has predicted its player a round trip, and a little more, past this tick.
func (s *Sight) measureDelay(w *watcher, leastGap int) {
	conn, tickRate := w.session.Conn(), float64(s.server.TickRate())
	gap := max(math.Ceil(tickRate/float64(conn.UpdateRate())), float64(leastGap))
	drawing := 3*gap/tickRate + s.cfg.Margin.Seconds()
	w.lookAhead = s.cfg.MaxLookAhead.Seconds()
	if roundTrip := conn.Stats().RTT; roundTrip > 0 {
		w.lookAhead = min(w.lookAhead, roundTrip.Seconds()+leadTicks/tickRate+drawing)
	}
	// A leave takes effect when it arrives, so it must wait until the picture is past the last tick on which the entity could be seen.
	w.linger = int(math.Ceil(max(s.cfg.Linger.Seconds(), drawing) * tickRate))
}

// placeEyes gives a watcher an eye at each of its viewers.
func (s *Sight) placeEyes(w *watcher) {
	count := 0
	w.unbounded, w.endless = w.seesThrough, false
	for viewer, reach := range w.view.Viewers() {
		at, speed := s.figures.addViewer(viewer)
		if at.frame == nil {
			w.unbounded = true
			continue
		}
		if count == len(w.eyes) {
			w.eyes = append(w.eyes, &eye{})
		}
		e := w.eyes[count]
		e.place, e.speed, e.reach = at, speed, reach+s.rangeMargin
		count++
		w.endless = w.endless || w.view.Why(viewer) == pvs.SeesAll
		s.show(w, viewer)
	}
	w.eyes = slices.Delete(w.eyes, count, len(w.eyes))
	w.unbounded = w.unbounded || count == 0
}

// show withholds neither an entity from a session on this tick, nor whatever it is in, which would take the entity with it.
func (s *Sight) show(w *watcher, e ecs.Entity) {
	for ; !e.IsZero(); e = s.figures.world.Parent(e) {
		if slot, ok := s.figures.slotOf(e); ok {
			w.recent.add(slot)
		}
	}
}

// serve finds what a session may see, and has its view hide the rest.
func (s *Sight) serve(w *watcher) {
	placed := s.figures.placed
	for _, set := range [...]*slotSet{&w.recent, &w.earlier, &w.hidden} {
		set.lengthen(len(placed))
	}
	for e := range w.revealed {
		if s.figures.world.Alive(e) {
			s.show(w, e)
		} else {
			delete(w.revealed, e)
		}
	}
	for _, e := range w.eyes {
		if w.unbounded {
			e.field.frame = nil // it misses this tick's changes to the walls
		} else {
			s.look(w, e)
		}
	}

	for n, word := range placed {
		hidden := word &^ (w.recent[n] | w.earlier[n])
		if w.unbounded {
			hidden = 0
		}
		for changed := hidden ^ w.hidden[n]; changed != 0; changed &= changed - 1 {
			bit := bits.TrailingZeros64(changed)
			w.view.Hide(s.figures.bySlot[n*64+bit], hidden>>bit&1 != 0)
		}
		w.hidden[n] = hidden
	}

	w.periodAge++
	if w.periodAge >= w.linger {
		w.recent, w.earlier, w.periodAge = w.earlier, w.recent, 0
		clear(w.recent)
	}
}

// look adds to a watcher's recent entities those that one eye might come to see within the look-ahead.
func (s *Sight) look(w *watcher, e *eye) {
	walled := s.refreshField(w, e)
	reach := e.reach
	if w.endless {
		reach = math.Inf(1)
	}
	inSpace := e.frame.pose.apply(e.pos)
	inRange := boxAround(inSpace, ecs.Vec2{X: reach, Y: reach})
	for _, frame := range s.figures.occupied {
		if !w.endless && (frame.space != e.frame.space || !frame.bounds.touches(inRange)) {
			continue
		}
		near := frame.near(frame.pose.inverse().apply(inSpace), frame.covering(reach))
		// A grid may come to move at any speed, so only the walls of a viewer's own can be counted on to stay in between.
		if walled && frame == e.frame {
			e.field.addShown(w.recent, near, w.lookAhead, &s.scenery)
			continue
		}
		for _, n := range near {
			if slot := frame.figures[n].slot; slot != noSlot {
				w.recent.add(slot)
			}
		}
	}
}
