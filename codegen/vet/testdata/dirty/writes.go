package dirty

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"example.com/game/mathx"
	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

type game struct {
	w       *ecs.World
	healths *ecs.Store[Health]
	doors   *ecs.Store[Door]
	bags    *ecs.Store[Bag]
	lamps   *ecs.Store[Lamp]
	places  *ecs.Store[ecs.Transform]
	mobs    *ecs.Query2[ecs.Transform, Health]
}

func (g *game) direct(e ecs.Entity) {
	g.doors.Get(e).Open = true                             // want `^Door.Open is changed without Dirty, so it will not be sent; use Mut in place of Get$`
	g.doors.Get(e).Bolted = true                           // want `Door.Bolted`
	g.healths.Get(e).HP++                                  // want `Health.HP`
	g.places.Get(e).Pos.X += 2                             // want `Transform.Pos`
	*g.doors.Get(e) = Door{}                               // want `^Door is changed`
	(*g.doors.Get(e)).Open = true                          // want `Door.Open`
	g.lamps.Get(e).On = true                               // want `Lamp.On`
	g.lamps.Get(e).Powered = Powered{}                     // want `Lamp.Powered`
	ecs.StoreOf[pvs.Visibility](g.w).Get(e).Private = true // want `Visibility.Private is changed without Dirty, so it will not take effect`
	ecs.StoreOf[Radar](g.w).Get(e).Range = 3               // want `Radar.Range`
}

func (g *game) notSent(e ecs.Entity) {
	g.doors.Get(e).Timer--
	g.lamps.Get(e).Drawn++
	g.healths.Get(e).Log = append(g.healths.Get(e).Log, "hit")
	g.healths.Get(e).Shield.Cached = 0
	g.healths.Get(e).Stamp(g.w.Tick())
	g.healths.Get(e).Shield.Share()
	g.bags.Get(e).Items[0].Seen = true
	g.bags.Get(e).Index["a"] = 1
	g.bags.Get(e).Show()
	*ecs.StoreOf[Brain](g.w).Get(e) = Brain{}
	ecs.StoreOf[Unmarked](g.w).Get(e).N++
	ecs.StoreOf[Radar](g.w).Get(e).Sweeps++
}

func (g *game) loops() {
	for _, row := range g.mobs.All() {
		row.A().Angle = 0 // want `Transform.Angle .* use MutA in place of A$`
		if h := row.B(); !h.Dead() {
			h.HP++ // want `Health.HP .* use MutB in place of B$`
		}
	}
	for _, d := range g.doors.All() {
		d.Open = false // want `Door.Open .* call Dirty on its store$`
	}
	for _, d := range rules.Doors(g.w) {
		d.Open = false // want `Door.Open`
	}
	for _, row := range ecs.NewQuery4[Brain, Radar, Lamp, Bag](g.w).All() {
		row.A().Goal.X = 1
		row.MutB().Range = 1
		row.C().Colour = "red" // want `Lamp.Colour .* MutC`
		row.D().Held = nil     // want `Bag.Held .* MutD`
	}
}

func (g *game) alreadyDirty(cursor *ecs.Cursor) {
	for _, h := range g.healths.Changed() {
		h.HP = max(h.HP, 0)
	}
	for _, h := range g.healths.Drain(cursor) {
		h.HP = max(h.HP, 0)
	}
}

func (g *game) collections(e ecs.Entity) {
	b := g.bags.Get(e)
	b.Items[0].Count++                // want `Bag.Items`
	b.Items = append(b.Items, Item{}) // want `Bag.Items`
	b.Coins["gold"] = 1               // want `Bag.Coins`
	b.Belt[1].Name = "rope"           // want `Bag.Belt`
	b.Held.Count = 0                  // want `Bag.Held`
	b.ByName["rope"].Count--          // want `Bag.ByName`
	delete(b.Coins, "gold")           // want `Bag.Coins`
	clear(b.Belt[:])                  // want `Bag.Belt`
	copy(b.Scores, []int{1})          // want `Bag.Scores`
	slices.Sort(b.Scores)             // want `slices.Sort changes Bag.Scores`
	sort.Ints(b.Scores[1:])           // want `Bag.Scores`
	maps.Copy(b.Coins, b.Index)       // want `Bag.Coins`
	b.Flags.Set(3)                    // want `Set changes Bag.Flags`
	for _, item := range b.ByName {
		item.Count = 0 // want `Bag.ByName`
	}
	for i := range b.Items {
		item := &b.Items[i]
		item.Count = 0 // want `Bag.Items`
	}
	items := b.Items
	items[0] = Item{} // want `Bag.Items`
	shallow := *b
	shallow.Coins["gold"]++ // want `Bag.Coins`
}

func (g *game) copies(e ecs.Entity) int {
	h := *g.healths.Get(e)
	h.HP = 0
	h.Hurt(1)
	rules.Heal(&h)
	p := &h
	p.HP++
	_ = g.healths.Get(e).After(3)
	_ = g.healths.Get(e).Shield.Plus(1)

	pos := g.places.Get(e).Pos
	pos.X++
	mathx.Clamp(&pos.X, 0, 1)

	b := g.bags.Get(e)
	for _, item := range b.Items {
		item.Count = 0
	}
	belt := b.Belt
	belt[0].Count = 0
	clear(belt[:])
	held := *b.Held
	held.Count++
	scores := b.Scores
	scores = slices.Clone(scores)
	slices.Sort(scores)
	sorted := append(b.Scores[:0:0], b.Scores...)
	sorted[0] = 1
	items := append([]Item(nil), b.Items...)
	items[0].Count = 1
	copy(scores, b.Scores)
	maps.Copy(b.Index, b.Coins)

	trial := *b
	trial.Items = slices.Clone(b.Items)
	trial.Items[0].Count++
	other := *b
	other.Unshare()
	other.Items[0].Count++
	clone := b.Clone()
	clone.Items[0].Count++
	clone.Pay("gold")
	return mathx.Sum(b.Scores)
}

func (g *game) reassigned(e ecs.Entity, preview bool) {
	h := g.healths.Get(e)
	scratch := *h
	h = &scratch
	h.HP = 0

	d := g.doors.Get(e)
	if preview {
		d = &Door{}
	} else {
		d = new(*d)
	}
	d.Open = true

	lamp := g.lamps.Get(e)
	if lamp == nil {
		lamp = &Lamp{}
	}
	lamp.Colour = "red" // want `Lamp.Colour`
}

func (g *game) locals() {
	var weakest *Health
	var all []*Health
	for _, h := range g.healths.All() {
		all = append(all, h)
		if weakest == nil || h.HP < weakest.HP {
			weakest = h
		}
	}
	weakest.HP++ // want `Health.HP`
	slices.SortFunc(all, func(a, b *Health) int { return a.HP - b.HP })
	all[0] = nil
	for _, h := range slices.Backward(all) {
		h.HP++ // want `Health.HP`
	}
}

type attack struct {
	victim *Health
	at     ecs.Vec2
	damage int
}

func (a *attack) aim()  { a.at.X, a.damage = 1, 2 }
func (a *attack) land() { a.victim.HP -= a.damage }

func (g *game) contexts(e ecs.Entity) {
	a := &attack{victim: g.healths.Get(e), at: g.places.Get(e).Pos}
	a.aim()
	a.at.Y = 0
	a.land() // want `land changes Health.HP`
}

func drain(hs ...*Health) {
	for _, h := range hs {
		h.HP = 0
	}
}

func countdown(h *Health, n int) {
	if n > 0 {
		countdown(h, n-1)
		h.HP--
	}
}

func (g *game) helpers(e ecs.Entity) {
	h := g.healths.Get(e)
	h.Hurt(1)                 // want `^Hurt changes Health.HP without Dirty, so it will not be sent; use Mut in place of Get$`
	h.Kill()                  // want `Kill changes Health.HP`
	(*Health).Hurt(h, 1)      // want `Hurt changes Health.HP`
	h.Shield.Add(1)           // want `Add changes Health.Shield`
	rules.Heal(h)             // want `Heal changes Health.HP`
	mathx.Clamp(&h.HP, 0, 10) // want `Clamp changes Health.HP`
	drain(nil, h)             // want `drain changes Health.HP`
	countdown(h, 3)           // want `countdown changes Health.HP`
	defer h.Hurt(1)           // want `Hurt changes Health.HP`
	g.lamps.Get(e).Toggle()   // want `Toggle changes Lamp.On`

	b := g.bags.Get(e)
	b.Find("rope").Count++ // want `Bag.Items`
	b.Find("rope").Seen = true
	b.Pay("gold")           // want `Pay changes Bag.Coins`
	mathx.Fill(b.Scores, 0) // want `Fill changes Bag.Scores`

	bolt := func(d *Door) { d.Bolted = true }
	bolt(g.doors.Get(e)) // want `bolt changes Door.Bolted`
	bolt(&Door{})
}

func (g *game) door(e ecs.Entity) (d *Door) {
	d = g.doors.Get(e)
	return
}

func (g *game) getters(e ecs.Entity) {
	g.door(e).Open = true            // want `Door.Open .* call Dirty on its store, as door does not$`
	rules.Get[Health](g.w, e).HP = 0 // want `Health.HP`
	if lamp, ok := rules.TryGet[Lamp](g.w, e); ok {
		lamp.Colour = "red" // want `Lamp.Colour`
	}
	rules.Table[Bag]{Store: g.bags}.Read(e).Held = nil // want `Bag.Held`
}

type doorStore struct{ *ecs.Store[Door] }

type entrance = Door

func embeddedStore(s doorStore, e ecs.Entity) {
	s.Get(e).Open = true // want `Door.Open`
}

func aliased(w *ecs.World, e ecs.Entity) {
	ecs.StoreOf[entrance](w).Get(e).Open = true // want `Door.Open`
}

func rowHelper(row ecs.Row2[ecs.Transform, Health]) {
	row.B().HP = 0 // want `Health.HP`
}

func (g *game) returnsEarly(e ecs.Entity, look bool) int {
	h := &Health{}
	if look {
		h = g.healths.Get(e)
		return h.HP
	}
	h.HP = 3
	return h.HP
}

func (g *game) living() iter.Seq[*Health] {
	return func(yield func(*Health) bool) {
		for _, h := range g.healths.All() {
			if !h.Dead() && !yield(h) {
				return
			}
		}
	}
}

func (g *game) ownIterator() {
	for h := range g.living() {
		h.HP++ // want `Health.HP`
	}
}

func (g *game) genericWrites(e ecs.Entity) {
	rules.Reset[Door](g.w, e) // want `^Reset changes Door without Dirty, so it will not be sent; call Dirty on its store$`
	rules.Reset[Brain](g.w, e)
	rules.Reset[Lamp](g.w, e)
	g.lamps.Dirty(e)
}
