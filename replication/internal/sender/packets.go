package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// maxUpdatePackets bounds what one client is sent in one tick.
const maxUpdatePackets = 32

// A packetWriter fills the packets of one client's update, within its budget, and remembers what each holds.
type packetWriter struct {
	client *Client
	now    protocol.Stamp
	budget int // bytes left, after the open packet as it stands
	// overdraft lets the next record be written whatever the budget. Later updates are smaller by as much.
	// Without it, a record that is larger than one update's budget would never go.
	overdraft bool

	buf     []byte // the packets, end to end
	ends    []int  // of the closed ones
	packets [][]byte

	open      sentPacket         // the one being written
	start     int                // where it starts in buf
	placement protocol.Placement // of its last full state
	interval  ecs.Tick           // that its next delta has, unless a record says otherwise
}

// begin starts an update that has no packet yet.
func (w *packetWriter) begin(c *Client, now protocol.Stamp, budget int) {
	w.client, w.now, w.budget, w.overdraft = c, now, budget, true
	w.buf, w.ends = w.buf[:0], w.ends[:0]
}

// finish returns the update's packets, which are valid until the next begins.
func (w *packetWriter) finish() [][]byte {
	w.packets = w.packets[:0]
	from := 0
	for _, end := range w.ends {
		w.packets, from = append(w.packets, w.buf[from:end:end]), end
	}
	c := w.client
	c.budget.spend(len(w.buf) + len(w.ends)*c.cfg.Overhead)
	c.stats.Packets += uint64(len(w.ends))
	c.stats.Bytes += uint64(len(w.buf))
	return w.packets
}

// packetCost returns what an empty packet takes of the client's budget.
func (c *Client) packetCost() int { return protocol.HeaderLen + c.cfg.Overhead }

func (w *packetWriter) openPacket() {
	c := w.client
	w.open, w.start, w.placement = sentPacket{sequence: c.sent.next, tick: w.now.Tick}, len(w.buf), protocol.NoPlacement
	w.interval = 1
	w.buf = protocol.Header{Stamp: w.now, Epoch: c.sent.epoch, Streaming: c.streaming(), Sequence: w.sequence()}.Append(w.buf)
	w.budget -= c.packetCost()
}

func (w *packetWriter) closePacket() {
	sent := &w.client.sent
	sent.next++
	w.ends = append(w.ends, len(w.buf))
	w.open.size = uint16(len(w.buf) - w.start)
	if w.open.size > protocol.HeaderLen {
		sent.packets.Push(w.open)
		sent.bytes += int(w.open.size)
	}
}

func (w *packetWriter) nextPacket() {
	w.closePacket()
	w.openPacket()
}

// sequence returns the number that the open packet carries.
func (w *packetWriter) sequence() uint16 { return uint16(w.open.sequence) }

// room returns how many more bytes the open packet can take.
func (w *packetWriter) room() int { return protocol.MaxPacketBytes - (len(w.buf) - w.start) }

// canCountOn reports whether a record in the open packet may depend on another: that has arrived, or arrives with it.
func (w *packetWriter) canCountOn(d delivery) bool {
	return d.stage == fullAcked || d.stage == fullSent && d.sequence == w.sequence()
}

// canAfford reports whether n more bytes may be sent, in a new packet if need be.
func (w *packetWriter) canAfford(n int) bool {
	if n > w.room() {
		if len(w.ends)+1 >= maxUpdatePackets && !w.client.cfg.Lossless {
			return false
		}
		n += w.client.packetCost()
	}
	return n <= w.budget || w.overdraft
}

// write adds records to the open packet, which must have room for them.
func (w *packetWriter) write(records []byte) {
	w.buf = append(w.buf, records...)
	w.budget -= len(records)
}

// tryWrite adds records to the open packet or a new one, and reports false if the budget does not allow it.
func (w *packetWriter) tryWrite(records []byte) bool {
	if !w.canAfford(len(records)) {
		return false
	}
	if len(records) > w.room() {
		w.nextPacket()
	}
	w.write(records)
	w.overdraft = false
	return true
}

// intervalCost returns the bytes that it takes to give the open packet's next delta an interval.
func (w *packetWriter) intervalCost(ticks ecs.Tick) int {
	if ticks == w.interval {
		return 0
	}
	return protocol.IntervalLen
}

// setInterval gives the deltas that follow an interval. The open packet must have room for that.
func (w *packetWriter) setInterval(ticks ecs.Tick) {
	if ticks != w.interval {
		w.buf, w.interval = protocol.Interval{Ticks: ticks}.Append(w.buf), ticks
		w.budget -= protocol.IntervalLen
	}
}

// tryWriteDelta is tryWrite for a public delta that has an interval.
func (w *packetWriter) tryWriteDelta(record []byte, interval ecs.Tick) bool {
	size := len(record) + w.intervalCost(interval)
	if !w.canAfford(size) {
		return false
	}
	if size > w.room() {
		w.nextPacket()
	}
	if len(record)+w.intervalCost(interval) <= w.room() { // one that fills a packet goes without
		w.setInterval(interval)
	}
	w.write(record)
	w.overdraft = false
	return true
}

// rememberShared is remember for a range of shared records, which stand for the changes of so many ticks.
func (w *packetWriter) rememberShared(r snapshot.Range, age ecs.Tick) {
	w.remember(sentShared, uint32(age)<<sharedCountBits|(r.To-r.From), r.From)
}

// remember notes what was just written, for when the packet is acknowledged or lost.
func (w *packetWriter) remember(kind sentKind, id, arg uint32) {
	w.client.sent.records.Push(newSentRecord(kind, id, arg))
	w.open.records++
}

// rememberMembers is remember for a record that stands for some of a bundle's members.
func (w *packetWriter) rememberMembers(kind sentKind, members bundleMembers) {
	w.remember(kind, 0, 0)
	w.client.sent.runs.Push(members)
	w.open.runs++
}
