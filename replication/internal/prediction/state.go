package prediction

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// A state is all that is predicted of an entity at one tick, with this world's handles in it. The zero state is no entity.
type state struct {
	alive     bool
	parent    ecs.Entity
	transform anyTransform
	// components holds each networked component, manual states apart, in the schema's order:
	// its uvarint number, a uvarint length, and its encoded fields.
	components []byte
	// residuals is what encoding the quantised fields has lost.
	residuals fieldResiduals
}

func (s *state) identical(o *state) bool {
	return s.alive == o.alive && s.transform.same(&o.transform) && s.parent == o.parent &&
		bytes.Equal(s.components, o.components) && bytes.Equal(s.residuals, o.residuals)
}

// set copies o into the memory of s.
func (s *state) set(o *state) {
	components, residuals := append(s.components[:0], o.components...), append(s.residuals[:0], o.residuals...)
	*s = *o
	s.components, s.residuals = components, residuals
}

// noComponent sorts after every component's number.
const noComponent = math.MaxInt

// A componentCursor walks the components of a state.
type componentCursor struct {
	number int // or noComponent at the end
	fields []byte
	rest   []byte
}

func (s *state) firstComponent() componentCursor {
	c := componentCursor{rest: s.components}
	c.next()
	return c
}

func (c *componentCursor) next() {
	if len(c.rest) == 0 {
		c.number, c.fields = noComponent, nil
		return
	}
	number, a := binary.Uvarint(c.rest)
	size, b := binary.Uvarint(c.rest[a:])
	c.number, c.fields, c.rest = int(number), c.rest[a+b:][:size], c.rest[a+b+int(size):]
}

// A recorder captures the entities of a world as states, and restores them.
type recorder struct {
	world      *ecs.World
	columns    *schema.Columns
	transforms transform.Stores
	predicted  *ecs.Store[schema.Predicted]
	fines      *ecs.Store[schema.Fine]

	// Scratch space.
	writer  wire.Writer
	reader  wire.Reader
	lost    []int16 // the residuals of one field
	unread  []int16
	present []*schema.Column
	live    state
	quats   []ecs.Quat
	// translated is the residuals of a report from another build.
	translated fieldResiduals
}

func newRecorder(columns *schema.Columns) recorder {
	w := columns.World
	return recorder{
		world: w, columns: columns, transforms: transform.StoresOf(w),
		predicted: ecs.StoreOf[schema.Predicted](w), fines: ecs.StoreOf[schema.Fine](w),
	}
}

// capture reads an entity, alive or not.
func (r *recorder) capture(dst *state, e ecs.Entity) {
	*dst = state{alive: r.world.Alive(e), parent: r.world.Parent(e), components: dst.components[:0], residuals: dst.residuals[:0]}
	dst.transform.read(r.transforms, e)
	r.present = r.columns.AppendOf(r.present[:0], e)
	for _, column := range r.present {
		if !column.Type.Manual() {
			column.Load(e)
			r.appendComponent(dst, column)
		}
	}
}

// captureAuthority reads what the server said of an entity.
func (r *recorder) captureAuthority(dst *state, said receiver.Authority) {
	*dst = state{alive: true, parent: said.Parent, components: dst.components[:0], residuals: dst.residuals[:0]}
	var fine schema.Fine
	for _, typ := range said.Components {
		column := r.columns.Of(typ)
		if column.ID() == r.fines.ID() {
			fine = *schema.StateAs[schema.Fine](column)
		}
		r.appendComponent(dst, column)
	}
	dst.transform = fineResidual(said.Mark.Fine, fine).apply(said.Shape, said.Pose, r.columns.Wire.PositionStep)
}

// appendComponent adds the state that a column holds.
func (r *recorder) appendComponent(dst *state, column *schema.Column) {
	dst.residuals = r.encode(dst.residuals, column, true)
	dst.components = binary.AppendUvarint(dst.components, uint64(column.Type.Number))
	dst.components = append(binary.AppendUvarint(dst.components, uint64(len(r.writer.Buf))), r.writer.Buf...)
}

// encode writes a column's state into r.writer, and appends the residuals of its fields: all of them, or the public ones.
func (r *recorder) encode(dst fieldResiduals, column *schema.Column, private bool) fieldResiduals {
	r.writer.Reset()
	seam.Set(&r.writer, seam.Codec{Residuals: &r.lost})
	lossy := column.Lossy()
	for i := range column.Type.Fields {
		r.lost = r.lost[:0]
		column.WriteField(&r.writer, i)
		if id := column.Type.FieldID(i); lossy && (private || !r.columns.Schema.OwnerOnly(id)) {
			dst = dst.append(id, r.lost)
		}
	}
	return dst
}

// setParent is SetParent, but gives neither entity a transform that it lacks. It reports whether the entity has moved.
func (r *recorder) setParent(e, parent ecs.Entity) bool {
	parentHadTransform := parent.IsZero() || r.transforms.Has(parent)
	if err := r.world.SetParent(e, parent); err != nil {
		return false
	}
	if !parentHadTransform {
		r.transforms.Remove(parent)
	}
	return true
}

// restore gives a live entity the transform and the components of a state. It touches only what differs.
func (r *recorder) restore(e ecs.Entity, s *state) {
	r.capture(&r.live, e)
	if r.live.transform != s.transform {
		s.transform.write(r.transforms, e)
	}

	sameResiduals := bytes.Equal(r.live.residuals, s.residuals)
	has, wants := r.live.firstComponent(), s.firstComponent()
	for has.number != noComponent || wants.number != noComponent {
		if has.number < wants.number {
			r.columns.All[has.number].Remove(e)
			has.next()
			continue
		}
		column := &r.columns.All[wants.number]
		if has.number != wants.number || !bytes.Equal(has.fields, wants.fields) || !sameResiduals && column.Lossy() {
			r.writeComponent(e, column, wants.fields, s.residuals)
		}
		if has.number == wants.number {
			has.next()
		}
		wants.next()
	}
}

// writeComponent gives an entity a component from its encoded fields, unless they do not decode.
func (r *recorder) writeComponent(e ecs.Entity, column *schema.Column, fields []byte, residuals fieldResiduals) {
	if r.decode(column, fields, residuals) {
		column.Handle(e)
	}
}

// decode reads encoded fields into a column's state, and reports whether it could.
func (r *recorder) decode(column *schema.Column, fields []byte, residuals fieldResiduals) bool {
	if column.Adapted() {
		return r.decodeAdapted(column, fields, residuals)
	}
	r.reader.Reset(fields)
	seam.Set(&r.reader, seam.Codec{Residuals: &r.unread})
	for i := range column.Type.Fields {
		r.lost = residuals.appendOf(r.lost[:0], column.Type.FieldID(i))
		r.unread = r.lost
		column.ReadField(&r.reader, i)
	}
	return r.reader.Err() == nil
}

// differInLerp reports whether two states both have some component with lerp fields, and differ in it.
func (r *recorder) differInLerp(x, y *state) bool {
	for a, b := x.firstComponent(), y.firstComponent(); max(a.number, b.number) != noComponent; {
		if a.number == b.number && r.columns.All[a.number].CanLerp() && !bytes.Equal(a.fields, b.fields) {
			return true
		}
		if a.number <= b.number {
			a.next()
		} else {
			b.next()
		}
	}
	return false
}
