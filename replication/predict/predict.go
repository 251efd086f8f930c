package predict

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// Limits.
const (
	// MaxInputBytes bounds the encoded inputs of one tick, all types together: 512.
	MaxInputBytes = prediction.MaxInputBytes
	// MaxLead bounds how far ahead of the server's state a client predicts: 2 seconds, or 64 ticks if that is longer.
	MaxLead = prediction.MaxLead
	// MaxRepeat is how long the server repeats a client's last input in place of missing ones: 250 ms.
	MaxRepeat = prediction.MaxRepeat
)

// ErrInput means that an input can't be sent. If the server's build lacks the type, the error also matches events.ErrOtherBuild.
var ErrInput = errors.New("predict: invalid input")

// Predicted is the component that marks an entity as always predicted, and exactly, by its owner's client. On the
// server, every attached entity has it, and so does every entity from [Spawn]. On a client, only the entities that this
// client owns have it, so a shared query with ecs.With[Predicted] is right on both sides. Do not change its fields.
//
// A shared system may change any other replicated entity too. The client then predicts that entity until the server's
// state catches up with the change.
type Predicted = schema.Predicted

// SetInput sets what the client's player is doing, from the next use of [Inputs] until it is set again. Call it between
// ticks, or from a client's system that runs before the shared ones. A float that is NaN or infinite becomes zero.
//
// If you set values faster than the client ticks, they are queued, and each is applied on at least one tick. The
// exception is a field that keeps changing, such as an aim, whose intermediate samples may be dropped.
// docs/prediction.md has the rules.
//
// The error matches [ErrInput], and the previous input then stays in effect. SetInput panics unless w is a client's
// world and I is an input type.
func SetInput[I any](w *ecs.World, input I) error {
	c := prediction.Of(w).Client
	if c == nil {
		panic("predict: SetInput is only for a client's world")
	}
	wanted, i := prediction.Find[I](c.Wanted)
	*wanted = input
	if err := c.Commit(i); err != nil {
		return fmt.Errorf("%w: %T: %w", ErrInput, input, err)
	}
	return nil
}

// ClearInputs sets every input to its zero value, as when a window loses the focus or a bot
// stops playing. Call it where you would call [SetInput]. It panics unless w is a client's world.
func ClearInputs(w *ecs.World) {
	c := prediction.Of(w).Client
	if c == nil {
		panic("predict: ClearInputs is only for a client's world")
	}
	c.ClearInputs()
}

// Inputs yields each player's entity with its input for this tick, to a shared system: on the server for every attached
// session that is playing, and on a client for its own. Paused entities are left out.
//
// Each player has exactly one input on each tick. If a client's input is missing, the server repeats the last one for
// up to [MaxRepeat], and then uses the zero value. Floats are finite, but an input is untrusted, so clamp its values.
// The pointer is valid until the tick ends, and later systems see changes to it. Inputs panics if I is not an input
// type.
func Inputs[I any](w *ecs.World) iter.Seq2[ecs.Entity, *I] {
	return func(yield func(ecs.Entity, *I) bool) {
		switch role := prediction.Of(w); {
		case role.Server != nil:
			_, i := prediction.Find[I](role.Server.Spare)
			for e, inputs := range role.Server.Players {
				if !yield(e, schema.InputAs[I](inputs[i])) {
					return
				}
			}
		case role.Client != nil:
			input, _ := prediction.Find[I](role.Client.Inputs)
			if e := role.Client.Latch(); !e.IsZero() {
				yield(e, input)
			}
		}
	}
}

// Spawn is [ecs.World.Spawn] for a shared system, on behalf of an entity such as a shooter. The new entity is
// [Predicted], and belongs to by's owner. That client has it at once. When the server's entity arrives, it takes over
// the predicted entity's handle. If the server spawns none, the predicted entity is deleted.
//
// On a client it panics outside the systems, and in a game with no input or command type.
func Spawn(w *ecs.World, by ecs.Entity) ecs.Entity { return SpawnFrom(w, by, nil) }

// SpawnFrom is [Spawn] with a prototype's components.
func SpawnFrom(w *ecs.World, by ecs.Entity, p *ecs.Prototype) ecs.Entity {
	role := prediction.Of(w)
	switch {
	case role.Server != nil:
		return role.Server.Spawn(by, p)
	case role.Client != nil:
		return role.Client.Spawn(by, p)
	}
	panic("predict: Spawn is only for a server's or a client's world")
}

// Tick returns the server's number for the tick that the systems are running. Shared
// systems use it in place of [ecs.World.Tick], which on a client is the client's own count.
func Tick(w *ecs.World) ecs.Tick {
	if c := prediction.Of(w).Client; c != nil {
		return c.Tick()
	}
	return w.Tick()
}

// Replaying reports whether a client is running this tick again, after a
// correction. Skip sounds, particles and network events while it is.
func Replaying(w *ecs.World) bool {
	c := prediction.Of(w).Client
	return c != nil && c.Replaying()
}

// IsPredicted reports whether w is a client's world and shows a predicted state of e, in place of the server's newest.
func IsPredicted(w *ecs.World, e ecs.Entity) bool {
	c := prediction.Of(w).Client
	return c != nil && c.Predicts(e)
}

// Stats describes a client's prediction.
type Stats struct {
	// PredictedTicks counts the ticks that were run with a predicted entity, MispredictedTicks
	// the times that the server disagreed, and ReplayedTicks the ticks that were run again.
	PredictedTicks, MispredictedTicks, ReplayedTicks uint64
	// Lead is how many ticks the client is ahead of the newest state from the server.
	Lead int
	// InputDelay is the latest measured time from an input to the arrival of the server's state for that tick.
	InputDelay time.Duration
}

// StatsOf returns the prediction statistics of a client's world, even a light client's. They are zero for any other
// world.
func StatsOf(w *ecs.World) Stats {
	if c := prediction.Of(w).Client; c != nil {
		return Stats(c.Stats)
	}
	return Stats{}
}
