package ecs_test

import (
	"iter"

	"github.com/tickwire/tickwire/ecs"
)

// modelQuery says what a query should find, and adapts its rows to the model.
type modelQuery[R any] struct {
	all     iter.Seq2[ecs.Entity, R]
	matches func(ecs.Entity) bool
	row     func(R) []*int // by kind, from 0
	mutate  func(R) *int   // dirties kind 0
}

func (m *machine) addQueries() {
	w := m.world
	active := func(e ecs.Entity, kinds ...int) bool {
		for _, k := range kinds {
			if !m.has(e, k) {
				return false
			}
		}
		return !m.paused(e)
	}
	one := func(matches func(ecs.Entity) bool, filters ...ecs.Filter) {
		addQuery(m, modelQuery[ecs.Row1[red]]{
			all: ecs.NewQuery1[red](w, filters...).All(), matches: matches,
			row:    func(r ecs.Row1[red]) []*int { return []*int{(*int)(r.A())} },
			mutate: func(r ecs.Row1[red]) *int { return (*int)(r.MutA()) },
		})
	}
	two := func(matches func(ecs.Entity) bool, filters ...ecs.Filter) {
		type row = ecs.Row2[red, green]
		addQuery(m, modelQuery[row]{
			all: ecs.NewQuery2[red, green](w, filters...).All(), matches: matches,
			row:    func(r row) []*int { return []*int{(*int)(r.A()), (*int)(r.B())} },
			mutate: func(r row) *int { return (*int)(r.MutA()) },
		})
	}
	one(func(e ecs.Entity) bool { return active(e, 0) })
	one(func(e ecs.Entity) bool { return m.has(e, 0) }, ecs.IncludePaused())
	one(func(e ecs.Entity) bool { return active(e, 3) }, ecs.Optional[red](), ecs.With[gold]())
	two(func(e ecs.Entity) bool { return active(e, 0, 1) })
	two(func(e ecs.Entity) bool { return active(e, 0) }, ecs.Optional[green]())
	two(func(e ecs.Entity) bool { return active(e, 1) }, ecs.Optional[red]())
	two(func(e ecs.Entity) bool { return active(e, 0, 1, 3) && !m.has(e, 2) }, ecs.With[gold](), ecs.Without[blue]())
	two(func(e ecs.Entity) bool { return active(e, 0, 1, 2) && m.live[e].changedAt[2] >= m.since },
		ecs.ChangedSince[blue](&m.since))

	type row3 = ecs.Row3[red, green, blue]
	addQuery(m, modelQuery[row3]{
		all:     ecs.NewQuery3[red, green, blue](w).All(),
		matches: func(e ecs.Entity) bool { return active(e, 0, 1, 2) },
		row:     func(r row3) []*int { return []*int{(*int)(r.A()), (*int)(r.B()), (*int)(r.C())} },
		mutate:  func(r row3) *int { return (*int)(r.MutA()) },
	})
	type row4 = ecs.Row4[red, green, blue, gold]
	addQuery(m, modelQuery[row4]{
		all:     ecs.NewQuery4[red, green, blue, gold](w, ecs.Optional[blue]()).All(),
		matches: func(e ecs.Entity) bool { return active(e, 0, 1, 3) },
		row:     func(r row4) []*int { return []*int{(*int)(r.A()), (*int)(r.B()), (*int)(r.C()), (*int)(r.D())} },
		mutate:  func(r row4) *int { return (*int)(r.MutA()) },
	})
}

func addQuery[R any](m *machine, q modelQuery[R]) {
	m.queries = append(m.queries, func() {
		if m.depth == 0 {
			m.since = m.world.Tick() + 1 - ecs.Tick(m.random.IntN(min(4, int(m.world.Tick()))))
		}
		// An entity is owed a visit while it matches and keeps the same cells.
		owed := map[ecs.Entity][kinds]*int{}
		for e := range m.live {
			if q.matches(e) {
				owed[e] = m.cells(e)
			}
		}
		release := func() {
			for e, cells := range owed {
				if !q.matches(e) || m.cells(e) != cells {
					delete(owed, e)
				}
			}
		}
		m.watchers = append(m.watchers, release)
		seen := map[ecs.Entity]bool{}
		for e, row := range q.all {
			m.check(q.matches(e), "a query yielded what does not match", e)
			m.check(!seen[e], "a query yielded an entity twice", e)
			seen[e] = true
			delete(owed, e)
			for k, p := range q.row(row) {
				m.check(p == m.kinds[k].get(e), "a row's component", e)
			}
			if m.random.IntN(4) == 0 {
				if p := q.mutate(row); p != nil {
					*p = m.random.Int()
					m.wrote(e, 0, p)
				}
			}
			m.nested()
		}
		m.watchers = m.watchers[:len(m.watchers)-1]
		for e := range owed {
			m.check(false, "a query missed an entity", e)
		}
	})
}

func (m *machine) cells(e ecs.Entity) (cells [kinds]*int) {
	for k, kind := range m.kinds {
		cells[k] = kind.get(e)
	}
	return cells
}
