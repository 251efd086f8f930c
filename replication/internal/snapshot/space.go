package snapshot

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A depth is what a 3D transform adds to a [Motion]. It is kept apart, so that a 2D world pays nothing for it.
type depth struct {
	z int64
	// farTravels is the travels of the entity's history in units of farSteps, rounded up, for the moves that reach further than those count.
	// Turns is the same for the steps of its rotation. Each gains a lane only when the pose changes.
	// That keeps them in line with the history, since no move has a base before a version of any other kind.
	farTravels, turns lanes
	rotation          uint32
}

const (
	farSteps = (protocol.MaxMove3Steps + 1) / (laneMax + 1)
	// sturdyAge is the age that a 3D move takes a longer form to reach, so that a fast mover outlasts two lost packets in a row.
	sturdyAge = 3
)

// pose returns entity i's pose, whichever kind of transform it has.
func (s *Snapshot) pose(i uint32) protocol.Pose {
	m := &s.motions[i]
	if m.is(spatial) {
		return m.pose3(&s.depths[i])
	}
	return m.pose()
}

func (m *Motion) pose3(d *depth) protocol.Pose {
	return protocol.Pose{X: m.x, Y: m.y, Z: d.z, Turn: d.rotation}
}

// moveTo3 is moveTo for a 3D pose. It is called at most once for a version.
func (m *Motion) moveTo3(d *depth, p protocol.Pose, now ecs.Tick) {
	dx, dy, dz := p.X-m.x, p.Y-m.y, p.Z-d.z
	steps := max(dx, -dx, dy, -dy, dz, -dz)
	m.history.addTravel(steps)
	d.farTravels = (d.farTravels << 8).plus(uint32(min((steps+farSteps-1)/farSteps, laneMax+1)))
	d.turns = (d.turns << 8).plus(min(protocol.StepsBetween(d.rotation, p.Turn), laneMax+1))
	if p.Turn != d.rotation {
		m.angleChanged = now
	}
	m.x, m.y, d.z, d.rotation, m.poseChanged = p.X, p.Y, p.Z, p.Turn, now
}

// commitMoves3 is commitMoves for the 3D transforms.
func (s *Snapshot) commitMoves3(moves []interest.Move3) {
	motions, depths, now, stepsPerUnit := s.motions, s.depths, s.now.Tick, 1/s.schema.PositionStep
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&motions[moves[ahead].Index])
			prefetch.Hint(&depths[moves[ahead].Index])
		}
		move := &moves[k]
		m, d := &motions[move.Index], &depths[move.Index]
		switch pose, valid := protocol.Quantise3(&move.Transform3, stepsPerUnit); {
		case !valid:
			s.report(s.interest.Entity(move.Index), "Transform3", "", fmt.Errorf("%v is %w", move.Transform3, ErrBadTransform))
		case !m.isUndisturbed(now) || move.Bucket == interest.Nowhere:
			s.commitPose(move.Index, pose)
		case pose != m.pose3(d):
			// This is commitPose for a public entity that has only moved, whose bucket is known.
			m.addVersion(now)
			m.moveTo3(d, pose, now)
			m.startTick(now)
			m.flags |= published
			s.shareOrFlag(move.Bucket, move.Index, m)
			if m.is(candidate) {
				s.changes.candidates.add(move.Bucket, move.Index)
			}
		}
	}
}

// appendMove3 is packMove for an entity with a 3D transform. It takes the shortest form that reaches the clients that the move is for.
func (s *Snapshot) appendMove3(dst []byte, i uint32, since, fieldsChanged ecs.Tick, private bool) ([]byte, bool) {
	m, d, now := &s.motions[i], &s.depths[i], s.now
	floor, turned := m.moveFloor(now.Tick, since, fieldsChanged)
	if floor > m.version {
		return dst, false
	}
	newest, far := now.Tick-m.version, history{travels: d.farTravels, ages: m.history.ages}
	oldest := func(form protocol.Move3Form, h history, unit uint32) ecs.Tick {
		return min(newest+h.oldestBase(form.MaxSteps()/unit, m.version-floor), form.MaxAge())
	}
	least := newest + m.history.newestBase(m.version-since)
	form, age := protocol.Creep, oldest(protocol.Creep, m.history, 1)
	if walk := oldest(protocol.Walk, m.history, 1); walk > age {
		form, age = protocol.Walk, walk
	}
	if age < max(least, sturdyAge) {
		flight := oldest(protocol.Flight, far, farSteps)
		switch run, wanted := oldest(protocol.Run, far, farSteps), max(least, min(flight, sturdyAge)); {
		case age >= wanted:
		case run >= wanted:
			form, age = protocol.Run, run
		case flight >= wanted:
			form, age = protocol.Flight, flight
		default:
			return dst, false
		}
	}
	turn := protocol.NoTurn
	if turned {
		turn = protocol.AnyTurn
		small := newest + history{travels: d.turns, ages: m.history.ages}.oldestBase(protocol.MaxSmallTurnSteps, m.version-floor)
		if small >= max(least, min(age, sturdyAge)) {
			turn, age = protocol.SmallTurn, min(age, small)
		}
	}
	return now.AppendMove3(dst, i, form, turn, age, m.pose3(d), private), true
}
