package predict

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// This file adds the server's states to trails, in interpolated time.

const (
	// maxUnbrokenGap is the most ticks between two states that count as one
	// motion. When a client's rate is used up, a moving entity misses a tick now and then.
	maxUnbrokenGap = 2
	// maxRepair is the most seconds that the server is taken to need to make up for a lost packet.
	maxRepair = 1.0
	// maxLateRepair is the same for a server that gets no acknowledgements. It goes on sending for 2 s, unaware of the loss.
	maxLateRepair = maxRepair + 2
)

// onPacket samples what a packet has changed.
func (l *layer) onPacket() {
	l.changed = l.appendChanged(l.changed[:0])
	l.sampleWritten(l.changed, (*layer).addState)
}

// onLateWrites samples the states that have reached the world since their packets, having waited for a place in it.
func (l *layer) onLateWrites() {
	l.changed = slices.DeleteFunc(l.appendChanged(l.changed[:0]), func(e ecs.Entity) bool {
		t := l.drawable(e)
		return t != nil && t.lastTick() >= l.receiver.Version(e)
	})
	l.sampleWritten(l.changed, (*layer).addState)
}

// sampleWritten is sampleAll for those entities of which the world shows the server's state. It overwrites the list.
func (l *layer) sampleWritten(entities []ecs.Entity, sample sampler) {
	l.sampleAll(slices.DeleteFunc(entities, func(e ecs.Entity) bool {
		version, _ := l.receiver.WrittenVersion(e)
		return version == 0
	}), sample)
}

// addState adds a state from the server.
func (l *layer) addState(t *trail) {
	if t.predicted {
		l.addRelease(t) // the world shows the server's state, so its prediction has ended
		return
	}
	version, skipped := l.receiver.WrittenVersion(t.entity)
	l.addVersion(t, version, skipped)
}

// addVersion adds the server's state of a tick. Skipped is as [receiver.Receiver.WrittenVersion] gives it.
func (l *layer) addVersion(t *trail, version, skipped ecs.Tick) {
	last, patience := t.lastTick(), l.patience(t)
	version = max(version, last)
	l.holdTrail(t, l.ticksPast(last))
	l.followInterval(t)
	// The change may have been made so many ticks before its state.
	waited, horizon := t.lag.to, l.horizonOf(t)
	if t.moving {
		waited = max(waited, patience)
	}
	// After a loss, a state may be the repair of a change that was made some ticks ago. It is then eased in, and not played in one tick.
	mayRepair := l.time.lastLoss > last && l.time.lostWithin(maxRepair, version)
	rested := skipped <= last && version-last > maxUnbrokenGap+waited
	unsure := t.unsure || t.moving && l.time.complete > last+patience // this very packet may be the one that shows the rest
	// A burst of loss can hide a whole move, from rest to rest. And what stopped just at a loss may never have stopped.
	restedInBurst := !t.moving && l.time.lastBurst > last
	mayHaveMoved := mayRepair && (unsure || restedInBurst) || t.unsure && l.time.lostWithin(maxLateRepair, version)
	if rested {
		until := min(l.time.complete, version-1)
		t.restUntil(until-min(until, waited), horizon)
	} else if skipped > last && !t.moving {
		// It was at rest until just before the loss, or else before the update that it had to pass over.
		started := skipped
		if mayRepair {
			started = min(started, l.time.lastLoss)
		}
		t.restUntil(started-min(started, ecs.Tick(l.time.spacing)+maxUnbrokenGap+waited), horizon)
	}
	parent := l.parentOf(t.entity)
	reparented := t.parent != parent
	// Samples that are taken through a frame that is only a guess do not quite lead to this state.
	inexact := reparented && (l.tree.isGuessedFrame(t.parent, t.lastTick()) || l.tree.isGuessedFrame(parent, t.lastTick()))
	l.reframe(t)
	switch {
	case l.jumps(t.last(), l.value, 1):
	case rested && (mayHaveMoved || mayRepair && reparented):
		l.shift(&t.series, l.value)
	case inexact:
		l.leadUpTo(t, version)
	}
	t.put(version, l.value, horizon)
	l.setMoving(t)
}

// leadUpTo moves all of a trail so that its steady motion reaches the value in hand on a tick.
func (l *layer) leadUpTo(t *trail, tick ecs.Tick) {
	copy(l.scratch, l.value)
	l.add(l.scratch, l.steadyVelocity(&t.series), -float64(tick-t.lastTick()))
	l.shift(&t.series, l.scratch)
}

// ticksPast returns how far interpolated time is past a sample, up to the length of a repair.
func (l *layer) ticksPast(tick ecs.Tick) float64 {
	return min(max(l.time.tickAt(l.time.now, false)-float64(tick), 0), maxRepair*l.time.rate)
}

func (l *layer) setMoving(t *trail) {
	t.unsure = false
	if !t.moving {
		t.moving, l.moving = true, append(l.moving, t)
	}
}

// limitExtrapolation decides, after some packets, how far each moving trail may be carried on. Most is the usual limit, in ticks.
func (l *layer) limitExtrapolation(most float64) {
	l.moving = slices.DeleteFunc(l.moving, func(t *trail) bool {
		if t.removed || t.predicted {
			t.moving = false
			return true
		}
		last, beyond := t.lastTick(), 0.0
		_, skipped := l.receiver.WrittenVersion(t.entity)
		if skipped <= l.receiver.Version(t.entity) {
			skipped = 0 // the repair has come, though it may have left this trail as it was
		}
		overdue := last + l.patience(t)
		rests := skipped <= last && l.time.complete > overdue
		seemsToRest := skipped <= last && l.time.newest > overdue && l.time.seemsComplete()
		if !rests && !seemsToRest {
			beyond = most + min(float64(max(skipped, last)-last), most)
		}
		if beyond != t.beyond {
			l.holdTrail(t, l.ticksPast(last))
		}
		t.beyond, t.moving, t.unsure = beyond, !rests, rests && l.time.lastLoss > last
		return rests
	})
}
