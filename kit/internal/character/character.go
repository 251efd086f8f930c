// Package character turns a player's entity and its descendants into a save, and back.
package character

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
)

// maxBytes is the largest save of one character.
const maxBytes = 64 << 20

// Intact reports whether the game has left a character in the world.
func Intact(w *ecs.World, e ecs.Entity) bool { return w.Alive(e) && !w.DeleteQueued(e) }

// Save encodes a character. Other players that it carries are set down
// meanwhile, or loading the save would make second copies of them.
func Save(w *ecs.World, root ecs.Entity, isPlayer func(ecs.Entity) bool) (data []byte, err error) {
	for _, rider := range appendRiders(nil, w, root, isPlayer) {
		parent := w.Parent(rider)
		restore, restore3 := remember[ecs.Transform](w, rider), remember[ecs.Transform3](w, rider)
		if err := w.SetParent(rider, ecs.Entity{}); err != nil {
			return nil, err
		}
		defer func() {
			err = cmp.Or(err, w.SetParent(rider, parent))
			restore()
			restore3()
		}()
	}
	data, err = save.Subtree(w, root)
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%w: the character is %d bytes, and may be %d", save.ErrLimit, len(data), maxBytes)
	}
	return data, err
}

// Load adds a saved character to a world. The save's one root is the character.
func Load(w *ecs.World, data []byte, options save.Options) (root ecs.Entity, skipped []save.Skipped, err error) {
	loaded, err := save.Load(w, data, options)
	if err != nil {
		return ecs.Entity{}, nil, err
	}
	if len(loaded.Roots) != 1 || !w.Alive(loaded.Roots[0]) {
		for _, root := range loaded.Roots {
			w.Delete(root)
		}
		return ecs.Entity{}, nil, errors.New("the save is not of one entity and its descendants")
	}
	return loaded.Roots[0], loaded.Skipped, nil
}

// SetDownRiders gives the other players that a character carries its own parent, so that they stay when it is deleted.
func SetDownRiders(w *ecs.World, root ecs.Entity, isPlayer func(ecs.Entity) bool) {
	for _, rider := range appendRiders(nil, w, root, isPlayer) {
		setDown(w, rider, w.Parent(root))
	}
}

// appendRiders appends the topmost players among the descendants of e.
func appendRiders(found []ecs.Entity, w *ecs.World, e ecs.Entity, isPlayer func(ecs.Entity) bool) []ecs.Entity {
	for child := range w.Children(e) {
		if isPlayer(child) {
			found = append(found, child)
		} else {
			found = appendRiders(found, w, child, isPlayer)
		}
	}
	return found
}

// setDown gives a rider another parent, and leaves it where it stood, with the kind of transform that it had.
func setDown(w *ecs.World, rider, parent ecs.Entity) {
	at, at3 := w.WorldTransform(rider), w.WorldTransform3(rider)
	if w.SetParent(rider, parent) != nil {
		return
	}
	if ecs.StoreOf[ecs.Transform3](w).Has(rider) {
		w.SetWorldTransform3(rider, at3)
		return
	}
	if placed := w.SetWorldTransform(rider, at); !placed {
		// An ancestor is in 3D, so the nearest place is in the parent's own plane.
		frame := w.WorldTransform3(parent)
		local := ecs.Transform3{Pos: frame.Unapply(at3.Pos), Rot: frame.Rot.Inverse().Mul(at3.Rot)}
		ecs.StoreOf[ecs.Transform](w).Set(rider, local.In2D())
	}
}

// remember returns a function that gives e's T, if it has one then, the value that it has now, or zero.
func remember[T any](w *ecs.World, e ecs.Entity) (restore func()) {
	var value T
	store := ecs.StoreOf[T](w)
	if t := store.Get(e); t != nil {
		value = *t
	}
	return func() {
		if t := store.Mut(e); t != nil {
			*t = value
		}
	}
}
