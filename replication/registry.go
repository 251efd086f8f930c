package replication

import (
	"reflect"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/manifest"
)

// A Registry collects a game's types. Each generated Register function adds
// one package's; [NewSchema] calls them and reports any clash.
//
// [Component], [Field] and [Input] may gain fields, whose zero values will mean what they do today.
type Registry struct {
	seen       map[reflect.Type]bool
	names      []typeName
	components []*componentType
	events     []eventType
	inputs     []inputType
	step       float64
}

// typeName is what a world's catalogue needs to know of a component.
type typeName struct {
	name     string
	goType   reflect.Type
	register func(*ecs.World) error
}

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
	Fields    []Field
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

// inputType holds an Input[I] as its codec.
type inputType struct {
	name, shape string
	codec       interface{ inputName() string }
}

func (in Input[I]) inputName() string { return in.Name }

// first reports whether this is the first time that a type is registered in one
// role. A package may be registered twice, by the game and by a library.
func first[Role any](r *Registry) bool {
	t := reflect.TypeFor[Role]()
	if r.seen[t] {
		return false
	}
	if r.seen == nil {
		r.seen = map[reflect.Type]bool{}
	}
	r.seen[t] = true
	return true
}

// RegisterComponent adds a networked component.
func RegisterComponent[T, S any](r *Registry, c Component[T, S]) {
	RegisterLocal[T](r, c.Name, ecs.TypeOptions{Save: c.Save})
	if first[Component[T, S]](r) {
		r.components = append(r.components, describe(c))
	}
}

// RegisterLocal names a component that is not networked, for prototypes, maps and saves.
func RegisterLocal[T any](r *Registry, name string, o ecs.TypeOptions) {
	if first[T](r) {
		register := func(w *ecs.World) error { return ecs.Register[T](w, name, o) }
		r.names = append(r.names, typeName{name, reflect.TypeFor[T](), register})
	}
}

// RegisterEvent adds a network event.
func RegisterEvent[E any](r *Registry, c events.Codec[E]) {
	if first[events.Codec[E]](r) {
		r.events = append(r.events, describeEvent(c))
	}
}

// eventType is an events.Codec with its Go type erased.
type eventType struct {
	manifest.Event
	goType reflect.Type
	erased events.Type
}

func describeEvent[E any](c events.Codec[E]) eventType {
	listed := manifest.Event{Name: c.Name, Shape: c.Shape, ToServer: c.ToServer, ToClient: c.ToClient, Unreliable: c.Unreliable}
	return eventType{listed, reflect.TypeFor[E](), c.Type()}
}

// RegisterInput adds an input type.
func RegisterInput[I any](r *Registry, in Input[I]) {
	if first[Input[I]](r) {
		r.inputs = append(r.inputs, inputType{in.Name, in.Shape, in})
	}
}

// PositionStep returns a registration that rounds the positions that clients
// are sent to this step, in place of 1/64 of a unit. Both ends must use it.
// [NewSchema] refuses one outside 1e-6 to 1e6.
func PositionStep(step float64) func(*Registry) {
	return func(r *Registry) { r.step = step }
}
