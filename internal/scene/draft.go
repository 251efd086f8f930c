package scene

import (
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// Component is a value with its type.
type Component struct {
	Type  *ecs.ComponentType
	Value reflect.Value
}

// Draft holds the components of a future entity or prototype, as changes to a
// base prototype. The zero value has no base.
type Draft struct {
	base    []Component
	edited  []Component
	removed []*ecs.ComponentType // from the base
}

func (d *Draft) reset(base []Component) {
	d.base, d.edited, d.removed = base, d.edited[:0], d.removed[:0]
}

// Edit returns the draft's own settable value of a component. The first time,
// that is a deep copy of the base's, or zero. A transform removes one of the other kind.
func (d *Draft) Edit(t *ecs.ComponentType) reflect.Value {
	if at := d.find(t); at >= 0 {
		return d.edited[at].Value
	}
	if IsTransform(t) {
		d.removeOtherTransform(t)
	}
	value := reflect.New(t.Type()).Elem()
	if !slices.Contains(d.removed, t) {
		for _, c := range d.base {
			if c.Type == t {
				value.Set(c.deepCopy())
			}
		}
	}
	d.edited = append(d.edited, Component{t, value})
	return value
}

// Remove leaves a component out. A later Edit starts from zero.
func (d *Draft) Remove(t *ecs.ComponentType) {
	if at := d.find(t); at >= 0 {
		d.edited = slices.Delete(d.edited, at, at+1)
	}
	if !slices.Contains(d.removed, t) {
		d.removed = append(d.removed, t)
	}
}

// Edited returns the components that were edited, in order of first edit.
func (d *Draft) Edited() []Component { return d.edited }

// Inherits reports whether the base has a component, and it has not been removed.
func (d *Draft) Inherits(t *ecs.ComponentType) bool {
	return slices.ContainsFunc(d.base, func(c Component) bool { return c.Type == t }) && !slices.Contains(d.removed, t)
}

// EditedTransform returns the type of the transform that was edited, or nil.
func (d *Draft) EditedTransform() *ecs.ComponentType { return transformIn(d.edited).Type }

func (d *Draft) removeOtherTransform(t *ecs.ComponentType) {
	for _, other := range [...]*ecs.ComponentType{transformIn(d.base).Type, d.EditedTransform()} {
		if other != nil && other != t {
			d.Remove(other)
		}
	}
}

// AddedBytes estimates the edited components that the base lacks, without what their fields point at.
func (d *Draft) AddedBytes() (bytes int64) {
	for _, c := range d.edited {
		if !slices.ContainsFunc(d.base, func(b Component) bool { return b.Type == c.Type }) {
			bytes += componentBytes(c.Type.Type())
		}
	}
	return bytes
}

func (d *Draft) find(t *ecs.ComponentType) int {
	return slices.IndexFunc(d.edited, func(c Component) bool { return c.Type == t })
}

// complete returns every named component: the base's in the base's order, as
// SpawnFrom would add them, and then the rest.
func (d *Draft) complete() []Component {
	all := make([]Component, 0, len(d.base)+len(d.edited))
	for _, c := range d.base {
		if at := d.find(c.Type); at >= 0 {
			all = append(all, d.edited[at])
			d.edited = slices.Delete(d.edited, at, at+1)
		} else if !slices.Contains(d.removed, c.Type) {
			all = append(all, Component{c.Type, c.deepCopy()})
		}
	}
	return append(all, d.edited...)
}

// deepCopy copies by the rules of SpawnFrom, by passing the value through a
// prototype that nothing else will see.
func (c Component) deepCopy() reflect.Value {
	scratch := ecs.NewPrototype("")
	c.Type.Provide(scratch, c.Value)
	return slices.Collect(scratch.Values())[0]
}
