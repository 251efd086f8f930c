package predict

import (
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// Limits on commands.
const (
	// MaxCommandBytes is the largest size of an encoded command: 1,000 bytes. A type's directive may set a lower limit.
	MaxCommandBytes = prediction.MaxCommandBytes
	// MaxPendingCommands bounds the commands that one client has issued and that have not yet run: 1,024.
	MaxPendingCommands = prediction.MaxPendingCommands
)

// ErrCommand means that a command was not issued. Past a limit, the error also matches events.ErrTooLarge or events.ErrTooFast,
// and if the server's build lacks the type, events.ErrOtherBuild.
var ErrCommand = errors.New("predict: invalid command")

// Issue issues a command, which is a one-shot action of the client's player. The client predicts it on the next tick.
// The server runs it exactly once: on that same tick or, if it is late, as soon as possible after it arrives. It may
// name an entity that the client has only predicted. Call it between ticks, or from a client-side system. A float that
// is NaN or infinite becomes zero.
//
// The error matches [ErrCommand]. Issue panics unless w is a client's world and C is a command type.
func Issue[C any](w *ecs.World, command C) error {
	c := prediction.Of(w).Client
	if c == nil {
		panic("predict: Issue is only for a client's world")
	}
	scratch := schema.InputAs[C](c.IssuedValue(reflect.TypeFor[C]()))
	*scratch = command
	err := c.Issue(reflect.TypeFor[C]())
	*scratch = *new(C)
	if err != nil {
		return fmt.Errorf("%w: %T: %w", ErrCommand, command, err)
	}
	return nil
}

// Commands yields this tick's commands of one type, in order, each with the entity of the player who issued it: on the
// server for every session, and on a client for its own. A command is dropped if its session has no entity or is not
// playing.
//
// A command is untrusted, so check it. The pointer is valid until the loop's next iteration. Commands panics if C is
// not a command type.
func Commands[C any](w *ecs.World) iter.Seq2[ecs.Entity, *C] {
	return func(yield func(ecs.Entity, *C) bool) {
		typed := func(player ecs.Entity, command schema.InputValue) bool {
			return yield(player, schema.InputAs[C](command))
		}
		switch role := prediction.Of(w); {
		case role.Server != nil:
			role.Server.Commands(reflect.TypeFor[C](), typed)
		case role.Client != nil:
			role.Client.Commands(reflect.TypeFor[C](), typed)
		}
	}
}
