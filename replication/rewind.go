package replication

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/bridge"
)

// This file captures and restores entities for prediction.

// registerPredicted adds the component that prediction needs, if the game has inputs.
func registerPredicted(r *Registry) {
	if len(r.inputs) == 0 {
		return
	}
	assign := func(dst, src *bridge.Predicted) { *dst = *src }
	RegisterComponent(r, Component[bridge.Predicted, bridge.Predicted]{
		Name: "Predicted", OwnerOnly: true,
		Fields:      []Field{{Name: "Born", Shape: "uint32"}, {Name: "Serial", Shape: "uint32"}, {Name: "Fine", Shape: "uint16"}},
		GetState:    func(c, s *bridge.Predicted) { assign(s, c) },
		HandleState: assign,
		Write: func(s *bridge.Predicted, w *wire.Writer, field int) {
			w.Uint([...]uint64{uint64(s.Born), uint64(s.Serial), uint64(s.Fine)}[field])
		},
		Read: func(s *bridge.Predicted, r *wire.Reader, field int) {
			switch field {
			case 0:
				wire.ReadUint(r, &s.Born)
			case 1:
				wire.ReadUint(r, &s.Serial)
			default:
				wire.ReadUint(r, &s.Fine)
			}
		},
	})
}

// A rewinder is a world's [bridge.Types]. A state's components are in the
// schema's order, each as a uvarint number and a block of its fields.
type rewinder struct {
	schema  *Schema
	world   *ecs.World
	columns []column

	// The rest is filled on first use.
	byStore    []*rewindColumn
	byNumber   []rewindColumn
	lossy      []*rewindColumn
	transforms *ecs.Store[ecs.Transform]
	predicted  *ecs.Store[bridge.Predicted]

	writer  wire.Writer
	reader  wire.Reader
	numbers []int
	live    bridge.State
}

type rewindColumn struct {
	rewindable
	typ *componentType
}

// rewindable is what prediction needs of a column besides.
type rewindable interface {
	column
	// load makes e's component the column's state, and reports false if it has none.
	load(e ecs.Entity) bool
	writeState(w *wire.Writer)
	readState(r *wire.Reader)
	flat() bool
	lerper() any
}

func (c *typedColumn[T, S]) load(e ecs.Entity) bool {
	value := c.store.Get(e)
	if value != nil {
		c.GetState(value, &c.state)
	}
	return value != nil
}

func (c *typedColumn[T, S]) writeState(w *wire.Writer) {
	for i := range c.Fields {
		c.Write(&c.state, w, i)
	}
}

func (c *typedColumn[T, S]) readState(r *wire.Reader) {
	for i := range c.Fields {
		c.Read(&c.state, r, i)
	}
}

func (c *typedColumn[T, S]) flat() bool { return isFlat(reflect.TypeFor[S]()) }

// isFlat reports whether HandleState can set a value of this type without losing the fields that are not sent.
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

func (c *typedColumn[T, S]) lerper() any {
	if c.Lerp == nil || c.typ.manual {
		return nil
	}
	var a, b, between S
	return bridge.Lerper[T](func(dst, from, to *T, t float64) {
		c.GetState(from, &a)
		c.GetState(to, &b)
		c.GetState(dst, &between)
		c.Lerp(&between, &a, &b, t)
		c.HandleState(dst, &between)
	})
}

func (in Input[I]) newValue() bridge.AnyInput {
	return &bridge.Input[I]{Encode: in.Write, Decode: in.Read}
}

func (rw *rewinder) NewInputs() []bridge.AnyInput {
	var values []bridge.AnyInput
	for _, in := range rw.schema.inputs {
		values = append(values, in.codec.(interface{ newValue() bridge.AnyInput }).newValue())
	}
	return values
}

func (rw *rewinder) prepare() {
	if rw.transforms != nil {
		return
	}
	rw.transforms, rw.predicted = ecs.StoreOf[ecs.Transform](rw.world), ecs.StoreOf[bridge.Predicted](rw.world)
	rw.byNumber = make([]rewindColumn, len(rw.columns))
	for number, col := range rw.columns {
		c := &rw.byNumber[number]
		*c = rewindColumn{col.(rewindable), rw.schema.components[number]}
		if c.typ.manual {
			continue
		}
		for int(c.id()) >= len(rw.byStore) {
			rw.byStore = append(rw.byStore, nil)
		}
		rw.byStore[c.id()] = c
		if slices.ContainsFunc(c.typ.fields, func(f Field) bool { return strings.Contains(f.Shape, "quant=") }) && c.flat() {
			rw.lossy = append(rw.lossy, c)
		}
	}
}

func (rw *rewinder) Lerper(id ecs.ComponentID) any {
	if rw.prepare(); int(id) >= len(rw.byStore) || rw.byStore[id] == nil {
		return nil
	}
	return rw.byStore[id].lerper()
}

// finePerStep divides the position step for a predicted entity, so that rounding on every tick does not bend its path.
const finePerStep = 256

func fineOf(v, perUnit float64, steps int64) uint8 {
	// Kept short of half a step, so that the position still rounds to the same pose.
	return uint8(min(max(nearest((float64(v*perUnit)-float64(steps))*finePerStep), -127), 127))
}

func (p pose) fineTransform(step float64, fine uint16) ecs.Transform {
	t := p.transform(step)
	t.Pos.X = (float64(p.x) + float64(int8(fine))/finePerStep) * step
	t.Pos.Y = (float64(p.y) + float64(int8(fine>>8))/finePerStep) * step
	return t
}

func (rw *rewinder) Round(e ecs.Entity) {
	rw.prepare()
	rw.roundTransform(e)
	for _, c := range rw.lossy {
		if !c.load(e) {
			continue
		}
		rw.writer.Reset()
		c.writeState(&rw.writer)
		rw.reader.Reset(rw.writer.Buf)
		if c.readState(&rw.reader); rw.writer.Err() == nil && rw.reader.Err() == nil {
			c.handle(e)
		}
	}
}

func (rw *rewinder) roundTransform(e ecs.Entity) {
	t, mark := rw.transforms.Get(e), rw.predicted.Get(e)
	if t == nil || mark == nil {
		return
	}
	perUnit := 1 / rw.schema.step
	p, ok := quantise(t, perUnit)
	if !ok {
		return
	}
	fine := uint16(fineOf(t.Pos.X, perUnit, p.x)) | uint16(fineOf(t.Pos.Y, perUnit, p.y))<<8
	if mark.Fine != fine {
		rw.predicted.Mut(e).Fine = fine
	}
	if rounded := p.fineTransform(rw.schema.step, fine); rounded != *t {
		*rw.transforms.Mut(e) = rounded
	}
}

func (rw *rewinder) Capture(dst *bridge.State, e ecs.Entity) {
	rw.prepare()
	*dst = bridge.State{Alive: rw.world.Alive(e), Parent: rw.world.Parent(e), Components: dst.Components[:0]}
	if t := rw.transforms.Get(e); t != nil {
		dst.Placed, dst.Transform = true, *t
	}
	rw.numbers = rw.numbers[:0]
	for id := range rw.world.ComponentIDs(e) {
		if int(id) < len(rw.byStore) && rw.byStore[id] != nil {
			rw.numbers = append(rw.numbers, rw.byStore[id].typ.number)
		}
	}
	slices.Sort(rw.numbers)
	for _, number := range rw.numbers {
		rw.byNumber[number].load(e)
		rw.appendState(dst, number)
	}
}

// appendState adds the state that a column holds.
func (rw *rewinder) appendState(dst *bridge.State, number int) {
	rw.writer.Reset()
	rw.byNumber[number].writeState(&rw.writer)
	dst.Components = appendBlock(binary.AppendUvarint(dst.Components, uint64(number)), rw.writer.Buf)
}

func appendBlock(dst, block []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(block))), block...)
}

// noComponent sorts after every component's number.
const noComponent = math.MaxUint32

func nextComponent(c *cursor) (number uint32, state []byte) {
	if len(c.rest) == 0 {
		return noComponent, nil
	}
	return c.uvarint(), c.block()
}

func (rw *rewinder) Restore(e ecs.Entity, s *bridge.State) {
	rw.Capture(&rw.live, e)
	if rw.live.Parent != s.Parent {
		_ = rw.world.SetParent(e, s.Parent) // if that parent has gone, the server's word of it will follow
	}
	if t := rw.transforms.Get(e); !s.Placed {
		rw.transforms.Remove(e)
	} else if t == nil || *t != s.Transform {
		rw.transforms.Set(e, s.Transform)
	}

	live, wanted := cursor{rest: rw.live.Components}, cursor{rest: s.Components}
	has, hasState := nextComponent(&live)
	for {
		wants, wantsState := nextComponent(&wanted)
		for ; has < wants; has, hasState = nextComponent(&live) {
			rw.columns[has].remove(e)
		}
		if wants == noComponent {
			return
		}
		if has != wants || !bytes.Equal(hasState, wantsState) {
			rw.reader.Reset(wantsState)
			if rw.byNumber[wants].readState(&rw.reader); rw.reader.Err() == nil {
				rw.columns[wants].handle(e)
			}
		}
		if has == wants {
			has, hasState = nextComponent(&live)
		}
	}
}
