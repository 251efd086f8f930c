package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

const (
	tickRate = 30
	// clientRate is the bytes a second that a client asks for by default.
	clientRate = 100_000

	maxClients  = 20_000
	maxEntities = 10_000_000
	maxLag      = 2 * time.Second
)

// A workload is a world, and what happens in it on each tick.
type workload struct {
	register func(*replication.Registry)
	clients  int
	entities int // zero if -entities doesn't apply
	takesMap bool
	// everyoneDecodes makes every client a full one, and measures how stale their copies get.
	everyoneDecodes bool
	// weighsMoves measures the bytes of a move.
	weighsMoves bool
	chunks      pvs.Config
	build       func(w *ecs.World, o options) (*scene, error)
}

type options struct {
	clients, entities, workers, ticks int
	lag                               time.Duration
	loss                              float64
	mapFile                           string
}

// A scene is a workload, built.
type scene struct {
	players []ecs.Entity // one for each client
	reach   float64
	// plan decides a tick's changes, and is not timed. Play makes them, and is.
	plan, play func()
	// baseline, if there is one, plays a tick its own way, and returns the time that took.
	baseline func() (time.Duration, error)
}

func (w workload) benchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	var o options
	flags.IntVar(&o.clients, "clients", w.clients, "number of clients")
	flags.IntVar(&o.workers, "workers", 1, "goroutines that build packets")
	flags.IntVar(&o.ticks, "ticks", 300, "ticks to measure, after the warm-up")
	flags.DurationVar(&o.lag, "lag", 0, "added round trip")
	flags.Float64Var(&o.loss, "loss", 0, "percentage of packets lost each way")
	if w.entities != 0 {
		flags.IntVar(&o.entities, "entities", w.entities, "size of the world, whose area grows with it")
	}
	if w.takesMap {
		flags.StringVar(&o.mapFile, "map", "", "a uid,proto,parent,x,y CSV `file`; by default a station is generated")
	}
	return func(ctx context.Context) (report, error) {
		if err := w.check(o); err != nil {
			return nil, fmt.Errorf("%w: %w", errUsage, err)
		}
		return w.measure(ctx, o)
	}
}

func (w workload) check(o options) error {
	switch {
	case o.clients < 1 || o.clients > maxClients:
		return fmt.Errorf("-clients must be from 1 to %d", maxClients)
	case w.entities != 0 && (o.entities < o.clients || o.entities > maxEntities):
		return fmt.Errorf("-entities must be from the number of clients to %d", maxEntities)
	case o.workers < 1 || o.ticks < 1:
		return errors.New("-workers and -ticks must be at least 1")
	case o.lag < 0 || o.lag > maxLag:
		return fmt.Errorf("-lag must be from 0 to %v", maxLag)
	case !(o.loss >= 0 && o.loss <= 90):
		return errors.New("-loss must be from 0 to 90")
	}
	return nil
}
