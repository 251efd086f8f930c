package ecs

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Errors from this package wrap one of these, and add the names involved.
var (
	// ErrNotAlive means that an entity does not exist or is being deleted.
	ErrNotAlive = errors.New("ecs: entity is not alive")
	// ErrCycle means that parents, or the order of systems, would form a loop.
	ErrCycle = errors.New("ecs: cycle")
	// ErrTooDeep means that an entity would have more than MaxDepth ancestors.
	ErrTooDeep = errors.New("ecs: hierarchy is too deep")
	// ErrDuplicate means that a name is taken, or that a type already has another.
	ErrDuplicate = errors.New("ecs: duplicate")
	// ErrInvalid means that a system or component type lacks something that it needs.
	ErrInvalid = errors.New("ecs: invalid definition")
)

// PanicError reports a panic in game code.
type PanicError struct {
	Name  string // of the innermost system, timer or event handler
	Value any    // what was passed to panic
	Stack []byte // taken where it happened
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("panic in %s: %v", e.Name, e.Value)
}

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// OnPanic sets a function that receives panics in game code. The tick then continues with the next system, timer or
// handler. With nil, the default, panics are returned as errors instead.
func (w *World) OnPanic(report func(*PanicError)) { w.onPanic = report }

// Protect calls f. If f panics, Protect passes a *PanicError with the given
// name to the function set by OnPanic, or returns it if there is none. A panic
// whose value is already a *PanicError keeps its own name and stack.
func (w *World) Protect(name string, f func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = w.handlePanic(name, value)
		}
	}()
	f()
	return nil
}

func (w *World) handlePanic(name string, value any) error {
	failure, ok := value.(*PanicError)
	if !ok {
		failure = &PanicError{Name: name, Value: value, Stack: debug.Stack()}
	}
	if w.onPanic == nil {
		return failure
	}
	w.onPanic(failure)
	return nil
}
