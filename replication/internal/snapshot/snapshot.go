// Package snapshot is the server's work that is done once a tick, for all clients together.
//
// It keeps the last sent state of every entity, as encoded bytes with the tick of each field's last change.
// [Snapshot.Commit] compares what was dirtied with that, and writes a [ChangeSet]: each change encoded
// once, and sorted by chunk. Package sender then only reads the snapshot, from many goroutines, but for [Snapshot.BundleBuckets]
// and [Snapshot.Merge].
//
// A bucket is the index's number for a chunk, and a view covers the buckets that are in its range. A record
// is public if everyone who sees the entity may have it, and private if it is for the entity's owner.
//
//	structure.go   spawns, deletions and changes of parent
//	components.go  dirtied components: GetState, and the comparison
//	transforms.go  dirtied transforms, which become moves
//	space.go       what a 3D transform adds to that
//	publish.go     what goes into the change set
//	slow.go        the entities whose changes wait for their turns
//	merge.go       one record for the changes of several ticks
//	bundles.go     the entities that rest, packed by chunk and by carrier
//	encode.go      which record describes a change, and what its base is
package snapshot

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/debug"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/splice"
)

// A Snapshot is a world as its clients are to have it.
type Snapshot struct {
	world       *ecs.World
	schema      *schema.Schema
	columns     *schema.Columns
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	interest    interest.Index[*pvs.View]
	audit       bool

	now     protocol.Stamp
	motions []Motion // by entity index
	details []Detail // likewise
	depths  []depth  // likewise, up to the last entity that has had a 3D transform
	changes ChangeSet
	bundles bundles
	slow    slowEntities

	prototypes []*Prototype // by id
	byLabel    map[*ecs.Prototype]*Prototype

	// touched lists the entities that something has happened to in this tick.
	touched []uint32
	// removed lists the components that were removed since the last commit.
	removed []component
	// tooLarge lists the components that did not fit their entity at the first try.
	tooLarge []component
	// undirtied lists the transforms that the audit caught, which the index has yet to hear of.
	undirtied []ecs.Entity
	problems  problems

	// Scratch space.
	encoder Encoder
	dirtied []*schema.Column
	changed []ecs.Entity
	encoded schema.Encoded
	differ  splice.Differ
	script  []byte
	merger  merger
}

// A component is one component of one entity.
type component struct {
	entity ecs.Entity
	column *schema.Column
}

// New starts to follow a world. With audit set, each commit also looks for changes that nobody dirtied.
func New(columns *schema.Columns, index interest.Index[*pvs.View], audit bool) *Snapshot {
	w := columns.World
	s := &Snapshot{
		world: w, schema: columns.Schema, columns: columns, interest: index, audit: audit,
		transforms: ecs.StoreOf[ecs.Transform](w), transforms3: ecs.StoreOf[ecs.Transform3](w),
		prototypes: []*Prototype{{}},
		byLabel:    map[*ecs.Prototype]*Prototype{},
	}
	s.encoder, s.slow.rules = s.NewEncoder(), ecs.StoreOf[pvs.Visibility](w)
	w.Observe(ecs.Hooks{Removing: func(e ecs.Entity, id ecs.ComponentID) {
		if column := columns.ByStore(id); column != nil {
			s.removed = append(s.removed, component{e, column})
		} else if id == s.slow.rules.ID() {
			s.slow.removed = append(s.slow.removed, e)
		}
	}})
	return s
}

// Commit brings the snapshot up to the world's tick, and writes that tick's change set.
func (s *Snapshot) Commit() {
	// The world's lists of changes cover one tick, so a snapshot that missed one reads everything.
	first, missed := s.now.Tick == 0, s.world.Tick() != s.now.Tick+1
	all := first || missed
	s.now.Tick = s.world.Tick()
	s.changes.reset(s.now.Tick)
	s.touched = s.touched[:0]

	if s.audit {
		for _, e := range s.interest.Audit() {
			s.report(e, "Visibility", "", ErrNotDirtied)
		}
	}
	touches, moves, moves3 := s.interest.Update()
	s.commitStructure(touches, first)
	s.now.Width = protocol.IndexWidth(len(s.motions))

	s.commitIntervals(all)
	s.commitComponents(all)
	// Transforms come last, so that an entity that only moved is published while it is still in the cache.
	s.commitMoves(moves)
	s.commitMoves3(moves3)
	if all || s.audit {
		s.commitAllTransforms(!all)
	}
	s.publishTouched()
	s.changes.candidates.sort()
	s.changes.finish()
	s.commitBundles()
	if debug.Enabled {
		s.check()
	}
}

// EndTick ends the tick of the index and of the world, once the clients have been served. It returns the tick's problems,
// and how many more there were. They are valid until the next commit.
func (s *Snapshot) EndTick() (listed []Problem, unlisted int) {
	s.interest.EndTick()
	s.world.EndTick()
	for _, e := range s.undirtied {
		s.transforms.Dirty(e)
		s.transforms3.Dirty(e)
	}
	s.undirtied = s.undirtied[:0]
	return s.problems.take()
}

// Schema returns the snapshot's types.
func (s *Snapshot) Schema() *schema.Schema { return s.schema }

// Now returns the stamp of the last commit. Its tick is zero before the first.
func (s *Snapshot) Now() protocol.Stamp { return s.now }

// Changes returns the change set of the last commit.
func (s *Snapshot) Changes() *ChangeSet { return &s.changes }

// Len returns a number that is above the index of every entity.
func (s *Snapshot) Len() int { return len(s.motions) }

// Motion returns the part of entity i that changes most often.
func (s *Snapshot) Motion(i uint32) *Motion { return &s.motions[i] }

// Detail returns the rest of entity i.
func (s *Snapshot) Detail(i uint32) *Detail { return &s.details[i] }

// Networked reports whether clients may be sent e, as of the last commit.
func (s *Snapshot) Networked(e ecs.Entity) bool {
	return int(e.Index()) < len(s.motions) && s.motions[e.Index()].Networked()
}

// touch notes that something has happened to entity i in this tick, and sets some of its flags.
func (s *Snapshot) touch(i uint32, flags entityFlags) *Motion {
	m := &s.motions[i]
	if m.is(bundled) {
		s.unbundle(i)
	}
	if m.touched != s.now.Tick {
		m.startTick(s.now.Tick)
		s.touched = append(s.touched, i)
	}
	m.flags |= flags
	return m
}

// grown returns a slice at a greater length. It doubles the room when that runs
// out, and, unlike append, leaves the memory untouched until it is used.
func grown[T any](s []T, length int) []T {
	if length > cap(s) {
		s = append(make([]T, 0, 2*length), s...)
	}
	return s[:length]
}
