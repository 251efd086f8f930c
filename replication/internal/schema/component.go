package schema

import (
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/bridge"
	"github.com/tickwire/tickwire/internal/manifest"
)

// A Component is a networked component type. Its functions are the generated ones, as replication.Component describes them.
type Component struct {
	ComponentInfo
	// GoType is the component's type, and StateType that of what is sent.
	GoType, StateType reflect.Type

	GetState, HandleState func(component, state *Opaque)
	Write                 func(state *Opaque, w *wire.Writer, field int)
	Read                  func(state *Opaque, r *wire.Reader, field int)
	Lerp                  func(dst, from, to *Opaque, t float64)

	// Number is the component's place in its schema.
	Number int
	// Presence is the id that says whether an entity has the component. Those of its fields follow.
	Presence FieldID
}

// A Raiser raises the events about components in one world. Package replication implements it, since their types are public.
type Raiser interface {
	GetState(c *Component, e ecs.Entity, session events.SessionID, state *Opaque)
	HandleState(c *Component, e ecs.Entity, state *Opaque)
	StateApplied(c *Component, e ecs.Entity, added bool, changed []int)
}

// Manual reports whether the game exchanges the state through events, and not by GetState and HandleState.
func (c *Component) Manual() bool { return c.GetState == nil }

// FieldID returns the id of the component's ith field.
func (c *Component) FieldID(i int) FieldID { return c.Presence + 1 + FieldID(i) }

// EndID returns the id after the component's last.
func (c *Component) EndID() FieldID { return c.FieldID(len(c.Fields)) }

// Quantised reports whether the wire rounds any float of the component.
func (c *Component) Quantised() bool { return slices.ContainsFunc(c.Fields, IsQuantised) }

// IsQuantised reports whether the wire rounds any float of a field.
func IsQuantised(f FieldInfo) bool { return parseOrEmpty(f.Shape).Quantised() }

// parseOrEmpty takes a shape that does not parse for one with no parts.
func parseOrEmpty(text string) *manifest.Shape {
	s, err := manifest.ParseShape(text)
	if err != nil {
		return &manifest.Shape{Kind: manifest.Custom, Name: text}
	}
	return s
}

// Flat reports whether the state holds no slice, map or pointer. Only then
// does HandleState keep the parts of a field that are not sent.
func (c *Component) Flat() bool { return isFlat(c.StateType) }

func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		return false
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !isFlat(f.Type) {
				return false
			}
		}
	}
	return true
}

// Predicted is the owner-only component that package predict exports. It is in a schema only if an input or a command is.
type Predicted = bridge.Predicted

// Fine is the owner-only component that does for a Transform3 what the field Predicted.Fine leaves undone. An entity
// has it while it has both of those. It is in a schema when Predicted is.
type Fine struct {
	// Z is what rounding to the position step loses, in 256ths of a step.
	Z uint8
	// Rotation is the whole rotation, as package prediction encodes it.
	Rotation uint64
}

// An Input is an input type, with its generated codec.
type Input struct {
	InputInfo
	GoType reflect.Type
	Write  func(*Opaque, *wire.Writer)
	Read   func(*Opaque, *wire.Reader)
}

// A Command is a command type: a codec, as an input has, and limits. A limit of zero means the default.
type Command struct {
	Input
	MaxBytes  int
	PerSecond float64
}

// An InputValue is a variable of an input type.
type InputValue struct {
	Type  *Input
	value *Opaque
}

// New returns a zero value of the input type.
func (in *Input) New() InputValue {
	_, value := newValue(in.GoType)
	return InputValue{in, value}
}

// Write encodes the value.
func (v InputValue) Write(w *wire.Writer) { v.Type.Write(v.value, w) }

// Read decodes into the value.
func (v InputValue) Read(r *wire.Reader) { v.Type.Read(v.value, r) }
