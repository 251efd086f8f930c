package host

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
)

// A Map is a map that has been read or generated, and is ready to be loaded into a game.
type Map struct {
	Name string
	// Warnings lists what the reader left out or had to assume.
	Warnings []*prototype.Error
	// Positions has the position of each entity, as the file gives it.
	Positions []ecs.Vec2
	// Load spawns the map's entities and tiles.
	Load func(*game.Station) error
}

// NewMap takes a map in one of Tickwire's own formats. Those have no tiles, so loading it also lays a floor.
func NewMap(m *prototype.Map) *Map {
	return &Map{Name: m.Name, Warnings: m.Warnings, Positions: Positions(m.Rows), Load: func(s *game.Station) error {
		if err := s.LoadMap(m); err != nil {
			return err
		}
		return s.LayFloor()
	}}
}

func generateMap(seed uint64) *Map {
	m := NewMap(game.GenerateMapWithHangar(seed))
	load := m.Load
	m.Load = func(s *game.Station) error {
		if err := load(s); err != nil {
			return err
		}
		return s.VaryFloors(seed)
	}
	return m
}

// Positions returns the position in each row of a map.
func Positions(rows []prototype.Row) []ecs.Vec2 {
	positions := make([]ecs.Vec2, len(rows))
	for i, row := range rows {
		positions[i] = row.Pos
	}
	return positions
}

// Centroid returns the mean of the entities' positions. Scripts check with it that a map was read correctly.
func (m *Map) Centroid() [2]float64 {
	var sum ecs.Vec2
	for _, pos := range m.Positions {
		sum = sum.Add(pos)
	}
	n := float64(max(len(m.Positions), 1))
	return [2]float64{sum.X / n, sum.Y / n}
}
