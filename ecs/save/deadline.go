package save

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/fields"
)

// A tick in a field tagged save:"deadline" is stored as its distance from the tick of the save.
// These two stand for no particular time, and are stored as plain numbers.
const (
	noDeadline ecs.Tick = 0
	never      ecs.Tick = math.MaxUint32
)

func (e *encoder) deadline(tick ecs.Tick) error {
	if e.inKey {
		return fmt.Errorf("%w: a deadline can't be a map's key, since two that have passed could load as one", ErrUnsupported)
	}
	if tick == noDeadline || tick == never {
		return e.out.EncodeUint(uint64(tick))
	}
	if err := e.out.EncodeExtHeader(deadlineExt, deadlineBytes); err != nil {
		return err
	}
	left := int64(tick) - int64(e.now)
	e.buf.Write(binary.BigEndian.AppendUint64(e.buf.AvailableBuffer(), uint64(left)))
	return nil
}

// deadline reads a deadline into any number that it fits, whether or not the field still has its tag.
func (d *decoder) deadline(v reflect.Value) error {
	saved, err := d.take()
	if err != nil {
		return err
	}
	if saved[1] != deadlineExt {
		return mismatchOf(saved, v)
	}
	left := int64(binary.BigEndian.Uint64(saved[2:]))
	if left <= -int64(never) || left >= int64(never) {
		return fmt.Errorf("%w: a deadline that is %d ticks away", ErrDamaged, left)
	}
	// What would fall before the world's first tick is still past, and must not become "none".
	tick := min(max(int64(d.now)+left, 1), int64(never))
	if !setInt(v, tick) {
		return fmt.Errorf("%w: a saved deadline does not fit %s", ErrMismatch, v.Type())
	}
	return nil
}

// misplacedDeadline returns the name of a field of t that is tagged as a deadline to no effect, or "".
func (c *shapes) misplacedDeadline(t reflect.Type, s *shape) string {
	for _, f := range s.fields {
		if !f.Deadline {
			continue
		}
		// A promoted field may have its tag from an embedded struct, which is then judged as a whole.
		for depth := range f.Index {
			tagged := t.FieldByIndex(f.Index[:depth+1])
			if tagged.Tag.Get("save") == "deadline" && !c.holdsTick(tagged.Type, map[reflect.Type]bool{}) {
				return f.Name
			}
		}
	}
	return ""
}

// holdsTick reports whether saving a t can come upon an ecs.Tick.
func (c *shapes) holdsTick(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || formOf(t) != byKind {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return c.holdsTick(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(c.fields.Of(t), func(f fields.Field) bool {
			return !f.Unsaved && c.holdsTick(t.FieldByIndex(f.Index).Type, seen)
		})
	}
	return t == reflect.TypeFor[ecs.Tick]()
}
