package snapshot

import (
	"bytes"

	"github.com/tickwire/tickwire/replication/internal/debug"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// check asserts the snapshot's invariants after a commit. Only a debug build calls it.
func (s *Snapshot) check() {
	for e := range s.world.Entities() {
		i := e.Index()
		m, d := &s.motions[i], &s.details[i]
		debug.Assert(d.generation == e.Generation(), "the snapshot has the world's generation", i)
		debug.Assert(d.parent == s.world.Parent(e), "the snapshot has the world's parent", i)
		debug.Assert(m.shape() == s.shapeOf(e), "the snapshot knows the kind of transform", i)
		debug.Assert(d.parent.IsZero() || s.motions[d.parent.Index()].is(hasHadChild), "a parent is marked as one", i)
		debug.Assert(max(m.oldestBase, m.poseChanged, m.fieldsChanged) == m.version, "the version is the last public change", i)
		debug.Assert(m.previous < m.version && m.version <= m.touched, "versions are in order", i)
		debug.Assert(m.touched != s.now.Tick || m.is(published), "whatever was touched is published", i)
		debug.Assert(m.is(bundled) == (s.Seat(i) != 0), "a bundled entity has a seat", i)
		debug.Assert(!m.is(deferred) || m.is(slow) && s.now.Tick-d.rare.pace.deferredSince < d.rare.pace.interval, "no change is held past its turn", i)
		if d.cached.len != notCached {
			w := entryWriter{snapshot: s, limit: protocol.MaxLargeRecordBytes, full: true}
			w.write(d)
			debug.Assert(bytes.Equal(w.buf, d.cached.bytes[:d.cached.len]), "the cached entries are current", i)
		}
	}
	for _, b := range s.bundles.byID {
		if b != nil {
			s.checkBundle(b)
		}
	}
	seen := map[uint32]bool{}
	for _, i := range s.changes.indices {
		m := &s.motions[i]
		debug.Assert(!seen[i], "a change is encoded once", i)
		debug.Assert(m.HasNews(s.now.Tick) && m.is(shared) && !m.is(hasPerClient), "a shared record is of public news of this tick", i)
		seen[i] = true
	}
}

func (s *Snapshot) checkBundle(b *Bundle) {
	fresh := Bundle{Members: b.Members, Left: b.Left}
	s.pack(&fresh)
	debug.Assert(bytes.Equal(fresh.Packed, b.Packed), "a bundle's packed states are current", b.firstLeft())
	for n, i := range b.Members {
		seat, isLeft := s.Seat(i), b.Left>>n&1 != 0
		debug.Assert(isLeft == (seat.BundleID() == b.ID && seat.Bit() == 1<<n), "a bundle and its seats agree", i)
		debug.Assert(!isLeft || s.interest.IsSimple(i) && s.Placement(i) == s.Placement(b.firstLeft()), "a bundle's members are seen alike", i)
	}
}
