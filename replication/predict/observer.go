package predict

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// An observer is an interpolator as its client's prediction sees it.
//
// The packets, correction and steps of one tick of the client are taken as one change,
// which is settled when a frame asks for something or when the next tick begins.
type observer Interpolator

func (o *observer) OnState(now time.Time) {
	o.begin(now)
	o.time.onPacket(o.client.Receiver().Newest())
	o.takeReleases()
	for _, l := range o.layers {
		l.onPacket()
	}
	o.hasPackets = true
}

func (o *observer) BeforeStep(now time.Time)       { o.beforeSystems(now) }
func (o *observer) BeforeCorrection(now time.Time) { o.beforeSystems(now) }

func (o *observer) AfterStep(time.Time) {
	o.time.head = o.client.Tick()
	o.time.stepped.add(o.time.changeAt, o.time.head)
	o.afterSystems((*layer).addStep)
}

func (o *observer) AfterCorrection(time.Time) {
	o.afterSystems((*layer).addCorrection)
	o.hasPackets = true
}

// OnPredict has nothing to do: a trail moves to predicted time when the step or replay is over.
func (o *observer) OnPredict(ecs.Entity) {}

func (o *observer) OnRespawn(e ecs.Entity) {
	for _, l := range o.layers {
		if t := l.trails[e]; t != nil {
			t.remade = true
		}
	}
}

func (o *observer) OnRelease(e ecs.Entity) { o.released, o.hasReleases = append(o.released, e), true }

// ViewTick returns the last tick that was drawn since the call before, or else the one to draw now.
func (o *observer) ViewTick(now time.Time) float64 {
	if !o.hasDrawn {
		o.drawn = (*Interpolator)(o).Tick(now)
	}
	o.hasDrawn = false
	return o.drawn
}

// secondsAt puts a time of the game's on the timeline.
func (o *observer) secondsAt(now time.Time) float64 {
	if o.client.TickRate() == 0 {
		return 0
	}
	return o.client.Elapsed(now) / float64(o.client.TickRate())
}

// begin starts on a packet, a correction or a step. One that is later than the last starts a new change.
func (o *observer) begin(now time.Time) {
	seconds := o.secondsAt(now)
	if seconds > o.time.now {
		o.inSystems = false
		o.endChange()
		o.time.now = seconds
		for _, l := range o.layers {
			l.forgetRemoved()
		}
	}
	o.time.changeAt = seconds
	o.time.rate, o.unsettled = float64(o.client.TickRate())*o.client.ServerRate(), true
}

func (o *observer) OnLateWrites(now time.Time) {
	o.begin(now)
	o.processPackets()
	o.takeReleases()
	for _, l := range o.layers {
		l.onLateWrites()
	}
}

func (o *observer) beforeSystems(now time.Time) {
	o.OnLateWrites(now)
	if head := o.client.Tick(); head != o.time.head {
		o.time.head, o.time.stepped = head, batch{}
		o.samplePredicted((*layer).renumber)
		o.time.predicted.stop()
	}
	o.inSystems = true
}

func (o *observer) afterSystems(sample sampler) {
	o.samplePredicted(sample)
	o.takeReleases()
	o.inSystems, o.unsettled = false, true
}

func (o *observer) samplePredicted(sample sampler) {
	o.predicted = o.predicted[:0]
	for e := range o.client.Predicted {
		o.predicted = append(o.predicted, e)
	}
	for _, l := range o.layers {
		l.sampleAll(o.predicted, sample)
	}
}

// takeReleases moves the entities that have stopped being predicted to interpolated time.
func (o *observer) takeReleases() {
	if len(o.released) == 0 {
		return
	}
	o.released = slices.DeleteFunc(o.released, o.client.Predicts)
	for _, l := range o.layers {
		l.onRelease(o.released)
	}
	// One that has no place in the world under its parent yet is written later, and stays in the list until then.
	r := o.client.Receiver()
	o.released = slices.DeleteFunc(o.released, func(e ecs.Entity) bool {
		written, _ := r.WrittenVersion(e)
		return written == r.Version(e)
	})
	o.hasReleases, o.hasPackets, o.unsettled = false, true, true
}

// processPackets steers interpolated time by the packets that have come, and decides what may be extrapolated.
func (o *observer) processPackets() {
	if !o.hasPackets {
		return
	}
	o.hasPackets = false
	most := o.cfg.MaxExtrapolation.Seconds() * o.time.rate
	jumped := o.time.followPackets(most)
	for _, l := range o.layers {
		l.limitExtrapolation(most)
		if jumped {
			l.snapInterpolated()
		}
	}
}

// endChange ends the change in progress. While systems are running it is not over, and what is held is drawn as it was.
func (o *observer) endChange() {
	if !o.unsettled || o.inSystems {
		return
	}
	o.processPackets()
	jumped := o.time.followSteps(1 / o.client.StepLength().Seconds())
	for _, l := range o.layers {
		l.resumeAll(jumped)
	}
	o.unsettled = false
}
