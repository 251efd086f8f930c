// Package transcode turns the values that one build of a game has encoded into those of another.
//
// Package manifest says whether two builds can be mapped. A [Mapping] then says which of their types go together,
// a [Plan] how to get from one shape to another, and a [Transcoder] does that to the bytes. No Go type plays a part.
package transcode

import "github.com/tickwire/tickwire/internal/manifest"

// A Plan says how a value of one shape becomes one of another. It never changes, and goroutines may share it.
type Plan struct {
	from, to  *manifest.Shape
	key, elem *Plan
	// members has a plan for each member of the struct that is read, or nil for one that is skipped.
	members []*Plan
	// sources has, for each member of the struct that is written, the place of the one that it comes from, or -1.
	sources []int
}

// NewPlan returns the plan for two shapes in which [manifest.Compare] finds nothing to refuse.
func NewPlan(from, to *manifest.Shape) *Plan { return planner{}.plan(from, to) }

type shapePair [2]*manifest.Shape

// A planner remembers its plans, so that those of recursive types lead back to themselves.
type planner map[shapePair]*Plan

func (known planner) plan(from, to *manifest.Shape) *Plan {
	if p := known[shapePair{from, to}]; p != nil || from == nil {
		return p
	}
	p := &Plan{from: from, to: to, sources: manifest.Match(to.Members, from.Members), members: make([]*Plan, len(from.Members))}
	known[shapePair{from, to}] = p
	p.key, p.elem = known.plan(from.Key, to.Key), known.plan(from.Elem, to.Elem)
	for i, source := range p.sources {
		if source >= 0 {
			p.members[source] = known.plan(from.Members[source].Shape, to.Members[i].Shape)
		}
	}
	return p
}

// WithStepsOf returns a shape as own is, but whose floats are rounded as another build
// rounds them. Those that the other lacks are not rounded, and it lacks all if it is nil.
func WithStepsOf(own, other *manifest.Shape) *manifest.Shape {
	return aligner{keepsOwn: true, known: map[shapePair]*manifest.Shape{}}.align(own, other)
}

// SharedWith is [WithStepsOf], less the members that the other build lacks.
func SharedWith(own, other *manifest.Shape) *manifest.Shape {
	return aligner{known: map[shapePair]*manifest.Shape{}}.align(own, other)
}

type aligner struct {
	keepsOwn bool
	known    map[shapePair]*manifest.Shape
}

func (a aligner) align(own, other *manifest.Shape) *manifest.Shape {
	pair := shapePair{own, other}
	if s := a.known[pair]; s != nil || own == nil {
		return s
	}
	if other == nil {
		other = &manifest.Shape{}
	}
	s := new(*own)
	a.known[pair] = s
	s.Step, s.Members = other.Step, nil
	s.Key, s.Elem = a.align(own.Key, other.Key), a.align(own.Elem, other.Elem)
	for i, place := range manifest.Match(own.Members, other.Members) {
		m := own.Members[i]
		switch {
		case place >= 0:
			m.Shape = a.align(m.Shape, other.Members[place].Shape)
		case a.keepsOwn:
			m.Shape = a.align(m.Shape, nil)
		default:
			continue
		}
		s.Members = append(s.Members, m)
	}
	return s
}
