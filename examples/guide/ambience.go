package guide

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

// An AmbientSound is a loop that plays at an entity. Its state is manual because clients are
// sent something other than its fields: they learn what can be heard, and nothing of a silent one.
//
//tickwire:component state=Audible
type AmbientSound struct {
	Enabled bool
	Clip    string
	Volume  float32
}

// Audible is the state of an [AmbientSound]. It is zero for silence.
type Audible struct {
	Clip   string  `net:"max=64"`
	Volume float32 `net:"quant=0.05"`
}

// A Vent hisses until it is welded shut. It has no synced field, so it stays on the server.
//
//tickwire:component
type Vent struct {
	Welded bool
}

// Weld is a local event, directed at whatever a welder is used on.
type Weld struct{}

// AddAmbience adds the handlers of sounds and vents. Both the server and the client call it.
func AddAmbience(w *ecs.World) {
	bus := events.BusOf(w)
	events.SubscribeOn(bus, getSoundState)
	events.SubscribeOn(bus, handleSoundState)

	sounds := ecs.StoreOf[AmbientSound](w)
	events.SubscribeOn(bus, func(e ecs.Entity, vent *Vent, _ *Weld) {
		vent.Welded = true
		if sound := sounds.Get(e); sound != nil {
			sound.Enabled = false
			sounds.Dirty(e) // without this, the state is not asked for again
		}
	})
}

func getSoundState(_ ecs.Entity, sound *AmbientSound, get *replication.ComponentGetState[Audible]) {
	if sound.Enabled {
		*get.State = Audible{Clip: sound.Clip, Volume: sound.Volume}
	}
}

func handleSoundState(_ ecs.Entity, sound *AmbientSound, handle *replication.ComponentHandleState[Audible]) {
	heard := handle.State
	*sound = AmbientSound{Enabled: heard.Volume > 0, Clip: heard.Clip, Volume: heard.Volume}
}
