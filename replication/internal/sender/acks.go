package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/container"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// sentPackets remembers what each unacknowledged packet held. A packet that held nothing takes a sequence number and no memory.
type sentPackets struct {
	epoch   protocol.Epoch
	next    uint32 // the next sequence number; packets carry the low 16 bits
	packets container.Queue[sentPacket]
	records container.Queue[sentRecord]
	// runs has an item for each sentBundleEnter and sentBundleLeave among the records.
	runs  container.Queue[bundleMembers]
	bytes int // in flight

	// These are the newest acknowledgement: one past its sequence number, and its bits for the packets before.
	acked   uint32
	earlier uint64
}

type sentPacket struct {
	sequence      uint32
	tick          ecs.Tick
	size, records uint16
	runs          uint16
}

// A sentRecord stands for one record, or for a range of shared ones.
type sentRecord struct {
	head uint32 // id<<8 | kind
	arg  uint32
}

type sentKind uint8

const (
	sentShared         sentKind = iota // id: their age, and how many; arg: where they start in the change set
	sentUntrackedEnter                 // id: an entity's index
	sentUntrackedLeave                 // id: an entity's index
	sentBundleEnter                    // sentUntrackedEnter for the members in the next of the runs
	sentBundleLeave                    // sentUntrackedLeave, likewise
	sentDelta                          // id: an entity's index; arg: the tick after which it holds all changes
	sentFull                           // id: an entity's index; arg: the tracked.since that it cleared
	sentLeave                          // id: an entity's index
	sentBundle                         // id: the slot that it was stored in
	sentPrototype                      // id: the prototype's
	sentFragment                       // id: its number; arg: the transfer's serial
)

func newSentRecord(kind sentKind, id, arg uint32) sentRecord {
	return sentRecord{id<<8 | uint32(kind), arg}
}

// sharedRange returns the records that a sentShared stands for.
func (r sentRecord) sharedRange() snapshot.Range {
	return snapshot.Range{From: r.arg, To: r.arg + r.id()&(1<<sharedCountBits-1)}
}

// sharedAge returns how many ticks' changes those records stand for.
func (r sentRecord) sharedAge() ecs.Tick { return ecs.Tick(r.id() >> sharedCountBits) }

// sharedCountBits are enough to count the records of a packet.
const sharedCountBits = 12

func (r sentRecord) kind() sentKind { return sentKind(r.head) }
func (r sentRecord) id() uint32     { return r.head >> 8 }

const (
	// MaxBytesInFlight and maxPacketsInFlight bound what a client has not acknowledged.
	// Past either it is sent empty packets, and the rest stays pending.
	MaxBytesInFlight   = 128 << 10
	maxPacketsInFlight = 512
	// maxUnacked is the same bound for sequence numbers, which empty packets take too. It keeps their low 16 bits unambiguous.
	maxUnacked = 1 << 14

	// These are the first capacities of the lists: enough for a round trip of a few ticks, in which little crosses the view's border.
	usualPackets = 8
	usualRecords = 64
	usualBundles = 16
)

func newSentPackets(epoch protocol.Epoch, next uint32) sentPackets {
	return sentPackets{
		epoch:   epoch,
		next:    next,
		acked:   next,
		packets: container.NewQueue[sentPacket](usualPackets),
		records: container.NewQueue[sentRecord](usualRecords),
		runs:    container.NewQueue[bundleMembers](usualBundles),
	}
}

func (s *sentPackets) full() bool {
	return s.bytes >= MaxBytesInFlight || s.packets.Len() >= maxPacketsInFlight || s.next-s.acked >= maxUnacked
}

// limitSequence has an empty packet repeat the number of the last, once that is so far past maxUnacked that it was empty too.
func (s *sentPackets) limitSequence() {
	if s.next-s.acked > maxUnacked+maxUpdatePackets {
		s.next--
	}
}

// hasUntrackedEnter reports whether the full state of an entity that was taken as delivered may yet be lost.
func (s *sentPackets) hasUntrackedEnter(i uint32) bool {
	runs := s.runs.Items()
	for _, r := range s.records.Items() {
		switch r.kind() {
		case sentUntrackedEnter:
			if r.id() == i {
				return true
			}
		case sentBundleEnter:
			if runs[0].has(i) {
				return true
			}
			runs = runs[1:]
		case sentBundleLeave:
			runs = runs[1:]
		}
	}
	return false
}

// sentSince returns how many packets have been sent since the last one whose sequence number ends in these bits.
func (s *sentPackets) sentSince(sequence uint16) uint32 { return uint32(uint16(s.next-1) - sequence) }

func (s *sentPackets) wasSent(sequence uint16) bool { return s.sentSince(sequence) < s.next }

// onAck keeps an acknowledgement, if it is the newest.
func (s *sentPackets) onAck(ack protocol.Ack) {
	if acked := s.next - s.sentSince(ack.Sequence); acked > s.acked {
		s.acked, s.earlier = acked, ack.Earlier
	}
}

// takeDecided removes the oldest packet if it is known to have arrived or been lost. One that is older than the newest
// acknowledged packet, and was not acknowledged itself, is lost, since the client takes no older packet.
func (s *sentPackets) takeDecided() (packet sentPacket, records []sentRecord, ok bool) {
	if s.packets.Len() == 0 || s.packets.Items()[0].sequence >= s.acked {
		return packet, nil, false
	}
	packet = s.packets.Take(1)[0]
	s.bytes -= int(packet.size)
	return packet, s.records.Take(int(packet.records)), true
}

func (s *sentPackets) wasAcked(packet sentPacket) bool {
	age := s.acked - 1 - packet.sequence
	return age == 0 || s.earlier>>(age-1)&1 != 0
}

// processAcks treats each packet, up to the newest that was acknowledged, as either received or lost.
func (w *worker) processAcks() {
	c := w.client
	var expired expiredLoss
	for {
		packet, records, ok := c.sent.takeDecided()
		if !ok {
			break
		}
		runs := c.sent.runs.Take(int(packet.runs))
		if c.cfg.Lossless || c.sent.wasAcked(packet) {
			c.onPacketAcked(packet, records)
		} else {
			w.repairLostPacket(packet, records, runs, &expired)
		}
	}
	if expired.found {
		w.repairExpiredLoss(expired.since)
	}
	c.sent.packets.Compact()
	c.sent.records.Compact()
	c.sent.runs.Compact()
	c.entities.tracked.Trim()
	c.entities.marks.Trim()
}

// onPacketAcked notes what the client now has. Shared records, deltas and what was taken as delivered need nothing.
func (c *Client) onPacketAcked(packet sentPacket, records []sentRecord) {
	es := &c.entities
	for _, r := range records {
		switch r.kind() {
		case sentFull:
			if t := es.tracked.Find(r.id()); t.stillNeeds(packet) {
				es.onFullAcked(t, packet.tick)
			}
		case sentLeave:
			if t := es.tracked.Find(r.id()); t.stillNeeds(packet) {
				es.onLeaveAcked(t)
			}
		case sentBundle:
			c.bundles.onAcked(r.id(), uint16(packet.sequence))
		case sentPrototype:
			c.prototypes.onAcked(r.id())
		case sentFragment:
			c.onFragmentAcked(r.arg)
		}
	}
}

// stillNeeds reports whether a packet's record of an entity still matters: t is not nil, and has not restarted since.
func (t *tracked) stillNeeds(packet sentPacket) bool { return t != nil && t.restarted <= packet.tick }
