package snapshot

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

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
		onlyMoved := m.touched != now.Tick && m.flags&(networked|wasPublic|hasPerClient|bundled|slow) == networked|wasPublic
		if !valid || !onlyMoved || move.Bucket == interest.Nowhere {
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

// commitTransform takes in entity i's transform, and publishes the entity if its pose has changed.
func (s *Snapshot) commitTransform(i uint32, t *ecs.Transform) {
	m, now := &s.motions[i], s.now.Tick
	pose, valid := protocol.Quantise(t, 1/s.schema.PositionStep)
	if !valid {
		s.report(s.interest.Entity(i), "Transform", "", fmt.Errorf("%v is %w", *t, ErrBadTransform))
		return
	}
	if pose == m.pose() {
		return
	}
	if m.is(bundled) {
		s.unbundle(i)
	}
	m.addVersion(now)
	m.moveTo(pose, now)
	if m.touched != now {
		m.startTick(now)
	}
	s.publish(i, m)
}

// commitAllTransforms takes in the transforms that have changed without being dirtied. The audit reports each.
func (s *Snapshot) commitAllTransforms(audit bool) {
	for e, t := range s.transforms.All() {
		old := s.motions[e.Index()].pose()
		pose, valid := protocol.Quantise(t, 1/s.schema.PositionStep)
		if !valid || pose == old {
			continue
		}
		s.commitTransform(e.Index(), t)
		if audit {
			field := "Pos"
			if old.X == pose.X && old.Y == pose.Y {
				field = "Angle"
			}
			s.report(e, "Transform", field, ErrNotDirtied)
			s.undirtied = append(s.undirtied, e)
		}
	}
}
