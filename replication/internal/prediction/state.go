package prediction

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A state is all that is predicted of an entity at one tick, with this world's handles in it. The zero state is no entity.
type state struct {
	alive, hasTransform bool
	transform           ecs.Transform
	parent              ecs.Entity
	// components holds each networked component, manual states apart, in the schema's order:
	// its uvarint number, a uvarint length, and its encoded fields.
	components []byte
}

// equal reports whether the server would send the same for both.
func (s *state) equal(o *state) bool {
	return s.alive == o.alive && s.hasTransform == o.hasTransform && s.transform == o.transform && s.parent == o.parent &&
		bytes.Equal(s.components, o.components)
}

// set copies o into the memory of s.
func (s *state) set(o *state) {
	components := append(s.components[:0], o.components...)
	*s = *o
	s.components = components
}

// noComponent sorts after every component's number.
const noComponent = math.MaxInt

// cutComponent returns the first of a state's components, or noComponent, and the rest.
func cutComponent(components []byte) (number int, fields, rest []byte) {
	if len(components) == 0 {
		return noComponent, nil, nil
	}
	n, a := binary.Uvarint(components)
	size, b := binary.Uvarint(components[a:])
	return int(n), components[a+b:][:size], components[a+b+int(size):]
}

// A recorder captures the entities of a world as states, and restores them.
type recorder struct {
	world      *ecs.World
	columns    *schema.Columns
	transforms *ecs.Store[ecs.Transform]

	// Scratch space.
	writer  wire.Writer
	reader  wire.Reader
	numbers []int
	live    state
}

func newRecorder(columns *schema.Columns) recorder {
	return recorder{world: columns.World, columns: columns, transforms: ecs.StoreOf[ecs.Transform](columns.World)}
}

// capture reads an entity, alive or not.
func (r *recorder) capture(dst *state, e ecs.Entity) {
	*dst = state{alive: r.world.Alive(e), parent: r.world.Parent(e), components: dst.components[:0]}
	if t := r.transforms.Get(e); t != nil {
		dst.hasTransform, dst.transform = true, *t
	}
	r.numbers = r.numbers[:0]
	for id := range r.world.ComponentIDs(e) {
		if column := r.columns.ByStore(id); column != nil && !column.Type.Manual() {
			r.numbers = append(r.numbers, column.Type.Number)
		}
	}
	slices.Sort(r.numbers)
	for _, number := range r.numbers {
		column := &r.columns.All[number]
		column.Load(e)
		r.appendComponent(dst, column)
	}
}

// captureAuthority reads what the server said of an entity.
func (r *recorder) captureAuthority(dst *state, from receiver.Authority, predicted *schema.Column) {
	*dst = state{alive: true, hasTransform: from.HasTransform, parent: from.Parent, components: dst.components[:0]}
	for _, typ := range from.Components {
		r.appendComponent(dst, r.columns.Of(typ))
	}
	if dst.hasTransform {
		dst.transform = fineTransform(from.Pose, r.columns.Schema.PositionStep, schema.StateAs[schema.Predicted](predicted).Fine)
	}
}

// appendComponent adds the state that a column holds.
func (r *recorder) appendComponent(dst *state, column *schema.Column) {
	r.writer.Reset()
	column.Write(&r.writer)
	dst.components = binary.AppendUvarint(dst.components, uint64(column.Type.Number))
	dst.components = append(binary.AppendUvarint(dst.components, uint64(len(r.writer.Buf))), r.writer.Buf...)
}

// restore makes a live entity as the state says. It touches only what differs.
func (r *recorder) restore(e ecs.Entity, s *state) {
	r.capture(&r.live, e)
	if r.live.parent != s.parent {
		_ = r.world.SetParent(e, s.parent) // if that parent has gone, the server's word of it will follow
	}
	if t := r.transforms.Get(e); !s.hasTransform {
		r.transforms.Remove(e)
	} else if t == nil || *t != s.transform {
		r.transforms.Set(e, s.transform)
	}

	has, hasFields, live := cutComponent(r.live.components)
	for wanted := s.components; ; {
		var wants int
		var wantsFields []byte
		wants, wantsFields, wanted = cutComponent(wanted)
		for ; has < wants; has, hasFields, live = cutComponent(live) {
			r.columns.All[has].Remove(e)
		}
		if wants == noComponent {
			return
		}
		if has != wants || !bytes.Equal(hasFields, wantsFields) {
			r.writeComponent(e, &r.columns.All[wants], wantsFields)
		}
		if has == wants {
			has, hasFields, live = cutComponent(live)
		}
	}
}

// writeComponent gives an entity a component from its encoded fields, unless they do not decode.
func (r *recorder) writeComponent(e ecs.Entity, column *schema.Column, fields []byte) {
	r.reader.Reset(fields)
	column.Read(&r.reader)
	if r.reader.Err() == nil {
		column.Handle(e)
	}
}
