package ecs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// Four component types that share an underlying type, so that the model can
// hold any of them as an int.
type (
	red   int
	green int
	blue  int
	gold  int
)

const kinds = 4

// kind is a store with its type erased.
type kind struct {
	id      ecs.ComponentID
	set     func(ecs.Entity, int) *int
	get     func(ecs.Entity) *int
	mut     func(ecs.Entity) *int
	remove  func(ecs.Entity) bool
	all     func() map[ecs.Entity]int
	changed func() map[ecs.Entity]int
	drain   func() map[ecs.Entity]int
	size    func() int
}

// modelEntity is what the plain model knows of a live entity.
type modelEntity struct {
	values    map[int]int
	changedAt map[int]ecs.Tick
	parent    ecs.Entity
	children  []ecs.Entity
	paused    bool
	queued    bool
}

// machine applies random operations to a world and to the model.
type machine struct {
	t      *testing.T
	random *rand.Rand
	world  *ecs.World
	bus    *events.Bus
	kinds  [kinds]kind

	live      map[ecs.Entity]*modelEntity
	handles   []ecs.Entity // every one given out, so many are stale
	reserved  map[ecs.Entity]bool
	undrained [kinds]map[ecs.Entity]bool
	pointers  map[*int]int // every pointer taken in this tick, and what it must show

	depth    int // of operations inside queries and handlers
	since    ecs.Tick
	queries  []func()
	watchers []func() // the running queries, told of each nested operation
}

type poke struct{}

func newMachine(t *testing.T, seed uint64) *machine {
	w := ecs.NewWorld()
	m := &machine{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), world: w, bus: events.BusOf(w),
		live: map[ecs.Entity]*modelEntity{}, reserved: map[ecs.Entity]bool{}, pointers: map[*int]int{},
		handles: []ecs.Entity{{}, ecs.EntityAt(0, 1), ecs.EntityAt(1<<32-1, 1), ecs.EntityAt(3, 0)},
	}
	addKind(m, 0, func(p *red) *int { return (*int)(p) })
	addKind(m, 1, func(p *green) *int { return (*int)(p) })
	addKind(m, 2, func(p *blue) *int { return (*int)(p) })
	addKind(m, 3, func(p *gold) *int { return (*int)(p) })
	m.addQueries()
	return m
}

func addKind[T ~int](m *machine, k int, plain func(*T) *int) {
	s := ecs.StoreOf[T](m.world)
	collect := func(seq func(func(ecs.Entity, *T) bool)) map[ecs.Entity]int {
		got := map[ecs.Entity]int{}
		for e, v := range seq {
			got[e] = int(*v)
		}
		return got
	}
	var cursor ecs.Cursor
	m.undrained[k] = map[ecs.Entity]bool{}
	m.kinds[k] = kind{
		id:      s.ID(),
		set:     func(e ecs.Entity, v int) *int { return plain(s.Set(e, T(v))) },
		get:     func(e ecs.Entity) *int { return plain(s.Get(e)) },
		mut:     func(e ecs.Entity) *int { return plain(s.Mut(e)) },
		remove:  s.Remove,
		size:    s.Len,
		all:     func() map[ecs.Entity]int { return collect(s.All()) },
		changed: func() map[ecs.Entity]int { return collect(s.Changed()) },
		drain:   func() map[ecs.Entity]int { return collect(s.Drain(&cursor)) },
	}
	events.SubscribeOn(m.bus, func(e ecs.Entity, c *T, _ *poke) {
		require.Equal(m.t, m.live[e].values[k], int(*c))
		m.nested()
	})
}

// check is require.True without the cost of formatting when all is well.
func (m *machine) check(ok bool, what string, e ecs.Entity) {
	if !ok {
		require.FailNow(m.t, "the world and the model differ", "%s, for %v at tick %d", what, e, m.world.Tick())
	}
}

func (m *machine) pick() ecs.Entity {
	if recent := 40; len(m.handles) > recent && m.random.IntN(3) > 0 {
		return m.handles[len(m.handles)-1-m.random.IntN(recent)]
	}
	return m.handles[m.random.IntN(len(m.handles))]
}

func (m *machine) nested() {
	if m.depth < 2 && m.random.IntN(6) == 0 {
		m.depth++
		m.step()
		m.depth--
		for _, watcher := range m.watchers {
			watcher()
		}
	}
}

func (m *machine) step() {
	e, k := m.pick(), m.random.IntN(kinds)
	switch n := m.random.IntN(100); {
	case n < 12:
		e = m.spawn()
		for k := range m.random.IntN(kinds + 1) {
			m.set(e, k)
		}
	case n < 35:
		m.set(e, k)
	case n < 47:
		m.mutate(e, k)
	case n < 57:
		m.remove(e, k)
	case n < 63:
		m.check(m.world.Delete(e) == m.forget(e), "Delete", e)
	case n < 65:
		m.queueDelete(e)
	case n < 69:
		m.suspendOrRevive(e)
	case n < 79:
		m.reparent(e, m.pick())
	case n < 81:
		m.togglePause(e)
	case n < 84:
		m.drain(k)
	case n < 95:
		events.RaiseOn(m.bus, e, poke{})
	case m.depth < 2:
		m.queries[m.random.IntN(len(m.queries))]()
	}
}

func (m *machine) admit(e ecs.Entity) {
	m.live[e] = &modelEntity{values: map[int]int{}, changedAt: map[int]ecs.Tick{}}
}

func (m *machine) spawn() ecs.Entity {
	e := m.world.Spawn()
	m.check(!slices.Contains(m.handles, e), "a handle was given out twice", e)
	m.handles = append(m.handles, e)
	m.admit(e)
	return e
}

func (m *machine) has(e ecs.Entity, k int) bool {
	if m.live[e] == nil {
		return false
	}
	_, ok := m.live[e].values[k]
	return ok
}

func (m *machine) wrote(e ecs.Entity, k int, p *int) {
	m.live[e].values[k], m.live[e].changedAt[k] = *p, m.world.Tick()
	m.undrained[k][e] = true
	m.pointers[p] = *p
}

func (m *machine) set(e ecs.Entity, k int) {
	v := m.random.Int()
	p := m.kinds[k].set(e, v)
	m.check((p != nil) == (m.live[e] != nil), "Set", e)
	if p != nil {
		m.check(*p == v, "the value that was set", e)
		m.wrote(e, k, p)
	}
}

func (m *machine) mutate(e ecs.Entity, k int) {
	p := m.kinds[k].mut(e)
	m.check((p != nil) == m.has(e, k), "Mut", e)
	if p != nil {
		*p = m.random.Int()
		m.wrote(e, k, p)
	}
}

func (m *machine) remove(e ecs.Entity, k int) {
	m.check(m.kinds[k].remove(e) == m.has(e, k), "Remove", e)
	if m.live[e] != nil {
		delete(m.live[e].values, k)
	}
}

// forget deletes a subtree from the model.
func (m *machine) forget(e ecs.Entity) bool {
	me := m.live[e]
	if me == nil {
		return false
	}
	for len(me.children) > 0 {
		m.forget(me.children[0])
	}
	m.detach(e)
	delete(m.live, e)
	return true
}

func (m *machine) detach(e ecs.Entity) {
	if parent := m.live[m.live[e].parent]; parent != nil {
		parent.children = slices.DeleteFunc(parent.children, func(c ecs.Entity) bool { return c == e })
	}
}

func (m *machine) queueDelete(e ecs.Entity) {
	me := m.live[e]
	m.check(m.world.QueueDelete(e) == (me != nil && !me.queued), "QueueDelete", e)
	if me != nil {
		me.queued = true
	}
}

func (m *machine) suspendOrRevive(e ecs.Entity) {
	switch m.random.IntN(4) {
	case 0:
		m.world.Suspend(e)
		if m.forget(e) {
			m.reserved[e] = true
		}
	case 1:
		m.world.Release(e)
		delete(m.reserved, e)
	default:
		m.world.Revive(e)
		if m.reserved[e] {
			delete(m.reserved, e)
			m.admit(e)
		}
	}
}

func (m *machine) reparent(e, parent ecs.Entity) {
	var want error
	for a := parent; m.live[a] != nil; a = m.live[a].parent {
		if a == e {
			want = ecs.ErrCycle
		}
	}
	if m.live[e] == nil || !parent.IsZero() && m.live[parent] == nil {
		want = ecs.ErrNotAlive
	}
	require.ErrorIs(m.t, m.world.SetParent(e, parent), want)
	if want != nil || m.live[e].parent == parent {
		return
	}
	m.detach(e)
	m.live[e].parent = parent
	if p := m.live[parent]; p != nil {
		p.children = append(p.children, e)
	}
}

func (m *machine) togglePause(e ecs.Entity) {
	pauses := ecs.StoreOf[ecs.Paused](m.world)
	if me := m.live[e]; me != nil {
		me.paused = !me.paused
		if me.paused {
			pauses.Set(e, ecs.Paused{})
		} else {
			pauses.Remove(e)
		}
	}
}

func (m *machine) paused(e ecs.Entity) bool {
	me := m.live[e]
	return me != nil && (me.paused || m.paused(me.parent))
}

// valuesWhere returns the model's components of one kind that pass a test.
func (m *machine) valuesWhere(k int, keep func(ecs.Entity) bool) map[ecs.Entity]int {
	want := map[ecs.Entity]int{}
	for e, me := range m.live {
		if v, ok := me.values[k]; ok && keep(e) {
			want[e] = v
		}
	}
	return want
}

func (m *machine) drain(k int) {
	want := m.valuesWhere(k, func(e ecs.Entity) bool { return m.undrained[k][e] })
	require.Equal(m.t, want, m.kinds[k].drain(), "Drain")
	clear(m.undrained[k])
}

func (m *machine) compare() {
	w := m.world
	require.Equal(m.t, len(m.live), w.Len())
	require.Len(m.t, slices.Collect(w.Entities()), len(m.live))
	for k, kind := range m.kinds {
		all := m.valuesWhere(k, func(ecs.Entity) bool { return true })
		require.Equal(m.t, all, kind.all(), "All")
		require.Equal(m.t, len(all), kind.size(), "Len")
		changed := m.valuesWhere(k, func(e ecs.Entity) bool { return m.live[e].changedAt[k] == w.Tick() })
		require.Equal(m.t, changed, kind.changed(), "Changed")
	}
	for _, e := range m.handles {
		me := m.live[e]
		m.check(w.Alive(e) == (me != nil), "Alive", e)
		m.check(w.IsPaused(e) == m.paused(e), "IsPaused", e)
		if me == nil {
			me = &modelEntity{}
		}
		m.check(w.Parent(e) == me.parent, "Parent", e)
		m.check(slices.Equal(slices.Collect(w.Children(e)), me.children), "Children", e)
		ids := slices.Collect(w.ComponentIDs(e))
		for k, kind := range m.kinds {
			p := kind.get(e)
			m.check((p != nil) == m.has(e, k) && (p == nil || *p == me.values[k]), "Get", e)
			m.check(slices.Contains(ids, kind.id) == m.has(e, k), "ComponentIDs", e)
		}
	}
	for p, want := range m.pointers {
		m.check(*p == want, "a pointer from earlier in the tick", ecs.Entity{})
	}
}

func (m *machine) endTick() {
	m.world.EndTick()
	for e, me := range maps.Clone(m.live) {
		if me.queued {
			m.forget(e)
		}
	}
	clear(m.pointers)
	for k := range kinds {
		clear(m.undrained[k])
	}
}

func TestRandomOperationsMatchAPlainModel(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newMachine(t, seed)
			// With high indices, stores start in their maps and later move out.
			for range seed % 3 * 300 {
				m.world.Reserve()
			}
			for range 25 {
				for range m.random.IntN(120) {
					m.step()
				}
				m.compare()
				m.endTick()
				m.compare()
			}
			require.Greater(t, len(m.live), 10, "the run did too little to prove anything")
		})
	}
}
