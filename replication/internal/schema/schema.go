// Package schema describes a game's networked types, with their Go types erased.
//
// A [Schema] gives every synced field an id. An entity's state is then [Values]: encoded bytes by field id.
// A [Column] converts between those bytes and the components of one world, by the generated code. An [Adapter]
// lets the columns take the bytes of another build, which a server or a replay has described.
package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
)

// ErrInvalid is the cause of the error for a registration that can't be used.
var ErrInvalid = errors.New("replication: invalid setup")

// The bounds and the default of [Types.PositionStep].
const (
	DefaultPositionStep = 1.0 / 64
	minPositionStep     = manifest.MinPositionStep
	maxPositionStep     = manifest.MaxPositionStep
)

// Types is what a game has registered. In a schema each list is sorted by name.
type Types struct {
	// Names has every component, networked or not.
	Names        []Name
	Components   []*Component
	Events       []Event
	Inputs       []*Input
	Commands     []*Command
	PositionStep float64

	// NewRaiser is called for each world that the components are bound to.
	NewRaiser func(*events.Bus) Raiser
}

// Predicts reports whether clients predict, which they do in a game that has inputs or commands.
func (t *Types) Predicts() bool { return len(t.Inputs)+len(t.Commands) > 0 }

// A Name is what prototypes, maps and saves call a component.
type Name struct {
	Name    string
	GoType  reflect.Type
	Options ecs.TypeOptions
}

// An Event is a network event.
type Event struct {
	EventInfo
	GoType reflect.Type
	Type   events.Type

	maxBytes  int
	perSecond float64
}

// EventOf describes a network event.
func EventOf[E any](c events.Codec[E]) Event {
	info := EventInfo{Name: c.Name, Shape: c.Shape, ToServer: c.ToServer, ToClient: c.ToClient, Unreliable: c.Unreliable, Reply: c.ReplyShape}
	return Event{info, reflect.TypeFor[E](), c.Type(), c.MaxBytes, c.PerSecond}
}

// A Schema is a game's types, numbered for the wire. Its types never change, and any number of worlds may share it.
type Schema struct {
	Types
	// Hash is equal for two builds that can talk to each other.
	Hash uint64

	fields []fieldInfo // by FieldID
	zeros  []byte      // the encodings of the fields' zero values, end to end

	prototypes *sharedPrototypes
	parts      *partIndex
	adapters   *adapterCache
}

// A FieldID numbers every synced field of a schema. Each component takes one
// for its presence, whose value is a bool, and then one for each field.
type FieldID uint32

type fieldInfo struct {
	component *Component
	zeroEnd   uint32 // where its zero value ends in zeros, and that of the next field begins
	ownerOnly bool
}

// The two values of a presence, in MessagePack.
const (
	Absent  = "\xc2"
	Present = "\xc3"
)

// New numbers the types. It takes over their lists.
func New(types Types) (*Schema, error) {
	s := unnumbered(types)
	if step := s.PositionStep; !(step >= minPositionStep && step <= maxPositionStep) {
		return nil, fmt.Errorf("%w: the position step is %v; want %v to %v", ErrInvalid, step, minPositionStep, maxPositionStep)
	}
	err := errors.Join(
		sortByName(s.Names, "components", func(n Name) (string, reflect.Type) { return n.Name, n.GoType }),
		sortByName(s.Events, "events", func(e Event) (string, reflect.Type) { return e.Name, e.GoType }),
		sortByName(s.Inputs, "inputs", func(in *Input) (string, reflect.Type) { return in.Name, in.GoType }),
		sortByName(s.Commands, "commands", func(c *Command) (string, reflect.Type) { return c.Name, c.GoType }),
	)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.Components, func(a, b *Component) int { return cmp.Compare(a.Name, b.Name) })
	if err := s.numberFields(); err != nil {
		return nil, err
	}
	s.Hash = s.hash()
	return s, nil
}

func unnumbered(types Types) *Schema {
	return &Schema{Types: types, prototypes: &sharedPrototypes{byID: map[uint32]*Prototype{}}, parts: &partIndex{}, adapters: &adapterCache{}}
}

// sortByName sorts a list, and fails if two of it share a name.
func sortByName[T any](list []T, kind string, identify func(T) (string, reflect.Type)) error {
	slices.SortStableFunc(list, func(a, b T) int {
		nameA, _ := identify(a)
		nameB, _ := identify(b)
		return cmp.Compare(nameA, nameB)
	})
	var errs []error
	for i := 1; i < len(list); i++ {
		nameA, a := identify(list[i-1])
		nameB, b := identify(list[i])
		if nameA == nameB {
			errs = append(errs, fmt.Errorf("%w: two %s are named %q, %s and %s: give one another with name=", ErrInvalid, kind, nameA, a, b))
		}
	}
	return errors.Join(errs...)
}

// numberFields gives each component its number and its field ids, and encodes each field's zero value.
func (s *Schema) numberFields() error {
	count := 0
	for _, c := range s.Components {
		count += 1 + len(c.Fields)
	}
	s.fields = make([]fieldInfo, 0, count)
	var w wire.Writer
	for number, c := range s.Components {
		c.Number, c.Presence = number, FieldID(len(s.fields))
		w.Buf = append(w.Buf, Absent...)
		s.fields = append(s.fields, fieldInfo{c, uint32(len(w.Buf)), c.OwnerOnly})
		_, zero := newValue(c.StateType)
		for i, f := range c.Fields {
			c.Write(zero, &w, i)
			if w.Err() != nil {
				return fmt.Errorf("replication: the zero value of %s.%s can't be encoded: %w", c.Name, f.Name, w.Err())
			}
			s.fields = append(s.fields, fieldInfo{c, uint32(len(w.Buf)), c.OwnerOnly || f.OwnerOnly})
		}
	}
	s.zeros = w.Buf
	return nil
}

// HasField reports whether an id from the wire is that of a field.
func (s *Schema) HasField(id uint32) bool { return uint64(id) < uint64(len(s.fields)) }

// ComponentOf returns the component that a field or a presence belongs to.
func (s *Schema) ComponentOf(id FieldID) *Component { return s.fields[id].component }

// OwnerOnly reports whether a field is sent only to its entity's owner.
func (s *Schema) OwnerOnly(id FieldID) bool { return s.fields[id].ownerOnly }

// Zero returns the encoding of a field's zero value.
func (s *Schema) Zero(id FieldID) []byte {
	start, end := uint32(0), s.fields[id].zeroEnd
	if id > 0 {
		start = s.fields[id-1].zeroEnd
	}
	return s.zeros[start:end:end]
}

// Install names the schema's components in a world.
func (s *Schema) Install(w *ecs.World) error {
	seam.Of(w).Reserve(len(s.Names))
	for _, n := range s.Names {
		if err := seam.Of(w).Register(n.GoType, n.Name, n.Options); err != nil {
			return err
		}
	}
	return nil
}
