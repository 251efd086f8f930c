package keep

import (
	"iter"
	"maps"
	"sync"
	"time"

	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/predict"
)

var (
	boss     *Health
	byEntity = map[ecs.Entity]*Health{}
	bossCopy Health
)

func packageVariables(healths *ecs.Store[Health], e ecs.Entity) {
	boss = healths.Get(e)        // want `^a pointer to Health is kept in the package variable boss, but is valid only until the tick ends; keep the entity, or a copy of the value$`
	boss = healths.Mut(e)        // want `package variable boss`
	byEntity[e] = healths.Get(e) // want `package variable byEntity`
	bossCopy = *healths.Get(e)
	boss = &bossCopy
	boss = new(*healths.Get(e))
}

type system struct {
	healths *ecs.Store[Health]
	mobs    *ecs.Query1[Health]

	target  *Health
	hp      *int
	row     ecs.Row1[Health]
	rows    []ecs.Row1[Health]
	seen    map[ecs.Entity]*Health
	inputs  map[ecs.Entity]*Control
	throw   *Throw
	pending []func()

	log      []string
	held     *Item
	all      iter.Seq2[ecs.Entity, *Health]
	snapshot Health
	scratch  []*Health
	index    map[ecs.Entity]*Health
	current  *Health
	grid     map[int][]*Health
	cells    [8][]*Health
}

func (s *system) fields(w *ecs.World, e ecs.Entity) {
	h := s.healths.Get(e)
	if h.Dead() {
		s.target = nil
	} else {
		s.target = h // want `a pointer to Health is kept in the field target`
	}
	s.hp = &h.HP                          // want `the field hp`
	s.target = rules.Get[Health](w, e)    // want `the field target`
	s.target = s.healths.Set(e, Health{}) // want `the field target`
	if s.seen == nil {
		s.seen = map[ecs.Entity]*Health{}
	}
	s.seen[e] = h // want `the field seen`
	for _, row := range s.mobs.All() {
		s.row = row                  // want `a row is kept in the field row`
		s.rows = append(s.rows, row) // want `a row is kept in the field rows`
		s.target = row.A()           // want `the field target`
	}
	for player, in := range predict.Inputs[Control](w) {
		s.inputs[player] = in // want `a pointer to Control`
	}
	for _, throw := range predict.Commands[Throw](w) {
		s.throw = throw // want `a pointer to Throw`
	}
	s.pending = append(s.pending, func() { println(h.HP) }) // want `the field pending`
	ecs.Singleton[system](w).target = h                     // want `the field target`
	ecs.StoreOf[Brain](w).Get(e).Target = h                 // want `the field Target`
	ecs.StoreOf[Brain](w).Set(e, Brain{Target: h})          // want `the component Brain`
}

func (s *system) collects() {
	s.seen = maps.Collect(s.healths.All()) // want `the field seen`
}

// These are values, or ordinary memory.
func (s *system) values(w *ecs.World, e ecs.Entity) {
	h := s.healths.Get(e)
	s.snapshot = *h
	s.log = h.Log
	s.held = ecs.StoreOf[Bag](w).Get(e).Held
	s.all = s.healths.All()
	s.healths = ecs.StoreOf[Health](w)
	hp := h.HP
	s.hp = &hp
	s.pending = append(s.pending, func() { println(hp) })
}

// These are emptied again, so they hold pointers for one tick only.
func (s *system) buffers() {
	s.scratch = s.scratch[:0]
	clear(s.index)
	for key := range s.grid {
		delete(s.grid, key)
	}
	for i := range s.cells {
		s.cells[i] = s.cells[i][:0]
	}
	defer func() { s.current = nil }()
	for e, h := range s.healths.All() {
		s.scratch = append(s.scratch, h)
		s.index[e] = h
		s.current = h
		s.grid[h.HP] = append(s.grid[h.HP], h)
		s.cells[h.HP] = append(s.cells[h.HP], h)
	}
}

type attack struct {
	healths *ecs.Store[Health]
	victim  *Health
}

func (a *attack) choose(e ecs.Entity) { a.victim = a.healths.Get(e) }
func (a *attack) use(h *Health)       { a.victim = h }

func newAttack(h *Health) *attack { return &attack{victim: h} }

func (s *system) shortLived(bus *events.Bus, e ecs.Entity) int {
	a := attack{healths: s.healths}
	a.choose(e)
	a.use(s.healths.Get(e))
	a.victim = s.healths.Get(e)
	b := newAttack(a.victim)
	local := map[ecs.Entity]*Health{}
	local[e] = b.victim
	events.RaiseOn(bus, e, Hit{Victim: s.healths.Get(e)})
	return local[e].HP
}

type turret struct{ target *Health }

func (t *turret) aim(healths *ecs.Store[Health], e ecs.Entity) {
	t.target = healths.Get(e) // want `the field target`
}

func (t *turret) fire(*ecs.World) {}

func addTurrets(w *ecs.World, healths *ecs.Store[Health], e ecs.Entity) {
	a := &turret{}
	a.aim(healths, e)
	_ = w.AddSystem(ecs.System{Name: "a", Run: a.fire})
	b := &turret{target: healths.Get(e)}
	_ = w.AddSystem(ecs.System{Name: "b", Run: b.fire}) // want `a function that runs later`
}

func (s *system) remember(h *Health) { s.target = h }

func (s *system) helpers(combat *rules.Combat, e ecs.Entity) {
	s.remember(s.healths.Get(e))      // want `^remember keeps a pointer to Health in the field target`
	combat.Remember(s.healths.Get(e)) // want `Remember keeps a pointer to Health in the field last`
	s.remember(&Health{})
}

func (s *system) onHit(_ ecs.Entity, h *Health, hit *Hit) {
	hit.Victim = h
	s.target = h // want `the field target`
}

func (s *system) handlers(srv *tickwire.Server, combat *rules.Combat) {
	events.SubscribeOn(srv.Bus(), s.onHit)
	events.SubscribeOn(srv.Bus(), combat.RememberHit) // want `RememberHit keeps`
	var last *Health
	events.SubscribeOn(srv.Bus(), func(_ ecs.Entity, h *Health, _ *Use) {
		last = h // want `the variable last`
	})
	srv.OnJoin(func(session *tickwire.Session) {
		tickwire.Data[turret](session).target = s.healths.Get(session.Entity()) // want `the field target`
		println(last)
	})
}

func (s *system) timers(w *ecs.World, e ecs.Entity) {
	h := s.healths.Mut(e)
	w.StartTimer(ecs.TimerConfig{After: 9, Run: func(*ecs.World) { h.HP = 0 }}) // want `a pointer to Health is kept in a function that runs later`
	rules.After(w, 9, func(*ecs.World) { h.HP = 0 })                            // want `After keeps`
	time.AfterFunc(time.Second, h.Kill)                                         // want `a function that runs later`

	hp := h.HP
	w.StartTimer(ecs.TimerConfig{After: 9, Run: func(*ecs.World) {
		h := s.healths.Mut(e)
		h.HP = hp
	}})
	events.SubscribeOn(events.BusOf(w), func(_ ecs.Entity, h *Health, _ *Hit) {
		rules.After(w, 9, func(*ecs.World) { h.HP = 0 }) // want `After keeps`
	})
}

func save(*Health) {}

func (s *system) goroutines(e ecs.Entity, out chan *Health, wg *sync.WaitGroup) {
	h := s.healths.Get(e)
	go save(h)                    // want `a pointer to Health is kept in a goroutine`
	go func() { println(h.HP) }() // want `a goroutine`
	go h.Dead()                   // want `a goroutine`
	wg.Go(func() { save(h) })     // want `a goroutine`
	out <- h                      // want `a channel`

	snapshot := *h
	go save(&snapshot)
	go func(hp int) { println(hp) }(h.HP)
}

// Other goroutines may read a world while its own waits for them.
func (s *system) parallel() {
	var wg sync.WaitGroup
	for _, h := range s.healths.All() {
		wg.Add(1)
		go func() {
			defer wg.Done()
			save(h)
		}()
		wg.Go(func() { save(h) })
	}
	wg.Wait()
}

type poll struct{}

func (poll) TickwireReply(*poll) {}

func askers(bus *events.Bus, healths *ecs.Store[Health], e ecs.Entity) {
	h := healths.Mut(e)
	events.AskClient(bus, 1, poll{}, func(*poll, error) { h.HP = 0 }) // want `a pointer to Health is kept`
	events.AskClient(bus, 1, poll{}, func(*poll, error) { healths.Mut(e).HP = 0 })
}
