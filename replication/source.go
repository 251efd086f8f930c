package replication

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/sender"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// SourceConfig tunes a [Source]. The zero value works.
type SourceConfig struct {
	PVS pvs.Config
	// Workers is how many goroutines build packets. Zero means GOMAXPROCS.
	Workers int
	// Audit compares every component with its last sent state on every tick, and reports [ErrNotDirtied] for each
	// change that was not marked dirty. That change is then sent. Its cost grows with the world.
	Audit bool
	// FarInterval lowers the update rate of distant entities: their changes are sent only once every FarInterval ticks.
	// It is at most [pvs.MaxInterval]. Zero means 1, which turns this off. An entity within FarRange of one of the
	// client's viewers, along each axis, is never distant.
	FarInterval int
	FarRange    float64
}

// A Source turns a world into state packets, for any number of peers. It and
// its peers belong to the world's goroutine.
type Source struct {
	sourceSeam
	columns  *schema.Columns
	snapshot *snapshot.Snapshot
	sender   *sender.Sender
}

// NewSource starts to replicate a world, and gives it its [pvs.Index]. The error for a bad setting matches [ErrInvalid]
// or [pvs.ErrInvalid].
func NewSource(w *ecs.World, schema *Schema, cfg SourceConfig) (*Source, error) {
	if cfg.Workers < 0 {
		return nil, fmt.Errorf("%w: Workers is %d; want 0 or more", ErrInvalid, cfg.Workers)
	}
	if cfg.FarInterval < 0 || cfg.FarInterval > pvs.MaxInterval {
		return nil, fmt.Errorf("%w: FarInterval is %d; want 0 to %d", ErrInvalid, cfg.FarInterval, pvs.MaxInterval)
	}
	if !(cfg.FarRange >= 0) {
		return nil, fmt.Errorf("%w: FarRange is %v; want 0 or more", ErrInvalid, cfg.FarRange)
	}
	columns, err := schema.types.Bind(w)
	if err != nil {
		return nil, err
	}
	index, err := pvs.NewIndex(w, cfg.PVS)
	if err != nil {
		return nil, err
	}
	s := &Source{columns: columns}
	s.sourceSeam = seam.New(sourceInside{s})
	s.snapshot = snapshot.New(columns, seam.Of(index), cfg.Audit)
	far := sender.Far{Range: cfg.FarRange, Interval: ecs.Tick(max(cfg.FarInterval, 1))}
	s.sender = sender.New(s.snapshot, seam.Of(index), cmp.Or(cfg.Workers, runtime.GOMAXPROCS(0)), far)
	for _, c := range schema.types.Components {
		if c.PerClient {
			s.sender.UsePerClientStates()
		}
	}
	return s, nil
}

// Workers returns how many goroutines may call the peers' Send at once.
func (s *Source) Workers() int { return s.sender.Workers() }

// Filter makes the component T differ by client: a session receives it only while allow returns true. The server calls
// allow when the entity comes into a view and whenever it changes, so dirty T when the answer may have changed. It runs
// on the world's goroutine, and must not change the world.
//
// Call Filter before the first tick. Entities with a T are encoded separately for each client. The error matches
// [ErrInvalid], for example if T is not a networked component.
func Filter[T any](s *Source, allow func(session events.SessionID, e ecs.Entity, c *T) bool) error {
	store := ecs.StoreOf[T](s.columns.World)
	column := s.columns.ByStore(store.ID())
	if column == nil {
		return fmt.Errorf("%w: can't filter %T: it is not a networked component", ErrInvalid, *new(T))
	}
	return s.setFilter(column, func(session events.SessionID, e ecs.Entity) bool { return allow(session, e, store.Get(e)) })
}

func (s *Source) setFilter(column *schema.Column, allow func(events.SessionID, ecs.Entity) bool) error {
	switch {
	case column.Filter != nil:
		return fmt.Errorf("%w: %s has a filter already", ErrInvalid, column.Type.Name)
	case s.snapshot.Now().Tick != 0:
		return fmt.Errorf("%w: can't filter %s after the first tick", ErrInvalid, column.Type.Name)
	}
	name := "filter of " + column.Type.Name
	column.Filter = func(session events.SessionID, e ecs.Entity) (allowed bool) {
		if err := s.columns.World.Protect(name, func() { allowed = allow(session, e) }); err != nil {
			panic(err) // the world has no OnPanic, so it goes on up, with its name
		}
		return allowed
	}
	s.sender.UsePerClientStates()
	return nil
}

// EndTick finds what changed in this tick, hands each peer's packets to its
// Send, and ends the world's tick. Call it in place of [ecs.World.EndTick].
//
// The error joins an [EntityError] for each entity that could not be sent as it
// is. The component at fault keeps its last good state, and all else is unharmed.
func (s *Source) EndTick() error {
	s.columns.World.Flush()
	s.snapshot.Commit()
	s.sender.Send()
	problems, unlisted := s.snapshot.EndTick()

	var errs []error
	for _, p := range problems {
		errs = append(errs, entityError(p))
	}
	if unlisted > 0 {
		errs = append(errs, fmt.Errorf("replication: and %d more", unlisted))
	}
	return errors.Join(errs...)
}
