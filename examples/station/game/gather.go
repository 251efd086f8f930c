package game

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// maxGathered is how many players a station may have before newcomers are spread over it again.
	maxGathered = 48
	// meetingRadius is how far from the middle of the meeting place a player may arrive, in tiles.
	meetingRadius = 10.5
)

// Gather has players arrive near each other while there are few, so that a large map doesn't seem empty.
// They meet by a shuttle if there is one, and otherwise in the middle of the map. Call it once the map is loaded.
func (s *Station) Gather() {
	places := slices.Clone(s.floors)
	for _, e := range s.spawnPoints {
		places = append(places, tileOf(s.world, e))
	}
	if len(places) == 0 {
		return
	}
	var middle ecs.Vec2
	for _, at := range places {
		middle = middle.Add(at.Centre().Scale(1 / float64(len(places))))
	}
	for _, shuttle := range ecs.StoreOf[Shuttle](s.world).All() {
		middle = shuttle.Centre
	}
	nearest := slices.MinFunc(places, func(a, b tile) int {
		return cmp.Compare(a.Centre().Sub(middle).Len(), b.Centre().Sub(middle).Len())
	})
	s.meeting = slices.DeleteFunc(places, func(at tile) bool {
		return at.grid != nearest.grid || at.Centre().Sub(nearest.Centre()).Len() > meetingRadius
	})
}
