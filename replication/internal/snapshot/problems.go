package snapshot

import (
	"errors"

	"github.com/tickwire/tickwire/ecs"
)

// The causes of a [Problem], besides a codec's own.
var (
	ErrBadTransform = errors.New("not finite, or too far from the origin")
	ErrTooLarge     = errors.New("too large to replicate")
	ErrNotDirtied   = errors.New("changed without Dirty")
)

// A Problem is something wrong with one of the server's entities. It converts to a replication.EntityError.
type Problem struct {
	Entity                      ecs.Entity
	Prototype, Component, Field string
	Err                         error
}

// ProblemWith describes a problem with an entity of a world.
func ProblemWith(w *ecs.World, e ecs.Entity, component, field string, err error) Problem {
	problem := Problem{Entity: e, Component: component, Field: field, Err: err}
	if p := w.PrototypeOf(e); p != nil {
		problem.Prototype = p.Name()
	}
	return problem
}

// maxProblems is how many problems one tick lists. The rest are counted.
const maxProblems = 16

type problems struct {
	listed   []Problem
	unlisted int
}

func (p *problems) take() (listed []Problem, unlisted int) {
	listed, unlisted = p.listed, p.unlisted
	p.listed, p.unlisted = p.listed[:0], 0
	return listed, unlisted
}

func (s *Snapshot) report(e ecs.Entity, component, field string, err error) {
	if p := &s.problems; len(p.listed) == maxProblems {
		p.unlisted++
	} else {
		p.listed = append(p.listed, ProblemWith(s.world, e, component, field, err))
	}
}
