package sender

import (
	"maps"
	"sync"
	"weak"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A largeRecord is a record that fits no packet, as of the tick that it was written in.
type largeRecord struct {
	data []byte
	tick ecs.Tick
	largeContent
}

// largeContent says what a large record holds of its entity.
type largeContent struct {
	kind    largeKind
	spawned bool
	// A delta or a reparent holds the changes after since. Its base also depends on its subject's floor.
	since, floor ecs.Tick
}

type largeKind uint8

const (
	largeFull largeKind = iota
	largeDelta
	largeReparent
)

func (r *largeRecord) fragments() uint32 { return protocol.FragmentCount(uint32(len(r.data))) }

// largeRecords lets the clients that need the same large record share one copy, for as long as any of them holds it.
type largeRecords struct {
	mu       sync.Mutex
	byEntity map[uint32]weak.Pointer[largeRecord]
	sweepAt  int
}

// largeRecordOf returns what is pending of an entity, as a large record.
func (w *worker) largeRecordOf(t *tracked) *largeRecord {
	who := w.client.entities.subject(t)
	content := largeContent{kind: largeDelta, since: t.since, floor: who.Floor}
	switch {
	case t.is(reparenting):
		content.kind, content.since = largeReparent, w.client.entities.bases[t.index]
	case t.stage == needsFull:
		content = largeContent{kind: largeFull, spawned: t.is(spawned)}
	}
	if who.Private || who.PerClient != nil {
		return w.encodeLarge(who, content)
	}

	shared := &w.sender.large
	shared.mu.Lock()
	defer shared.mu.Unlock()
	record := shared.byEntity[t.index].Value()
	if record == nil || record.tick < w.snapshot.Motion(t.index).Touched() || record.largeContent != content {
		record = w.encodeLarge(who, content)
		shared.add(t.index, record)
	}
	return record
}

func (s *largeRecords) add(index uint32, record *largeRecord) {
	if s.byEntity == nil {
		s.byEntity = map[uint32]weak.Pointer[largeRecord]{}
	}
	if len(s.byEntity) >= s.sweepAt {
		maps.DeleteFunc(s.byEntity, func(_ uint32, p weak.Pointer[largeRecord]) bool { return p.Value() == nil })
		s.sweepAt = 2*len(s.byEntity) + protocol.TransferSlots
	}
	s.byEntity[index] = weak.Make(record)
}

func (w *worker) encodeLarge(who snapshot.Subject, content largeContent) *largeRecord {
	now := w.snapshot.Now()
	record := &largeRecord{data: now.StartLargeRecord(), tick: now.Tick, largeContent: content}
	if parent := w.snapshot.Detail(who.Index).Parent(); content.kind != largeDelta && !parent.IsZero() {
		record.data = protocol.AppendParentGeneration(record.data, parent.Generation())
	}
	// The limit has room for the largest entity.
	switch content.kind {
	case largeFull:
		record.data, _ = w.encoder.AppendFull(record.data, who, content.spawned, protocol.NoPlacement, protocol.MaxLargeRecordBytes)
	case largeReparent:
		record.data, _ = w.encoder.AppendReparent(record.data, who, content.since, protocol.MaxLargeRecordBytes)
	case largeDelta:
		record.data, _ = w.encoder.AppendDelta(record.data, who, content.since, protocol.MaxLargeRecordBytes)
	}
	return record
}
