package game

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// Used is raised on the server at whatever a player uses. Each kind of thing
// subscribes to it on its own component, and the first that acts marks it handled.
type Used struct {
	events.Outcome
	Player ecs.Entity
}

// InReach reports whether target stands on the player's grid, within [Reach]. What is carried never does.
func InReach(w *ecs.World, player, target ecs.Entity) bool {
	return w.Alive(player) && w.Alive(target) && w.Parent(target) == w.Parent(player) &&
		positionOf(w, target).Sub(positionOf(w, player)).Len() <= Reach
}

// CountChildren returns how many things a player carries, or a grid holds.
func CountChildren(w *ecs.World, e ecs.Entity) int {
	n := 0
	for range w.Children(e) {
		n++
	}
	return n
}

// use takes a client's word for nothing: the target may be anything, or nothing.
func (s *Station) use(player ecs.Entity, request *Use) {
	if InReach(s.world, player, request.Target) {
		events.RaiseOn(s.bus, request.Target, Used{Player: player})
	}
}

func (s *Station) useDoor(e ecs.Entity, door *Door, used *Used) {
	used.Handled = true
	if door.Bolted {
		return
	}
	// Using an open door holds it, so two who arrive together don't shut it on each other.
	ecs.StoreOf[Door](s.world).Mut(e).Open = true
	ecs.StoreOf[Closing](s.world).Set(e, Closing{Ticks: s.settings.doorTicks})
}

func (s *Station) closeDoors() {
	doors, closing := ecs.StoreOf[Door](s.world), ecs.StoreOf[Closing](s.world)
	for e, c := range closing.All() {
		if c.Ticks--; c.Ticks > 0 {
			continue
		}
		if s.occupied(tileOf(s.world, e)) {
			c.Ticks = TickRate
			continue
		}
		closing.Remove(e)
		if door := doors.Mut(e); door != nil {
			door.Open = false
		}
	}
}

func (s *Station) occupied(t tile) bool {
	transforms := ecs.StoreOf[ecs.Transform](s.world)
	for e := range ecs.StoreOf[Player](s.world).All() {
		if at := transforms.Get(e); at != nil {
			gap := at.Pos.Sub(t.centre())
			if max(math.Abs(gap.X), math.Abs(gap.Y)) < 0.5+radius && s.world.Parent(e) == t.grid {
				return true
			}
		}
	}
	return false
}

func (s *Station) pickUp(item ecs.Entity, _ *Item, used *Used) {
	if p := ecs.StoreOf[Player](s.world).Get(used.Player); p != nil && CountChildren(s.world, used.Player) < p.Capacity {
		s.place(item, used.Player, ecs.Vec2{})
		used.Handled = true
	}
}

func (s *Station) drop(player ecs.Entity, request *Drop) {
	if s.world.Parent(request.Item) == player {
		s.place(request.Item, s.world.Parent(player), positionOf(s.world, player))
	}
}
