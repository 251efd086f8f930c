// Package interest is the seam between pvs and replication. It shows the index by entity
// index and by bucket, so that the cost of a tick follows what changed.
package interest

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// An Index says who is interested in which entity. Package pvs implements it, with views of type V.
//
// Each tick calls Update, then Announce for each entity whose state changed, then a view updater for each
// view, and EndTick last. View updaters, Locate, Priority and the Append methods write nothing that views share,
// so they may run on many goroutines. Slices are valid until EndTick.
//
// Whether a view sees an entity can have changed only in three cases: the view's [Window] points the entity out;
// the entity is touched, and not just carried, and the view covers or has just lost its old or its new bucket; or
// the view has just come to see its carrier, or ceased to.
type Index[V any] interface {
	// Open makes a view with no viewers, which keeps w up to date until Close.
	Open(w *Window) (V, error)
	// Close ends a view, with its overrides and ownership. It then sees nothing.
	Close(v V)

	// Audit returns the entities whose visibility was changed without Dirty, and
	// takes those changes in. Call it before Update.
	Audit() (undirtied []ecs.Entity)
	// Update brings the index up to date, and returns what happened in the tick.
	Update() ([]Touch, []Move, []Move3)
	// Announce returns entity i's bucket, and whether every view that covers the bucket sees the entity, unless it hides it.
	// It also adds the entity to the Candidates of its owner, and of the views that override it.
	Announce(i uint32) (b Bucket, public bool)
	// Locate is Announce without a word to any view.
	Locate(i uint32) (b Bucket, public bool)
	// NewViewUpdater returns a function, for one goroutine at a time, that moves a view to where its viewers
	// now are. If that reports false the view needs other buckets, and is not up to date until Cover.
	NewViewUpdater() func(v V) bool
	// Cover gives a view the buckets that it needs. It must not run at the same time as any other method.
	Cover(v V)
	// EndTick forgets the touches.
	EndTick()

	// Entity returns the entity with index i, or the zero entity.
	Entity(i uint32) ecs.Entity
	// IsSimple reports whether entity i is public, is not itself hidden from any view, and has no owner, override, weight or chunks of its own.
	IsSimple(i uint32) bool
	// SetFollower says whether entity i is judged together with another, so that AppendFiled and AppendMembers leave it out.
	// Refiling ends that. It must not run at the same time as any other method.
	SetFollower(i uint32, follows bool)
	// AppendFiled appends the entities that are filed in a bucket directly.
	AppendFiled(dst []uint32, b Bucket) []uint32
	// AppendCarried appends the children that go wherever entity i does. A map's or a grid's are filed by themselves, and are left out.
	AppendCarried(dst []uint32, i uint32) []uint32
	// AppendMembers appends the entities that are filed in the runs, and all that is carried by one that an override may show alone.
	AppendMembers(dst []uint32, runs []Run) []uint32
	// AppendInRange appends every entity in v's range, some perhaps twice.
	AppendInRange(dst []uint32, v V) []uint32
	// AppendNear appends, in order, the buckets that v covers within a distance of its viewers, rounded up to whole chunks.
	// The viewers' own, and those that are not chunks, are always near.
	AppendNear(dst []Run, v V, distance float64) []Run
	// AppendVerdicts appends v's verdict on each of the entities.
	AppendVerdicts(dst []Verdict, v V, entities []uint32) []Verdict
	// Priority says how much v wants entity i: a viewer most, then near before far. It is above zero.
	Priority(v V, i uint32) float32
}

// ViewerPriority is the priority of a view's own viewers, and is above any other.
const ViewerPriority = 1e4

// A Bucket is a set of entities that are in range of the same views, overrides
// for single views aside: a chunk, a map's or a grid's own entity, or Everywhere.
type Bucket int32

const (
	// Nowhere is the bucket of an entity that is not alive.
	Nowhere Bucket = -1
	// Everywhere is the bucket that every view covers.
	Everywhere Bucket = 0

	// StripLen is how many buckets are numbered together. No [Run] crosses a multiple of it.
	StripLen = 1 << StripShift
	// StripShift is its logarithm.
	StripShift = 4
)

// A Run is the buckets from First up to, but not including, End.
type Run struct{ First, End Bucket }

// A Touch names an entity that was spawned, deleted, refiled or reparented, or whose rules changed.
type Touch struct {
	Index uint32
	From  Bucket // where it was when the tick began
	// Carried is set if all that happened is that its carrier took it across a border.
	Carried bool
}

// A Move is a transform that was dirtied in this tick.
type Move struct {
	ecs.Transform
	Index uint32
	// Bucket spares most movers a call of Announce. Unless it is Nowhere, the
	// entity is public in this bucket, and has no owner and no override.
	Bucket Bucket
}

// A Move3 is a Move of a Transform3.
type Move3 struct {
	ecs.Transform3
	Index  uint32
	Bucket Bucket
}

// A Window is what a view covers, and what this tick did to it. It belongs
// to the reader, who can so keep it beside all else that it needs of a client.
type Window struct {
	// Runs are the buckets that the view covers, in order, unless it covers Everything.
	Runs []Run
	// Candidates are entities that the view must judge again, whatever their buckets.
	// They may repeat. The reader empties the list.
	Candidates []uint32
	// Gained and Lost are the buckets that the view began and ceased to cover in this tick.
	Gained, Lost []Run
	Everything   bool
	// Sparse is set if the view may leave out empty buckets. It can then gain and lose them anywhere, and not only at its edge.
	Sparse bool
	// Hides is set once the view has hidden an entity. From then on it may not see all that is public in the buckets that it covers.
	Hides bool
	// RightsChanged is set when the view's layers or access changed, so that any entity may be affected.
	RightsChanged bool
	// Jumped is set when the view is new, or a viewer has been added or has teleported.
	Jumped bool
}

// A Verdict is how a view stands to one entity.
type Verdict uint8

// The parts of a verdict. The others are set only with Seen.
const (
	Seen       Verdict = 1 << iota
	GetsShared         // the view is sent the shared records of the entity's bucket
	Owned              // the view owns the entity
	Weighted           // the game has given the entity a priority
)

// Is reports whether v has any of the parts.
func (v Verdict) Is(parts Verdict) bool { return v&parts != 0 }

// MaxCoordinate bounds each axis of a position.
const MaxCoordinate = 1e9

// ValidPosition reports whether p is finite and within [MaxCoordinate].
func ValidPosition(p ecs.Vec2) bool {
	return math.Abs(p.X) <= MaxCoordinate && math.Abs(p.Y) <= MaxCoordinate
}

// ValidPosition3 is ValidPosition in space.
func ValidPosition3(p ecs.Vec3) bool {
	return math.Abs(p.X) <= MaxCoordinate && math.Abs(p.Y) <= MaxCoordinate && math.Abs(p.Z) <= MaxCoordinate
}
