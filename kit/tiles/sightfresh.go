package tiles

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// An entity is first judged at the end of the tick in which it is marked. But the game may send an event to those who see it before
// then, as it does for a shot. So a view that is asked about such an entity judges it at once, by the fields of the last tick.

// An earlyHide is an entity that a view hides until the end of this tick.
type earlyHide struct {
	view   *pvs.View
	entity ecs.Entity
}

// judgeEarly is called before a view says whether it sees an entity. It only reads once the tick's entities have been judged.
func (s *Sight) judgeEarly(view *pvs.View, e ecs.Entity) {
	fs := &s.figures
	if len(fs.added) == 0 || s.byView[view] == nil {
		return
	}
	for ; !e.IsZero(); e = fs.world.Parent(e) {
		if _, judged := fs.slots[e]; judged || !fs.concealed.Has(e) {
			continue
		}
		hidden := !s.mightShow(s.byView[view], e)
		view.Hide(e, hidden)
		if hidden {
			s.earlyHides = append(s.earlyHides, earlyHide{view, e})
		}
	}
}

// mightShow reports whether a concealed entity, where it is now, would have been sent to a session on the last tick if it was in range.
func (s *Sight) mightShow(w *watcher, e ecs.Entity) bool {
	f := figure{entity: e}
	isJudged := s.figures.read(&f, s.figures.concealed.Get(e))
	if frame := s.figures.lastFrame; frame != nil {
		frame.tick = 0 // its grid may still move in this tick, so the pose that has just been worked out must not be kept
	}
	if _, isRevealed := w.revealed[e]; !isJudged || isRevealed || w.unbounded || w.seesThrough || s.pvs.Owner(e) == w.view {
		return true
	}
	for _, eye := range w.eyes {
		if eye.field.frame != f.frame || eye.field.bitOf(&f, eye.field.haloFor(&f, w.lookAhead, &s.scenery)) != 0 {
			return true
		}
	}
	return false
}

// undoEarlyHides leaves each view hiding what its watcher has on record.
func (s *Sight) undoEarlyHides() {
	for _, early := range s.earlyHides {
		early.view.Hide(early.entity, false)
	}
	s.earlyHides = s.earlyHides[:0]
}
