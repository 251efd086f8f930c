package game

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

const (
	// hangarRooms is the side of the square of rooms that the hangar takes the place of.
	hangarRooms = 3
	// A room in this many has a crate.
	roomsPerCrate = 3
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

	// The hangar's floor runs this many tiles each way from its middle one.
	const half = hangarRooms*roomSide/2 - 1
	middle := ecs.Vec2{X: roomsAcross*roomSide/2 + 0.5, Y: roomsAcross*roomSide/2 + 0.5}
	m.Rows = slices.DeleteFunc(m.Rows, func(row prototype.Row) bool {
		return max(math.Abs(row.Pos.X-middle.X), math.Abs(row.Pos.Y-middle.Y)) <= half
	})
	for y := -half; y <= half; y++ {
		for x := -half; x <= half; x++ {
			pos, ring := middle.Add(ecs.Vec2{X: float64(x), Y: float64(y)}), max(x, -x, y, -y)
			add("Underfloor", pos)
			switch {
			case ring == half-1 && (x+y)%5 == 0, ring == 2:
				add("SpawnPoint", pos)
			case ring == half-2 && x*x == y*y:
				add("CargoCrate", pos)
			}
		}
	}
	add("Shuttle", middle)
	return m
}
