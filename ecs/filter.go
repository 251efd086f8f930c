package ecs

import (
	"fmt"
	"slices"
)

// Filter narrows or widens a query. A query applies all of its filters.
type Filter struct {
	kind  filterKind
	store func(*World) anyStore
	since *Tick
}

type filterKind uint8

const (
	filterNone filterKind = iota
	filterWith
	filterWithout
	filterOptional
	filterChanged
	filterIncludePaused
)

func filterOn[T any](kind filterKind, since *Tick) Filter {
	return Filter{kind: kind, since: since, store: func(w *World) anyStore { return StoreOf[T](w) }}
}

// With keeps the entities that also have a T.
func With[T any]() Filter { return filterOn[T](filterWith, nil) }

// Without keeps the entities that have no T.
func Without[T any]() Filter { return filterOn[T](filterWithout, nil) }

// Optional also keeps the entities that lack T, which must be one of the
// query's own components; their rows give nil for it. A query needs at least
// one component or filter that is required.
func Optional[T any]() Filter { return filterOn[T](filterOptional, nil) }

// ChangedSince keeps the entities whose T was added or dirtied in tick *since
// or later. The query reads the variable as it runs, so one query serves every
// tick. It tests each entity: for this tick's changes, Store.Changed is faster.
func ChangedSince[T any](since *Tick) Filter {
	if since == nil {
		panic("ecs: ChangedSince was given a nil pointer")
	}
	return filterOn[T](filterChanged, since)
}

// IncludePaused also keeps paused entities, which a query otherwise skips. A
// query that requires the Paused component does this by itself.
func IncludePaused() Filter { return Filter{kind: filterIncludePaused} }

// query is the part of a query that does not depend on its types.
type query struct {
	world         *World
	required      []anyStore // any of these can lead the loop
	tests         []filterTest
	optional      [4]bool // by position in the row
	includePaused bool
	// objections points to a number that is zero while accepts can refuse
	// nothing, so that a plain query pays one comparison for filters and pausing.
	objections *int
}

type filterTest struct {
	kind  filterKind
	store anyStore
	since *Tick
}

func newQuery(w *World, filters []Filter, row ...anyStore) query {
	q := query{world: w}
	for _, f := range filters {
		switch f.kind {
		case filterIncludePaused:
			q.includePaused = true
		case filterOptional:
			s := f.store(w)
			position := slices.Index(row, s)
			if position < 0 {
				panic(fmt.Sprintf("ecs: Optional[%v] names none of the query's components", s.valueType()))
			}
			q.optional[position] = true
			s.open() // pageNear needs a page
		case filterWith, filterWithout, filterChanged:
			q.tests = append(q.tests, filterTest{f.kind, f.store(w), f.since})
		}
	}
	for position, s := range row {
		if !q.optional[position] {
			q.required = append(q.required, s)
		}
	}
	for _, test := range q.tests {
		if test.kind != filterWithout {
			q.required = append(q.required, test.store)
		}
	}
	if len(q.required) == 0 {
		panic("ecs: a query needs a component that is not Optional")
	}
	if slices.Contains(q.required, anyStore(w.pauses)) {
		q.includePaused = true
	}
	q.objections = &w.paused
	if len(q.tests) > 0 || q.includePaused {
		q.objections = new(len(q.tests))
	}
	return q
}

// accepts reports whether e matches, given which of the row's components it has.
func (q *query) accepts(e Entity, has ...bool) bool {
	for position, present := range has {
		if !present && !q.optional[position] {
			return false
		}
	}
	if e.IsZero() {
		return false
	}
	if q.world.paused > 0 && !q.includePaused && q.world.IsPaused(e) {
		return false
	}
	for _, test := range q.tests {
		if test.kind == filterChanged {
			if !test.store.changedSince(e, *test.since) {
				return false
			}
		} else if test.store.Has(e) != (test.kind == filterWith) {
			return false
		}
	}
	return true
}
