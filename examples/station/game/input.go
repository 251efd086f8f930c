package game

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// Predict adds the system that walks the players, to run after the named ones. A server has it from [New].
// In a client's world it makes the player answer [SendInput] at once, a round trip before the server does.
func Predict(w *ecs.World, after ...string) error {
	frozen := ecs.StoreOf[Frozen](w)
	return w.AddSystem(ecs.System{Name: "walk", After: after, Run: func(w *ecs.World) {
		for player, in := range predict.Inputs[Input](w) {
			if !frozen.Has(player) {
				Move(w, player, *in)
			}
		}
	}})
}

// SendInput is for a client's world. The player walks that way until it is called again.
func SendInput(w *ecs.World, in Input) {
	_ = predict.SetInput(w, in) // two small numbers always fit
}

// freeze tells the clients when the world is held still, so that they don't predict a walk that won't happen.
func (s *Station) freeze(w *ecs.World) {
	frozen := ecs.StoreOf[Frozen](w)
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
