package predict

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// InterpolatorConfig tunes an [Interpolator]. The zero value works.
type InterpolatorConfig struct {
	// Teleport is the distance in one tick past which an entity jumps, and does not glide. Default 4.
	Teleport float64
	// MaxExtrapolation is how long an entity keeps moving after its newest state, when packets are lost.
	// It is up to doubled while later packets show that the entity is still changing. Default 250 ms.
	MaxExtrapolation time.Duration
}

// An Interpolator says where to draw a client's entities at any moment. It shows the
// server's world a little in the past, by a delay that follows the jitter and the update
// rate. It never changes the world's components, and its cost follows what changes.
type Interpolator struct {
	cfg        InterpolatorConfig
	world      *ecs.World
	client     *prediction.Client // nil if the world has no network
	receiver   *receiver.Receiver
	transforms *ecs.Store[ecs.Transform]
	places     *ecs.Store[series[place]]
	timeline   timeline
	samplers   []func()
}

// NewInterpolator starts to follow a client's world, for the rest of its life. In
// any other world, such as a replay's, it gives the components as they are.
//
// It panics if the world has one already, or if a setting is negative.
func NewInterpolator(w *ecs.World, cfg InterpolatorConfig) *Interpolator {
	ip := ecs.Singleton[Interpolator](w)
	if ip.world != nil || cfg.MaxExtrapolation < 0 || !(cfg.Teleport >= 0) {
		panic("predict: NewInterpolator may be called once for a world, with settings that are not negative")
	}
	cfg.Teleport, cfg.MaxExtrapolation = cmp.Or(cfg.Teleport, defaultTeleport), cmp.Or(cfg.MaxExtrapolation, 250*time.Millisecond)
	*ip = Interpolator{cfg: cfg, world: w, client: prediction.Of(w).Client}
	if ip.client == nil {
		return ip
	}
	ip.receiver, ip.transforms = ip.client.Receiver(), ecs.StoreOf[ecs.Transform](w)
	ip.places = follow(ip, func(e ecs.Entity, t *ecs.Transform) place { return place{*t, w.Parent(e)} })
	ip.client.Observer = observer{ip.client.Observer, ip}
	return ip
}

type observer struct {
	prediction.Observer
	ip *Interpolator
}

func (o observer) OnState(now time.Time) { o.ip.afterPacket(now) }

func (o observer) ViewTick(now time.Time) float64 {
	return o.ip.timeline.takeDrawn(o.ip.client.Elapsed(now))
}

// maxUnbrokenGap is the most ticks between two states that count as one
// motion. When a client's rate is used up, a moving entity misses a tick now and then.
const maxUnbrokenGap = 2

// follow samples a component whenever the server changes it.
func follow[C, T any](ip *Interpolator, valueOf func(ecs.Entity, *C) T) *ecs.Store[series[T]] {
	components, all := ecs.StoreOf[C](ip.world), ecs.StoreOf[series[T]](ip.world)
	note := func(e ecs.Entity, c *C) {
		version, skipped := ip.receiver.WrittenVersion(e)
		if version == 0 {
			all.Remove(e)
			return
		}
		s, rested := all.Get(e), ecs.Tick(0)
		if s == nil {
			s = all.Set(e, series[T]{})
		} else if last := s.lastTick(); skipped <= last && version-last > maxUnbrokenGap {
			rested = ip.timeline.complete
		}
		s.add(version, rested, valueOf(e, c), ip.timeline.horizon)
	}
	for e, c := range components.All() {
		note(e, c)
	}
	var cursor ecs.Cursor
	ip.samplers = append(ip.samplers, func() {
		for e, c := range components.Drain(&cursor) {
			note(e, c)
		}
	})
	id := components.ID()
	ip.world.Observe(ecs.Hooks{Removing: func(e ecs.Entity, removed ecs.ComponentID) {
		if removed == id {
			all.Remove(e)
		}
	}})
	return all
}

func (ip *Interpolator) afterPacket(now time.Time) {
	tick, sequence := ip.receiver.Newest()
	ip.timeline.onPacket(tick, sequence, ip.client.Elapsed(now), ip.client.TickRate())
	for _, sample := range ip.samplers {
		sample()
	}
}

// at returns the samples to blend for an entity, or false if the world's own value is the one to draw.
func at[T any](ip *Interpolator, s *series[T], e ecs.Entity, now time.Time) (from, to *sample[T], share float64, ok bool) {
	version, skipped := ip.receiver.WrittenVersion(e)
	if s == nil || ip.timeline.newest == 0 || version == 0 {
		return nil, nil, 0, false
	}
	beyond := 0.0
	if last := s.lastTick(); skipped > last || !ip.timeline.restedAfter(last) {
		beyond = prediction.Ticks(ip.cfg.MaxExtrapolation, ip.client.TickRate())
		beyond += min(float64(max(skipped, last)-last), beyond)
	}
	from, to, share = s.around(ip.timeline.drawTick(ip.client.Elapsed(now)), beyond)
	return from, to, share, true
}

// Transform returns the world transform at which to draw e. Now is the time of the frame, on the
// clock of the client's ticks. A predicted entity is drawn between its last two ticks, and eases out of a correction.
//
// The server's [History] rewinds to the last time that was asked for before each input.
func (ip *Interpolator) Transform(e ecs.Entity, now time.Time) ecs.Transform {
	if ip.client == nil {
		return ip.world.WorldTransform(e)
	}
	return compose(ip.world, e, func(e ecs.Entity) place {
		if from, to, share, ok := at(ip, ip.places.Get(e), e, now); ok {
			return between(from, to, share, ip.cfg.Teleport)
		}
		return placeNow(ip.world, ip.transforms, e)
	})
}

// lerped is the singleton that interpolates one component.
type lerped[T any] struct {
	column  *schema.Column
	values  *ecs.Store[series[T]]
	scratch T
}

// Lerp returns a copy of e's component whose lerp fields are as they should be drawn at the time
// now, or false if e has none. The other fields, and all of a predicted entity's, are the newest.
//
// A type is followed from the first call for it on. Lerp panics if T has no lerp field.
func Lerp[T any](ip *Interpolator, e ecs.Entity, now time.Time) (T, bool) {
	store, l := ecs.StoreOf[T](ip.world), ecs.Singleton[lerped[T]](ip.world)
	if l.column == nil && ip.client != nil {
		column := ip.receiver.Columns().ByStore(store.ID())
		if column == nil || !column.CanLerp() {
			panic(fmt.Sprintf(`predict: %T has no field tagged net:"sync,lerp"`, l.scratch))
		}
		// A shallow copy is enough: a state from the server never writes into a component's old slices or maps.
		l.column, l.values = column, follow(ip, func(_ ecs.Entity, c *T) T { return *c })
	}
	live := store.Get(e)
	if live == nil {
		return *new(T), false
	}
	l.scratch = *live
	if l.column != nil {
		if from, to, share, ok := at(ip, l.values.Get(e), e, now); ok {
			schema.Lerp(l.column, &l.scratch, &from.value, &to.value, share)
		}
	}
	return l.scratch, true
}
