package game

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// This file carries inputs from a client to Move.

// inputLifetime is how many ticks a player keeps walking after their last input, to bridge lost packets.
const inputLifetime = 6

// steering is a player's newest input, on the server.
type steering struct {
	input   Input
	expires ecs.Tick
}

// SendInput is for a client's world, on every tick.
func SendInput(w *ecs.World, in Input) {
	_ = events.SendToServer(events.BusOf(w), in) // one that fails is as one that is lost
}

func (s *Station) steer(player ecs.Entity, in *Input) {
	ecs.StoreOf[steering](s.world).Set(player, steering{*in, s.world.Tick() + inputLifetime})
}

// walk moves each player once a tick, however many inputs they sent.
func (s *Station) walk() {
	for e, steer := range ecs.StoreOf[steering](s.world).All() {
		if s.world.Tick() < steer.expires {
			Move(s.world, e, steer.input)
		}
	}
}
