package tiles

import "github.com/tickwire/tickwire/ecs"

// A Collider is the component that makes an entity a body, which [Collision] moves and runs into. Set Radius for a circle,
// Size for a box, or both for a box with round corners that is Radius larger on every side.
//
// The shape is centred on the entity's [ecs.Transform]. A box lies along the axes of the entity's parent, however the entity turns.
//
//tickwire:component save
type Collider struct {
	Radius float64 `net:"sync"`
	// Size is the box's width and height.
	Size ecs.Vec2 `net:"sync"`
}
