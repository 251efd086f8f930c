// Package requests has the functions that requests run later. It writes by hand what the generator would add.
package requests

import (
	. "example.com/game/parts"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

//tickwire:event toserver reply=Done
type Heal struct{ Target ecs.Entity }

//tickwire:event toclient reply=Done
type Show struct{ Target ecs.Entity }

type Done struct{}

func (Heal) TickwireReply(*Done) {}
func (Show) TickwireReply(*Done) {}

func onTheServer(bus *events.Bus, healths *ecs.Store[Health], e ecs.Entity) {
	healths.Dirty(e)
	events.Answer(bus, func(_ events.SessionID, heal *Heal) (Done, error) {
		healths.Get(heal.Target).HP++ // want `Health.HP`
		return Done{}, nil
	})
	events.AnswerLater(bus, func(_ events.SessionID, heal *Heal, _ func(Done, error)) {
		healths.Get(heal.Target).HP++ // want `Health.HP`
	})
	events.AskClient(bus, 1, Show{e}, func(*Done, error) {
		healths.Get(e).HP++ // want `Health.HP`
	})
}

func onTheClient(bus *events.Bus, healths *ecs.Store[Health], e ecs.Entity) {
	events.Ask(bus, Heal{e}, func(*Done, error) { healths.Get(e).HP++ })
	events.Answer(bus, func(_ events.SessionID, show *Show) (Done, error) {
		healths.Get(show.Target).HP++
		return Done{}, nil
	})
}
