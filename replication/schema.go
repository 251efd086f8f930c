package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Schema is a game's types, numbered for the wire. It never changes, and any number of worlds may share it.
type Schema struct {
	schemaSeam
	types *schema.Schema
}

// NewSchema runs the generated Register functions. Their order does not matter. The error for a registration that can't
// be used matches [ErrInvalid].
func NewSchema(register ...func(*Registry)) (*Schema, error) {
	r := Registry{types: schema.Types{PositionStep: schema.DefaultPositionStep, NewRaiser: newRaiser}}
	registerBuiltins(&r)
	for _, f := range register {
		f(&r)
	}
	if r.types.Predicts() {
		registerPredicted(&r)
		registerFine(&r)
	}
	types, err := schema.New(r.types)
	if err != nil {
		return nil, err
	}
	return publicSchema(types, nil), nil
}

// publicSchema wraps a build's types. The adapter is nil, or maps them on to another build.
func publicSchema(types *schema.Schema, adapter *schema.Adapter) *Schema {
	return &Schema{seam.New(schemaInside{types, adapter}), types}
}

// Hash is equal for two builds that can talk to each other with no mapping. It covers the names,
// encodings and options of the networked types. It cannot see a change in what
// a value means, nor inside a type that marshals itself. It may differ between releases of Tickwire.
func (s *Schema) Hash() uint64 { return s.types.Hash }

// Events returns the network events, for [events.Connect].
func (s *Schema) Events() []events.Type {
	types := make([]events.Type, len(s.types.Events))
	for i, e := range s.types.Events {
		types[i] = e.Type
	}
	return types
}

// Install registers the schema's components by name in a world, for prototypes, maps and saves. [NewSource] and
// [NewReplica] do this themselves. The errors are those of [ecs.Register].
func (s *Schema) Install(w *ecs.World) error { return s.types.Install(w) }
