package replication

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
)

// ErrInvalid is the cause of the error for a config, a registration or a filter that can't be used.
var ErrInvalid = errors.New("replication: invalid setup")

// The causes of an [EntityError], besides a codec's own.
var (
	ErrBadTransform = errors.New("not finite, or too far from the origin")
	ErrTooLarge     = errors.New("too large to replicate")
	ErrNotDirtied   = errors.New("changed without Dirty")
	ErrDiffers      = errors.New("differs from the server")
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

func (s *Source) entityError(e ecs.Entity, component, field string, err error) *EntityError {
	problem := &EntityError{Entity: e, Component: component, Field: field, Err: err}
	if p := s.world.PrototypeOf(e); p != nil {
		problem.Prototype = p.Name()
	}
	return problem
}

// maxProblems is how many errors one tick lists. The rest are counted.
const maxProblems = 16

func (s *Source) report(e ecs.Entity, component, field string, err error) {
	if len(s.problems) == maxProblems {
		s.unlisted++
		return
	}
	s.problems = append(s.problems, s.entityError(e, component, field, err))
}
