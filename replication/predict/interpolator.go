package predict

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// InterpolatorConfig tunes an [Interpolator]. The zero value works.
type InterpolatorConfig struct {
	// Teleport is the distance in one tick above which an entity jumps instead of being interpolated. Default 4.
	Teleport float64
	// MaxExtrapolation is how long an entity keeps moving after its newest state, when packets are lost. The limit
	// grows to at most double while later packets show that the entity is still changing. Default 250 ms.
	MaxExtrapolation time.Duration
}

// An Interpolator tells you where to draw a client's entities at any moment. It draws predicted entities between their
// last two ticks. It draws the others a little in the past, with a delay that adapts to the jitter and the update rate.
// Only a teleport, or the end of a long outage, is drawn as a jump.
//
// It never changes the world's components, and its cost is proportional to the number of changed and predicted
// entities.
type Interpolator struct {
	cfg    InterpolatorConfig
	world  *ecs.World
	client *prediction.Client // nil if the world has no network
	time   timeline
	// layers has that of the transforms, and then one for each type that Lerp has been asked for.
	layers []*layer
	// One of these is the first layer's tree, if there is a client.
	flat    *trailTree[flat]
	spatial *trailTree[spatial]

	// These describe the change in progress.
	unsettled, hasPackets, hasReleases, inSystems bool
	released, predicted                           []ecs.Entity

	drawn    float64 // the last tick that a frame asked for
	hasDrawn bool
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
	ip.time.rate = float64(max(ip.client.TickRate(), 1))
	ip.followTransforms()
	ip.client.Observer = (*observer)(ip)
	return ip
}

// addLayer adds a layer that has no trails yet.
func (ip *Interpolator) addLayer(b blender, from source) *layer {
	l := &layer{
		blender: b, source: from, world: ip.world, receiver: ip.client.Receiver(), time: &ip.time,
		trails: map[ecs.Entity]*trail{}, value: b.newValue(), scratch: b.newValue(),
	}
	ip.world.Observe(ecs.Hooks{Removing: l.onRemoving})
	ip.layers = append(ip.layers, l)
	return l
}

// seconds settles what the client's last tick changed, and returns the time of a frame on the timeline.
func (ip *Interpolator) seconds(now time.Time) float64 {
	o := (*observer)(ip)
	if ip.hasReleases && !ip.inSystems {
		o.takeReleases()
	}
	o.endChange()
	return max(o.secondsAt(now), ip.time.now-hindsight/ip.time.rate)
}

// frame is seconds for a call that draws.
func (ip *Interpolator) frame(now time.Time) float64 {
	seconds := ip.seconds(now)
	ip.time.interpolated.onFrame(seconds)
	ip.time.predicted.onFrame(seconds)
	ip.drawn, ip.hasDrawn = ip.time.tickAt(seconds, false), true
	return seconds
}

// Tick returns the fractional server tick that is on screen at the time now. Predicted entities, and entities with a
// lower update rate, are drawn at other times. Use it to start a sound or an animation when the picture reaches its
// tick. It returns zero until the first state arrives. In a world that is not a client's, it returns the world's own
// tick.
func (ip *Interpolator) Tick(now time.Time) float64 {
	if ip.client == nil {
		return float64(ip.world.Tick())
	}
	if ip.time.newest == 0 {
		newest, _ := ip.client.Receiver().Newest()
		return float64(newest)
	}
	return max(ip.time.tickAt(ip.seconds(now), false), 0)
}

// Transform returns the world transform at which to draw e. The argument now is the time of the frame, on the same
// clock as the client's ticks. It is clamped to at most four ticks before the latest tick. An entity with an
// [ecs.Transform3], or below one, is projected as by [ecs.Transform3.In2D].
//
// The server's [History] rewinds to the last time that the client drew before each input.
func (ip *Interpolator) Transform(e ecs.Entity, now time.Time) ecs.Transform {
	if ip.spatial != nil {
		return ip.Transform3(e, now).In2D()
	}
	if ip.client != nil && ip.world.Alive(e) {
		if t, _, ok := ip.flat.drawnAt(e, ip.frame(now)); ok {
			return ecs.Transform(t)
		}
	}
	return ip.world.WorldTransform(e)
}

// Transform3 is [Interpolator.Transform] in three dimensions, for an entity with either kind of transform.
// A rotation turns along the shortest arc.
func (ip *Interpolator) Transform3(e ecs.Entity, now time.Time) ecs.Transform3 {
	if ip.flat != nil {
		return ip.Transform(e, now).In3D()
	}
	if ip.client != nil && ip.world.Alive(e) {
		if t, _, ok := ip.spatial.drawnAt(e, ip.frame(now)); ok {
			return ecs.Transform3(t)
		}
	}
	return ip.world.WorldTransform3(e)
}

// lerped is the singleton that interpolates one component.
type lerped[T any] struct {
	layer  *layer
	fields *schema.LerpFields
	// scratch is the result, which opaque points at.
	scratch T
	opaque  *schema.Opaque
}

// Lerp returns a copy of e's component whose lerp fields are as they should be drawn at the time now, or false if e has
// none. They are smoothed as a transform is, but never jump. The other fields are the newest.
//
// Lerp starts to track a type on its first call for that type. Lerp panics if T has no lerp field.
func Lerp[T any](ip *Interpolator, e ecs.Entity, now time.Time) (T, bool) {
	store, l := ecs.StoreOf[T](ip.world), ecs.Singleton[lerped[T]](ip.world)
	if l.layer == nil && ip.client != nil {
		column := lerpColumn(ip.client.Receiver().Columns(), store.ID(), &l.scratch)
		l.fields, l.opaque = column.LerpFields(), schema.OpaqueOf(column, &l.scratch)
		l.layer = ip.addLayer(fieldBlender(l.fields), sourceOf(store, func(dst []float64, component *T) {
			l.fields.Get(dst, schema.OpaqueOf(column, component))
		}))
		l.layer.sampleWritten(entitiesOf(store), (*layer).addState)
	}
	live := store.Get(e)
	if live == nil {
		return *new(T), false
	}
	l.scratch = *live
	if l.layer != nil {
		ip.drawFields(l.opaque, l.fields, l.layer, e, now)
	}
	return l.scratch, true
}

func (ip *Interpolator) drawFields(dst *schema.Opaque, fields *schema.LerpFields, l *layer, e ecs.Entity, now time.Time) {
	seconds := ip.frame(now)
	if t := l.drawable(e); t != nil {
		l.draw(l.scratch, t, seconds)
		fields.Set(dst, l.scratch)
	}
}

// lerpColumn returns the column of a store, and panics unless its component, of which example is one, has a lerp field.
func lerpColumn[T any](columns *schema.Columns, id ecs.ComponentID, example *T) *schema.Column {
	column := columns.ByStore(id)
	if column == nil || !column.CanLerp() {
		panic(fmt.Sprintf(`predict: %T has no field tagged net:"sync,lerp"`, *example))
	}
	return column
}
