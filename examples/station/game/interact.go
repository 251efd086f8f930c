package game

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// Used is raised at whatever a player uses, on the server and on that player's predicting client.
// Each kind of thing subscribes to it on its own component, and the first that acts marks it handled.
type Used struct {
	events.Outcome
	Player ecs.Entity
}

// InReach reports whether target stands on the player's grid or shuttle, within [Reach]. What is carried never does.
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
func use(w *ecs.World, player, target ecs.Entity) {
	if InReach(w, player, target) {
		events.RaiseOn(events.BusOf(w), target, Used{Player: player})
	}
}

func pickUp(w *ecs.World, item ecs.Entity, used *Used) {
	if p := ecs.StoreOf[Player](w).Get(used.Player); p != nil && CountChildren(w, used.Player) < p.Capacity {
		place(w, item, used.Player, ecs.Vec2{})
		used.Handled = true
	}
}

func drop(w *ecs.World, player, item ecs.Entity) {
	if w.Parent(item) == player {
		place(w, item, w.Parent(player), positionOf(w, player))
	}
}

func openDoor(w *ecs.World, e ecs.Entity, door *Door, used *Used) {
	used.Handled = true
	if !door.Bolted && !door.Open {
		ecs.StoreOf[Door](w).Mut(e).Open = true
	}
}

// holdDoor starts the countdown of a door that is used, on the server alone and before [openDoor] handles the event.
// Using an open door holds it, so two who arrive together don't shut it on each other.
func (s *Station) holdDoor(e ecs.Entity, door *Door, _ *Used) {
	if !door.Bolted {
		ecs.StoreOf[Closing](s.world).Set(e, Closing{Ticks: s.settings.doorTicks})
	}
}

func (s *Station) closeDoors() {
	doors, closing := ecs.StoreOf[Door](s.world), ecs.StoreOf[Closing](s.world)
	for e, c := range closing.All() {
		c.Ticks--
		if c.Ticks > 0 {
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
			gap := at.Pos.Sub(t.Centre())
			if max(math.Abs(gap.X), math.Abs(gap.Y)) < 0.5+radius && s.world.Parent(e) == t.grid {
				return true
			}
		}
	}
	return false
}
