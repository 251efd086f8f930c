package netchan

import (
	"fmt"
	"io/fs"
	"net/netip"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// Conn is what a [Peer] and a [Client] have in common: one end of a channel.
// Its Send methods copy their data into a queue, which a flush or transmit puts
// on the wire.
type Conn struct {
	channel    *channel.Channel // nil until a client is accepted
	addr       netip.AddrPort
	err        *DisconnectError
	unreliable []byte // framed messages that wait for the next transmit
	maxBacklog int
	probeEvery time.Duration // how often to send while a block is unacknowledged

	choked, serverChoked uint64
	muted                bool // closed by this end, so what is still queued for the handler is dropped
}

// Addr returns the other end's address.
func (c *Conn) Addr() netip.AddrPort { return c.addr }

// Sealed reports whether the connection is established and encrypted.
func (c *Conn) Sealed() bool { return c.channel != nil && c.channel.Keys != nil }

// Overhead returns the bytes that each packet from this end adds to its messages.
func (c *Conn) Overhead() int {
	switch {
	case !c.Sealed():
		return classicOverhead
	case c.channel.Server:
		return SealedOverhead
	}
	return sealedClientOverhead
}

// Err returns the [*DisconnectError] that ended the connection, or nil.
func (c *Conn) Err() error {
	if c.err == nil {
		return nil
	}
	return c.err
}

func (c *Conn) open() bool { return c.channel != nil && c.err == nil }

// delivered reports whether the other end has acknowledged all reliable data, files too.
func (c *Conn) delivered() bool { return c.channel == nil || c.channel.Delivered() }

// Send queues a message that arrives once, and in order with the other reliable
// messages. It fails with [ErrNotConnected], [ErrTooLarge] above [MaxReliable],
// or [ErrBacklogFull], and then queues nothing. It panics below [FirstOpcode].
func (c *Conn) Send(op Opcode, data []byte) error {
	if err := c.checkMessage(op, len(data), MaxReliable); err != nil {
		return err
	}
	var frame [4]byte
	return c.queue(appendFrame(frame[:0], op, len(data)), data)
}

// SendUnreliable queues a message that arrives whole, at most once, and never
// after a later unreliable one. The next transmit always sends it, in a further
// packet if need be. It fails as Send does, with [MaxUnreliable] as the limit.
func (c *Conn) SendUnreliable(op Opcode, data []byte) error {
	if err := c.checkMessage(op, len(data), MaxUnreliable); err != nil {
		return err
	}
	if len(c.unreliable)+MessageOverhead+len(data) > maxUnreliableQueue {
		return ErrBacklogFull
	}
	c.unreliable = append(appendFrame(c.unreliable, op, len(data)), data...)
	return nil
}

func (c *Conn) checkMessage(op Opcode, size, limit int) error {
	if op < FirstOpcode {
		panic(fmt.Sprintf("netchan: opcode %d belongs to the engine; use FirstOpcode or above", op))
	}
	return c.checkSize(size, limit)
}

func (c *Conn) checkSize(size, limit int) error {
	if !c.open() {
		return ErrNotConnected
	}
	if size > limit {
		return fmt.Errorf("message of %d bytes is %w: the limit is %d", size, ErrTooLarge, limit)
	}
	return nil
}

func (c *Conn) queue(head, data []byte) error {
	if c.channel.Backlog()+len(head)+len(data) > c.maxBacklog {
		return ErrBacklogFull
	}
	c.channel.Queue(head, data)
	return nil
}

func (c *Conn) sendText(op Opcode, text string) error {
	if err := c.checkSize(len(text), MaxReliable); err != nil {
		return err
	}
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%w: text holds a zero byte", ErrInvalid)
	}
	return c.queue(nil, appendText(nil, op, text))
}

// SendFile queues a file, which travels beside the messages and after earlier
// files. The name is a label: neither end opens a file by it. It must be a
// clean relative name, such as "maps/box.csv", or the error is [ErrInvalid].
// The sender is not told if the receiver finds the file too large.
func (c *Conn) SendFile(name string, data []byte) error {
	if !c.open() {
		return ErrNotConnected
	}
	if err := checkFileName(name); err != nil {
		return err
	}
	files, size := c.channel.FileBacklog()
	if files >= maxQueuedFiles || files > 0 && len(data) > maxQueuedFileBytes-size {
		return ErrBacklogFull
	}
	if !c.channel.QueueFile(name, data) {
		return fmt.Errorf("file %q is %w: the limit is %d fragments of %d bytes",
			name, ErrTooLarge, channel.MaxFileFragments, c.channel.FragmentSize)
	}
	return nil
}

// checkFileName refuses what would be dangerous if an application did join it to a directory.
func checkFileName(name string) error {
	if len(name) > MaxFileName || name == "." || !fs.ValidPath(name) ||
		strings.ContainsAny(name, `\:`) || oob.Printable(name) != name {
		return fmt.Errorf("%w: file name %q is not a clean relative name of up to %d bytes", ErrInvalid, name, MaxFileName)
	}
	return nil
}

func fileEvent(peer *Peer, file *channel.File) Event {
	event := Event{Kind: EventFile, Peer: peer}
	event.Err = checkFileName(file.Name)
	if event.Err != nil {
		return event
	}
	event.Name, event.Data = file.Name, file.Data
	if file.Err != nil {
		event.Err = fmt.Errorf("file %q is %w", file.Name, ErrTooLarge)
	}
	return event
}

// Files returns the progress of the file being sent and of the one being received.
func (c *Conn) Files() (sending, receiving Progress) {
	if !c.open() {
		return Progress{}, Progress{}
	}
	return Progress(c.channel.Sending()), Progress(c.channel.Receiving())
}

// Stats returns the connection's measurements, also after it has ended.
func (c *Conn) Stats() Stats {
	if c.channel == nil {
		return Stats{}
	}
	m := &c.channel.Meter
	return Stats{
		RTT: m.RTT, Loss: 100 * m.Loss, Choked: c.choked, ServerChoked: c.serverChoked,
		PacketsSent: m.PacketsSent, PacketsReceived: m.PacketsReceived, PacketsLost: m.PacketsLost,
		BytesSent: m.BytesSent, BytesReceived: m.BytesReceived,
		Resends: m.Resends, Backlog: c.channel.Backlog(), LastHeard: m.LastHeard,
	}
}

// flush transmits if there is a reason to and the rate allows it.
func (c *Conn) flush(now time.Time, b *Batch) {
	if !c.open() {
		return
	}
	quiet := now.Sub(c.channel.LastSent)
	hasNews := len(c.unreliable) > 0 || c.channel.Urgent()
	probeDue := c.channel.Waiting() && quiet >= c.probeEvery
	switch {
	case !hasNews && !probeDue && quiet < keepAlive:
	case !c.channel.Choked(now):
		c.transmit(now, b)
	case quiet >= chokedKeepAlive && !c.channel.Exhausted():
		b.commit(now, c.addr, c.channel.AppendBare(b.buffer, now, nil))
	case hasNews && quiet > 0:
		c.choked++
	}
}

// transmit writes at least one packet, and as many as the unreliable queue needs.
func (c *Conn) transmit(now time.Time, b *Batch) (bytes int) {
	if !c.open() {
		return 0
	}
	queue, toServer := c.unreliable, !c.channel.Server
	room := min(maxPayload, maxDatagramTo(c.addr)-c.Overhead())
	for !c.channel.Exhausted() {
		reliable := c.channel.Prepare()
		fit := fitMessages(queue, room-reliable, toServer)
		if fit == 0 && reliable == 0 {
			// Over IPv6, a sealed client's largest messages need the bytes that are kept for a relay.
			fit = fitMessages(queue, MaxUnreliable+MessageOverhead, toServer)
		}
		bytes += b.commit(now, c.addr, c.channel.AppendPacket(b.buffer, now, queue[:fit]))
		queue = queue[fit:]
		if len(queue) == 0 {
			break
		}
	}
	c.unreliable = c.unreliable[:0]
	return bytes
}
