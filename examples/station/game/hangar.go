package game

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

const (
	// hangarRooms is the side of the square of rooms that the hangar takes the place of.
	hangarRooms = 3
	// A room in this many has a crate.
	roomsPerCrate = 3
	// hangarMiddle is the X and the Y of the hangar's middle tile, and its floor runs hangarReach tiles each way from there.
	hangarMiddle = roomsAcross * roomSide / 2
	hangarReach  = hangarRooms*roomSide/2 - 1
)

// GenerateMapWithHangar is [GenerateMap] with crates in some of the rooms, and a hangar in place
// of the nine in the middle. A shuttle circles in it, and about one player in ten arrives there.
func GenerateMapWithHangar(seed uint64) *prototype.Map {
	m := GenerateMap(seed)
	lastUID := m.Rows[len(m.Rows)-1].UID
	add := func(proto string, pos ecs.Vec2) {
		lastUID++
		m.Rows = append(m.Rows, prototype.Row{UID: lastUID, Proto: proto, Parent: gridUID, Pos: pos})
	}
	random := rand.New(rand.NewPCG(seed, 2))
	for room := 0; room < roomsAcross*roomsAcross; room += roomsPerCrate {
		// A crate starts clear of the walls, so that it can be pushed every way.
		x, y := room%roomsAcross*roomSide+2+random.IntN(roomSide-3), room/roomsAcross*roomSide+2+random.IntN(roomSide-3)
		add("CargoCrate", ecs.Vec2{X: float64(x) + 0.5, Y: float64(y) + 0.5})
	}

	middle := ecs.Vec2{X: hangarMiddle + 0.5, Y: hangarMiddle + 0.5}
	m.Rows = slices.DeleteFunc(m.Rows, func(row prototype.Row) bool {
		return max(math.Abs(row.Pos.X-middle.X), math.Abs(row.Pos.Y-middle.Y)) <= hangarReach
	})
	for y := -hangarReach; y <= hangarReach; y++ {
		for x := -hangarReach; x <= hangarReach; x++ {
			pos, ring := middle.Add(ecs.Vec2{X: float64(x), Y: float64(y)}), max(x, -x, y, -y)
			add("Underfloor", pos)
			switch {
			case ring == hangarReach-1 && (x+y)%5 == 0, ring == 2:
				add("SpawnPoint", pos)
			case ring == hangarReach-2 && x*x == y*y:
				add("CargoCrate", pos)
			}
		}
	}
	add("Shuttle", middle)
	return m
}

// VaryFloors is for a map of [GenerateMapWithHangar], after [Station.LayFloor]. It gives each room, and the hangar, a floor of its own.
func (s *Station) VaryFloors(seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 3))
	choices := []Floor{Steel, Steel, White, White, Dark, Wood, Wood, Grass}
	var rooms [roomsAcross + 1][roomsAcross + 1]Floor
	for y := range rooms {
		for x := range rooms[y] {
			rooms[y][x] = choices[random.IntN(len(choices))]
		}
	}
	floorAt := func(cell tiles.Cell) Floor {
		switch ring := max(cell.X-hangarMiddle, hangarMiddle-cell.X, cell.Y-hangarMiddle, hangarMiddle-cell.Y); {
		case ring <= hangarReach-2:
			return Plating
		case ring <= hangarReach, cell.X%roomSide == 0, cell.Y%roomSide == 0:
			return Steel
		}
		return rooms[cell.Y/roomSide][cell.X/roomSide]
	}
	for _, at := range s.freeFloors() {
		if at.X >= 0 && at.Y >= 0 && max(at.X, at.Y) <= roomsAcross*roomSide {
			if err := tiles.Of[Terrain](s.world).Layer(at.grid, floorLayer).Set(at.Cell, floorAt(at.Cell)); err != nil {
				return err
			}
		}
	}
	return nil
}
