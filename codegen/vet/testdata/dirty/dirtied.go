package dirty

import (
	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/events"
)

func (g *game) dirtiesAfter(e ecs.Entity) {
	g.doors.Get(e).Open = true
	g.doors.Dirty(e)
}

func (g *game) dirtiesBefore(e ecs.Entity) {
	g.doors.Mut(e).Open = true
	g.doors.Get(e).Bolted = false
}

func (g *game) defersDirty(e ecs.Entity) {
	defer g.doors.Dirty(e)
	defer func() { g.healths.Dirty(e) }()
	g.doors.Get(e).Open = true
	g.healths.Get(e).Hurt(1)
}

func (g *game) setsAgain(e ecs.Entity) {
	b := *g.bags.Get(e)
	b.Coins["gold"]++
	g.bags.Set(e, b)
}

func (g *game) dirtiesLater() {
	var changed []ecs.Entity
	for e, row := range g.mobs.All() {
		row.B().HP++
		changed = append(changed, e)
		row.A().Angle++
		row.MutA()
	}
	for _, e := range changed {
		g.healths.Dirty(e)
	}
}

func (g *game) dirtiesAnotherType(e ecs.Entity) {
	g.doors.Get(e).Open = true // want `Door.Open`
	g.healths.Dirty(e)
	rules.Touch[Lamp](g.w, e)
}

func (g *game) deletingIsNoDirty(e ecs.Entity) {
	h := g.healths.Get(e)
	h.HP-- // want `Health.HP`
	if h.Dead() {
		g.healths.Remove(e)
		g.w.Delete(e)
	}
}

func (g *game) reparents(e, parent ecs.Entity) error {
	g.places.Get(e).Pos = ecs.Vec2{}
	return g.w.SetParent(e, parent)
}

func (g *game) send(e ecs.Entity) { g.doors.Dirty(e) }

func (g *game) helpersDirty(e ecs.Entity) {
	g.doors.Get(e).Open = true
	g.send(e)
	rules.HealAndSend(g.w, e, g.healths.Get(e))
	g.lamps.Get(e).Toggle()
	rules.Touch[Lamp](g.w, e)
	bags := rules.Table[Bag]{Store: g.bags}
	bags.Read(e).Held = nil
	bags.Save(e)
	rules.Ensure[ecs.Transform](g.w, e).Angle = 1
}

func (g *game) ping(e ecs.Entity, n int) {
	if n == 0 {
		g.doors.Dirty(e)
		return
	}
	g.pong(e, n)
}

func (g *game) pong(e ecs.Entity, n int) {
	g.doors.Get(e).Open = true
	g.ping(e, n-1)
}

type dirtier interface{ Dirty(ecs.Entity) }

func flush(d dirtier, e ecs.Entity) {}

func (g *game) throughValues(e ecs.Entity) {
	send := g.doors.Dirty
	g.doors.Get(e).Open = true
	send(e)
	g.healths.Get(e).HP++
	flush(g.healths, e)
}

func (g *game) throughInterface(d dirtier, e ecs.Entity) {
	g.doors.Get(e).Open = true
	d.Dirty(e)
}

func (g *game) throughCallback(e ecs.Entity, onChanged func(ecs.Entity)) {
	g.doors.Get(e).Open = true
	onChanged(e)
}

// Every caller dirties.
func (g *game) unbolt(e ecs.Entity) { g.doors.Get(e).Bolted = false }

// One caller does not.
func (g *game) slam(e ecs.Entity) {
	g.doors.Get(e).Open = false // want `Door.Open`
}

// Its caller cannot know which doors to dirty.
func (g *game) slamAll() {
	for _, d := range g.doors.All() {
		d.Open = false // want `Door.Open`
	}
}

func (g *game) careful(e ecs.Entity) {
	g.unbolt(e)
	g.slam(e)
	g.slamAll()
	g.doors.Dirty(e)
}

func (g *game) careless(e ecs.Entity) { g.slam(e) }

func (g *game) furnish(e ecs.Entity) { g.lamps.Get(e).Colour = "red" }

// What is added in a tick is dirty for the rest of it.
func (g *game) spawns(p *ecs.Prototype) {
	e := g.w.SpawnFrom(p)
	g.places.Get(e).Pos.X = 3
	g.furnish(e)
}

func (g *game) spawnsByHelper() {
	g.healths.Get(rules.SpawnMob(g.w)).HP = 5
}

func (g *game) spawnsByHand() {
	e, other := g.w.Spawn(), g.w.Spawn()
	g.healths.Set(e, Health{})
	g.healths.Get(e).HP = 5
	g.doors.Get(other).Open = true
	g.doors.Dirty(other)
}

func (g *game) loadsMap(lib *prototype.Library, level *prototype.Map) {
	_, _ = level.Spawn(g.w, lib.Lookup)
	for _, h := range g.healths.All() {
		h.HP = 5
	}
}

func (g *game) spawnsAnother(shooter ecs.Entity, p *ecs.Prototype, hit *Hit) {
	bullet := g.w.SpawnFrom(p)
	g.places.Set(bullet, ecs.Transform{})
	rules.SpawnMob(g.w)
	g.places.Get(shooter).Angle++ // want `Transform.Angle`
	g.healths.Get(hit.By).HP--    // want `Health.HP`
}

func (g *game) setsUp(p *ecs.Prototype) {
	for range 10 {
		g.w.SpawnFrom(p)
	}
	for _, d := range g.doors.All() {
		d.Bolted = true
	}
}

func (g *game) callbacks(e ecs.Entity) {
	rules.Update(g.w, e, func(h *Health) { h.HP++ })
	rules.Update(g.w, e, rules.Heal)
	rules.Each(g.w, func(_ ecs.Entity, d *Door) {
		d.Timer++
		d.Open = true // want `Door.Open`
	})
	rules.Each(g.w, func(e ecs.Entity, l *Lamp) {
		l.Toggle()
		g.lamps.Dirty(e)
	})
}

func (g *game) destroys(e, coin ecs.Entity) {
	g.healths.Get(e).HP = 0
	g.w.Delete(e)
	g.doors.Get(coin).Open = true
	g.doors.Remove(coin)
	for e, row := range g.mobs.All() {
		row.A().Angle = 0
		g.w.QueueDelete(e)
	}
}

func (g *game) picksUp(e, coin ecs.Entity) {
	g.bags.Get(e).Coins["gold"]++ // want `Bag.Coins`
	g.w.Delete(coin)
	g.healths.Get(e).HP-- // want `Health.HP`
	if !g.healths.Get(e).Dead() {
		return
	}
	g.w.Delete(e)
}

// A batch dirties at the end of the tick what was listed during it.
type batch struct {
	*game
	hurt   []ecs.Entity
	opened map[ecs.Entity]bool
}

func (b *batch) change(e ecs.Entity) {
	b.healths.Get(e).HP--
	b.hurt = append(b.hurt, e)
	b.doors.Get(e).Open = true
	b.opened[e] = true
	b.lamps.Get(e).On = true // want `Lamp.On`
}

func (b *batch) forgetsToList(e ecs.Entity) {
	b.doors.Get(e).Open = b.opened[e] // want `Door.Open`
}

func (b *batch) finish(*ecs.World) {
	for _, e := range b.hurt {
		b.healths.Dirty(e)
	}
	for e := range b.opened {
		b.doors.Dirty(e)
	}
}

type toggled struct{}

func (g *game) leavesItToAHandler(bus *events.Bus, e ecs.Entity) {
	events.SubscribeOn(bus, func(e ecs.Entity, _ *Door, _ *toggled) { g.doors.Dirty(e) })
	g.doors.Get(e).Open = true
	g.lamps.Get(e).On = true // want `Lamp.On`
	events.RaiseOn(bus, e, toggled{})
}

func (g *game) edit(e ecs.Entity) (*Health, func()) {
	return g.healths.Get(e), func() { g.healths.Dirty(e) }
}

func (g *game) commits(e ecs.Entity) {
	h, commit := g.edit(e)
	defer commit()
	h.HP++
}
