package game

import (
	"errors"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/predict"
)

// Predict adds the shared systems, to run after the named ones. A server has them from [New]. In a client's
// world they make the player, doors, items, crates and shuttles move at once, a round trip before the server's do.
func Predict(w *ecs.World, after ...string) error {
	bus, frozen := events.BusOf(w), ecs.StoreOf[Frozen](w)
	events.SubscribeOn(bus, func(e ecs.Entity, door *Door, used *Used) { openDoor(w, e, door, used) })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Item, used *Used) { pickUp(w, e, used) })
	interact := func(w *ecs.World) {
		for player, request := range predict.Commands[Drop](w) {
			if !frozen.Has(player) {
				drop(w, player, request.Item)
			}
		}
		for player, request := range predict.Commands[Use](w) {
			if !frozen.Has(player) {
				use(w, player, request.Target)
			}
		}
	}
	walk := func(w *ecs.World) {
		for player, in := range predict.Inputs[Input](w) {
			if !frozen.Has(player) {
				Move(w, player, *in)
				boardOrAlight(w, player)
			}
		}
	}
	return errors.Join(
		w.AddSystem(ecs.System{Name: "fly", After: after, Run: fly}),
		w.AddSystem(ecs.System{Name: "interact", After: []string{"fly"}, Run: interact}),
		w.AddSystem(ecs.System{Name: "walk", After: []string{"interact"}, Run: walk}),
	)
}

// SendInput is for a client's world. The player walks that way until it is called again.
func SendInput(w *ecs.World, in Input) {
	_ = predict.SetInput(w, in) // two small numbers always fit
}

// freeze tells the clients when the world is held still, so that they don't predict a walk or a flight that won't happen.
func (s *Station) freeze(w *ecs.World) {
	shuttles, frozen := ecs.StoreOf[Shuttle](w), ecs.StoreOf[Frozen](w)
	for e, shuttle := range shuttles.All() {
		if shuttle.Halted != s.settings.still {
			shuttles.Mut(e).Halted = s.settings.still
		}
	}
	if !s.settings.still {
		for e := range frozen.All() {
			frozen.Remove(e)
		}
		return
	}
	for e := range ecs.StoreOf[Player](w).All() {
		if !frozen.Has(e) {
			frozen.Set(e, Frozen{})
		}
	}
}
