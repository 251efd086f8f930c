package predict

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// This file adds steps and corrections to trails, and moves them into and out of predicted time.

// followsServer reports whether a trail of a predicted entity is still in interpolated time. It stays there until prediction
// changes its own value, so a walker whose health is predicted goes on walking evenly. That of a [Predicted] entity never does.
func (l *layer) followsServer(t *trail) bool {
	return !t.predicted && t.lastTick() != 0 && !ecs.StoreOf[Predicted](l.world).Has(t.entity)
}

// isUnchanged reports whether a trail ends on the value in hand.
func (l *layer) isUnchanged(t *trail) bool {
	return t.parent == l.parentOf(t.entity) && slices.Equal(t.last(), l.value)
}

// isServers reports whether a transform in hand is the server's, and not one that a replay has moved on from there.
func (l *layer) isServers(t *trail) bool {
	if l.tree == nil {
		return true
	}
	step, said := l.receiver.Columns().Wire.PositionStep, l.receiver.Authority(t.entity)
	there, turnStep := said.Pose.Transform(step).In3D(), 2*math.Pi/(1<<16)
	if said.Shape == protocol.Spatial {
		there, turnStep = said.Pose.Transform3(step), 2*protocol.MaxRotationError
	}
	here, _ := spatial{}.of(transform.StoresOf(l.world), t.entity)
	return there.Pos.Sub(here.Pos).Len() <= step && there.Rot.AngleTo(here.Rot) <= turnStep
}

// addStep adds the state that a step has predicted.
func (l *layer) addStep(t *trail) {
	if l.followsServer(t) && l.isUnchanged(t) {
		return
	}
	head, horizon := l.time.head, l.time.horizon()
	l.holdTrail(t, l.time.lead())
	// A late command may make its spawn again, and a client that is behind steps a tick that it has. Either is a correction, and no move.
	corrects := t.remade || t.lastTick() >= head
	if t.lastTick() >= head {
		t.restart(head-1, t.last())
	}
	t.restUntil(head-1, horizon)
	l.setPredicted(t)
	l.reframe(t)
	if l.jumps(t.last(), l.value, 1) {
		t.restart(head, l.value)
		t.snap()
		return
	}
	if corrects {
		l.shift(&t.series, l.value)
	}
	t.put(head, l.value, horizon)
}

func (l *layer) setPredicted(t *trail) {
	t.predicted, t.beyond, t.version = true, 1, l.receiver.Version(t.entity)
}

// addCorrection replaces the last step's state with that of a replay.
func (l *layer) addCorrection(t *trail) {
	if l.followsServer(t) {
		if l.isUnchanged(t) {
			return
		}
		if version := l.receiver.Version(t.entity); version > t.lastTick() && l.isServers(t) {
			_, skipped := l.receiver.WrittenVersion(t.entity)
			l.addVersion(t, version, skipped)
			return
		}
	}
	// It may have gone wrong at any time since the server's last word of it, which a loss may have left some way back.
	silence := 0.0
	if t.predicted {
		silence = min(max(float64(l.receiver.Version(t.entity))-float64(t.version), 0), maxRepair*l.time.rate)
	}
	l.holdTrail(t, l.time.lead()+silence)
	l.reframe(t)
	if t.predicted {
		l.shift(&t.series, l.value)
	}
	l.setPredicted(t)
	t.put(l.time.head, l.value, l.time.horizon())
}

// renumber makes a predicted trail end on the last step, after the client's clock has jumped.
func (l *layer) renumber(t *trail) {
	if t.predicted {
		l.holdTrail(t, l.time.lead())
		t.restart(l.time.head, t.last())
	}
}

// onRelease samples the entities that have stopped being predicted.
func (l *layer) onRelease(entities []ecs.Entity) {
	l.changed = append(l.changed[:0], entities...)
	l.sampleWritten(l.changed, (*layer).addRelease)
}

// addRelease takes a trail back to interpolated time, with the server's newest state.
func (l *layer) addRelease(t *trail) {
	if !t.predicted {
		l.addState(t)
		return
	}
	version, _ := l.receiver.WrittenVersion(t.entity)
	l.holdTrail(t, l.time.lead())
	l.reframe(t)
	// One that was moving keeps the way that led to that state. One that had stopped does not come that way again.
	if slices.Max(t.hold.speed) > 0 && t.ticks[0] <= version {
		l.valueAt(l.scratch, &t.series, float64(version), 0)
		t.put(version, l.scratch, l.time.horizon())
		l.shift(&t.series, l.value)
	} else {
		t.restart(version, l.value)
	}
	t.predicted, t.lag = false, lag{to: l.receiver.Interval(t.entity) - 1, since: l.time.tickAt(t.hold.at, false)}
	l.setMoving(t)
}
