package tiles

import (
	"cmp"
	"iter"
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// rayRadius is just enough for a ray that touches an obstacle to count as entering it.
const rayRadius = 2 * tolerance

// Ray yields the bodies that a line passes through, nearest first, and ends with the first wall that it hits, if any.
// Break out of the loop at the first hit that counts. A body that the line starts in, such as a shooter's own, is left
// out; a wall that it starts in is hit at once. Touching counts, so no ray passes between two walls that share only a
// corner. The loop may change the world.
func (c *Collision) Ray(parent ecs.Entity, from, to ecs.Vec2) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		if !c.canProbe(parent, from) {
			return
		}
		ray, path := probe{shape: shape{radius: rayRadius}, parent: parent, origin: from}, limited(to.Sub(from))
		strides := max(math.Ceil(path.Len()/stride), 1)
		for n := 0.0; n < strides && c.canProbe(parent, from); n++ {
			for _, hit := range c.cast(&ray, path, n/strides, (n+1)/strides) {
				if hit.Entity.IsZero() {
					yield(hit)
					return
				}
				if c.broad.world.Alive(hit.Entity) && !yield(hit) {
					return
				}
			}
		}
	}
}

func (c *Collision) canProbe(parent ecs.Entity, pos ecs.Vec2) bool {
	return inWorld(pos) && (parent.IsZero() || c.broad.world.Alive(parent))
}

// cast returns what a ray enters between two fractions of its path, nearest first.
func (c *Collision) cast(ray *probe, path ecs.Vec2, start, end float64) []Hit {
	c.broad.sync()
	c.near = c.broad.appendObstacles(c.near[:0], ray, boxAcross(path.Scale(start), path.Scale(end)))
	c.found = c.found[:0]
	for i := range c.near {
		o := &c.near[i]
		first, ok := o.sweep(ecs.Vec2{}, path)
		if distance, normal := o.distance(ecs.Vec2{}); distance < -2*rayRadius {
			first, ok = contact{0, normal}, o.isWall()
		}
		if ok && first.time >= start && first.time < end {
			c.found = append(c.found, o.hit(ray.origin.Add(path.Scale(first.time)), first.normal))
		}
	}
	sortHits(c.found, func(h *Hit) float64 { return h.Pos.Sub(ray.origin).Dot(path) })
	return c.keep(c.found)
}

// TransformOn returns the transform that an entity would have on another map or grid of its space, if it stayed where it stands.
// Use it to find the tile under a body, and to step on or off a grid. Unlike [ecs.World.WorldTransform], it gives
// a client the server's result. It reports false if the entity has no [ecs.Transform], or the parent is in another space.
func (c *Collision) TransformOn(e, parent ecs.Entity) (ecs.Transform, bool) {
	b := c.broad
	t := b.transforms.Get(e)
	if t == nil || !c.canProbe(parent, t.Pos) {
		return ecs.Transform{}, false
	}
	b.sync()
	from, to := b.frameOf(b.world.Parent(e)), b.frameOf(parent)
	switch {
	case from == to:
		return *t, true
	case cmp.Or(from.space, from) != cmp.Or(to.space, to):
		return ecs.Transform{}, false
	}
	return ecs.Transform{Pos: from.pose.then(to.pose.inverse()).apply(t.Pos), Angle: t.Angle + from.pose.angle() - to.pose.angle()}, true
}

// Overlaps returns the walls and bodies that a shape at a position overlaps, ordered by cell. Touching doesn't count.
// Nor does an overlap of up to 1/128 of the PositionStep, because rounding can leave a body that far inside a wall.
func (c *Collision) Overlaps(parent ecs.Entity, pos ecs.Vec2, shape Collider) []Hit {
	if !c.canProbe(parent, pos) {
		return nil
	}
	c.broad.sync()
	c.near = c.broad.appendObstacles(c.near[:0], &probe{shape: shape.shape(), parent: parent, origin: pos}, box{})
	c.found = c.found[:0]
	for i := range c.near {
		if distance, normal := c.near[i].distance(ecs.Vec2{}); distance < -c.broad.slack() {
			c.found = append(c.found, c.near[i].hit(pos, normal))
		}
	}
	sortHits(c.found, func(*Hit) float64 { return 0 })
	return c.keep(c.found)
}
