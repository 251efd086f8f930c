package replication

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
)

// A Tally sorts the bytes of a source's state packets by component. It reads the
// packets as they leave, so it counts each client's copy, every repair and every
// packet that is then lost, and a source without one does no counting at all.
//
// Its components and its framing add up to the growth of the peers' [PeerStats.Bytes].
// Lossless peers, which are recorders, are left out.
type Tally struct {
	source  *Source
	ledgers []ledger // one for each worker
}

// NewTally starts to count, from the next [Source.EndTick] until the tally is closed.
func (s *Source) NewTally() *Tally {
	t := &Tally{source: s, ledgers: make([]ledger, s.Workers())}
	for i := range t.ledgers {
		t.ledgers[i].bytes = make([]uint64, int(firstComponentAccount)+len(s.schema.components))
	}
	s.tallies = append(s.tallies, t)
	return t
}

// Close stops the counting. The figures can still be read.
func (t *Tally) Close() {
	t.source.tallies = slices.DeleteFunc(t.source.tallies, func(o *Tally) bool { return o == t })
}

// Components yields "Transform" and then each networked component, by name, with its bytes so far.
// A component has the ids and values of its fields, in entities and in prototypes.
// Transform has positions and angles, and the whole of a record that only moves an entity.
func (t *Tally) Components() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		if !yield("Transform", t.total(transformAccount)) {
			return
		}
		for _, c := range t.source.schema.components {
			if !yield(c.name, t.total(accountOf(c))) {
				return
			}
		}
	}
}

// Framing returns the bytes that belong to no component: the headers of packets
// and records, parents, prototypes' names, and notices that an entity has left.
func (t *Tally) Framing() uint64 { return t.total(framingAccount) }

func (t *Tally) total(a account) (sum uint64) {
	for i := range t.ledgers {
		sum += t.ledgers[i].bytes[a]
	}
	return sum
}

type account int

const (
	framingAccount account = iota
	transformAccount
	firstComponentAccount
)

func accountOf(c *componentType) account { return firstComponentAccount + account(c.number) }

// A ledger is one worker's part of a tally.
type ledger struct {
	bytes  []uint64 // by account
	packet itemiser
	// A blob has hundreds of pieces, so the last one's items are kept.
	blob      *blob
	blobItems []item
}

// tally enters the update that the worker has just built.
func (w *worker) tally() {
	if w.peer.cfg.Lossless {
		return
	}
	for _, t := range w.source.tallies {
		for _, packet := range w.packets {
			t.ledgers[w.number].enter(w.peer, packet)
		}
	}
}

// enter books the whole packet as framing, and then moves each item to its account.
func (l *ledger) enter(p *Peer, packet []byte) {
	l.bytes[framingAccount] += uint64(len(packet))
	it := &l.packet
	it.read(p.source.schema, packet, headerLen, int(packet[0]&widthMask)+1)
	l.move(it.items, 0, len(packet))
	for _, piece := range it.pieces {
		t := p.transfers.numbered(piece.serial)
		if t == nil {
			continue
		}
		if t.blob != l.blob {
			var whole itemiser
			whole.read(p.source.schema, t.blob.data, blobHeaderLen, int(t.blob.data[blobHeaderLen-1]))
			l.blob, l.blobItems = t.blob, whole.items
		}
		l.move(l.blobItems, piece.from, piece.to)
	}
}

// move takes out of the framing as much of each item as lies between from and to.
func (l *ledger) move(items []item, from, to int) {
	for _, it := range items {
		if n := min(it.to, to) - max(it.from, from); n > 0 {
			l.bytes[it.account] += uint64(n)
			l.bytes[framingAccount] -= uint64(n)
		}
	}
}

// An item is a range of bytes that belong to one account.
type item struct {
	account  account
	from, to int
}

// A pieceItem is the range of a transfer's blob that a packet holds.
type pieceItem struct {
	serial   uint32
	from, to int
}

// An itemiser finds the items in records. They are the source's own, so it checks only that it stays in bounds.
type itemiser struct {
	cursor
	schema    *Schema
	size      int
	width     uint32
	placement uint32 // of the last whole

	items  []item
	pieces []pieceItem
}

func (it *itemiser) read(schema *Schema, data []byte, start, width int) {
	*it = itemiser{
		cursor: cursor{rest: data[start:]}, schema: schema, size: len(data), width: uint32(width),
		items: it.items[:0], pieces: it.pieces[:0],
	}
	for len(it.rest) > 0 {
		it.record()
	}
}

func (it *itemiser) offset() int { return it.size - len(it.rest) }

// note ends an item here. Runs of moves, which are most of a packet, become one.
func (it *itemiser) note(a account, from int) {
	if last := len(it.items) - 1; last >= 0 && it.items[last].account == a && it.items[last].to == from {
		it.items[last].to = it.offset()
		return
	}
	it.items = append(it.items, item{a, from, it.offset()})
}

func (it *itemiser) record() {
	from := it.offset()
	switch kind := byte(it.fixed(1)); {
	case kind < kindWhole, kind == kindPrivateMove:
		if kind == kindPrivateMove {
			kind = byte(it.fixed(1))
		}
		it.bytes(it.width + 2 + 2*uint32(kind&1))
		it.note(transformAccount, from)
	case kind < kindPatch:
		it.whole(kind)
	case kind < kindPrivateMove:
		if it.bytes(it.width); kind&patchPose != 0 {
			it.transform(true)
		}
		it.entries()
		it.uvarint() // the base's age
	case kind == kindLeave, kind == kindDelete:
		it.bytes(it.width)
	case kind == kindPrototype:
		it.uvarint() // id
		it.block()   // name
		it.entries()
	case kind == kindPiece:
		serial, size, start := it.uvarint(), it.uvarint(), it.uvarint()*pieceLen
		data := it.bytes(min(pieceLen, size-start))
		it.pieces = append(it.pieces, pieceItem{serial, int(start), int(start) + len(data)})
	default:
		it.fail()
	}
}

func (it *itemiser) whole(kind byte) {
	it.bytes(it.width)
	it.uvarint() // generation
	it.uvarint() // prototype
	if kind&wholeSameParent == 0 {
		it.placement = it.uvarint()
	}
	if it.placement&1 != 0 {
		it.transform(kind&wholeTurned != 0)
	}
	if kind&wholeFields != 0 {
		it.entries()
	}
}

func (it *itemiser) transform(withAngle bool) {
	from := it.offset()
	it.pose(withAngle)
	it.note(transformAccount, from)
}

func (it *itemiser) entries() {
	length := int(it.uvarint())
	for end := min(it.offset()+length, it.size); it.offset() < end; {
		from, code := it.offset(), it.uvarint()
		if code&1 != 0 {
			it.uvarint() // the edit's age
			it.block()
		} else if size, err := wire.Size(it.rest); err == nil {
			it.bytes(uint32(size))
		} else {
			it.fail()
		}
		if it.failed || int(code>>1) >= len(it.schema.slots) {
			it.fail()
			return
		}
		it.note(accountOf(it.schema.slots[code>>1].component), from)
	}
}
