package mixed

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/pvs"
)

// This file builds a server's world. A 3D one has the same things in the same places, but no tiles.

// floorPlan has # for rock, = for glass and D for a door. Its first character is at planCorner.
// The yard is on the left, and the commons are on the right. The guard, G, is walled in.
var floorPlan = []string{
	"       #################",
	"########      #        #",
	"#      #      #        #",
	"#      =      D        #",
	"#      #      #        #",
	"###D#  #      #  #######",
	"#      #      #  #######",
	"#      #         ###G###",
	"#      #      #  #######",
	"########      #  #######",
	"       #################",
}

var planCorner = tiles.Cell{X: -8, Y: 3}

// The plan's walls are in one layer. Players build in another, which starts empty, so that its chunks come and go.
const fixedLayer, builtLayer = "fixed", "built"

// An area is a box on the deck.
type area struct{ lo, hi ecs.Vec3 }

// areaOf returns the yard or the commons. No chunk of tiles is in both.
func areaOf(fenced bool) area {
	if fenced {
		return area{ecs.Vec3{X: -6.5, Y: 5.5, Z: -2}, ecs.Vec3{X: -1.5, Y: 11.5, Z: 2}}
	}
	return area{ecs.Vec3{X: 0.5, Y: 4.5, Z: -9}, ecs.Vec3{X: 14.5, Y: 12.5, Z: 9}}
}

func (a area) clamp(p ecs.Vec3) ecs.Vec3 {
	return ecs.Vec3{X: min(max(p.X, a.lo.X), a.hi.X), Y: min(max(p.Y, a.lo.Y), a.hi.Y), Z: min(max(p.Z, a.lo.Z), a.hi.Z)}
}

// isFree reports whether a point is in an area, and in none of the plan's walls.
func (a area) isFree(p ecs.Vec3) bool {
	cell := tiles.CellAt(flat(p))
	return a.clamp(p) == p && floorPlan[cell.Y-planCorner.Y][cell.X-planCorner.X] == ' '
}

// freeSpot returns the middle of a random free cell of the yard or the commons.
func (s *server) freeSpot(fenced bool) ecs.Vec3 {
	for a, dice := areaOf(fenced), s.Rand(); ; {
		spot := ecs.Vec3{X: float64(dice.IntN(24)) - 7.5, Y: float64(dice.IntN(16)) + 0.5}
		if s.is3D(s.deck) {
			spot.Z = float64(dice.IntN(19) - 9)
		}
		if a.isFree(spot) {
			return spot
		}
	}
}

// These are how many of each a server keeps outside the yard, which has one crate.
const statues, drones, crates = 10, 3, 2

func (s *server) buildLevel() {
	s.deck = s.w.Spawn()
	s.name(s.deck, Deck, false)
	ecs.StoreOf[ecs.Grid](s.w).Set(s.deck, ecs.Grid{})
	if s.in3D {
		s.transforms3.Set(s.deck, ecs.Transform3{Rot: ecs.AxisAngle(ecs.Vec3{X: 1}, oneOf(s.match, 0, 0.3))})
	} else {
		s.transforms.Set(s.deck, ecs.Transform{Angle: oneOf(s.match, 0, 0.3)})
		s.addSight()
	}
	for y, row := range floorPlan {
		for x, symbol := range row {
			s.buildCell(tiles.Cell{X: planCorner.X + x, Y: planCorner.Y + y}, symbol)
		}
	}
	s.addStatues()
	for range drones {
		drone := s.spawn(Drone, false, s.freeSpot(false))
		s.conceal(drone, 0.5)
		if s.chance(0.5) {
			s.visibility.Remove(drone) // guarantee 3 is about those that have no Interval
		}
	}
	s.restock()
}

func (s *server) addSight() {
	sight, err := tiles.NewSight(s.host, tiles.SightConfig{
		Opaque: s.terrain.Walls(isOpaque), Solid: s.terrain.Walls(isSolid), Speed: topSpeed * tickRate, DoorReach: 1,
		Linger: 2 * tickTime,
	})
	s.must(err)
	tiles.AddDoors(sight, func(d *Door) (shut, locked bool) { return !d.Open, false })
}

func (s *server) buildCell(cell tiles.Cell, symbol rune) {
	middle := ecs.Vec3{X: cell.Centre().X, Y: cell.Centre().Y}
	switch {
	case symbol == 'D':
		gate := s.spawn(Gate, cell.X < 0, middle)
		s.doors.Set(gate, Door{})
		s.colliders.Set(gate, tiles.Collider{Size: ecs.Vec2{X: 1, Y: 1}})
	case symbol == 'G':
		s.guard = s.spawn(Guard, false, middle)
		s.conceal(s.guard, 1)
	case symbol != ' ' && !s.is3D(s.deck):
		s.must(s.terrain.Layer(s.deck, fixedLayer).Set(cell, map[rune]Tile{'#': Rock, '=': Glass}[symbol]))
	}
}

// addStatues puts the statues in two groups, so that each can be a bundle.
func (s *server) addStatues() {
	prototype := ecs.NewPrototype("statue")
	s.wear.provide(prototype)
	spots := []ecs.Vec3{s.freeSpot(false), s.freeSpot(false)}
	for i := range statues {
		statue := s.w.SpawnFrom(prototype)
		s.name(statue, Statue, false)
		s.must(s.place(statue, s.deck, spots[i%2]))
		if s.chance(0.3) {
			s.concealed.Set(statue, tiles.Concealed{Speed: -1})
		}
	}
}

// restock replaces the crates and the book that have been smashed, or have left with a traveller.
func (s *server) restock() {
	for _, stock := range []struct {
		fenced bool
		want   int
	}{{true, 1}, {false, crates}} {
		have := s.find(func(tag *Tag) bool { return tag.Kind == Crate && tag.Fenced == stock.fenced })
		for range stock.want - len(have) {
			s.spawnCrate(stock.fenced)
		}
	}
	if s.pages.Len() == 0 {
		s.spawnBook()
	}
}

func (s *server) spawnCrate(fenced bool) {
	crate := s.spawn(Crate, fenced, s.freeSpot(fenced))
	s.colliders.Set(crate, tiles.Collider{Size: ecs.Vec2{X: 0.75, Y: 0.75}})
	s.must(s.place(s.spawn(Label, fenced, ecs.Vec3{}), crate, ecs.Vec3{}))
	if !fenced {
		s.conceal(crate, 0.7)
	}
}

func (s *server) spawnAvatar(fenced bool) ecs.Entity {
	avatar := s.spawn(Avatar, fenced, s.freeSpot(fenced))
	s.colliders.Set(avatar, tiles.Collider{Radius: 0.375})
	s.conceal(avatar, 1)
	return avatar
}

// spawn puts a new entity on the deck. Some are sent at a lower rate.
func (s *server) spawn(kind Kind, fenced bool, pos ecs.Vec3) ecs.Entity {
	e := s.w.Spawn()
	s.name(e, kind, fenced)
	s.must(s.place(e, s.deck, pos))
	if s.chance(0.35) {
		s.visibility.Set(e, pvs.Visibility{Interval: oneOf(s.match, 2, 3, maxInterval)})
	}
	return e
}

func (s *server) name(e ecs.Entity, kind Kind, fenced bool) {
	id := s.newID()
	s.tags.Set(e, Tag{ID: id, Kind: kind, Fenced: fenced})
	s.notes.Set(e, Note{Text: publicText(id, 0), Secret: secretText(id, 0)})
}

// conceal has walls hide an entity, by a chance.
func (s *server) conceal(e ecs.Entity, chance float64) {
	if s.chance(chance) {
		s.concealed.Set(e, tiles.Concealed{Radius: 0.375})
	}
}
