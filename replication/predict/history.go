package predict

import (
	"cmp"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
)

// HistoryConfig tunes a [History]. The zero value works.
type HistoryConfig struct {
	// MaxRewind is the furthest back that a client is believed to be looking. Default 1 second.
	MaxRewind time.Duration
	// Teleport should equal the clients' [InterpolatorConfig.Teleport]. Default 4.
	Teleport float64
}

// A History remembers where a server's entities have been, and their lerp fields, for lag compensation. Its cost follows what changes.
type History struct {
	world      *ecs.World
	server     *prediction.Server // nil on a client
	transforms *ecs.Store[ecs.Transform]
	places     *ecs.Store[series[place]]
	maxRewind  float64 // in ticks
	teleport   float64
	motion     motion
	// deleted has the entities that a client may still have on screen, since they may have carried others, and deletions their order.
	deleted   map[ecs.Entity]deletedEntity
	deletions []ecs.Entity
	fields    map[ecs.ComponentID]*fieldHistory
}

type deletedEntity struct {
	places series[place]
	tick   ecs.Tick
	wasMap bool
}

// NewHistory starts to record a server's world, for the rest of its life. In any
// other world it records nothing, so that code for both sides may call it.
//
// It panics if the world has one already, or if a setting is negative.
func NewHistory(w *ecs.World, cfg HistoryConfig) *History {
	h := ecs.Singleton[History](w)
	if h.world != nil || cfg.MaxRewind < 0 || !(cfg.Teleport >= 0) {
		panic("predict: NewHistory may be called once for a world, with settings that are not negative")
	}
	*h = History{world: w, server: prediction.Of(w).Server, teleport: cmp.Or(cfg.Teleport, defaultTeleport)}
	if h.server == nil {
		return h
	}
	h.transforms, h.places = ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[series[place]](w)
	h.maxRewind = prediction.Ticks(cmp.Or(cfg.MaxRewind, time.Second), h.server.TickRate)
	h.motion.irregular, h.deleted = map[ecs.Entity]ecs.Tick{}, map[ecs.Entity]deletedEntity{}
	w.Observe(ecs.Hooks{Deleting: h.onDeleting})
	h.followFields()
	for e, t := range h.transforms.All() {
		h.note(e, t)
	}
	h.server.AfterTick = append(h.server.AfterTick, func() {
		for e, t := range h.transforms.Changed() {
			h.measure(e, t)
			h.note(e, t)
		}
		h.motion.endTick(w.Tick(), h.maxRewind)
		h.forgetDeleted()
	})
	return h
}

func (h *History) note(e ecs.Entity, t *ecs.Transform) {
	s := h.places.Get(e)
	if s == nil {
		s = h.places.Set(e, series[place]{})
	}
	now := h.world.Tick()
	s.restUntil(now-1, h.horizon())
	s.put(now, []place{{*t, h.world.Parent(e)}}, h.horizon())
}

// horizon returns the oldest tick that may be asked for.
func (h *History) horizon() float64 { return float64(h.world.Tick()) - h.maxRewind }

func (h *History) onDeleting(e ecs.Entity) {
	if s := h.places.Get(e); s != nil {
		h.deleted[e] = deletedEntity{*s, h.world.Tick(), ecs.StoreOf[ecs.Map](h.world).Has(e)}
		h.deletions = append(h.deletions, e)
	}
}

func (h *History) forgetDeleted() {
	for len(h.deletions) > 0 && float64(h.deleted[h.deletions[0]].tick) < h.horizon() {
		delete(h.deleted, h.deletions[0])
		h.deletions = h.deletions[1:]
	}
}

// delay returns how many ticks ago lies the transform of target that viewer's owner had on screen.
func (h *History) delay(viewer, target ecs.Entity) float64 {
	return h.delayOf(prediction.TransformPart, viewer, target)
}

func (h *History) delayOf(part prediction.Parts, viewer, target ecs.Entity) float64 {
	return min(h.server.ViewDelay(viewer, target, part), h.maxRewind)
}

// Tick returns the tick, with its fraction, that viewer's owner had on screen when it gave this tick's input:
// its [Interpolator.Tick], but no further back than MaxRewind. It is the present one if viewer has no owner, and on a client.
func (h *History) Tick(viewer ecs.Entity) float64 {
	if h.server == nil {
		return float64(Tick(h.world))
	}
	return float64(h.world.Tick()) - h.delay(viewer, ecs.Entity{})
}

// Seen returns target's world transform as viewer's owner had it on screen when it gave this
// tick's input. It is the present one if viewer has no owner, for what that client predicts, and on a client.
func (h *History) Seen(viewer, target ecs.Entity) ecs.Transform {
	if h.server != nil && h.world.Alive(target) {
		if t, _, ok := h.seen(viewer, target); ok {
			return t
		}
	}
	return h.world.WorldTransform(target)
}

// seen returns target's world transform on the screen of viewer's owner, and its root there.
func (h *History) seen(viewer, target ecs.Entity) (ecs.Transform, ecs.Entity, bool) {
	return compose(target, func(e ecs.Entity) (place, bool) {
		delay := h.delay(viewer, e)
		if delay == 0 && h.world.Alive(e) {
			return placeNow(h.world, e)
		}
		return h.placeAt(e, float64(h.world.Tick())-delay)
	})
}

// placeAt returns an entity's place at a past tick. It reports false if that is not known.
func (h *History) placeAt(e ecs.Entity, tick float64) (place, bool) {
	s := h.places.Get(e)
	if gone, ok := h.deleted[e]; ok && s == nil {
		s = &gone.places
	} else if s == nil || !h.transforms.Has(e) {
		return placeNow(h.world, e)
	}
	i, j, share := s.around(tick)
	from, to := s.values[i], s.values[j]
	if i == j {
		return to, true
	}
	start, ok := h.reframed(from, to.parent, s.ticks[i])
	if !ok || to.Pos.Sub(start.Pos).Len() > h.teleport*s.span(j) {
		return from, true
	}
	wire.Lerp(&to.Pos.X, start.Pos.X, to.Pos.X, share)
	wire.Lerp(&to.Pos.Y, start.Pos.Y, to.Pos.Y, share)
	wire.LerpAngle(&to.Angle, start.Angle, to.Angle, share)
	return to, true
}

// reframed returns what a place was, on its tick, in the frame of another parent. It reports false if that was in another space.
func (h *History) reframed(p place, parent ecs.Entity, tick ecs.Tick) (ecs.Transform, bool) {
	if p.parent == parent {
		return p.Transform, true
	}
	// Each tick on which an entity changed has a sample, and so has the one before, so this blends nothing and does not recur.
	then := func(e ecs.Entity) (place, bool) { return h.placeAt(e, float64(tick)) }
	oldFrame, oldRoot, hasOld := compose(p.parent, then)
	newFrame, newRoot, hasNew := compose(parent, then)
	return into(newFrame, outOf(oldFrame, p.Transform)), hasOld && hasNew && h.spaceOf(oldRoot) == h.spaceOf(newRoot)
}

// spaceOf returns a root if it is a map, and otherwise zero.
func (h *History) spaceOf(root ecs.Entity) ecs.Entity {
	if ecs.StoreOf[ecs.Map](h.world).Has(root) || h.deleted[root].wasMap {
		return root
	}
	return ecs.Entity{}
}
