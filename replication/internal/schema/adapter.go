package schema

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/transcode"
)

// Limits on another build.
const (
	// maxZeroBytes bounds the encodings of the zero values of all of its fields and inputs.
	maxZeroBytes = 16 << 20
	// maxFurtherComponents bounds how many more components it may have than this build.
	maxFurtherComponents = 1 << 14
)

// An Adapter maps a client's schema on to the build of a server or a replay. It never changes, and any number of worlds may share it.
//
// The client keeps what it is sent in the server's bytes, under the server's field ids, so that edits, bundles and
// checkpoints need no mapping. A value is transcoded only on its way into a component.
type Adapter struct {
	*transcode.Mapping
	// Wire numbers the server's fields. Its components have no Go types.
	Wire *Schema
	// InputZeros has the zero value of each of the server's inputs.
	InputZeros [][]byte

	components []adaptedComponent // by the client's number
	locals     []int              // the client's number for each of the server's, or -1
	// guessed has the fields that the client lacks, and whose zero value the description may not have told.
	guessed map[FieldID]bool
}

// MayIgnore reports whether an edit of one of the server's fields may be passed over if it does not apply.
// That is so if the client never reads the field, and has had to guess the zero value that its edits start from. The adapter may be nil.
func (a *Adapter) MayIgnore(id FieldID) bool { return a != nil && a.guessed[id] }

type adaptedComponent struct {
	// wire is the server's component, or nil if it has none.
	wire   *Component
	fields []adaptedField // in the client's order
	// lossy is [Column.Lossy]: the server rounds the component on each tick, and so the client must.
	lossy bool
}

// An adaptedField is one of the client's fields. Each of its plans is nil if it would change nothing.
//
// Prediction remembers a field in a form of its own: all of the client's members, but the server's rounding. It
// compares the shared form, which is that less the members that the server lacks.
type adaptedField struct {
	// wire is the place of the server's field in its component, or -1.
	wire int
	// zero stands in for a field that the server lacks.
	zero      []byte
	quantised bool

	fromWire, wireToShared               *transcode.Plan
	toPredicted, fromPredicted, toShared *transcode.Plan
}

// NewAdapter maps the schema on to another build, whose manifest has been checked.
// The client is the schema's own manifest, less whatever is to play no part.
func (s *Schema) NewAdapter(client, server Manifest) (*Adapter, error) {
	if len(server.Components) > len(client.Components)+maxFurtherComponents {
		return nil, fmt.Errorf("%w: it has over %d more components than this build", manifest.ErrInvalid, maxFurtherComponents)
	}
	mapping, err := transcode.NewMapping(client, server)
	if err != nil {
		return nil, err
	}
	a := &Adapter{Mapping: mapping, Wire: unnumbered(Types{PositionStep: server.PositionStep})}
	for _, info := range server.Components {
		a.Wire.Components = append(a.Wire.Components, &Component{ComponentInfo: info})
	}
	a.locals = manifest.Match(server.Components, client.Components)
	for i, number := range manifest.Match(client.Components, server.Components) {
		var theirs *Component
		if number >= 0 {
			theirs = a.Wire.Components[number]
		}
		a.components = append(a.components, s.adaptComponent(s.Components[i], theirs))
	}
	if err := a.numberWire(s); err != nil {
		return nil, err
	}
	a.Wire.Hash = server.Hash()
	return a, nil
}

func (s *Schema) adaptComponent(own, theirs *Component) adaptedComponent {
	c := adaptedComponent{wire: theirs}
	var theirFields []FieldInfo
	if theirs != nil {
		theirFields = theirs.Fields
		// A state that is not flat for what it sends can be written back as well as a rollback does it.
		c.lossy = !own.Manual() && theirs.Quantised() && looksFlat(theirs) && (own.Flat() || !looksFlat(own))
	}
	for i, place := range manifest.Match(own.Fields, theirFields) {
		f := adaptedField{wire: place, zero: s.Zero(own.FieldID(i))}
		shape := parseOrEmpty(own.Fields[i].Shape)
		switch {
		case place < 0 && shape.Quantised():
			f.planPrediction(shape, nil)
		case place < 0:
		case own.Fields[i].Shape == theirFields[place].Shape:
			f.quantised = shape.Quantised()
		default:
			theirShape := parseOrEmpty(theirFields[place].Shape)
			shared := transcode.SharedWith(shape, theirShape)
			f.quantised = shared.Quantised()
			f.fromWire, f.wireToShared = transcode.NewPlan(theirShape, shape), transcode.NewPlan(theirShape, shared)
			f.toShared = transcode.NewPlan(f.planPrediction(shape, theirShape), shared)
		}
		c.fields = append(c.fields, f)
	}
	return c
}

// planPrediction makes the plans to and from the form that prediction remembers, and returns its shape.
func (f *adaptedField) planPrediction(own, theirs *manifest.Shape) *manifest.Shape {
	predicted := transcode.WithStepsOf(own, theirs)
	if own.Quantised() || predicted.Quantised() {
		f.toPredicted, f.fromPredicted = transcode.NewPlan(own, predicted), transcode.NewPlan(predicted, own)
	}
	return predicted
}

// looksFlat is [Component.Flat], as far as the shapes tell.
func looksFlat(c *Component) bool {
	holdsPointer := func(s *manifest.Shape) bool {
		return slices.Contains([]manifest.Kind{manifest.Bytes, manifest.Slice, manifest.Map, manifest.Pointer, manifest.Time}, s.Kind)
	}
	return !slices.ContainsFunc(c.Fields, func(f FieldInfo) bool { return parseOrEmpty(f.Shape).Contains(holdsPointer) })
}

var errHugeZeros = fmt.Errorf("%w: its zero values take more than %d bytes", manifest.ErrInvalid, maxZeroBytes)

// numberWire gives the server's components their field ids, and finds the zero values.
func (a *Adapter) numberWire(own *Schema) error {
	s, customs := a.Wire, sync.OnceValue(own.customZeros)
	a.guessed = map[FieldID]bool{}
	for number, c := range s.Components {
		c.Number, c.Presence = number, FieldID(len(s.fields))
		s.zeros = append(s.zeros, Absent...)
		s.fields = append(s.fields, fieldInfo{c, uint32(len(s.zeros)), c.OwnerOnly})
		for i, f := range c.Fields {
			zero := a.wireZero(own, c, i, customs)
			if size, err := wire.Size(zero); err != nil || size != len(zero) {
				return fmt.Errorf("%w: the zero value of %.100q in component %.100q is not one value", manifest.ErrInvalid, f.Name, c.Name)
			}
			s.zeros = append(s.zeros, zero...)
			s.fields = append(s.fields, fieldInfo{c, uint32(len(s.zeros)), c.OwnerOnly || f.OwnerOnly})
			if len(s.zeros) > maxZeroBytes {
				return errHugeZeros
			}
		}
	}
	size := len(s.zeros)
	for i, in := range a.Server.Inputs {
		a.InputZeros = append(a.InputZeros, transcode.Zero(in.Shape))
		size += len(a.InputZeros[i])
		if size > maxZeroBytes {
			return errHugeZeros
		}
	}
	return nil
}

// wireZero returns the zero value of one of the server's fields. A replay of the first release does not
// give those of the types that marshal themselves, so the client's own are used where it has them.
func (a *Adapter) wireZero(own *Schema, c *Component, field int, customs func() transcode.CustomZeros) []byte {
	theirs, id := c.Fields[field], c.FieldID(field)
	if zero, given := a.Server.Zeros[uint32(id)]; given {
		return zero
	}
	place := -1
	if local := a.locals[c.Number]; local >= 0 {
		ours := own.Components[local]
		place = slices.IndexFunc(ours.Fields, func(f FieldInfo) bool { return f.Name == theirs.Name })
		if place >= 0 && ours.Fields[place].Shape == theirs.Shape {
			return own.Zero(ours.FieldID(place))
		}
	}
	if givesAll := len(a.Server.Zeros) > 0; givesAll || !parseOrEmpty(theirs.Shape).Contains(isCustom) {
		return transcode.Zero(theirs.Shape)
	}
	a.guessed[id] = place < 0
	return customs().Zero(theirs.Shape)
}

func isCustom(s *manifest.Shape) bool { return s.Kind == manifest.Custom }

// customZeros collects the zero values of the types that marshal themselves, from those of the fields that hold them.
func (s *Schema) customZeros() transcode.CustomZeros {
	zeros := transcode.CustomZeros{}
	for _, c := range s.Components {
		for i, f := range c.Fields {
			zeros.Learn(parseOrEmpty(f.Shape), s.Zero(c.FieldID(i)))
		}
	}
	return zeros
}
