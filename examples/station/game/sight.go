package game

import (
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// HideBehindWalls has the server withhold each player, with what they carry, from those who can't see them for walls or shut doors.
func (s *Station) HideBehindWalls(srv *tickwire.Server) error {
	sight, err := tiles.NewSight(srv, tiles.SightConfig{
		Opaque:    tiles.Of[Structure](s.world).Walls(func(_ string, wall Wall) bool { return wall == OpaqueWall }),
		Solid:     physicsOf(s.world).walls,
		Speed:     ecs.Provided[Player](s.prototypes["Player"]).Speed,
		DoorReach: Reach,
	})
	if err != nil {
		return err
	}
	tiles.AddDoors(sight, func(door *Door) (shut, locked bool) { return !door.Open, door.Bolted })
	return s.world.AddSystem(ecs.System{Name: "conceal", Side: ecs.ServerSide, After: []string{"walk"}, Run: conceal})
}

// conceal marks the players for sight, each with the speed that they may reach. A shuttle adds to that.
func conceal(w *ecs.World) {
	marks, shuttles := ecs.StoreOf[tiles.Concealed](w), ecs.StoreOf[Shuttle](w)
	for e, player := range ecs.StoreOf[Player](w).All() {
		want := tiles.Concealed{Radius: radius, Speed: player.Speed}
		for _, shuttle := range shuttles.All() {
			_, pos := Ground(w, e) // from there a player can board within a second, which is the longest look-ahead
			want.Speed = max(want.Speed, player.Speed+shuttle.liftNear(pos, player.Speed))
		}
		if mark := marks.Get(e); mark == nil || *mark != want {
			marks.Set(e, want)
		}
	}
}

// liftNear returns the top speed of the deck, in tiles a second, if the deck ever comes within a distance of a position, and otherwise zero.
func (s *Shuttle) liftNear(pos ecs.Vec2, distance float64) float64 {
	outermost := s.Radius + math.Hypot(s.Length, s.Width)/2
	if s.LapTicks <= 0 || pos.Sub(s.Centre).Len() > outermost+distance {
		return 0
	}
	return 2 * math.Pi * outermost * TickRate / float64(s.LapTicks)
}
