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
	// MaxCoordinate bounds each axis of a position. An entity beyond it stays where it was last filed.
	MaxCoordinate = interest.MaxCoordinate
	// MinChunkSize keeps the chunk numbers of every legal position within 32 bits.
	MinChunkSize = 0.5
	// MaxRangeChunks bounds a viewer's range on each axis, in chunks. To see further, use [View.SeeAll].
	MaxRangeChunks = 256
	// MaxViews is how many views an index holds at once.
	MaxViews = math.MaxUint16
	// MaxInterval bounds the ticks between updates, for an entity and for what is far.
	MaxInterval = 60

	defaultChunkSize = 8
)

// ErrInvalid is the cause of the error for a setting or an argument that is out of range.
var ErrInvalid = errors.New("pvs: invalid")

// Config tunes an [Index]. The zero value works.
type Config struct {
	// ChunkSize is the side of a chunk, in world units. Zero means 8.
	ChunkSize float64
	// ChunkSize3 gives each axis a size of its own. Zero means ChunkSize. math.Inf(1) leaves
	// the axis unbounded: nothing is out of range along it, which suits a flat world.
	// A grid may turn any way, so its own chunks have ChunkSize on such an axis.
	ChunkSize3 ecs.Vec3
	// Hysteresis is how far an entity or a viewer must go past a chunk's border
	// before it counts as having crossed. It never hides what is in range: views
	// reach that much further. Zero means a sixteenth of a chunk's shortest side; negative means none.
	Hysteresis float64
	// Disabled puts everything in range of every view. What forbids still forbids.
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
	// Layers are those that a view needs, all of them.
	Layers Layers
	// ServerOnly hides the entity from every view.
	ServerOnly bool
	// Container shows the entity's descendants only to views with access: its
	// holder (the owner of the entity, or else of its nearest owned ancestor),
	// those that have opened it, and those with a viewer inside it.
	Container bool
	// Private is as Container, but hides the entity itself too.
	Private bool
	// Weight multiplies this entity's priority when not everything fits a
	// client's budget. Zero means 1; it is held to 0.01 to 100.
	Weight float64
	// Interval sends this entity's changes on only one of so many ticks, to all but its owner.
	// Spawns, deletions and changes of parent don't wait. Zero means 1; it is held to 1 to [MaxInterval].
	Interval int
}
