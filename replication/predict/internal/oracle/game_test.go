package oracle

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file is the game's shared systems, which are the same on every end.

const (
	idle     Verb = iota
	write         // changes the target's counter
	point         // makes the target's counter refer to the other
	toggle        // adds or removes a Mark
	steer         // sets or removes a Motion
	load          // replaces a Cargo
	board         // makes the other the target's parent, and keeps the target where it stands
	teleport      // makes the other the target's parent, and keeps the target's local transform
	spawn         // makes an entity beside the actor
	destroy       // deletes the target with its descendants
	pause         // pauses the target, or ends its pause
	convert       // gives the target the other kind of transform
	verbs
)

const (
	// walkSpeed and walkSpin bound how far a Control moves and turns its player in a tick.
	walkSpeed, walkSpin = 0.13, 0.02
	// holdEvery is the ticks between two deeds of a Control that is held.
	holdEvery = 4
)

// bolted makes the shared systems refuse every deed on its entity. Only the server has it.
type bolted struct{}

// A habit is a deed that each toy does to itself every so many ticks, with no input.
type habit struct {
	verb  Verb
	every int
}

// A witness is told what one end's shared systems are given, and what they do that the checks must allow for.
type witness interface {
	sawStep()
	sawInput(player ecs.Entity, in *Control)
	sawCommand(player ecs.Entity, act *Act)
	sawDeletion(e ecs.Entity)
	sawReparenting()
	sawConversion()
}

// A game is one end's world, with its stores and shared systems.
type game struct {
	match   *match
	world   *ecs.World
	witness witness
	spawns  int // in this step

	tags        *ecs.Store[Tag]
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	counters    *ecs.Store[Counter]
	marks       *ecs.Store[Mark]
	gazes       *ecs.Store[Gaze]
	motions     *ecs.Store[Motion]
	fuses       *ecs.Store[Fuse]
	cargoes     *ecs.Store[Cargo]
	avatars     *ecs.Store[Avatar]
	paused      *ecs.Store[ecs.Paused]
	bolts       *ecs.Store[bolted]
}

func newGame(m *match, w *ecs.World) *game {
	return &game{
		match: m, world: w,
		tags: ecs.StoreOf[Tag](w), transforms: ecs.StoreOf[ecs.Transform](w), counters: ecs.StoreOf[Counter](w),
		marks: ecs.StoreOf[Mark](w), motions: ecs.StoreOf[Motion](w), fuses: ecs.StoreOf[Fuse](w),
		cargoes: ecs.StoreOf[Cargo](w), avatars: ecs.StoreOf[Avatar](w), paused: ecs.StoreOf[ecs.Paused](w),
		bolts: ecs.StoreOf[bolted](w), transforms3: ecs.StoreOf[ecs.Transform3](w), gazes: ecs.StoreOf[Gaze](w),
	}
}

// addSystems adds the shared systems.
func (g *game) addSystems(witness witness) {
	g.witness = witness
	movers := ecs.NewQuery1[Motion](g.world)
	fused := ecs.NewQuery1[Fuse](g.world)
	g.match.must(g.world.AddSystem(ecs.System{Name: "players", Run: g.obeyPlayers}))
	g.match.must(g.world.AddSystem(ecs.System{Name: "world", Run: func(w *ecs.World) {
		now := predict.Tick(w)
		if !g.match.round.covers(now) {
			return
		}
		for e, row := range movers.All() {
			g.move(e, row.A().Step, row.A().Spin)
		}
		g.followHabits(int(now))
		for e, row := range fused.All() {
			if row.A().At <= now && g.mayDelete(e) {
				g.witnessDeletion(e)
				w.QueueDelete(e)
			}
		}
	}}))
}

func (g *game) obeyPlayers(w *ecs.World) {
	g.spawns = 0
	g.witness.sawStep()
	for player, in := range predict.Inputs[Control](w) {
		g.witness.sawInput(player, in)
		if in.Walk != (ecs.Vec2{}) {
			g.move(player, in.Walk.Scale(walkSpeed), in.Walk.X*walkSpin)
		}
		if predict.Tick(w)%holdEvery == 0 {
			g.do(player, in.Held)
		}
	}
	for player, act := range predict.Commands[Act](w) {
		g.witness.sawCommand(player, act)
		g.do(player, act.Deed)
	}
}

func (g *game) followHabits(now int) {
	for _, h := range g.match.round.habits {
		var due []ecs.Entity
		for e, tag := range g.tags.All() {
			if tag.Role == Toy && (tag.ID+now)%h.every == 0 && !g.world.IsPaused(e) {
				due = append(due, e)
			}
		}
		// The order of a store differs between the ends.
		slices.SortFunc(due, func(a, b ecs.Entity) int { return cmp.Compare(g.tags.Get(a).ID, g.tags.Get(b).ID) })
		for _, e := range due {
			if counter := g.counters.Get(e); counter != nil {
				g.do(e, Deed{Verb: h.verb, Target: e, Other: counter.Ref, Amount: now})
			}
		}
	}
}

// do carries out a deed, unless it is refused. The actor is zero for a deed of the server's own.
func (g *game) do(actor ecs.Entity, d Deed) {
	w, e := g.world, d.Target
	if !w.Alive(e) || g.bolts.Has(e) {
		return
	}
	switch d.Verb {
	case write:
		counter := g.counters.Mut(e)
		counter.N = (counter.N*31 + d.Amount) % 1000
		if e == actor && g.avatars.Has(e) && d.Other == actor {
			counter.Secret++
		}
	case point:
		if w.Alive(d.Other) {
			g.counters.Mut(e).Ref = d.Other
		}
	case toggle:
		if !g.marks.Remove(e) {
			g.marks.Set(e, Mark{Level: float64(d.Amount)})
		}
	case steer:
		if d.Amount%4 == 0 {
			g.motions.Remove(e)
		} else if !g.isMap(e) {
			g.motions.Set(e, motionOf(d.Amount))
			g.match.paces.measure(g) // it may be steered again before the next frame
		}
	case load:
		g.cargoes.Set(e, cargoOf(d.Amount))
	case board, teleport:
		g.reparent(e, d.Other, d.Verb == board)
	case spawn:
		g.spawnBeside(actor, d.Amount)
	case destroy:
		if g.mayDelete(e) {
			g.witnessDeletion(e)
			w.Delete(e)
		}
	case convert:
		g.convert(e, d.Amount%4 == 0)
	case pause:
		if !g.paused.Remove(e) {
			g.paused.Set(e, ecs.Paused{})
		}
	}
}

func (g *game) reparent(e, parent ecs.Entity, stay bool) {
	w := g.world
	if g.isMap(e) || !parent.IsZero() && !w.Alive(parent) {
		return
	}
	stood, stood3, wasFlat, space := w.WorldTransform(e), w.WorldTransform3(e), g.isFlat(e), g.spaceOf(e)
	if w.SetParent(e, parent) != nil {
		return // it would make a cycle, or be too deep
	}
	g.witness.sawReparenting()
	if stay && wasFlat && g.isFlat(e) {
		w.SetWorldTransform(e, stood)
	} else if stay {
		w.SetWorldTransform3(e, stood3)
	}
	if !stay || g.spaceOf(e) != space {
		g.match.paces.teleported(g, e)
	}
	g.match.paces.measure(g) // it may be carried for a part of this step, and then set down
}

func (g *game) spawnBeside(actor ecs.Entity, amount int) {
	w := g.world
	if !w.Alive(actor) {
		return
	}
	e, now := predict.Spawn(w, actor), predict.Tick(w)
	g.spawns++
	g.tags.Set(e, Tag{ID: int(now)*1000 + g.spawns})
	g.counters.Set(e, Counter{Ref: actor})
	if at := g.transforms.Get(actor); at != nil {
		g.transforms.Set(e, *at)
	} else {
		g.transforms3.Set(e, *g.transforms3.Get(actor))
	}
	_ = w.SetParent(e, w.Parent(actor)) // it stays a root if the actor's parent can't take it
	if amount%2 == 0 {
		g.motions.Set(e, motionOf(amount))
	}
	if amount%5 != 0 {
		g.fuses.Set(e, Fuse{At: now + ecs.Tick(amount%20)})
	}
}

// mayDelete reports whether the round's rules let e be deleted with its descendants.
func (g *game) mayDelete(e ecs.Entity) bool {
	if g.match.round.mortalAvatars {
		return true
	}
	for child := range g.world.Children(e) {
		if !g.mayDelete(child) {
			return false
		}
	}
	return !g.avatars.Has(e)
}

func (g *game) witnessDeletion(e ecs.Entity) {
	g.witness.sawDeletion(e)
	for child := range g.world.Children(e) {
		g.witnessDeletion(child)
	}
}

func (g *game) isMap(e ecs.Entity) bool { return ecs.StoreOf[ecs.Map](g.world).Has(e) }

// spaceOf returns the map that e is on, or zero.
func (g *game) spaceOf(e ecs.Entity) ecs.Entity {
	for !e.IsZero() && !g.isMap(e) {
		e = g.world.Parent(e)
	}
	return e
}

// having returns the entities that have a role.
func (g *game) having(role Role) []ecs.Entity {
	var found []ecs.Entity
	for e, tag := range g.tags.All() {
		if tag.Role == role {
			found = append(found, e)
		}
	}
	return found
}

// motionOf returns a motion whose values are no multiples of the wire's steps, as in most games.
func motionOf(amount int) Motion {
	return Motion{Step: ecs.Vec2{X: 0.1}.Rotate(float64(amount)), Spin: float64(amount%3) / 70}
}

// cargoOf returns text that does not compress. One in three takes several packets.
func cargoOf(amount int) Cargo {
	text := make([]byte, []int{20, 300, 4000}[amount%3])
	var seed [32]byte
	seed[0], seed[1] = byte(amount), byte(amount>>8)
	_, _ = rand.NewChaCha8(seed).Read(text) // it never fails
	return Cargo{Text: string(text)}
}
