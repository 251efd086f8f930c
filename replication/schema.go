package replication

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/bridge"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/pvs"
)

// A Schema is a game's types, numbered for the wire. It never changes, and any number of worlds may share it.
type Schema struct {
	names      []typeName
	components []*componentType // by name
	events     []eventType
	inputs     []inputType
	slots      []slot // by fieldID
	step       float64
	manifest   manifest.Manifest
	hash       uint64
}

// A fieldID numbers every synced field of a schema. Each component takes one
// for its presence, whose value is a bool, and then one for each field.
type fieldID uint32

type slot struct {
	component *componentType
	ownerOnly bool
	zero      []byte // the encoding of the zero value
}

// The two values of a presence.
const (
	absent  = "\xc2"
	present = "\xc3"
)

// componentType is a Component with its Go types erased.
type componentType struct {
	name              string
	fields            []Field
	ownerOnly, manual bool
	perClient         bool
	writeZero         func(w *wire.Writer, field int)
	bind              func(*ecs.World, *componentType) column

	number   int // its place in the schema
	presence fieldID
}

func (c *componentType) field(i int) fieldID { return c.presence + 1 + fieldID(i) }
func (c *componentType) end() fieldID        { return c.field(len(c.fields)) }

// NewSchema runs the generated Register functions. Their order does not matter.
func NewSchema(register ...func(*Registry)) (*Schema, error) {
	r := Registry{step: defaultPositionStep}
	registerBuiltins(&r)
	for _, f := range register {
		f(&r)
	}
	registerPredicted(&r)
	return r.schema()
}

// schema takes over the registry's lists.
func (r *Registry) schema() (*Schema, error) {
	s := &Schema{names: r.names, components: r.components, events: r.events, inputs: r.inputs, step: r.step}
	if !(s.step >= minPositionStep && s.step <= maxPositionStep) {
		return nil, fmt.Errorf("%w: the position step is %v; want %v to %v", ErrInvalid, s.step, minPositionStep, maxPositionStep)
	}
	err := errors.Join(
		sortByName(s.names, "components", func(n typeName) (string, string) { return n.name, n.goType.String() }),
		sortByName(s.events, "events", func(t eventType) (string, string) { return t.Name, t.goType.String() }),
		sortByName(s.inputs, "inputs", func(t inputType) (string, string) { return t.name, fmt.Sprintf("%T", t.codec) }),
	)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.components, func(a, b *componentType) int { return cmp.Compare(a.name, b.name) })
	if err := s.numberFields(); err != nil {
		return nil, err
	}
	s.manifest = s.listTypes()
	digest := sha256.Sum256(s.manifest.JSON())
	s.hash = binary.BigEndian.Uint64(digest[:])
	return s, nil
}

func registerBuiltins(r *Registry) {
	r.components = append(r.components, describe(marker[ecs.Map]("Map")), describe(marker[ecs.Grid]("Grid")))
	RegisterLocal[pvs.Visibility](r, "Visibility", ecs.TypeOptions{Save: true})
}

func marker[T any](name string) Component[T, struct{}] {
	nothing := func(*T, *struct{}) {}
	return Component[T, struct{}]{Name: name, GetState: nothing, HandleState: nothing}
}

// sortByName fails if two of the list share a name.
func sortByName[T any](list []T, kind string, identify func(T) (name, goType string)) error {
	slices.SortStableFunc(list, func(a, b T) int {
		nameA, _ := identify(a)
		nameB, _ := identify(b)
		return cmp.Compare(nameA, nameB)
	})
	var errs []error
	for i := 1; i < len(list); i++ {
		nameA, a := identify(list[i-1])
		if nameB, b := identify(list[i]); nameA == nameB {
			errs = append(errs, fmt.Errorf("%w: two %s are named %q, %s and %s: give one another with name=", ErrInvalid, kind, nameA, a, b))
		}
	}
	return errors.Join(errs...)
}

func (s *Schema) numberFields() error {
	for number, c := range s.components {
		c.number, c.presence = number, fieldID(len(s.slots))
		s.slots = append(s.slots, slot{c, c.ownerOnly, []byte(absent)})
		for i, f := range c.fields {
			var w wire.Writer
			if c.writeZero(&w, i); w.Err() != nil {
				return fmt.Errorf("replication: the zero value of %s.%s can't be encoded: %w", c.name, f.Name, w.Err())
			}
			s.slots = append(s.slots, slot{c, c.ownerOnly || f.OwnerOnly, w.Buf})
		}
	}
	return nil
}

func (s *Schema) listTypes() manifest.Manifest {
	m := manifest.Manifest{Protocol: protocolVersion, PositionStep: s.step}
	for _, c := range s.components {
		listed := manifest.Component{Name: c.name, Owner: c.ownerOnly, PerClient: c.perClient}
		for _, f := range c.fields {
			listed.Fields = append(listed.Fields, manifest.Field{Name: f.Name, Shape: f.Shape, Owner: f.OwnerOnly})
		}
		m.Components = append(m.Components, listed)
	}
	for _, t := range s.events {
		m.Events = append(m.Events, t.Event)
	}
	for _, t := range s.inputs {
		m.Inputs = append(m.Inputs, manifest.Input{Name: t.name, Shape: t.shape})
	}
	return m
}

// narrow returns the schema that plays a recording. The components that were added since become local.
func (s *Schema) narrow(recorded manifest.Manifest) (*Schema, error) {
	r := Registry{names: slices.Clone(s.names), step: recorded.PositionStep}
	for _, was := range recorded.Components {
		byName := func(c *componentType, name string) int { return cmp.Compare(c.name, name) }
		i, _ := slices.BinarySearchFunc(s.components, was.Name, byName)
		renumbered := *s.components[i]
		r.components = append(r.components, &renumbered)
	}
	for _, was := range recorded.Events {
		byName := func(t eventType, name string) int { return cmp.Compare(t.Name, name) }
		if i, ok := slices.BinarySearchFunc(s.events, was.Name, byName); ok {
			r.events = append(r.events, s.events[i])
		} else { // only clients sent it, so it just holds its number
			r.events = append(r.events, describeEvent(events.Codec[struct{}]{Name: was.Name}))
		}
	}
	return r.schema()
}

// Hash is equal for two builds that can talk to each other. It covers the names,
// encodings and options of the networked types. It cannot see a change in what
// a value means, nor inside a type that marshals itself. It may differ between releases of Tickwire.
func (s *Schema) Hash() uint64 { return s.hash }

// Events returns the network events, for [events.Connect].
func (s *Schema) Events() []events.Type {
	types := make([]events.Type, len(s.events))
	for i, t := range s.events {
		types[i] = t.erased
	}
	return types
}

// Install names the schema's components in a world, for prototypes, maps and
// saves. [NewSource] and [NewReplica] do this themselves.
func (s *Schema) Install(w *ecs.World) error {
	for _, n := range s.names {
		if err := n.register(w); err != nil {
			return err
		}
	}
	*ecs.Singleton[manifest.Installed[*Schema]](w) = manifest.Installed[*Schema]{Manifest: s.manifest, Narrow: s.narrow}
	return nil
}

func (s *Schema) bind(w *ecs.World) ([]column, error) {
	if err := s.Install(w); err != nil {
		return nil, err
	}
	columns := make([]column, len(s.components))
	for i, c := range s.components {
		columns[i] = c.bind(w, c)
	}
	bridge.Of(w).Types = &rewinder{schema: s, world: w, columns: columns}
	return columns, nil
}
