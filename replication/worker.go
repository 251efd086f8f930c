package replication

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/pvs"
)

// A worker builds one peer's update at a time. It writes only to itself and to that peer.
type worker struct {
	source *Source
	number int
	look   func(*pvs.View) bool
	// uncovered are the peers whose views need other buckets in this tick.
	uncovered []*Peer

	peer   *Peer
	budget int // bytes left, after the open packet as it stands
	// overdraft lets the next debt be paid whatever the budget.
	overdraft bool
	buf       []byte // this update's packets, end to end
	ends      []int  // of the closed ones
	packets   [][]byte

	open      sentPacket // the one being written
	start     int        // where it starts in buf
	placement uint32     // of its last whole

	// Scratch space.
	suspects       []uint32
	newcomers      []uint32
	ranked         []uint64
	verdicts       []feed.Verdict
	stretches      []stretch
	record         []byte
	group          []member
	groupPlacement uint32 // of the last whole in record
	waiting        []debt

	_ [64]byte // keeps two workers off one cache line
}

// Up to a quarter of the budget is set aside for debts. If the shared records don't
// fit in the rest, they become debts too, and everything goes by priority. A larger
// share would let the repairs of one lost packet push a crowd off the fast path.
const (
	debtShare        = 4
	typicalDebtBytes = 24
)

func (w *worker) lookAndFollow(p *Peer) {
	if w.look(p.view) {
		w.follow(p)
	} else {
		w.uncovered = append(w.uncovered, p)
	}
}

// follow is for a peer whose view is up to date. The update waits if game code must first make states for single clients.
func (w *worker) follow(p *Peer) {
	if w.observe(p); !w.source.anyCustom {
		w.update(p)
	}
}

func (w *worker) update(p *Peer) {
	s := w.source
	w.peer, w.budget, w.overdraft, w.buf, w.ends = p, p.budget(), true, w.buf[:0], w.ends[:0]
	w.settle()
	p.pruneDebts()
	w.stretches = s.bulletin.records.appendStretches(w.stretches[:0], p.window.Runs, p.window.Everything)

	switch {
	case p.cfg.Lossless:
		w.updateFully()
	case w.budget == 0:
		p.oweCrossings()
		w.oweShared()
	case p.flight.full():
		// The empty packet's acknowledgement will tell what became of the rest.
		p.stats.Choked++
		p.oweCrossings()
		w.oweShared()
		w.openPacket()
		w.closePacket()
	default:
		w.openPacket()
		if w.sharedFits(w.budget - min(w.budget/debtShare, (len(p.debts.items)+p.crossings.len())*typicalDebtBytes)) {
			w.copyShared()
		} else {
			p.oweCrossings()
			w.oweShared()
		}
		w.serve()
		w.closePacket()
	}

	w.packets = w.packets[:0]
	from := 0
	for _, end := range w.ends {
		w.packets, from = append(w.packets, w.buf[from:end:end]), end
	}
	p.pace.credit -= float64(len(w.buf) + len(w.ends)*p.cfg.Overhead)
	p.stats.Packets += uint64(len(w.ends))
	p.stats.Bytes += uint64(len(w.buf))
	if len(s.tallies) > 0 {
		w.tally()
	}
	p.cfg.Send(w.number, w.packets)
}

// serve follows the shared records with all else. Debts come first, as they have the parents among them.
func (w *worker) serve() {
	p := w.peer
	switch solvent := w.payDebts(); {
	case p.crossings.len() == 0:
		p.crossings.waited = 0
	case !solvent:
		p.oweCrossings()
	default:
		before := len(p.debts.items)
		if w.sendCrossings(); len(p.debts.items) > before {
			w.payDebts()
		}
	}
}

// updateFully goes round until nothing is owed, since some records wait for others to be acknowledged.
func (w *worker) updateFully() {
	p := w.peer
	w.budget = math.MaxInt
	p.oweCrossings()
	w.openPacket()
	w.copyShared()
	for {
		wasStreaming := p.streams()
		w.payDebts()
		w.closePacket()
		progress := p.flight.packets.len() > 0
		p.flight.heard = p.flight.next
		w.settle()
		if done := !progress || len(p.debts.items) == 0; done && wasStreaming == p.streams() {
			return
		}
		w.openPacket()
	}
}

func (w *worker) openPacket() {
	p, now := w.peer, w.source.now
	w.open, w.start, w.placement = sentPacket{sequence: p.flight.next, tick: now.tick}, len(w.buf), noPlacement
	w.buf = append(w.buf, p.epoch<<epochShift|flag(p.streams(), headerStreams)|byte(now.width-1))
	w.buf = binary.LittleEndian.AppendUint16(w.buf, uint16(w.open.sequence))
	w.buf = binary.LittleEndian.AppendUint32(w.buf, uint32(now.tick))
	w.budget -= headerLen + p.cfg.Overhead
}

func (w *worker) closePacket() {
	f := &w.peer.flight
	f.next++
	w.ends = append(w.ends, len(w.buf))
	if w.open.size = uint16(len(w.buf) - w.start); w.open.size > headerLen {
		f.packets.push(w.open)
		f.bytes += int(w.open.size)
	}
}

func (w *worker) nextPacket() {
	w.closePacket()
	w.openPacket()
}

// room is what the open packet can still take.
func (w *worker) room() int { return MaxPacketBytes - (len(w.buf) - w.start) }

func (w *worker) write(records []byte) {
	w.buf = append(w.buf, records...)
	w.budget -= len(records)
}

func (w *worker) log(kind sentKind, id, arg uint32) {
	w.peer.flight.records.push(newSent(kind, id, arg))
	w.open.records++
}

// sharedFits counts on no packet being fuller than the longest shared record allows.
func (w *worker) sharedFits(budget int) bool {
	offsets, size := w.source.bulletin.offsets, 0
	for _, st := range w.stretches {
		size += int(offsets[st.to] - offsets[st.from])
	}
	if size <= maxRecordLen {
		return size <= budget
	}
	more := size / (maxRecordLen - maxSharedLen)
	return more < maxUpdatePackets*3/4 && size+more*(headerLen+w.peer.cfg.Overhead) <= budget
}

// copyShared is the fast path.
func (w *worker) copyShared() {
	b := &w.source.bulletin
	for _, st := range w.stretches {
		for {
			from, to := st.from, st.to
			if limit := b.offsets[from] + uint32(w.room()); b.offsets[to] > limit {
				to = from + uint32(sort.Search(int(to-from), func(n int) bool { return b.offsets[int(from)+n+1] > limit }))
			}
			w.write(b.data[b.offsets[from]:b.offsets[to]])
			w.log(sentShared, to-from, from)
			if st.from = to; st.from == st.to {
				break
			}
			w.nextPacket()
		}
	}
}

// oweShared moves this tick's shared changes to the slow path.
func (w *worker) oweShared() {
	p, s := w.peer, w.source
	for _, st := range w.stretches {
		for _, i := range s.bulletin.indices[st.from:st.to] {
			p.owe(p.account(i), s.now.tick-1)
		}
	}
}
