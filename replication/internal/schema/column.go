package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
)

// A Store is a world's components of one type, without their Go type. It comes through the world's seam.
type Store interface {
	ID() ecs.ComponentID
	Has(e ecs.Entity) bool
	Remove(e ecs.Entity) bool
	// Get, Mut and Set are those of [ecs.Store].
	Get(e ecs.Entity) *Opaque
	Mut(e ecs.Entity) *Opaque
	Set(e ecs.Entity, component *Opaque)
	// Provided returns a prototype's component, or nil.
	Provided(p *ecs.Prototype) *Opaque
	// AppendChanged appends the entities whose component was dirtied in this tick.
	AppendChanged(dst []ecs.Entity) []ecs.Entity
	// AppendDrained appends the entities whose component was dirtied since a cursor's last use.
	AppendDrained(dst []ecs.Entity, cursor *ecs.Cursor) []ecs.Entity
	// AppendAll appends the entities that have the component.
	AppendAll(dst []ecs.Entity) []ecs.Entity
}

// Columns is a schema's components in one world.
type Columns struct {
	Schema *Schema
	World  *ecs.World
	// All is in the schema's order.
	All []Column
	// Wire numbers the fields, and gives the position step, of the state that the world is sent.
	// It is Schema, unless Adapter is set because that state is another build's.
	Wire    *Schema
	Adapter *Adapter

	byStore []*Column         // by ecs.ComponentID; nil for a component that is not networked
	ids     []ecs.ComponentID // scratch space
}

// Bind installs the schema in a world, and returns its columns there.
func (s *Schema) Bind(w *ecs.World) (*Columns, error) {
	if err := s.Install(w); err != nil {
		return nil, err
	}
	cs := &Columns{Schema: s, Wire: s, World: w, All: make([]Column, len(s.Components))}
	var raiser Raiser
	if len(s.Components) > 0 {
		raiser = s.NewRaiser(events.BusOf(w))
	}
	stores := 0
	for i, c := range s.Components {
		cs.All[i] = Column{Type: c, Store: seam.Of(w).Store(c.GoType), raiser: raiser}
		stores = max(stores, int(cs.All[i].ID())+1)
	}
	cs.byStore = make([]*Column, stores)
	for i := range cs.All {
		cs.byStore[cs.All[i].ID()] = &cs.All[i]
	}
	return cs, nil
}

// Of returns a component's column.
func (cs *Columns) Of(c *Component) *Column { return &cs.All[c.Number] }

// ByStore returns the column of one of the world's stores, or nil if its component is not networked.
func (cs *Columns) ByStore(id ecs.ComponentID) *Column {
	if int(id) >= len(cs.byStore) {
		return nil
	}
	return cs.byStore[id]
}

// AppendChanged appends the columns in which a component was added or dirtied in this tick, in the schema's order.
func (cs *Columns) AppendChanged(dst []*Column) []*Column {
	cs.ids = seam.Of(cs.World).AppendChangedStores(cs.ids[:0])
	return cs.appendSorted(dst, cs.ids)
}

// AppendOf appends the columns of an entity's components, in the schema's order.
func (cs *Columns) AppendOf(dst []*Column, e ecs.Entity) []*Column {
	cs.ids = cs.ids[:0]
	for id := range cs.World.ComponentIDs(e) {
		cs.ids = append(cs.ids, id)
	}
	return cs.appendSorted(dst, cs.ids)
}

// AppendProvided appends the columns of a prototype's components, in the schema's order.
func (cs *Columns) AppendProvided(dst []*Column, p *ecs.Prototype) []*Column {
	cs.ids = cs.ids[:0]
	for value := range p.Values() {
		cs.ids = append(cs.ids, seam.Of(cs.World).Store(value.Type()).ID())
	}
	return cs.appendSorted(dst, cs.ids)
}

func (cs *Columns) appendSorted(dst []*Column, stores []ecs.ComponentID) []*Column {
	start := len(dst)
	for _, id := range stores {
		if column := cs.ByStore(id); column != nil {
			dst = append(dst, column)
		}
	}
	slices.SortFunc(dst[start:], func(a, b *Column) int { return a.Type.Number - b.Type.Number })
	return dst
}

// A Column is one networked component type in one world. It holds one state,
// through which each value passes on its way between a component and its bytes:
//
//	server: component → Load → state → WriteField → bytes
//	client: bytes → Decode → state → Handle → component
type Column struct {
	Store
	Type *Component
	// Filter says whether a session is sent an entity's component. Nil means that all are.
	Filter func(events.SessionID, ecs.Entity) bool

	raiser  Raiser
	scratch *scratch // made on first use
	// adapted is nil unless the state that the world is sent is another build's.
	adapted *adaptedComponent
	// lossy is the result of Lossy, once knowsLossy is set.
	lossy, knowsLossy bool
}

type scratch struct {
	// quats has the offsets of the state's Quats. It is nil until they are asked for.
	quats []uintptr

	state, fresh           *Opaque
	stateValue, freshValue reflect.Value

	// transcoding is made when an adapted column first needs it.
	transcoding *transcoding
}

func (c *Column) state() *Opaque {
	if c.scratch == nil {
		s := &scratch{}
		s.stateValue, s.state = newValue(c.Type.StateType)
		s.freshValue, s.fresh = newValue(c.Type.GoType)
		c.scratch = s
	}
	return c.scratch.state
}

// zeroState clears the state and returns it. A manual state needs that, since a handler may have kept parts of the last.
func (c *Column) zeroState() *Opaque {
	state := c.state()
	c.scratch.stateValue.SetZero()
	return state
}

// Lossy reports whether the wire rounds the component's floats. One that sends a slice, map or pointer does not count,
// since writing its state back would lose the parts that are not sent.
func (c *Column) Lossy() bool {
	if c.adapted != nil {
		return c.adapted.lossy
	}
	if !c.knowsLossy {
		c.lossy, c.knowsLossy = !c.Type.Manual() && c.Type.Quantised() && c.Type.Flat(), true
	}
	return c.lossy
}

// PerClient reports whether clients may be sent different states.
func (c *Column) PerClient() bool { return c.Type.PerClient || c.Filter != nil }

// Encoded is one component's fields, end to end.
type Encoded struct {
	wire.Writer
	ends []int
}

// Field returns the bytes of the component's ith field.
func (e *Encoded) Field(i int) []byte {
	if i == 0 {
		return e.Buf[:e.ends[0]]
	}
	return e.Buf[e.ends[i-1]:e.ends[i]]
}

// Encode writes e's state as a session is to get it. It reports false if the session gets none.
func (c *Column) Encode(out *Encoded, e ecs.Entity, session events.SessionID) bool {
	component := c.Get(e)
	if component == nil || c.Filter != nil && !c.Filter(session, e) {
		return false
	}
	if c.Type.Manual() {
		c.raiser.GetState(c.Type, e, session, c.zeroState())
	} else {
		c.Type.GetState(component, c.state())
	}
	c.encodeState(out)
	return true
}

// EncodePrototype writes the state that a prototype provides. It reports false if there is none.
func (c *Column) EncodePrototype(out *Encoded, p *ecs.Prototype) bool {
	component := c.Provided(p)
	if component == nil || c.Type.Manual() {
		return false
	}
	c.Type.GetState(component, c.state())
	c.encodeState(out)
	return true
}

func (c *Column) encodeState(out *Encoded) {
	out.Reset()
	out.ends = out.ends[:0]
	state := c.state()
	for i := range c.Type.Fields {
		c.Type.Write(state, &out.Writer, i)
		out.ends = append(out.ends, len(out.Buf))
	}
}

// Decode reads the column's state from an entity's fields.
func (c *Column) Decode(r *wire.Reader, from State) error {
	typ, state := c.Type, c.state()
	if typ.Manual() {
		c.zeroState()
	}
	for i := range typ.Fields {
		if c.adapted == nil {
			r.Reset(from.Value(typ.FieldID(i)))
		} else if err := c.resetToAdapted(r, from, i); err != nil {
			return fmt.Errorf("%s.%s: %w", typ.Name, typ.Fields[i].Name, err)
		}
		typ.Read(state, r, i)
		if err := r.Err(); err != nil {
			return fmt.Errorf("%s.%s: %w", typ.Name, typ.Fields[i].Name, err)
		}
		if r.Len() != 0 {
			return fmt.Errorf("%s.%s: %d bytes left over", typ.Name, typ.Fields[i].Name, r.Len())
		}
	}
	return nil
}

// Handle gives the column's state to e's component, which it adds if need be. This is where HandleState is called.
func (c *Column) Handle(e ecs.Entity) {
	state, component := c.state(), c.Mut(e)
	switch {
	case c.Type.Manual():
		if component == nil {
			c.scratch.freshValue.SetZero()
			c.Set(e, c.scratch.fresh)
		}
		c.raiser.HandleState(c.Type, e, state)
	case component != nil:
		c.Type.HandleState(component, state)
	default:
		// It is filled first, so that whoever hears of the new component finds its values.
		c.scratch.freshValue.SetZero()
		c.Type.HandleState(c.scratch.fresh, state)
		c.Set(e, c.scratch.fresh)
	}
}

// RaiseStateApplied tells the game that the server has added e's component, or changed some of its fields.
func (c *Column) RaiseStateApplied(e ecs.Entity, added bool, changed []int) {
	c.raiser.StateApplied(c.Type, e, added, changed)
}

// Load makes e's component, which must not be manual, the column's state. It reports false if e has none.
func (c *Column) Load(e ecs.Entity) bool {
	component := c.Get(e)
	if component != nil {
		c.Type.GetState(component, c.state())
	}
	return component != nil
}

// WriteField appends one field of the column's state, as prediction remembers it: with its floats rounded as the server rounds them.
func (c *Column) WriteField(w *wire.Writer, field int) {
	if c.adapted != nil && c.adapted.fields[field].toPredicted != nil {
		c.writeAdapted(w, field)
		return
	}
	c.Type.Write(c.state(), w, field)
}

// ReadField is the reverse of WriteField. If the column is adapted, the reader must be given what [Column.FromPredicted] returns.
func (c *Column) ReadField(r *wire.Reader, field int) { c.Type.Read(c.state(), r, field) }
