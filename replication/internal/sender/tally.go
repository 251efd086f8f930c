package sender

import (
	"slices"

	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Tally sorts the bytes of a sender's packets by component. It parses the packets as they leave.
type Tally struct {
	sender   *Sender
	counters []counters // one for each worker
}

// counters are one worker's part of a tally.
type counters struct {
	total, transforms uint64
	components        []uint64 // by number

	spans []protocol.Span // scratch space
	// A large record has hundreds of fragments, so the spans of the last are kept.
	large      *largeRecord
	largeSpans []protocol.Span
}

// NewTally starts to count.
func (s *Sender) NewTally() *Tally {
	t := &Tally{sender: s, counters: make([]counters, s.Workers())}
	for i := range t.counters {
		t.counters[i].components = make([]uint64, len(s.snapshot.Schema().Components))
	}
	s.tallies = append(s.tallies, t)
	return t
}

// Close stops the counting.
func (t *Tally) Close() {
	t.sender.tallies = slices.DeleteFunc(t.sender.tallies, func(o *Tally) bool { return o == t })
}

// Transforms returns the bytes of poses and moves.
func (t *Tally) Transforms() uint64 { return t.sum(func(c *counters) uint64 { return c.transforms }) }

// Component returns the bytes of a component's entries.
func (t *Tally) Component(component *schema.Component) uint64 {
	return t.sum(func(c *counters) uint64 { return c.components[component.Number] })
}

// Framing returns all the other bytes.
func (t *Tally) Framing() uint64 {
	return t.sum(func(c *counters) uint64 {
		framing := c.total - c.transforms
		for _, bytes := range c.components {
			framing -= bytes
		}
		return framing
	})
}

func (t *Tally) sum(count func(*counters) uint64) (sum uint64) {
	for i := range t.counters {
		sum += count(&t.counters[i])
	}
	return sum
}

// tally counts the packets that the worker has just built, unless they are a recorder's.
func (w *worker) tally(packets [][]byte) {
	if w.client.cfg.Lossless {
		return
	}
	for _, t := range w.sender.tallies {
		for _, packet := range packets {
			t.counters[w.number].addPacket(w.client, packet)
		}
	}
}

func (c *counters) addPacket(client *Client, packet []byte) {
	types := client.sender.snapshot.Schema()
	header, records, _ := protocol.ParsePacket(packet) // the sender wrote it
	reader := protocol.NewReader(records, header.Stamp)
	c.total += uint64(len(packet))
	c.spans = reader.AppendSpans(c.spans[:0], len(packet))
	for _, span := range c.spans {
		if span.Kind != protocol.SpanFragment {
			c.addSpan(types, span)
		} else if tr := client.entities.transfers.withSerial(span.ID); tr != nil {
			c.addFragment(types, tr.record, span)
		}
	}
}

// addFragment counts as much of each span of a large record as lies in one of its fragments.
func (c *counters) addFragment(types *schema.Schema, record *largeRecord, fragment protocol.Span) {
	if record != c.large {
		reader, _ := protocol.ParseLargeRecord(record.data) // the sender wrote it
		c.large, c.largeSpans = record, reader.AppendSpans(c.largeSpans[:0], len(record.data))
	}
	for _, span := range c.largeSpans {
		span.From, span.To = max(span.From, fragment.From), min(span.To, fragment.To)
		if span.From < span.To {
			c.addSpan(types, span)
		}
	}
}

func (c *counters) addSpan(types *schema.Schema, span protocol.Span) {
	bytes := uint64(span.To - span.From)
	if span.Kind == protocol.SpanTransform {
		c.transforms += bytes
	} else {
		c.components[types.ComponentOf(schema.FieldID(span.ID)).Number] += bytes
	}
}
