package schema

import (
	"bytes"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
)

// This file has what a column does differently when its world is sent the state of another build.
// Each method also has the plain answer for a column that is not adapted.

// Adapt has the columns take the state of another build, or of their own if the adapter is nil.
func (cs *Columns) Adapt(a *Adapter) {
	if a == cs.Adapter {
		return
	}
	cs.Adapter, cs.Wire = a, cs.Schema
	if a != nil {
		cs.Wire = a.Wire
	}
	for i := range cs.All {
		cs.All[i].adapted = nil
		if a != nil {
			cs.All[i].adapted = &a.components[i]
		}
	}
}

// OfWire returns the column for one of the server's components, or nil if this build lacks it.
func (cs *Columns) OfWire(c *Component) *Column {
	number := c.Number
	if cs.Adapter != nil {
		number = cs.Adapter.locals[number]
		if number < 0 {
			return nil
		}
	}
	return &cs.All[number]
}

// Adapted reports whether the column takes the state of another build.
func (c *Column) Adapted() bool { return c.adapted != nil }

// Wire returns the server's description of the component, or nil if its build lacks it.
func (c *Column) Wire() *Component {
	if c.adapted == nil {
		return c.Type
	}
	return c.adapted.wire
}

// WireField returns the place of a field among those of [Column.Wire], or -1 if the server lacks it.
func (c *Column) WireField(field int) int {
	if c.adapted == nil {
		return field
	}
	return c.adapted.fields[field].wire
}

// IsQuantised reports whether the server rounds any float of a field that both builds have.
func (c *Column) IsQuantised(field int) bool {
	if c.adapted == nil {
		return IsQuantised(c.Type.Fields[field])
	}
	return c.adapted.fields[field].quantised
}

// IsIn reports whether a state from the server has the component.
func (c *Column) IsIn(s State) bool { return c.Wire() != nil && s.Has(c.Wire()) }

// AppendChangedFields appends the fields that differ between two states from the server, in what this build has of them.
func (c *Column) AppendChangedFields(dst []int, old, state State) []int {
	theirs := c.Wire()
	for i := range c.Type.Fields {
		place := c.WireField(i)
		if place < 0 {
			continue
		}
		a, b := old.Value(theirs.FieldID(place)), state.Value(theirs.FieldID(place))
		if !bytes.Equal(a, b) && (c.adapted == nil || !c.alike(c.adapted.fields[i].wireToShared, a, b)) {
			dst = append(dst, i)
		}
	}
	return dst
}

// transcoding is an adapted column's scratch space.
type transcoding struct {
	transcode.Transcoder
	exact, pair wire.Writer
}

func (c *Column) transcoding() *transcoding {
	c.state()
	if c.scratch.transcoding == nil {
		c.scratch.transcoding = &transcoding{}
		seam.Set(&c.scratch.transcoding.exact, seam.Codec{Exact: true})
	}
	return c.scratch.transcoding
}

// both transcodes two values, each by its plan. The results are valid until the next call. It returns them as they are if either is malformed.
func (c *Column) both(planA, planB *transcode.Plan, a, b []byte) (resultA, resultB []byte) {
	if planA == nil && planB == nil {
		return a, b
	}
	t := c.transcoding()
	t.pair.Reset()
	_, errA := t.Write(&t.pair, planA, a)
	end := len(t.pair.Buf)
	_, errB := t.Write(&t.pair, planB, b)
	if errA != nil || errB != nil {
		return a, b
	}
	return t.pair.Buf[:end], t.pair.Buf[end:]
}

func (c *Column) alike(p *transcode.Plan, a, b []byte) bool { return bytes.Equal(c.both(p, p, a, b)) }

// Shared returns what both builds have of two values that [Column.WriteField] wrote. The results are valid until the column is next used.
func (c *Column) Shared(field int, a, b []byte) (sharedA, sharedB []byte) {
	if c.adapted == nil {
		return a, b
	}
	p := c.adapted.fields[field].toShared
	return c.both(p, p, a, b)
}

// SharedWithWire is [Column.Shared] for a first value that is in the server's bytes.
func (c *Column) SharedWithWire(field int, theirs, ours []byte) (sharedTheirs, sharedOurs []byte) {
	if c.adapted == nil {
		return theirs, ours
	}
	f := &c.adapted.fields[field]
	return c.both(f.wireToShared, f.toShared, theirs, ours)
}

// resetToAdapted starts a reader on what the server's state says of one of this build's fields.
func (c *Column) resetToAdapted(r *wire.Reader, from State, field int) (err error) {
	f := &c.adapted.fields[field]
	value := f.zero
	if f.wire >= 0 {
		value = from.Value(c.adapted.wire.FieldID(f.wire))
	}
	if f.fromWire != nil {
		value, err = c.transcoding().Exact(f.fromWire, value)
	}
	r.Reset(value)
	return err
}

// FromWire returns the server's value of a field, with what its rounding lost, for [Column.ReadField].
// The reader must be given the same residuals. The result is valid until the column is next used.
func (c *Column) FromWire(field int, value []byte, residuals []int16) ([]byte, error) {
	return c.exact(c.adapted.fields[field].fromWire, value, residuals)
}

// FromPredicted is [Column.FromWire] for a value that [Column.WriteField] wrote.
func (c *Column) FromPredicted(field int, value []byte, residuals []int16) ([]byte, error) {
	return c.exact(c.adapted.fields[field].fromPredicted, value, residuals)
}

func (c *Column) exact(p *transcode.Plan, value []byte, residuals []int16) ([]byte, error) {
	if p == nil {
		return value, nil
	}
	t := c.transcoding()
	t.Residuals = residuals
	return t.Exact(p, value)
}

// writeAdapted writes a field without rounding, and then rounds it as the server would.
func (c *Column) writeAdapted(w *wire.Writer, field int) {
	t := c.transcoding()
	t.exact.Reset()
	t.exact.MapEntity = w.MapEntity
	c.Type.Write(c.state(), &t.exact, field)
	if t.exact.Err() != nil {
		c.Type.Write(c.state(), w, field) // so that w has the error
		return
	}
	_, _ = t.Write(w, c.adapted.fields[field].toPredicted, t.exact.Buf) // this build encoded it
}
