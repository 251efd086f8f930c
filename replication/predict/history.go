package predict

import (
	"cmp"
	"time"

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
	transforms transformStores
	maxRewind  float64 // in ticks
	teleport   float64
	// One of these has the places, on a server.
	flat    *past[flat]
	spatial *past[spatial]
	motion  motion
	// deleted has the entities that a client may still have on screen, since they may have carried others, and deletions their order.
	deleted   map[ecs.Entity]deletedEntity
	deletions []ecs.Entity
	fields    map[ecs.ComponentID]*fieldHistory
}

type deletedEntity struct {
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
	h.transforms, h.flat = transformStoresOf(w), newPast[flat](h)
	h.maxRewind = prediction.Ticks(cmp.Or(cfg.MaxRewind, time.Second), h.server.TickRate)
	h.motion.irregular, h.deleted = map[ecs.Entity]ecs.Tick{}, map[ecs.Entity]deletedEntity{}
	w.Observe(ecs.Hooks{Deleting: h.onDeleting})
	h.followFields()
	for e, t := range h.transforms.flat.All() {
		h.flat.note(e, h.flat.orLastValid(e, flat(*t)))
	}
	if h.inSpace() {
		for e, t := range h.transforms.spatial.All() {
			h.spatial.note(e, h.spatial.orLastValid(e, spatialOf(*t)))
		}
	}
	h.server.AfterTick = append(h.server.AfterTick, h.endTick)
	return h
}

// inSpace reports whether the places are kept in three dimensions. It converts them once the world has a Transform3.
func (h *History) inSpace() bool {
	if h.flat != nil && h.transforms.spatial.Len() > 0 {
		h.flat, h.spatial = nil, pastInSpace(h.flat)
	}
	return h.spatial != nil
}

func (h *History) endTick() {
	if h.inSpace() {
		for e, t := range h.transforms.flat.Changed() {
			h.spatial.measureAndNote(e, flat(*t).inSpace())
		}
		for e, t := range h.transforms.spatial.Changed() {
			h.spatial.measureAndNote(e, spatialOf(*t))
		}
	} else {
		for e, t := range h.transforms.flat.Changed() {
			h.flat.measureAndNote(e, flat(*t))
		}
	}
	h.motion.endTick(h.world.Tick(), h.maxRewind)
	h.forgetDeleted()
}

// horizon returns the oldest tick that may be asked for.
func (h *History) horizon() float64 { return float64(h.world.Tick()) - h.maxRewind }

func (h *History) onDeleting(e ecs.Entity) {
	if h.flat.keep(e) || h.spatial.keep(e) {
		h.deleted[e] = deletedEntity{h.world.Tick(), ecs.StoreOf[ecs.Map](h.world).Has(e)}
		h.deletions = append(h.deletions, e)
	}
}

func (h *History) forgetDeleted() {
	for len(h.deletions) > 0 && float64(h.deleted[h.deletions[0]].tick) < h.horizon() {
		e := h.deletions[0]
		delete(h.deleted, e)
		if h.spatial != nil {
			delete(h.spatial.ofDeleted, e)
		} else {
			delete(h.flat.ofDeleted, e)
		}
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
// A [ecs.Transform3], or whatever is below one, is given as [ecs.Transform3.In2D] projects it.
//
// On a server, a transform that can't be sent, such as one that is not finite, counts as the entity's last that could.
func (h *History) Seen(viewer, target ecs.Entity) ecs.Transform {
	if h.inSpace() {
		return h.Seen3(viewer, target).In2D()
	}
	if h.server != nil && h.world.Alive(target) {
		return ecs.Transform(h.flat.seenOrPresent(viewer, target))
	}
	return h.world.WorldTransform(target)
}

// Seen3 is [History.Seen] in three dimensions, for a target with either kind of transform.
func (h *History) Seen3(viewer, target ecs.Entity) ecs.Transform3 {
	if h.server != nil && !h.inSpace() {
		return h.Seen(viewer, target).In3D()
	}
	if h.server != nil && h.world.Alive(target) {
		return ecs.Transform3(h.spatial.seenOrPresent(viewer, target))
	}
	return h.world.WorldTransform3(target)
}

// spaceOf returns a root if it is a map, and otherwise zero.
func (h *History) spaceOf(root ecs.Entity) ecs.Entity {
	if ecs.StoreOf[ecs.Map](h.world).Has(root) || h.deleted[root].wasMap {
		return root
	}
	return ecs.Entity{}
}
