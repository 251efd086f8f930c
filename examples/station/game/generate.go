package game

import (
	"math/rand/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// These give about as many entities as Space Station 14's Box station has, and as many to a tile.
const (
	roomsAcross = 17
	roomSide    = 8 // with one wall
)

// The first two rows of a generated map.
const mapUID, gridUID = 1, 2

// GenerateMap lays out a square of furnished rooms, with a door in every inner wall.
func GenerateMap(seed uint64) *prototype.Map {
	random := rand.New(rand.NewPCG(seed, 1))
	m := &prototype.Map{Name: "generated", Rows: []prototype.Row{{UID: mapUID}, {UID: gridUID, Parent: mapUID}}}
	add := func(proto string, x, y int) {
		m.Rows = append(m.Rows, prototype.Row{
			UID: prototype.UID(len(m.Rows) + 1), Proto: proto, Parent: gridUID,
			Pos: ecs.Vec2{X: float64(x) + 0.5, Y: float64(y) + 0.5},
		})
	}

	const side = roomsAcross * roomSide
	for y := range side + 1 {
		for x := range side + 1 {
			if x%roomSide == 0 || y%roomSide == 0 {
				hull := x == 0 || y == 0 || x == side || y == side
				add(wallPiece(max(x%roomSide, y%roomSide), hull), x, y)
			}
		}
	}

	contents := []struct {
		proto string
		count int
	}{{"Underfloor", 52}, {"Fixture", 12}, {"Furniture", 7}, {"Item", 4}, {"Machine", 3}, {"Vent", 1}, {"Bed", 1}}
	for room := range roomsAcross * roomsAcross {
		left, top := room%roomsAcross*roomSide+1, room/roomsAcross*roomSide+1
		for _, kind := range contents {
			for range kind.count {
				add(kind.proto, left+random.IntN(roomSide-1), top+random.IntN(roomSide-1))
			}
		}
	}
	return m
}

// wallPiece chooses by the distance from the room's corner.
func wallPiece(distance int, hull bool) string {
	switch {
	case distance == roomSide/2 && !hull:
		return "Airlock"
	case distance == 2 || distance == roomSide-2:
		return "Window"
	}
	return "Wall"
}
