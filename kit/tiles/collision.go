package tiles

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// MaxDistance bounds the length of a move or a ray. A longer one stops there.
	MaxDistance = 4096
	// stride is the length of path whose obstacles are gathered at once.
	stride = 4
	// defaultStep is the one that positions are sent to, unless a game chooses otherwise.
	defaultStep = 1.0 / 64
)

// CollisionConfig tunes a [Collision]. The zero value works.
type CollisionConfig struct {
	// Blocks reports whether the body other stops the body mover. Use it for open doors, teams and objects that can be
	// walked over. Ray and Overlaps ignore it. It must read only state that both the server and the client have, and
	// must not change the world or call the Collision. Default: every body blocks every other.
	Blocks func(mover, other ecs.Entity) bool
	// PositionStep is the game's replication.PositionStep, if it has set one. Default 1/64.
	PositionStep float64
}

// A Collision moves bodies among walls and other bodies, and answers queries about them. It is for shared systems: it
// keeps no state that a correction would have to undo, and gives a client the server's result.
//
// A map, or the default space, forms one space with its grids, and bodies and walls on any of them collide, however the
// grids are placed. Any other parent, such as a backpack, is a separate space. Positions and directions are relative to
// the parent that is passed to the call or, for a move, to the mover's parent. Entities with an [ecs.Transform3] take
// no part.
type Collision struct {
	broad *broadPhase
	cfg   CollisionConfig

	// Scratch space.
	near   []obstacle
	found  []Hit
	slides [maxSlides]Hit
	// hits is the unused end of a block from which results are cut, so that few calls allocate.
	hits []Hit
}

// NewCollision returns a Collision for the world that the walls belong to. It lasts as long as that world. It fails
// with [ErrInvalid] for a bad setting, or if the game's types were registered without [Register].
func NewCollision(walls *Walls, cfg CollisionConfig) (*Collision, error) {
	step := cmp.Or(cfg.PositionStep, defaultStep)
	if !(step > 0 && step <= 1) {
		return nil, fmt.Errorf("%w PositionStep %v; want more than 0, and at most a tile", ErrInvalid, step)
	}
	if w := walls.index.world; isRegistered(w, walls.index.component) && !isRegistered(w, ecs.StoreOf[Collider](w).ID()) {
		return nil, fmt.Errorf("%w world: clients would not be sent any Collider; pass tiles.Register beside the game's own Register", ErrInvalid)
	}
	return &Collision{broad: newBroadPhase(walls, step), cfg: cfg}, nil
}

func isRegistered(w *ecs.World, component ecs.ComponentID) bool {
	for t := range w.ComponentTypes() {
		if t.ID() == component {
			return true
		}
	}
	return false
}

// A Hit is a wall or a body that a move, a ray or a shape has met.
type Hit struct {
	// Entity is the body, or zero for a wall.
	Entity ecs.Entity
	// Parent is the map or grid that the wall or the body is on, and Cell its place there.
	Parent ecs.Entity
	Cell   Cell
	// Pos is where the ray, or the centre of the mover or the shape, was at the time.
	Pos ecs.Vec2
	// Normal is the unit vector that points out of what was hit.
	Normal ecs.Vec2
}

func (o *obstacle) hit(pos, normal ecs.Vec2) Hit { return Hit{o.entity, o.parent, o.cell, pos, normal} }

// keep returns a copy of some hits that the caller may hold on to, or nil if there are none.
func (c *Collision) keep(hits []Hit) []Hit {
	const block = 16
	if len(hits) == 0 {
		return nil
	}
	if len(c.hits) < len(hits) {
		c.hits = make([]Hit, max(len(hits), block))
	}
	kept := c.hits[:len(hits):len(hits)]
	c.hits = c.hits[copy(kept, hits):]
	return kept
}

// limited returns a step that is at most MaxDistance long, and zero for one that is not finite.
func limited(step ecs.Vec2) ecs.Vec2 {
	if length(step) <= MaxDistance {
		return step
	}
	if full := step.Len(); full <= math.MaxFloat64 {
		return step.Scale(MaxDistance / full)
	}
	return ecs.Vec2{}
}

// length is a faster [ecs.Vec2.Len], which overflows for a vector that is far longer than any move.
func length(v ecs.Vec2) float64 { return math.Sqrt(v.Dot(v)) }

// sortHits orders hits by a measure, and those that tie by what a server and a client agree on.
func sortHits(hits []Hit, measure func(*Hit) float64) {
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(
			cmp.Compare(measure(&a), measure(&b)),
			cmp.Compare(a.Cell.Y, b.Cell.Y), cmp.Compare(a.Cell.X, b.Cell.X),
			cmp.Compare(a.Normal.Y, b.Normal.Y), cmp.Compare(a.Normal.X, b.Normal.X),
		)
	})
}
