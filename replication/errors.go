package replication

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// ErrInvalid matches the error for a config, a registration or a filter that can't be used.
var ErrInvalid = schema.ErrInvalid

// ErrMalformed matches every error that is caused by bad data from the other end.
var ErrMalformed = protocol.ErrMalformed

// The causes of an [EntityError], besides a codec's own.
var (
	// ErrBadTransform means that a position, an angle or a rotation is not finite, or is too far from the origin.
	ErrBadTransform = snapshot.ErrBadTransform
	// ErrTooLarge means that an entity or its prototype is past a limit.
	ErrTooLarge = snapshot.ErrTooLarge
	// ErrNotDirtied means that the audit found a change that was not marked dirty.
	ErrNotDirtied = snapshot.ErrNotDirtied
	// ErrDiffers means that [Peer.Compare] found a difference.
	ErrDiffers = errors.New("differs from the server")
)

// An EntityError is a problem with one of the server's entities.
type EntityError struct {
	Entity ecs.Entity
	// Prototype, Component and Field are names, each empty if none applies.
	Prototype, Component, Field string
	Err                         error
}

func (e *EntityError) Error() string {
	where := fmt.Sprintf("entity %v", e.Entity)
	if e.Prototype != "" {
		where += fmt.Sprintf(" (%q)", e.Prototype)
	}
	if e.Component != "" {
		where += ": " + e.Component
	}
	if e.Field != "" {
		where += "." + e.Field
	}
	return fmt.Sprintf("replication: %s: %v", where, e.Err)
}

func (e *EntityError) Unwrap() error { return e.Err }

func entityError(p snapshot.Problem) error { return new(EntityError(p)) }
