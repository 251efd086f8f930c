package replication

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/splice"
)

// SourceConfig tunes a [Source]. The zero value works.
type SourceConfig struct {
	PVS pvs.Config
	// Workers is how many goroutines build packets. Zero means GOMAXPROCS.
	Workers int
	// Audit compares every component with its last sent state on every tick, and
	// reports [ErrNotDirtied] for each change that nobody marked. That change is
	// then sent. Its cost grows with the world.
	Audit bool
}

// A Source turns a world into state packets, for any number of peers. It and
// its peers belong to the world's goroutine.
type Source struct {
	schema     *Schema
	audit      bool
	world      *ecs.World
	feed       feed.Feed[*pvs.View]
	transforms *ecs.Store[ecs.Transform]
	columns    []column
	byStore    map[ecs.ComponentID]*componentType
	filtered   map[*componentType]bool
	anyCustom  bool

	now     stamp
	motions []motion // by entity index
	details []detail

	prototypes []*prototype // by id
	byLabel    map[*ecs.Prototype]*prototype

	removals   []attachment
	postponed  []attachment
	postponing bool
	noticed    []uint32
	// forgotten lists the transforms that the audit caught, which the index has yet to hear of.
	forgotten []ecs.Entity
	bulletin  bulletin
	blobs     blobCache
	problems  []error
	unlisted  int // problems past maxProblems

	peers     []*Peer
	joins     uint64
	uncovered []*Peer // scratch space
	pool      pool

	tallies []*Tally

	// Scratch space.
	changed []ecs.Entity
	encoded encoded
	differ  splice.Differ
	script  []byte
}

// An attachment is one component of one entity.
type attachment struct {
	entity    ecs.Entity
	component *componentType
}

// NewSource starts to replicate a world, and gives it its [pvs.Index].
func NewSource(w *ecs.World, schema *Schema, cfg SourceConfig) (*Source, error) {
	if cfg.Workers < 0 {
		return nil, fmt.Errorf("%w: Workers is %d; want 0 or more", ErrInvalid, cfg.Workers)
	}
	columns, err := schema.bind(w)
	if err != nil {
		return nil, err
	}
	if _, err := pvs.NewIndex(w, cfg.PVS); err != nil {
		return nil, err
	}
	s := &Source{
		schema: schema, audit: cfg.Audit, world: w, feed: *feed.Of[*pvs.View](w),
		transforms: ecs.StoreOf[ecs.Transform](w),
		columns:    columns,
		byStore:    map[ecs.ComponentID]*componentType{},
		filtered:   map[*componentType]bool{},
		prototypes: []*prototype{{}},
		byLabel:    map[*ecs.Prototype]*prototype{},
	}
	for i, c := range columns {
		s.byStore[c.id()] = schema.components[i]
		s.anyCustom = s.anyCustom || c.custom()
	}
	if cfg.Workers == 0 {
		cfg.Workers = runtime.GOMAXPROCS(0)
	}
	s.pool.start(s, cfg.Workers)
	w.Observe(ecs.Hooks{Removing: func(e ecs.Entity, id ecs.ComponentID) {
		if c := s.byStore[id]; c != nil {
			s.removals = append(s.removals, attachment{e, c})
		}
	}})
	return s, nil
}

// Workers returns how many goroutines may call the peers' Send at once.
func (s *Source) Workers() int { return len(s.pool.workers) }

// Filter makes the component T differ by client: a session is sent it only
// while allow says so. Allow is asked when the entity comes into a view and
// whenever it changes, so dirty T when the answer may have changed. It runs on
// the world's goroutine, and must not change the world.
//
// Call Filter before the first tick. Entities with a T are encoded for each client apart.
func Filter[T any](s *Source, allow func(session events.SessionID, e ecs.Entity, c *T) bool) error {
	store := ecs.StoreOf[T](s.world)
	c := s.byStore[store.ID()]
	switch {
	case c == nil:
		return fmt.Errorf("%w: can't filter %T: it is not a networked component", ErrInvalid, *new(T))
	case s.filtered[c]:
		return fmt.Errorf("%w: %s has a filter already", ErrInvalid, c.name)
	case s.now.tick != 0:
		return fmt.Errorf("%w: can't filter %s after the first tick", ErrInvalid, c.name)
	}
	name := "filter of " + c.name
	s.columns[c.number].setFilter(func(session events.SessionID, e ecs.Entity) (allowed bool) {
		if err := s.world.Protect(name, func() { allowed = allow(session, e, store.Get(e)) }); err != nil {
			panic(err) // the world has no OnPanic, so it goes on up, with its name
		}
		return allowed
	})
	s.anyCustom, s.filtered[c] = true, true
	return nil
}

// EndTick finds what changed in this tick, hands each peer's packets to its
// Send, and ends the world's tick. Call it in place of [ecs.World.EndTick].
//
// The error joins an [EntityError] for each entity that could not be sent as it
// is. The component at fault keeps its last good state, and all else is unharmed.
func (s *Source) EndTick() error {
	s.world.Flush()
	s.commit()
	// A view that needs other buckets waits for a second round, since getting them changes the index.
	s.pool.run(s.peers, (*worker).lookAndFollow)
	s.pool.run(s.coverViews(), (*worker).follow)
	if s.anyCustom {
		for _, p := range s.peers {
			p.captureCustoms()
		}
		s.pool.run(s.peers, (*worker).update)
	}
	s.feed.Done()
	s.world.EndTick()
	for _, e := range s.forgotten {
		s.transforms.Dirty(e)
	}
	s.forgotten = s.forgotten[:0]

	if s.unlisted > 0 {
		s.problems = append(s.problems, fmt.Errorf("replication: and %d more", s.unlisted))
	}
	err := errors.Join(s.problems...)
	s.problems, s.unlisted = slices.Delete(s.problems, 0, len(s.problems)), 0
	return err
}

// coverViews finishes the views that the workers set aside, and returns their peers.
func (s *Source) coverViews() []*Peer {
	clear(s.uncovered)
	s.uncovered = s.uncovered[:0]
	for _, w := range s.pool.workers {
		s.uncovered = append(s.uncovered, w.uncovered...)
		w.uncovered = slices.Delete(w.uncovered, 0, len(w.uncovered))
	}
	// In order, so that buckets are numbered alike whichever worker had which peer.
	slices.SortFunc(s.uncovered, func(a, b *Peer) int { return cmp.Compare(a.number, b.number) })
	for _, p := range s.uncovered {
		s.feed.Cover(p.view)
	}
	return s.uncovered
}
