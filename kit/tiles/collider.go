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

const (
	// MaxBodySize bounds the Radius of a [Collider], and each part of its Size.
	MaxBodySize = 256
	// minRadius is given to a body that has no width, which could otherwise slip between two tiles.
	minRadius = 1.0 / 1024
)

// shape holds the numbers within their limits. One that is negative, or not a number, counts as zero.
func (c *Collider) shape() shape {
	held := func(x float64) float64 {
		if x > 0 {
			return min(x, MaxBodySize)
		}
		return 0
	}
	s := shape{ecs.Vec2{X: held(c.Size.X) / 2, Y: held(c.Size.Y) / 2}, held(c.Radius)}
	if min(s.half.X, s.half.Y) < minRadius {
		s.radius = max(s.radius, minRadius)
	}
	return s
}
