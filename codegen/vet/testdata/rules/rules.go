// Package rules has helpers that other packages call, so that they are known through facts.
package rules

import (
	"iter"
	"log"
	"time"

	"example.com/game/mathx"
	"example.com/game/parts"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

func Heal(h *parts.Health)           { restore(h, 10) }
func restore(h *parts.Health, n int) { h.HP += n }

func HealAndSend(w *ecs.World, e ecs.Entity, h *parts.Health) {
	Heal(h)
	Touch[parts.Health](w, e)
}

func Touch[T any](w *ecs.World, e ecs.Entity) { ecs.StoreOf[T](w).Dirty(e) }

func Get[T any](w *ecs.World, e ecs.Entity) *T { return ecs.StoreOf[T](w).Get(e) }

func TryGet[T any](w *ecs.World, e ecs.Entity) (*T, bool) {
	c := Get[T](w, e)
	return c, c != nil
}

func Ensure[T any](w *ecs.World, e ecs.Entity) *T {
	store := ecs.StoreOf[T](w)
	if c := store.Mut(e); c != nil {
		return c
	}
	var zero T
	return store.Set(e, zero)
}

func Reset[T any](w *ecs.World, e ecs.Entity) {
	var zero T
	*Get[T](w, e) = zero
}

func Each[T any](w *ecs.World, visit func(ecs.Entity, *T)) {
	for e, c := range ecs.StoreOf[T](w).All() {
		visit(e, c)
	}
}

func Update[T any](w *ecs.World, e ecs.Entity, change func(*T)) {
	change(Get[T](w, e))
	Touch[T](w, e)
}

func Doors(w *ecs.World) iter.Seq2[ecs.Entity, *parts.Door] { return ecs.StoreOf[parts.Door](w).All() }

func On[C, E any](w *ecs.World, handler func(ecs.Entity, *C, *E)) {
	events.SubscribeOn(events.BusOf(w), handler)
}

func After(w *ecs.World, ticks ecs.Tick, run func(*ecs.World)) {
	w.StartTimer(ecs.TimerConfig{After: ticks, Run: run})
}

// A Table is a game's own wrapper of a store.
type Table[T any] struct{ Store *ecs.Store[T] }

func (t Table[T]) Read(e ecs.Entity) *T { return t.Store.Get(e) }
func (t Table[T]) Save(e ecs.Entity)    { t.Store.Dirty(e) }

func SpawnMob(w *ecs.World) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[parts.Health](w).Set(e, parts.Health{HP: 1})
	return e
}

func OnHit(_ ecs.Entity, h *parts.Health, hit *parts.Hit) { h.HP -= hit.Damage }

type Combat struct {
	Healths *ecs.Store[parts.Health]
	last    *parts.Health
}

func (c *Combat) OnHit(e ecs.Entity, h *parts.Health, hit *parts.Hit) {
	h.HP -= hit.Damage
	c.Healths.Dirty(e)
}

func (c *Combat) Remember(h *parts.Health) { c.last = h }

func (c *Combat) RememberHit(_ ecs.Entity, h *parts.Health, _ *parts.Hit) { c.last = h }

func Damage() int { return 2 * mathx.Roll(6) }

func Trace(name string) func() {
	start := time.Now()
	return func() { log.Print(name, time.Since(start)) }
}

var stamps []time.Time

func Stamp() { stamps = append(stamps, time.Now()) }
