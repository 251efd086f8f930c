package snapshot

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// isUndisturbed reports whether the entity is an ordinary public one, to which nothing has happened yet in this tick.
func (m *Motion) isUndisturbed(now ecs.Tick) bool {
	return m.touched != now && m.flags&(networked|wasPublic|hasPerClient|bundled|slow) == networked|wasPublic
}

// commitMoves takes in the transforms that were dirtied, which are most of what changes in most games.
func (s *Snapshot) commitMoves(moves []interest.Move) {
	motions, now, stepsPerUnit := s.motions, s.now, 1/s.schema.PositionStep
	for k := range moves {
		if ahead := k + prefetch.Distance; ahead < len(moves) {
			prefetch.Hint(&motions[moves[ahead].Index])
		}
		move := &moves[k]
		m := &motions[move.Index]
		pose, valid := protocol.Quantise(&move.Transform, stepsPerUnit)
		if !valid || !m.isUndisturbed(now.Tick) || move.Bucket == interest.Nowhere {
			s.commitTransform(move.Index, &move.Transform)
			continue
		}

		// What follows is commitTransform, written out for speed, for a public entity that has only moved.
		if pose == m.pose() {
			continue
		}
		m.addVersion(now.Tick)
		m.moveTo(pose, now.Tick)
		m.startTick(now.Tick)
		m.flags |= published
		since := m.RedundantSince(now.Tick)
		if record, ok := m.packMove(now, move.Index, since, m.fieldsChanged); ok {
			m.flags |= shared
			s.changes.usual.addMove(move.Bucket, move.Index, record)
			s.changes.usual.noteRepeat(since < m.previous)
			continue
		}
		s.shareOrFlag(move.Bucket, move.Index, m)
		if m.is(candidate) {
			s.changes.candidates.add(move.Bucket, move.Index)
		}
	}
}

// commitTransform takes in entity i's 2D transform.
func (s *Snapshot) commitTransform(i uint32, t *ecs.Transform) {
	if pose, valid := protocol.Quantise(t, 1/s.schema.PositionStep); valid {
		s.commitPose(i, pose)
	} else {
		s.report(s.interest.Entity(i), "Transform", "", fmt.Errorf("%v is %w", *t, ErrBadTransform))
	}
}

// commitPose takes in entity i's pose, and publishes the entity if that has changed.
func (s *Snapshot) commitPose(i uint32, pose protocol.Pose) {
	m, now := &s.motions[i], s.now.Tick
	if pose == s.pose(i) {
		return
	}
	if m.is(bundled) {
		s.unbundle(i)
	}
	m.addVersion(now)
	if m.is(spatial) {
		m.moveTo3(&s.depths[i], pose, now)
	} else {
		m.moveTo(pose, now)
	}
	if m.touched != now {
		m.startTick(now)
	}
	s.publish(i, m)
}

// commitAllTransforms takes in the transforms that have changed without being dirtied. The audit reports each.
func (s *Snapshot) commitAllTransforms(audit bool) {
	commit := func(e ecs.Entity, pose protocol.Pose, component, turnField string) {
		old := s.pose(e.Index())
		if pose == old {
			return
		}
		s.commitPose(e.Index(), pose)
		if audit {
			field := "Pos"
			if old.X == pose.X && old.Y == pose.Y && old.Z == pose.Z {
				field = turnField
			}
			s.report(e, component, field, ErrNotDirtied)
			s.undirtied = append(s.undirtied, e)
		}
	}
	for e, t := range s.transforms.All() {
		if pose, valid := protocol.Quantise(t, 1/s.schema.PositionStep); valid {
			commit(e, pose, "Transform", "Angle")
		}
	}
	for e, t := range s.transforms3.All() {
		if pose, valid := protocol.Quantise3(t, 1/s.schema.PositionStep); valid {
			commit(e, pose, "Transform3", "Rot")
		}
	}
}
