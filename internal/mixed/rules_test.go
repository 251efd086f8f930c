package mixed

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file has the game's shared systems, which are the same at every end.

const (
	// topSpeed is the longest step of a walker, a crate, a shot or a drone in one tick.
	topSpeed = 0.25
	// walkTurn is how far an avatar turns on each tick of a walk in 3D.
	walkTurn = 0.02
	// slideTicks is how long a crate slides and a shot flies.
	slideTicks = 8
)

// bolted makes the rules refuse every act on its entity. Only a server has it, so clients mispredict those acts.
type bolted struct{}

// A witness is told what the rules at one end are given.
type witness interface {
	sawControl(avatar ecs.Entity, in Control)
	sawAct(avatar ecs.Entity, act Act)
}

type rules struct {
	*world
	match     *match
	witness   witness
	collision *tiles.Collision
}

func (m *match) addRules(w *world, witness witness) {
	r := &rules{world: w, match: m, witness: witness}
	var err error
	r.collision, err = tiles.NewCollision(w.terrain.Walls(isSolid), tiles.CollisionConfig{Blocks: r.blocks})
	m.must(err)
	m.must(w.w.AddSystem(ecs.System{Name: "players", Run: r.obeyPlayers}))
	m.must(w.w.AddSystem(ecs.System{Name: "motion", Run: r.followMotions}))
}

func (r *rules) blocks(mover, other ecs.Entity) bool {
	return valueOf(r.tags, mover).Fenced == valueOf(r.tags, other).Fenced && !valueOf(r.doors, other).Open
}

func (r *rules) obeyPlayers(w *ecs.World) {
	for avatar, in := range predict.Inputs[Control](w) {
		r.witness.sawControl(avatar, *in)
		if in.Walk != (ecs.Vec3{}) {
			r.walk(avatar, in.Walk)
		}
	}
	for avatar, act := range predict.Commands[Act](w) {
		r.witness.sawAct(avatar, *act)
		r.carryOut(avatar, *act)
	}
}

// walk moves an avatar, which pushes any crate that it bumps into.
func (r *rules) walk(avatar ecs.Entity, step ecs.Vec3) {
	for _, hit := range r.move(avatar, step) {
		r.match.meet(bumped, true)
		if r.kindOf(hit.Entity) == Crate && !r.motions.Has(hit.Entity) {
			r.motions.Set(hit.Entity, Motion{Step: step, Ticks: slideTicks})
		}
	}
	if r.is3D(avatar) {
		at := r.transforms3.Mut(avatar)
		at.Rot = at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 0.6, Z: 0.8}, walkTurn))
	}
}

var bumped = expect(100, "a walker bumps into a wall or a body")

// move moves an entity among the walls, or within its area if the world is 3D. A shot passes through anything.
func (r *rules) move(e ecs.Entity, step ecs.Vec3) (hits []tiles.Hit) {
	from := r.placeOf(e).Pos
	switch {
	case r.is3D(e):
		r.transforms3.Mut(e).Pos = areaOf(r.tags.Get(e).Fenced).clamp(from.Add(step))
	case r.colliders.Has(e):
		hits = r.collision.Move(e, flat(step))
	default:
		r.transforms.Mut(e).Pos = flat(from.Add(step))
	}
	r.noteMove(e, from, r.placeOf(e).Pos)
	return hits
}

// noteMove tells the check of drawing about a move that is faster than it allows for, such as a push out of a new wall.
func (r *rules) noteMove(e ecs.Entity, from, to ecs.Vec3) {
	if to.Sub(from).Len() > topSpeed+positionStep {
		r.match.jolted[r.tags.Get(e).ID] = r.match.Now()
	}
}

func (r *rules) carryOut(avatar ecs.Entity, act Act) {
	deck := r.w.Parent(avatar)
	switch act.Verb {
	case Fire:
		r.fire(avatar, act)
	case Build:
		r.match.must(r.terrain.Layer(deck, builtLayer).Set(tiles.CellAt(flat(act.Vector)), act.Tile))
	default:
		if r.w.Alive(act.Target) && !ecs.StoreOf[bolted](r.w).Has(act.Target) {
			r.actOn(act.Target, avatar, act)
		}
	}
}

func (r *rules) actOn(target, avatar ecs.Entity, act Act) {
	deck, holder := r.w.Parent(avatar), r.w.Parent(target)
	r.wear.use(target)
	switch pos := r.placeOf(target).Pos; {
	case act.Verb == Use:
		r.doors.Mut(target).Open = !r.doors.Get(target).Open
	case act.Verb == Push && holder == deck:
		r.motions.Set(target, Motion{Step: act.Vector, Ticks: slideTicks})
	case act.Verb == Grab && holder == deck:
		r.motions.Remove(target)
		r.match.must(r.place(target, avatar, r.placeOf(avatar).Unapply(pos)))
	case act.Verb == Drop && holder == avatar:
		r.noteMove(target, r.placeOf(avatar).Apply(pos), act.Vector)
		r.match.must(r.place(target, deck, onWireSteps(act.Vector)))
	case act.Verb == Smash:
		r.w.Delete(target)
	}
}

func (r *rules) fire(avatar ecs.Entity, act Act) {
	r.wear.use(avatar)
	shot := predict.Spawn(r.w, avatar)
	r.tags.Set(shot, Tag{ID: act.ShotID, Kind: Shot, Fenced: r.tags.Get(avatar).Fenced})
	r.notes.Set(shot, Note{Text: publicText(act.ShotID, 0), Secret: secretText(act.ShotID, 0), About: avatar})
	r.motions.Set(shot, Motion{Step: act.Vector, Ticks: slideTicks})
	ecs.StoreOf[tiles.Concealed](r.w).Set(shot, tiles.Concealed{Radius: 0.1})
	r.match.must(r.place(shot, r.w.Parent(avatar), r.placeOf(avatar).Pos))
}

// followMotions moves crates and shots. When its motion ends, a crate stops and a shot is deleted.
func (r *rules) followMotions(*ecs.World) {
	var moving []ecs.Entity
	for e := range r.motions.All() {
		moving = append(moving, e)
	}
	// Each end has its own order of entities, and one crate may be in the way of another.
	slices.SortFunc(moving, func(a, b ecs.Entity) int { return cmp.Compare(r.tags.Get(a).ID, r.tags.Get(b).ID) })
	for _, e := range moving {
		switch motion := *r.motions.Get(e); {
		case motion.Ticks > 0:
			r.motions.Mut(e).Ticks--
			r.move(e, motion.Step)
		case r.kindOf(e) == Shot:
			r.w.Delete(e)
		default:
			r.motions.Remove(e)
			r.match.must(r.place(e, r.w.Parent(e), onWireSteps(r.placeOf(e).Pos)))
		}
	}
}

// onWireSteps rounds the place where a crate comes to rest. A client knows no more of it than that when it next pushes the crate,
// and would otherwise bump into it, a few ticks on, up to a step away from where the server has the two meet.
func onWireSteps(p ecs.Vec3) ecs.Vec3 {
	round := func(x float64) float64 { return math.Round(x/positionStep) * positionStep }
	return ecs.Vec3{X: round(p.X), Y: round(p.Y), Z: round(p.Z)}
}
