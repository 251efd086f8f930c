// Package bridge lets prediction and replays reach into package replication
// without adding to its API. Replication leaves its side of each interface in the world.
package bridge

import (
	"bytes"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// Ends is a world's singleton.
type Ends struct {
	Types Types
	// Replica is nil on a server.
	Replica Replica
}

// Of returns what replication has left in a world, which is nothing before it has a source or a replica.
func Of(w *ecs.World) *Ends { return ecs.Singleton[Ends](w) }

// Predicted is the owner-only component that package predict exports. It is in a schema only if an input is.
type Predicted struct {
	// Born and Serial name a predicted spawn alike on both sides: the tick, and
	// how many spawns its owner had made in that tick. Born is zero for any other entity.
	Born   ecs.Tick
	Serial uint32
	// Fine is what rounding to the position step loses, in 256ths of a step: X in the low byte, Y in the high.
	Fine uint16
}

// A State is all that is predicted of an entity at one tick, with this world's handles in it. The zero State is no entity.
type State struct {
	Alive, Placed bool
	Transform     ecs.Transform
	Parent        ecs.Entity
	// Components holds the encoded fields of each networked component, manual states apart.
	Components []byte
}

// Equal reports whether the server would send the same for both.
func (s *State) Equal(o *State) bool {
	return s.Alive == o.Alive && s.Placed == o.Placed && s.Transform == o.Transform && s.Parent == o.Parent &&
		bytes.Equal(s.Components, o.Components)
}

// Set copies o into the memory of s.
func (s *State) Set(o *State) {
	components := append(s.Components[:0], o.Components...)
	*s = *o
	s.Components = components
}

// Types handles a world's networked types by their generated code.
type Types interface {
	// NewInputs returns a zero value of each input type, in the schema's order.
	NewInputs() []AnyInput
	// Round gives e exactly the values that its owner would decode.
	Round(e ecs.Entity)
	// Capture reads an entity, alive or not.
	Capture(dst *State, e ecs.Entity)
	// Restore makes a live entity as the state says. It touches only what differs.
	Restore(e ecs.Entity, s *State)
	// Lerper returns the [Lerper] of a component, or nil if it has no lerp field.
	Lerper(id ecs.ComponentID) any
}

// A Lerper sets the lerp fields of dst to lie between two values.
type Lerper[T any] func(dst, from, to *T, t float64)

// AnyInput is an [Input] of some type.
type AnyInput interface {
	Write(w *wire.Writer)
	Read(r *wire.Reader)
}

// An Input is a value with its codec.
type Input[I any] struct {
	Value  I
	Encode func(*I, *wire.Writer)
	Decode func(*I, *wire.Reader)
}

func (in *Input[I]) Write(w *wire.Writer) { in.Encode(&in.Value, w) }
func (in *Input[I]) Read(r *wire.Reader)  { in.Decode(&in.Value, r) }

// A Claim is asked about each arriving entity that is a predicted spawn. If the
// client has spawned it too, it returns that entity, which may since have been deleted.
type Claim func(remote ecs.Entity, p Predicted) (local ecs.Entity, ok bool)

// Replica is the inside of a replication.Replica. An entity that is held keeps
// its records up to date, but they are no longer written into the world.
type Replica interface {
	// Newest names the last packet that was taken. The tick is zero before the first.
	Newest() (tick ecs.Tick, sequence uint16)
	// TickOf returns the server tick that a state packet describes, or zero if it is too short to say.
	TickOf(packet []byte) ecs.Tick
	// Version is that of the entity's record, or zero if it is held or is not replicated.
	// Skipped is the last tick at which it is known to have changed, in a way that a loss kept from it.
	Version(local ecs.Entity) (version, skipped ecs.Tick)
	// Wire returns a writer and a reader that map entities to and from the server's.
	Wire() (wire.Writer, wire.Reader)

	// OnSpawn sets the claim. An entity that it claims is held from the start.
	OnSpawn(claim Claim)
	// Hold starts to hold an entity. It reports false if it is held already, or is not replicated.
	Hold(local ecs.Entity) (remote ecs.Entity, ok bool)
	// Held returns a held entity's handle and version. It reports false once the
	// entity has left, or has lost [Predicted] and been shown as the server has it.
	Held(remote ecs.Entity) (local ecs.Entity, version ecs.Tick, ok bool)
	// Authority reads what the server last said of a held entity.
	Authority(dst *State, remote ecs.Entity)
	// Announce raises the events for what the server has changed in a held entity since the last call.
	Announce(remote ecs.Entity)
	// Revive gives a held entity that was deleted a new, empty one.
	Revive(remote ecs.Entity) ecs.Entity

	// AppendCheckpoint appends all that the replica holds. It reports false while a record is only partly here.
	AppendCheckpoint(dst []byte) ([]byte, bool)
	// LoadCheckpoint makes every entity leave, and those of the checkpoint enter. An empty one has none.
	LoadCheckpoint(checkpoint []byte) error
	// Follow applies a packet that another replica has taken, resyncs included.
	Follow(packet []byte) error
}
