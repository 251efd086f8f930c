package replication

import (
	"iter"

	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/sender"
)

// A Tally breaks down the bytes of a source's state packets by component. It reads the packets as they are sent, so it
// counts each client's copy, every retransmission, and packets that are later lost. A source without a tally does no
// counting.
//
// Its components and its framing add up to the growth of the peers' [PeerStats.Bytes]. Lossless peers, which are
// recorders, are left out.
type Tally struct {
	counts *sender.Tally
	types  *schema.Schema
}

// NewTally starts to count, from the next [Source.EndTick] until the tally is closed.
func (s *Source) NewTally() *Tally { return &Tally{s.sender.NewTally(), s.columns.Schema} }

// Close stops the counting. The figures can still be read.
func (t *Tally) Close() { t.counts.Close() }

// Components yields "Transform" and then each networked component, by name, with its bytes so far. A component's bytes
// are the ids and values of its fields, in entities and in prototypes. "Transform" includes Transform3, and covers
// positions, angles, rotations, and the whole of any record that only moves an entity.
func (t *Tally) Components() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		if !yield("Transform", t.counts.Transforms()) {
			return
		}
		for _, c := range t.types.Components {
			if !yield(c.Name, t.counts.Component(c)) {
				return
			}
		}
	}
}

// Framing returns the bytes that belong to no component: the headers of packets
// and records, parents, prototypes' names, and notices that an entity has left.
func (t *Tally) Framing() uint64 { return t.counts.Framing() }
