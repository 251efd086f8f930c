package predict

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
)

// A Misprediction describes the first difference between a client's prediction of an entity and the server's state.
type Misprediction struct { //nolint:errname // it is a report first, and an error only so that a test can return it
	// Tick is the server's tick at whose end they differed.
	Tick ecs.Tick
	// Entity is the client's handle.
	Entity ecs.Entity
	// Component is the name of a component, or "parent", or "alive". Field is empty unless a field differed.
	Component, Field string
	// Predicted and Server are the two values. A field's value is in its wire form, so a quantised value is a number of
	// steps.
	Predicted, Server string
}

func (m Misprediction) Error() string {
	what := m.Component
	if m.Field != "" {
		what += "." + m.Field
	}
	return fmt.Sprintf("predict: tick %d: entity %v: %s was predicted as %s, and the server has %s", m.Tick, m.Entity, what, m.Predicted, m.Server)
}

// OnMisprediction adds a function that is called for each entity that the server
// disagrees about, once it has been corrected. It does nothing unless w is a client's world.
func OnMisprediction(w *ecs.World, report func(Misprediction)) {
	if c := prediction.Of(w).Client; c != nil {
		c.OnMisprediction = append(c.OnMisprediction, func(m prediction.Misprediction) { report(Misprediction(m)) })
	}
}
