package dirty

import (
	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

// A system or a handler is a function of its own, whatever the code around it dirties.
func host(srv *tickwire.Server, p *ecs.Prototype) error {
	w := srv.World()
	healths, doors := ecs.StoreOf[Health](w), ecs.StoreOf[Door](w)
	healths.Set(srv.Session(1).Entity(), Health{})
	srv.OnJoin(func(s *tickwire.Session) { doors.Set(s.Entity(), Door{}) })
	srv.OnLeave(func(s *tickwire.Session, _ error) {
		healths.Get(s.Entity()).HP = 0 // want `Health.HP`
	})
	events.Receive(srv.Bus(), func(_ events.SessionID, use *Use) {
		doors.Get(use.Target).Open = true // want `Door.Open`
	})
	w.StartTimer(ecs.TimerConfig{Every: 30, Run: func(*ecs.World) {
		w.SpawnFrom(p)
		for _, h := range healths.All() {
			h.HP++ // want `Health.HP`
		}
	}})

	send := func(e ecs.Entity) { doors.Dirty(e) }
	open := func(e ecs.Entity) { doors.Get(e).Open = true }
	decay := func(*ecs.World) {
		for _, h := range healths.All() {
			h.HP-- // want `Health.HP`
		}
	}
	if err := w.AddSystem(ecs.System{Name: "decay", Run: decay}); err != nil {
		return err
	}
	return w.AddSystem(ecs.System{Name: "doors", Side: ecs.ServerSide, Run: func(*ecs.World) {
		for e, d := range doors.All() {
			d.Bolted = false
			open(e)
			send(e)
		}
	}})
}

func newRegen(w *ecs.World, boss ecs.Entity) func(*ecs.World) {
	healths := ecs.StoreOf[Health](w)
	healths.Set(boss, Health{})
	return func(*ecs.World) {
		healths.Get(boss).HP++ // want `Health.HP`
	}
}

func within(w *ecs.World, run func(*ecs.World)) { run(w) }

func (g *game) runsAtOnce(e ecs.Entity) {
	within(g.w, func(*ecs.World) { g.doors.Get(e).Open = true })
	func() { g.doors.Get(e).Bolted = true }()
	g.doors.Dirty(e)
}

func (g *game) onHit(_ ecs.Entity, h *Health, hit *Hit) {
	hit.Damage /= 2
	h.LastHit = g.w.Tick()
	h.HP -= hit.Damage // want `Health.HP .* call Dirty on its store$`
}

func onUse(_ ecs.Entity, l *Lamp, _ *Use) {
	l.Toggle() // want `Toggle changes Lamp.On`
}

func (g *game) subscribe(bus *events.Bus, combat *rules.Combat) {
	events.SubscribeOn(bus, g.onHit)
	events.SubscribeOn(bus, g.onHit, events.Priority(1))
	events.SubscribeOn[Lamp, Use](bus, onUse)
	events.SubscribeOn(bus, rules.OnHit) // want `^OnHit changes Health.HP without Dirty, so it will not be sent; call Dirty on its store in that function$`
	events.SubscribeOn(bus, combat.OnHit)
	events.SubscribeOn(bus, func(e ecs.Entity, d *Door, _ *Use) {
		d.Open = true
		g.doors.Dirty(e)
	})
	events.SubscribeOn(bus, func(_ ecs.Entity, d *Door, _ *Hit) {
		d.Open = true // want `Door.Open`
	})
	rules.On(g.w, func(_ ecs.Entity, d *Door, _ *Hit) {
		d.Bolted = true // want `Door.Bolted`
	})

	events.SubscribeOn(bus, func(_ ecs.Entity, h *Health, _ *events.Added) { h.HP = 10 })
	events.SubscribeOn(bus, func(_ ecs.Entity, h *Health, _ *events.Removing) { h.HP = 0 })
	events.SubscribeOn(bus, func(_ ecs.Entity, h *Health, _ *events.Deleting) { h.HP = 0 })
	events.SubscribeOn(bus, func(_ ecs.Entity, t *ecs.Transform, _ *events.Reparented) { t.Angle = 0 })
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Brain, _ *events.Removing) {
		g.lamps.Get(e).On = false // want `Lamp.On`
	})
}

// A client sends no component, so what it writes for itself needs no Dirty.
func (g *game) fade(e ecs.Entity) { g.lamps.Get(e).Colour = "grey" }

func (g *game) animate(*ecs.World) {
	for e, row := range g.mobs.All() {
		row.A().Angle += 0.1
		g.fade(e)
	}
}

func (g *game) addClientParts(bus *events.Bus) error {
	events.SubscribeOn(bus, func(_ ecs.Entity, r *Radar, s *replication.ComponentHandleState[Blips]) { r.Range = s.State.Range })
	events.SubscribeOn(bus, func(_ ecs.Entity, h *Health, _ *replication.StateApplied[Health]) { h.HP = max(h.HP, 0) })
	events.Subscribe(bus, func(ev *replication.Entered) { g.places.Get(ev.Entity).Angle = 0 })
	events.Receive(bus, func(_ events.SessionID, f *Flash) { g.lamps.Get(f.At).On = true })
	return g.w.AddSystem(ecs.System{Name: "animate", Side: ecs.ClientSide, Run: g.animate})
}

type screen struct{ places *ecs.Store[ecs.Transform] }

func (s *screen) drag(e ecs.Entity) { s.places.Get(e).Pos.X++ }

func blink(w *ecs.World) {
	for _, l := range ecs.StoreOf[Lamp](w).All() {
		l.Toggle()
	}
}

func play(client *tickwire.Client) *screen {
	w := client.World()
	ecs.StoreOf[Door](w).Get(client.Entity()).Open = true
	rules.Get[Door](w, client.Entity()).Open = true
	for _, row := range ecs.NewQuery1[Health](w).All() {
		row.A().HP = 0
	}
	blink(w)
	events.SubscribeOn(client.Bus(), func(_ ecs.Entity, d *Door, _ *Use) { d.Open = true })
	return &screen{places: ecs.StoreOf[ecs.Transform](w)}
}
