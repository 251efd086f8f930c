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

// A History remembers where a server's entities have been, for lag compensation. Its cost follows what moves.
type History struct {
	world      *ecs.World
	server     *prediction.Server // nil on a client
	transforms *ecs.Store[ecs.Transform]
	places     *ecs.Store[series[place]]
	maxRewind  float64 // in ticks
	teleport   float64
	motion     motion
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
	h.motion.irregular = map[ecs.Entity]ecs.Tick{}
	for e, t := range h.transforms.All() {
		h.note(e, t)
	}
	h.server.AfterTick = append(h.server.AfterTick, func() {
		for e, t := range h.transforms.Changed() {
			h.measure(e, t)
			h.note(e, t)
		}
		h.motion.endTick(w.Tick(), h.maxRewind)
	})
	return h
}

func (h *History) note(e ecs.Entity, t *ecs.Transform) {
	s := h.places.Get(e)
	if s == nil {
		s = h.places.Set(e, series[place]{})
	}
	now := h.world.Tick()
	s.add(now, now-1, place{*t, h.world.Parent(e)}, float64(now)-h.maxRewind)
}

// Seen returns target's world transform as viewer's owner had it on screen when it gave this
// tick's input. It is the present one if viewer has no owner, for what that client predicts, and on a client.
func (h *History) Seen(viewer, target ecs.Entity) ecs.Transform {
	if h.server == nil {
		return h.world.WorldTransform(target)
	}
	return compose(h.world, target, func(e ecs.Entity) place { return h.placeSeen(viewer, e) })
}

func (h *History) placeSeen(viewer, e ecs.Entity) place {
	delay, s := min(h.server.ViewDelay(viewer, e), h.maxRewind), h.places.Get(e)
	if delay == 0 || s == nil || !h.transforms.Has(e) {
		return placeNow(h.world, h.transforms, e)
	}
	from, to, share := s.around(float64(h.world.Tick())-delay, 0)
	return between(from, to, share, h.teleport)
}
