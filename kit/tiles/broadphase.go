package tiles

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// angleSteps is how many parts of a turn the angle of a transform is sent in.
const angleSteps = 65536

// A broadPhase knows where a world's bodies and grids are, as its clients know it: rounded as on the wire.
// So a client that collides with something that it doesn't predict gets the server's result.
type broadPhase struct {
	world       *ecs.World
	walls       *Walls
	step        float64
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	colliders   *ecs.Store[Collider]
	maps        *ecs.Store[ecs.Map]
	grids       *ecs.Store[ecs.Grid]

	transformCursor, colliderCursor ecs.Cursor
	// bodies is by the index of the entity.
	bodies []*body
	frames map[ecs.Entity]*frame
	// lastFrame is the one last asked for. Most games have one that nearly everything is on.
	lastFrame *frame
	// stale lists what has changed in a way that dirties neither store.
	stale []ecs.Entity

	// Scratch space.
	nearBodies []*body
	nearGrids  []*frame
}

// A body is an entity with a [Collider] and a transform.
type body struct {
	entity ecs.Entity
	shape  shape
	centre ecs.Vec2
	frame  *frame
	bucket bucketID
}

// A frame is a parent of walls or bodies. A grid lies in the space of its own parent. Any other frame is a space.
type frame struct {
	entity ecs.Entity
	bodies hashGrid[*body]
	// extent holds every wall and body that the frame has had.
	extent  box
	isEmpty bool

	// grids holds those that lie in this space.
	grids hashGrid[*frame]
	// space is nil unless the frame is a grid. It is then at pose, within bounds, and in bucket of the space's grids.
	space  *frame
	pose   pose
	bounds box
	bucket bucketID
}

func newBroadPhase(walls *Walls, step float64) *broadPhase {
	w := walls.index.world
	b := &broadPhase{
		world: w, walls: walls, step: step,
		transforms: ecs.StoreOf[ecs.Transform](w), transforms3: ecs.StoreOf[ecs.Transform3](w),
		colliders: ecs.StoreOf[Collider](w), maps: ecs.StoreOf[ecs.Map](w), grids: ecs.StoreOf[ecs.Grid](w),
		frames: map[ecs.Entity]*frame{},
	}
	w.Observe(ecs.Hooks{Added: b.noteComponent, Removing: b.noteComponent, Deleted: b.forget, TickEnding: b.endTick})

	walls.index.sync()
	walls.watchers = append(walls.watchers, b.fileWalls)
	for key := range walls.masks {
		b.fileWalls(key)
	}
	for e := range b.colliders.All() {
		b.fileBody(e)
	}
	return b
}

// noteComponent is told of each component that an entity gains or loses.
func (b *broadPhase) noteComponent(e ecs.Entity, id ecs.ComponentID) {
	switch id {
	case b.maps.ID(), b.grids.ID(): // these also decide whether the grids on e lie in its space
		b.markStale(e)
		for child := range b.world.Children(e) {
			b.markStale(child)
		}
	case b.colliders.ID(), b.transforms.ID(), b.transforms3.ID():
		b.markStale(e)
	}
}

func (b *broadPhase) bodyOf(e ecs.Entity) *body {
	if i := int(e.Index()); i < len(b.bodies) && b.bodies[i] != nil && b.bodies[i].entity == e {
		return b.bodies[i]
	}
	return nil
}

func (b *broadPhase) markStale(e ecs.Entity) {
	if b.bodyOf(e) != nil || b.frames[e] != nil {
		b.stale = append(b.stale, e)
	}
}

// endTick files once more all that the tick has changed. A game may have called Mut, then made a query, and only then written.
func (b *broadPhase) endTick() {
	b.sync()
	for e := range b.colliders.Changed() {
		b.fileBody(e)
	}
	for e := range b.transforms.Changed() {
		b.refile(e)
	}
}

// sync takes in what has changed since its last call. A change of parent dirties the transform, so it is among that.
func (b *broadPhase) sync() {
	b.walls.index.sync()
	for e := range b.colliders.Drain(&b.colliderCursor) {
		b.fileBody(e)
	}
	for e := range b.transforms.Drain(&b.transformCursor) {
		b.refile(e)
	}
	for _, e := range b.stale {
		b.fileBody(e)
		if f := b.frames[e]; f != nil {
			b.fileFrame(f)
		}
	}
	b.stale = b.stale[:0]
}

// refile takes in a change of an entity's transform.
func (b *broadPhase) refile(e ecs.Entity) {
	if b.colliders.Has(e) {
		b.fileBody(e)
	}
	if b.grids.Has(e) && b.frames[e] != nil {
		b.fileFrame(b.frames[e])
	}
}

func (b *broadPhase) forget(e ecs.Entity) {
	b.unfileBody(e)
	if f := b.frames[e]; f != nil {
		f.leaveSpace()
		delete(b.frames, e)
		b.lastFrame = nil
	}
}

// round returns a position as clients get it. It and roundAngle do the wire's own arithmetic:
// dividing by the step instead would send some numbers that lie halfway to the other side.
func (b *broadPhase) round(pos ecs.Vec2) ecs.Vec2 {
	perUnit := 1 / b.step
	return ecs.Vec2{X: math.RoundToEven(pos.X*perUnit) * b.step, Y: math.RoundToEven(pos.Y*perUnit) * b.step}
}

// roundAngle returns an angle as clients get it, from -π up to π.
func roundAngle(angle float64) float64 {
	steps := math.Remainder(math.RoundToEven(angle*(angleSteps/(2*math.Pi))), angleSteps)
	return float64(int16(int32(steps))) * (2 * math.Pi / angleSteps)
}

// slack is how far into a wall a body may be, and only touch it. Prediction rounds a position by up to a third of that.
func (b *broadPhase) slack() float64 { return b.step / 128 }

// inWorld reports whether a position is one that the wire can carry.
func inWorld(pos ecs.Vec2) bool {
	return math.Abs(pos.X) <= pvs.MaxCoordinate && math.Abs(pos.Y) <= pvs.MaxCoordinate
}

func (b *broadPhase) fileBody(e ecs.Entity) {
	collider, t := b.colliders.Get(e), b.transforms.Get(e)
	if collider == nil || t == nil || !inWorld(t.Pos) {
		b.unfileBody(e)
		return
	}
	now := body{entity: e, shape: collider.shape(), centre: b.round(t.Pos), frame: b.frameOf(b.world.Parent(e))}
	filed := b.bodyOf(e)
	if filed != nil && filed.centre == now.centre && filed.shape == now.shape && filed.frame == now.frame {
		return
	}
	reach := now.shape.reach()
	now.bucket = bucketFor(now.centre, max(reach.X, reach.Y))
	if filed == nil || filed.frame != now.frame || filed.bucket != now.bucket {
		if filed == nil {
			filed = &body{}
			b.bodies = append(b.bodies, make([]*body, max(int(e.Index())+1-len(b.bodies), 0))...)
			b.bodies[e.Index()] = filed
		} else {
			filed.frame.bodies.remove(filed, filed.bucket)
		}
		now.frame.bodies.add(filed, now.bucket)
	}
	*filed = now
	now.frame.bodies.widen(now.bucket, max(reach.X, reach.Y))
	b.extend(now.frame, boxAround(now.centre, reach))
}

func (b *broadPhase) unfileBody(e ecs.Entity) {
	if filed := b.bodyOf(e); filed != nil {
		filed.frame.bodies.remove(filed, filed.bucket)
		b.bodies[e.Index()] = nil
	}
}

func (b *broadPhase) fileWalls(key chunkKey) {
	if b.walls.masks[key] != 0 {
		lo := ecs.Vec2{X: float64(key.corner.X), Y: float64(key.corner.Y)}
		b.extend(b.frameOf(key.parent), box{lo, lo.Add(ecs.Vec2{X: chunkSide, Y: chunkSide})})
	}
}

func (b *broadPhase) frameOf(e ecs.Entity) *frame {
	if b.lastFrame != nil && b.lastFrame.entity == e {
		return b.lastFrame
	}
	f := b.frames[e]
	if f == nil {
		f = &frame{entity: e, isEmpty: true, pose: identity()}
		b.frames[e] = f
		b.fileFrame(f)
	}
	b.lastFrame = f
	return f
}

// extend has a frame's extent take in a box.
func (b *broadPhase) extend(f *frame, area box) {
	if !f.isEmpty {
		if f.extent.holds(area) {
			return
		}
		area = area.union(f.extent)
	}
	f.extent, f.isEmpty = area, false
	b.fileFrame(f)
}

// isGrid reports whether an entity is a grid. A root that is also a map counts as a map, as it does for visibility.
func (b *broadPhase) isGrid(e ecs.Entity) bool {
	return b.grids.Has(e) && (!b.maps.Has(e) || !b.world.Parent(e).IsZero())
}

// fileFrame puts a grid in its space, and takes out a frame that is no longer one.
func (b *broadPhase) fileFrame(f *frame) {
	t, parent := b.transforms.Get(f.entity), b.world.Parent(f.entity)
	if t == nil && parent.IsZero() && !b.transforms3.Has(f.entity) {
		t = &ecs.Transform{}
	}
	if !b.isGrid(f.entity) || b.isGrid(parent) || t == nil || !inWorld(t.Pos) || math.IsNaN(t.Angle-t.Angle) {
		f.leaveSpace()
		return
	}
	sin, cos := math.Sincos(roundAngle(t.Angle))
	space, at := b.frameOf(parent), pose{b.round(t.Pos), ecs.Vec2{X: cos, Y: sin}}
	bounds := at.bound(f.extent)
	reach := max(bounds.reach().X, bounds.reach().Y)
	if bucket := bucketFor(bounds.centre(), reach); f.space != space || f.bucket != bucket {
		f.leaveSpace()
		f.space, f.bucket = space, bucket
		space.grids.add(f, bucket)
	}
	f.pose, f.bounds = at, bounds
	space.grids.widen(f.bucket, reach)
}

func (f *frame) leaveSpace() {
	if f.space != nil {
		f.space.grids.remove(f, f.bucket)
	}
	f.space, f.pose = nil, identity()
}
