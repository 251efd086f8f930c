package fixes

import (
	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

func getters(w *ecs.World, a, b ecs.Entity, first bool) {
	doors := ecs.StoreOf[Door](w)
	doors.Get(a).Open = true // want `Door.Open`

	h := ecs.StoreOf[Health](w).Get(a)
	h.HP = 1      // want `Health.HP`
	rules.Heal(h) // want `Health.HP`

	d := doors.Get(a)
	if !first {
		d = doors.Get(b)
	}
	d.Bolted = true // want `Door.Bolted`

	for _, row := range ecs.NewQuery2[ecs.Transform, Lamp](w).All() {
		row.A().Pos = row.A().Pos.Scale(2) // want `Transform.Pos`
		row.B().Toggle()                   // want `Lamp.On`
	}
}

type system struct{ doors *ecs.Store[Door] }

func (s *system) loops(w *ecs.World) {
	for e, d := range s.doors.All() {
		if d.Timer == 0 {
			d.Open = false  // want `Door.Open`
			d.Bolted = true // want `Door.Bolted`
			continue
		}
		switch {
		case d.Timer > 9:
			d.Open = true // want `Door.Open`
		}
		println(e.Index())
	}
	for mob, h := range ecs.StoreOf[Health](w).All() {
		h.Hurt(int(mob.Index())) // want `Health.HP`
	}
}

func (s *system) onUse(e ecs.Entity, d *Door, _ *Use) {
	d.Open = true // want `Door.Open`
}

func (s *system) subscribe(w *ecs.World) {
	bus, healths := events.BusOf(w), ecs.StoreOf[Health](w)
	events.SubscribeOn(bus, s.onUse)
	events.SubscribeOn(bus, func(e ecs.Entity, h *Health, hit *Hit) { h.HP -= hit.Damage }) // want `Health.HP`
	println(healths.Len())
}

// None of these has a single right edit.
func (s *system) noFix(w *ecs.World, other *ecs.Store[Door]) {
	for _, d := range s.doors.All() {
		d.Open = true // want `Door.Open`
	}
	for e, d := range s.doors.All() {
		for e := range w.Children(e) {
			d.Open = w.Alive(e) // want `Door.Open`
		}
	}
	var last *Door
	for e, d := range s.doors.All() {
		if w.Alive(e) {
			last = d
		}
		last.Open = true // want `Door.Open`
	}
	events.SubscribeOn(events.BusOf(w), func(e ecs.Entity, d *Door, _ *Hit) {
		d.Open = true // want `Door.Open`
	})
}
