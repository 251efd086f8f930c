package mixed

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// This file is what a server does by itself, which no client can predict. It leaves alone all that can be predicted in the yard.

// These are how far a moving deck goes and turns in a tick.
const deckSpeed, deckTurn = 0.03, 0.002

func (s *server) meddle(*ecs.World) {
	if !s.playing() || len(s.present) == 0 {
		return
	}
	s.moveDeck()
	for i, drone := range s.all(Drone) {
		// The first moves as seldom as guarantee 3 allows.
		if i > 0 || s.w.Tick()%steadyTicks == 0 {
			s.fly(drone)
		}
	}
	if s.chance(0.1) {
		s.restock()
	}
	if s.chance(0.3) {
		s.rewriteNote(s.anyOf(Avatar, Gate, Crate, Label, Drone, Guard, oneOf(s.match, Statue, Spark, Spark)))
	}
	if s.chance(0.03) {
		s.toggleBolt(s.anyOf(Gate, Crate))
	}
	if s.chance(0.02) {
		s.visibility.Set(s.anyOf(Gate, Crate, Drone, Avatar), pvs.Visibility{Interval: s.Rand().IntN(maxInterval + 1)})
	}
	if s.chance(0.1) {
		s.conceal(s.spawn(Spark, false, s.freeSpot(false)), 0.3)
	}
	if s.chance(0.4) && s.is3D(s.deck) {
		s.hideOrShow()
	}
	if s.chance(0.2) {
		s.meddleWithPurses()
	}
	if s.chance(0.5) {
		s.meddleWithBook()
	}
	s.sendNotices()
}

// anyOf returns an entity of one of some kinds that is not fenced, or zero.
func (s *server) anyOf(kinds ...Kind) ecs.Entity {
	return oneOf(s.match, s.find(func(tag *Tag) bool { return !tag.Fenced && slices.Contains(kinds, tag.Kind) })...)
}

func (s *server) moveDeck() {
	switch {
	case !s.deckMoves:
	case s.is3D(s.deck):
		at := s.transforms3.Mut(s.deck)
		at.Pos.Z, at.Rot = at.Pos.Z+deckSpeed, at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{Y: 1}, deckTurn))
	default:
		at := s.transforms.Mut(s.deck)
		at.Pos.X, at.Angle = at.Pos.X+deckSpeed, at.Angle+deckTurn
	}
}

// fly moves a drone straight on, and turns it at the plan's walls. Now and then one of its fields changes too.
func (s *server) fly(drone ecs.Entity) {
	from := s.placeOf(drone).Pos
	for s.headings[drone] == (ecs.Vec3{}) || !areaOf(false).isFree(from.Add(s.headings[drone])) {
		s.headings[drone] = s.anyStep(s.is3D(drone))
	}
	s.must(s.place(drone, s.deck, from.Add(s.headings[drone])))
	if s.chance(0.3) {
		s.wear.use(drone) // no later move makes up for this, if its packet is lost
	}
}

// anyStep returns a step in a random direction, of between half of topSpeed and all of it.
func (m *match) anyStep(in3D bool) ecs.Vec3 {
	step := ecs.Vec3{X: m.Rand().NormFloat64(), Y: m.Rand().NormFloat64()}
	if in3D {
		step.Z = m.Rand().NormFloat64()
	}
	return step.Scale(topSpeed * (1 + m.Rand().Float64()) / 2 / step.Len())
}

// rewriteNote changes a note's texts together with the entity's wear, and has it refer to anything at all.
func (s *server) rewriteNote(e ecs.Entity) {
	id, tick := s.tags.Get(e).ID, s.w.Tick()
	about := oneOf(s.match, s.find(func(*Tag) bool { return true })...)
	s.notes.Set(e, Note{Text: publicText(id, tick), Secret: secretText(id, tick), About: about})
	s.wear.use(e)
}

func (s *server) toggleBolt(e ecs.Entity) {
	if bolts := ecs.StoreOf[bolted](s.w); !bolts.Remove(e) {
		bolts.Set(e, bolted{})
	}
}

// hideOrShow hides an entity from one session, or shows one again. It may be one that the client predicts or owns, but not its avatar.
func (s *server) hideOrShow() {
	v := oneOf(s.match, s.present...)
	if v == nil {
		return
	}
	e := s.anyOf(Avatar, Gate, Crate, Label, Shot, Drone, Book, oneOf(s.match, Statue, Spark))
	if len(v.hidden) > 1 && s.chance(0.5) {
		e = oneOf(s.match, v.hidden[1:]...) // the first is the guard
	}
	if e != v.avatar {
		v.hide(e, !slices.Contains(v.hidden, e))
	}
}
