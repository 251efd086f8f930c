package ecs

import (
	"fmt"
	"slices"
	"strings"
)

// Side says where a system runs.
type Side uint8

// The sides.
const (
	Shared     Side = iota // on the server and on clients
	ServerSide             // on the server only
	ClientSide             // on clients only
)

// System is a function that runs once a tick.
type System struct {
	// Name is unique in a world. It appears in errors and profiles.
	Name string
	Side Side
	// Before and After name the systems that this one must precede and follow.
	// A name that no system has is ignored until one has it, so a system can
	// order itself against a package that a game may leave out.
	Before, After []string
	Run           func(*World)
}

// schedule holds a world's systems. Adding one appends to ordered or replaces
// it, so a run in progress is not disturbed.
type schedule struct {
	added   []System
	ordered []System
	// names has those of the systems, and mentioned those in their Before and After.
	names, mentioned map[string]bool
}

// AddSystem adds a system, which takes part from the next RunSystems on.
// Systems run in the order in which they were added, except that each is
// preceded by those that must come before it.
//
// It fails with ErrInvalid, ErrDuplicate or ErrCycle, and then adds nothing.
func (w *World) AddSystem(s System) error {
	switch {
	case s.Name == "":
		return fmt.Errorf("%w: a system needs a Name", ErrInvalid)
	case s.Run == nil:
		return fmt.Errorf("%w: system %q has no Run function", ErrInvalid, s.Name)
	case s.Side > ClientSide:
		return fmt.Errorf("%w: system %q has the unknown side %d", ErrInvalid, s.Name, s.Side)
	case w.schedule.names[s.Name]:
		return fmt.Errorf("%w: there is already a system named %q", ErrDuplicate, s.Name)
	}
	s.Before, s.After = slices.Clone(s.Before), slices.Clone(s.After)
	return w.schedule.add(s)
}

func (c *schedule) add(s System) error {
	added := append(c.added, s)
	if len(s.Before) == 0 && !c.mentioned[s.Name] && !slices.Contains(s.After, s.Name) {
		c.ordered = append(c.ordered, s) // nothing has to follow it
	} else {
		ordered, err := orderSystems(added)
		if err != nil {
			return err
		}
		c.ordered = ordered
	}
	if c.names == nil {
		c.names, c.mentioned = map[string]bool{}, map[string]bool{}
	}
	c.added, c.names[s.Name] = added, true
	for _, name := range slices.Concat(s.Before, s.After) {
		c.mentioned[name] = true
	}
	return nil
}

// RunSystems runs the timers that are due, and then, in order, the shared
// systems and those of the given side. Given Shared, it runs only the shared
// systems and no timers, which is what replaying a tick needs.
//
// A panic ends the run and is returned as a *PanicError, unless OnPanic is set.
func (w *World) RunSystems(side Side) error { return w.runSystems(side, true) }

func (w *World) runSystems(side Side, withShared bool) error {
	systems := w.schedule.ordered
	defer w.setShared(w.watcher.shared)
	if side != Shared {
		w.setShared(false)
		if err := w.runTimers(); err != nil {
			return err
		}
	}
	for i := range systems {
		if s := &systems[i]; s.Side == Shared && withShared || s.Side == side {
			w.setShared(s.Side == Shared)
			if err := w.runSystem(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *World) runSystem(s *System) error {
	// A profiler that s itself installs must not see a finish without a start.
	finished := w.hooks.finished
	for _, hook := range w.hooks.starting {
		hook(s.Name)
	}
	err := w.Protect(s.Name, func() { s.Run(w) })
	for _, hook := range finished {
		hook(s.Name)
	}
	return err
}

// orderSystems sorts depth first, which keeps unrelated systems in order and
// has the whole of a cycle on its path when it meets one.
func orderSystems(systems []System) ([]System, error) {
	earlier := predecessors(systems)
	ordered := make([]System, 0, len(systems))
	placed := make([]bool, len(systems))
	var path []int

	var place func(i int) error
	place = func(i int) error {
		if placed[i] {
			return nil
		}
		if start := slices.Index(path, i); start >= 0 {
			names := []string{systems[i].Name}
			for _, j := range slices.Backward(path[start:]) {
				names = append(names, systems[j].Name)
			}
			return fmt.Errorf("%w in the order of systems: %s", ErrCycle, strings.Join(names, " before "))
		}
		path = append(path, i)
		for _, j := range earlier[i] {
			if err := place(j); err != nil {
				return err
			}
		}
		path = path[:len(path)-1]
		placed[i] = true
		ordered = append(ordered, systems[i])
		return nil
	}
	for i := range systems {
		if err := place(i); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// predecessors lists, for each system, those that must run before it.
func predecessors(systems []System) [][]int {
	byName := make(map[string]int, len(systems))
	for i, s := range systems {
		byName[s.Name] = i
	}
	earlier := make([][]int, len(systems))
	for i, s := range systems {
		for _, name := range s.After {
			if j, ok := byName[name]; ok {
				earlier[i] = append(earlier[i], j)
			}
		}
		for _, name := range s.Before {
			if j, ok := byName[name]; ok {
				earlier[j] = append(earlier[j], i)
			}
		}
	}
	for _, list := range earlier {
		slices.Sort(list)
	}
	return earlier
}
