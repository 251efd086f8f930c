package replication

import (
	"fmt"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// A column is one networked component type in one world. It is the only place
// that knows the Go types: all else handles fields as their encoded bytes.
type column interface {
	id() ecs.ComponentID
	has(e ecs.Entity) bool
	remove(e ecs.Entity)
	// appendChanged appends the entities whose component was dirtied in this tick, or all that have one.
	appendChanged(dst []ecs.Entity, all bool) []ecs.Entity

	// custom reports whether clients may be sent different states.
	custom() bool
	setFilter(allow filter)
	// encode writes e's state for a session, or reports that it gets none.
	encode(out *encoded, e ecs.Entity, session events.SessionID) bool
	// encodePrototype writes the state that a prototype provides, or reports that it has none.
	encodePrototype(out *encoded, p *ecs.Prototype) bool

	// decode reads a state into the column, for the next call of handle.
	decode(r *wire.Reader, state layered) error
	// handle gives the decoded state to e's component, which it adds if need be.
	handle(e ecs.Entity)
	raiseApplied(e ecs.Entity, added bool, changed []int)
}

type filter func(events.SessionID, ecs.Entity) bool

// encoded is one component's fields, end to end.
type encoded struct {
	wire.Writer
	ends []int
}

func (e *encoded) field(i int) []byte {
	if i == 0 {
		return e.Buf[:e.ends[0]]
	}
	return e.Buf[e.ends[i-1]:e.ends[i]]
}

type typedColumn[T, S any] struct {
	Component[T, S]
	typ    *componentType
	bus    *events.Bus
	store  *ecs.Store[T]
	filter filter

	// Kept here so that passing them to generated code does not allocate.
	state S
	fresh T
}

func describe[T, S any](c Component[T, S]) *componentType {
	return &componentType{
		name: c.Name, fields: c.Fields,
		ownerOnly: c.OwnerOnly, manual: c.GetState == nil, perClient: c.PerClient,
		writeZero: func(w *wire.Writer, field int) { c.Write(new(S), w, field) },
		bind: func(w *ecs.World, typ *componentType) column {
			return &typedColumn[T, S]{Component: c, typ: typ, bus: events.BusOf(w), store: ecs.StoreOf[T](w)}
		},
	}
}

func (c *typedColumn[T, S]) id() ecs.ComponentID   { return c.store.ID() }
func (c *typedColumn[T, S]) has(e ecs.Entity) bool { return c.store.Has(e) }
func (c *typedColumn[T, S]) remove(e ecs.Entity)   { c.store.Remove(e) }
func (c *typedColumn[T, S]) custom() bool          { return c.PerClient || c.filter != nil }

func (c *typedColumn[T, S]) setFilter(allow filter) { c.filter = allow }

func (c *typedColumn[T, S]) appendChanged(dst []ecs.Entity, all bool) []ecs.Entity {
	if all {
		for e := range c.store.All() {
			dst = append(dst, e)
		}
		return dst
	}
	for e := range c.store.Changed() {
		dst = append(dst, e)
	}
	return dst
}

func (c *typedColumn[T, S]) encode(out *encoded, e ecs.Entity, session events.SessionID) bool {
	value := c.store.Get(e)
	if value == nil || c.filter != nil && !c.filter(session, e) {
		return false
	}
	if c.typ.manual {
		c.state = *new(S)
		events.RaiseOn(c.bus, e, ComponentGetState[S]{Session: session, State: &c.state})
	} else {
		c.GetState(value, &c.state)
	}
	c.write(out)
	return true
}

func (c *typedColumn[T, S]) encodePrototype(out *encoded, p *ecs.Prototype) bool {
	value := ecs.Provided[T](p)
	if value == nil || c.typ.manual {
		return false
	}
	c.GetState(value, &c.state)
	c.write(out)
	return true
}

func (c *typedColumn[T, S]) write(out *encoded) {
	out.Reset()
	out.ends = out.ends[:0]
	for i := range c.Fields {
		c.Write(&c.state, &out.Writer, i)
		out.ends = append(out.ends, len(out.Buf))
	}
}

func (c *typedColumn[T, S]) decode(r *wire.Reader, state layered) error {
	if c.typ.manual {
		c.state = *new(S) // a handler may have kept parts of the last one
	}
	for i, f := range c.Fields {
		r.Reset(state.value(c.typ.field(i)))
		c.Read(&c.state, r, i)
		if err := r.Err(); err != nil {
			return fmt.Errorf("%s.%s: %w", c.Name, f.Name, err)
		}
		if r.Len() != 0 {
			return fmt.Errorf("%s.%s: %d bytes left over", c.Name, f.Name, r.Len())
		}
	}
	return nil
}

func (c *typedColumn[T, S]) handle(e ecs.Entity) {
	value := c.store.Mut(e)
	switch {
	case c.typ.manual:
		if value == nil {
			c.store.Set(e, *new(T))
		}
		events.RaiseOn(c.bus, e, ComponentHandleState[S]{State: &c.state})
	case value != nil:
		c.HandleState(value, &c.state)
	default:
		// Filled first, so that whoever hears of the new component finds its values.
		c.fresh = *new(T)
		c.HandleState(&c.fresh, &c.state)
		c.store.Set(e, c.fresh)
	}
}

func (c *typedColumn[T, S]) raiseApplied(e ecs.Entity, added bool, changed []int) {
	if events.Heard[StateApplied[T]](c.bus) {
		events.RaiseOn(c.bus, e, StateApplied[T]{Added: added, changed: changed})
	}
}
