package predict

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A fieldHistory remembers the lerp fields of one component type on a server.
type fieldHistory struct {
	blender
	column *schema.Column
	fields *schema.LerpFields
	past   map[ecs.Entity]*series[float64]

	// Scratch space.
	changed []ecs.Entity
	value   []float64
}

// followFields starts to record every component that has lerp fields.
func (h *History) followFields() {
	h.fields = map[ecs.ComponentID]*fieldHistory{}
	for i := range h.server.Columns.All {
		column := &h.server.Columns.All[i]
		if !column.CanLerp() {
			continue
		}
		f := &fieldHistory{column: column, fields: column.LerpFields(), past: map[ecs.Entity]*series[float64]{}}
		f.blender = fieldBlender(f.fields)
		f.value = f.newValue()
		f.note(h, column.AppendAll(nil))
		h.fields[column.ID()] = f
		h.server.AfterTick = append(h.server.AfterTick, func() {
			f.changed = column.AppendChanged(f.changed[:0])
			f.note(h, f.changed)
		})
	}
	h.world.Observe(ecs.Hooks{Removing: func(e ecs.Entity, id ecs.ComponentID) {
		if f := h.fields[id]; f != nil {
			delete(f.past, e)
		}
	}})
}

func (f *fieldHistory) note(h *History, entities []ecs.Entity) {
	now, horizon := h.world.Tick(), h.horizon()
	for _, e := range entities {
		s := f.past[e]
		if s == nil {
			s = &series[float64]{}
			f.past[e] = s
		}
		f.fields.Get(f.value, f.column.Get(e))
		s.restUntil(now-1, horizon)
		s.put(now, f.value, horizon)
	}
}

// rewind sets the lerp fields of dst to target's, as viewer's owner saw them.
func (f *fieldHistory) rewind(dst *schema.Opaque, h *History, viewer, target ecs.Entity) {
	if s, delay := f.past[target], h.delayOf(prediction.LerpPart, viewer, target); s != nil && delay > 0 {
		f.valueAt(f.value, s, float64(h.world.Tick())-delay, 0)
		f.fields.Set(dst, f.value)
	}
}

// rewound is the singleton that holds the result of Rewind, so that it is not allocated.
type rewound[T any] struct{ component T }

// Rewind is [History.Seen] for lerp fields. It returns a copy of target's component whose lerp fields are as [Lerp]
// drew them for viewer's owner, or false if target has none. The other fields are the present ones.
//
// On a server it panics if T has no lerp field.
func Rewind[T any](h *History, viewer, target ecs.Entity) (T, bool) {
	store, result := ecs.StoreOf[T](h.world), &ecs.Singleton[rewound[T]](h.world).component
	var column *schema.Column
	if h.server != nil {
		column = lerpColumn(h.server.Columns, store.ID(), result)
	}
	live := store.Get(target)
	if live == nil {
		return *new(T), false
	}
	*result = *live
	if column != nil {
		h.fields[store.ID()].rewind(schema.OpaqueOf(column, result), h, viewer, target)
	}
	return *result, true
}
