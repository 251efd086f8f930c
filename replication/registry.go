package replication

import (
	"reflect"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Registry collects a game's types. Each generated Register function adds
// one package's; [NewSchema] calls them and reports any clash.
//
// [Component], [Field], [Input] and [Command] may gain fields, whose zero values will mean what they do today.
type Registry struct {
	seen  map[typeKey]roleSet
	types schema.Types
}

// A roleSet has a bit for each role in which a Go type is registered.
type roleSet uint8

type role uint8

const (
	namedComponent role = iota
	networkedComponent
	networkEvent
	input
	command
)

// A Field describes one synced field of a component.
type Field struct {
	Name string
	// Shape describes the encoding, for the schema hash and for replays.
	Shape     string
	OwnerOnly bool
}

// A Component declares a networked component T whose state is S. The generator writes these.
type Component[T, S any] struct {
	Name      string
	Save      bool
	OwnerOnly bool
	// Fields is kept by the schema, and must not be changed afterwards.
	Fields []Field
	// GetState and HandleState are nil for a manual state, which is exchanged
	// through [ComponentGetState] and [ComponentHandleState] instead.
	GetState, HandleState func(*T, *S)
	// PerClient asks for a manual state once for each session that sees it.
	PerClient bool
	// Write appends one field as one MessagePack value. Equal values must give equal bytes.
	Write func(s *S, w *wire.Writer, field int)
	Read  func(s *S, r *wire.Reader, field int)
	// Lerp sets the fields of dst that interpolate. It is nil if there are none.
	Lerp func(dst, from, to *S, t float64)
}

// An Input declares what a player controls on each tick. The generator writes these.
type Input[I any] struct {
	Name, Shape string
	Write       func(*I, *wire.Writer)
	Read        func(*I, *wire.Reader)
}

// A Command declares a one-shot action of a player. The generator writes these.
type Command[C any] struct {
	Name, Shape string
	// MaxBytes and PerSecond limit what a client may send. Zero means the default.
	MaxBytes  int
	PerSecond float64
	Write     func(*C, *wire.Writer)
	Read      func(*C, *wire.Reader)
}

// add notes a registration, and reports whether it is new. A package may be registered twice, by the game and by a library.
func (r *Registry) add(goType reflect.Type, as role) bool {
	roles := r.seen[keyOf(goType)]
	if roles&(1<<as) != 0 {
		return false
	}
	if r.seen == nil {
		r.seen = map[typeKey]roleSet{}
	}
	r.seen[keyOf(goType)] = roles | 1<<as
	return true
}

func (r *Registry) addComponent(c *Component[schema.Opaque, schema.Opaque], component, state typeTag) {
	r.addName(component, c.Name, ecs.TypeOptions{Save: c.Save})
	r.addNetworked(c, component, state)
}

func (r *Registry) addNetworked(c *Component[schema.Opaque, schema.Opaque], component, state typeTag) {
	goType := component.goType()
	isNew := r.add(goType, networkedComponent)
	if !isNew {
		return
	}
	r.types.Components = append(r.types.Components, &schema.Component{
		ComponentInfo: schema.ComponentInfo{Name: c.Name, OwnerOnly: c.OwnerOnly, PerClient: c.PerClient, Fields: fieldInfos(c.Fields)},
		GoType:        goType, StateType: state.goType(),
		GetState: c.GetState, HandleState: c.HandleState, Write: c.Write, Read: c.Read, Lerp: c.Lerp,
	})
}

// RegisterLocal names a component that is not networked, for prototypes, maps and saves.
func RegisterLocal[T any](r *Registry, name string, o ecs.TypeOptions) {
	r.addName(typeTag{(*T)(nil)}, name, o)
}

func (r *Registry) addName(component typeTag, name string, o ecs.TypeOptions) {
	isNew := r.add(component.goType(), namedComponent)
	if isNew {
		r.types.Names = append(r.types.Names, schema.Name{Name: name, GoType: component.goType(), Options: o})
	}
}

// RegisterEvent adds a network event.
func RegisterEvent[E any](r *Registry, c events.Codec[E]) {
	isNew := r.add(reflect.TypeFor[E](), networkEvent)
	if isNew {
		r.types.Events = append(r.types.Events, schema.EventOf(c))
	}
}

// RegisterInput adds an input type.
func RegisterInput[I any](r *Registry, in Input[I]) {
	r.addInput(eraseInput(&in), reflect.TypeFor[I]())
}

func (r *Registry) addInput(in *Input[schema.Opaque], goType reflect.Type) {
	isNew := r.add(goType, input)
	if isNew {
		info := schema.InputInfo{Name: in.Name, Shape: in.Shape}
		r.types.Inputs = append(r.types.Inputs, &schema.Input{InputInfo: info, GoType: goType, Write: in.Write, Read: in.Read})
	}
}

// RegisterCommand adds a command type.
func RegisterCommand[C any](r *Registry, c Command[C]) {
	r.addCommand(eraseCommand(&c), reflect.TypeFor[C]())
}

func (r *Registry) addCommand(c *Command[schema.Opaque], goType reflect.Type) {
	isNew := r.add(goType, command)
	if isNew {
		codec := schema.Input{InputInfo: schema.InputInfo{Name: c.Name, Shape: c.Shape}, GoType: goType, Write: c.Write, Read: c.Read}
		r.types.Commands = append(r.types.Commands, &schema.Command{Input: codec, MaxBytes: c.MaxBytes, PerSecond: c.PerSecond})
	}
}

// PositionStep returns a registration that rounds the positions that clients
// are sent to this step, in place of 1/64 of a unit. Both ends must use it.
// [NewSchema] refuses one outside 1e-6 to 1e6.
func PositionStep(step float64) func(*Registry) {
	return func(r *Registry) { r.types.PositionStep = step }
}
