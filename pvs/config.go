package pvs

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// Limits and defaults.
const (
	// MaxCoordinate bounds each axis of a position. An entity beyond it stays in its last chunk.
	MaxCoordinate = interest.MaxCoordinate
	// MinChunkSize keeps the chunk numbers of every legal position within 32 bits.
	MinChunkSize = 0.5
	// MaxRangeChunks bounds a viewer's range on each axis, in chunks. To see further, use [View.SeeAll].
	MaxRangeChunks = 256
	// MaxViews is how many views an index holds at once.
	MaxViews = math.MaxUint16
	// MaxInterval is the most ticks between updates, for [Visibility.Interval] and for distant entities.
	MaxInterval = 60

	defaultChunkSize = 8
)

// ErrInvalid matches the error for a setting or an argument that is out of range.
var ErrInvalid = errors.New("pvs: invalid")

// Config tunes an [Index]. The zero value works.
type Config struct {
	// ChunkSize is the side of a chunk, in world units. Zero means 8.
	ChunkSize float64
	// ChunkSize3 gives each axis a size of its own. Zero means ChunkSize. math.Inf(1) leaves the axis unbounded:
	// nothing is out of range along it, which suits a flat world. A grid can rotate freely, so its own chunks have
	// ChunkSize on such an axis.
	ChunkSize3 ecs.Vec3
	// Hysteresis is how far an entity or a viewer must go past a chunk's border
	// before it counts as having crossed. It never hides what is in range: views
	// reach that much further. Zero means a sixteenth of a chunk's shortest side; negative means none.
	Hysteresis float64
	// Disabled puts everything in range of every view. Restrictions still apply.
	Disabled bool
}

func (c Config) resolved() (Config, error) {
	c.ChunkSize = cmp.Or(c.ChunkSize, defaultChunkSize)
	if !(c.ChunkSize >= MinChunkSize && c.ChunkSize <= MaxCoordinate) {
		return c, fmt.Errorf("%w ChunkSize %v; want %v to %v", ErrInvalid, c.ChunkSize, MinChunkSize, MaxCoordinate)
	}
	for _, size := range [...]*float64{&c.ChunkSize3.X, &c.ChunkSize3.Y, &c.ChunkSize3.Z} {
		*size = cmp.Or(*size, c.ChunkSize)
		if !(*size >= MinChunkSize && *size <= MaxCoordinate) && !math.IsInf(*size, 1) {
			return c, fmt.Errorf("%w ChunkSize3 %v; want %v to %v, or +Inf, on each axis", ErrInvalid, c.ChunkSize3, MinChunkSize, MaxCoordinate)
		}
	}
	side, _ := c.sides()
	shortest := min(side.X, side.Y, side.Z)
	c.Hysteresis = max(cmp.Or(c.Hysteresis, shortest/16), 0)
	if !(c.Hysteresis <= shortest) {
		return c, fmt.Errorf("%w Hysteresis %v; want at most a chunk (%v)", ErrInvalid, c.Hysteresis, shortest)
	}
	return c, nil
}

// sides returns the sides of a grid's chunks, and a vector that is infinite on the unbounded axes and zero on the others.
func (c Config) sides() (side, unbounded ecs.Vec3) {
	split := func(size float64) (float64, float64) {
		if math.IsInf(size, 1) {
			return c.ChunkSize, size
		}
		return size, 0
	}
	side.X, unbounded.X = split(c.ChunkSize3.X)
	side.Y, unbounded.Y = split(c.ChunkSize3.Y)
	side.Z, unbounded.Z = split(c.ChunkSize3.Z)
	return side, unbounded
}

// Layers is a set of up to 32 layers, whose meanings the game chooses.
type Layers uint32

// Visibility is the component that restricts who sees an entity and its
// descendants. It is never sent. Dirty it after a change.
type Visibility struct {
	// Layers restricts the entity to views that have all of these layers.
	Layers Layers
	// ServerOnly hides the entity from every view.
	ServerOnly bool
	// Container shows the entity's descendants only to views with access. A view has access if it owns the entity, has
	// opened it with [View.Open], or has a viewer inside it. If the entity has no owner, the owner of its nearest owned
	// ancestor has access.
	Container bool
	// Private is like Container, but hides the entity itself too.
	Private bool
	// Weight multiplies this entity's priority when not everything fits a client's budget. Zero means 1; other values
	// are clamped to between 0.01 and 100.
	Weight float64
	// Interval lowers this entity's update rate: its changes are sent only once every Interval ticks, except to its
	// owner. Spawns, deletions and changes of parent are not delayed. Zero means 1; other values are clamped to between
	// 1 and [MaxInterval].
	Interval int
}
