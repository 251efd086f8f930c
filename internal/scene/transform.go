package scene

import (
	"errors"
	"reflect"

	"github.com/tickwire/tickwire/ecs"
)

// ErrBothTransforms means that a file gives one entity both kinds of transform.
var ErrBothTransforms = errors.New("an entity has a Transform or a Transform3, and not both")

// IsTransform reports whether t is ecs.Transform or ecs.Transform3.
func IsTransform(t *ecs.ComponentType) bool {
	return t.Type() == reflect.TypeFor[ecs.Transform]() || t.Type() == reflect.TypeFor[ecs.Transform3]()
}

// transformIn returns the transform among some components, or the zero Component.
func transformIn(components []Component) Component {
	for _, c := range components {
		if IsTransform(c.Type) {
			return c
		}
	}
	return Component{}
}

// removeIfZero takes a T that is zero from each of some entities.
func removeIfZero[T comparable](store *ecs.Store[T], entities []ecs.Entity) {
	var zero T
	for _, e := range entities {
		if t := store.Get(e); t != nil && *t == zero {
			store.Remove(e)
		}
	}
}
