package netchan

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// Conn is what a [Peer] and a [Client] have in common: one end of a channel.
// Its Send methods copy their data into a queue, which a flush or transmit puts
// on the wire.
type Conn struct {
	channel    *channel.Channel // nil until a client is accepted
	addr       netip.AddrPort
	err        *DisconnectError
	unreliable []byte // framed messages that wait for the next transmit
	held       int    // how many of those bytes a flush has already held back
	maxBacklog int
	probeEvery time.Duration // how often to send while a classic block is unacknowledged

	// inflateBudget is what a client may still inflate in the pump of inflatedAt.
	inflateBudget stream.Budget
	inflatedAt    time.Time

	choked, serverChoked uint64
	superseded           uint64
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
	return c.queueOn(stream.Messages, appendFrame(frame[:0], op, len(data)), data)
}

// SendControl is like Send, but uses a separate reliable stream, for the few messages that control a connection. That
// stream has its own order and backlog, so it neither waits behind Send's messages nor delays them. In classic mode it
// is the same as Send.
func (c *Conn) SendControl(op Opcode, data []byte) error {
	if err := c.checkMessage(op, len(data), MaxReliable); err != nil {
		return err
	}
	var frame [4]byte
	return c.queueOn(stream.Control, appendFrame(frame[:0], op, len(data)), data)
}

// SendUnreliable queues a message that arrives whole, at most once, and never
// after a later unreliable one. The next transmit always sends it, in a further
// packet if need be. A flush may hold it back for the rate, and in sealed mode newer
// messages then take its place. It fails as Send does, with [MaxUnreliable] as the limit.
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

// queueOn adds a reliable message, given in two parts, to a stream. A classic channel has only one.
func (c *Conn) queueOn(id stream.ID, head, data []byte) error {
	size := len(head) + len(data)
	switch window := c.channel.Window; {
	case window == nil && c.channel.Backlog()+size <= c.maxBacklog:
		c.channel.Queue(head, data)
	case window != nil && window.Streams().Backlog(id)+size <= c.maxBacklog:
		window.Streams().Queue(id, head, data)
	default:
		return ErrBacklogFull
	}
	return nil
}

func (c *Conn) sendText(op Opcode, text string) error {
	if err := c.checkSize(len(text), MaxReliable); err != nil {
		return err
	}
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%w: text holds a zero byte", ErrInvalid)
	}
	return c.queueOn(stream.Messages, nil, appendText(nil, op, text))
}

// Stats returns the connection's measurements, also after it has ended.
func (c *Conn) Stats() Stats {
	if c.channel == nil {
		return Stats{}
	}
	m := &c.channel.Meter
	stats := Stats{
		RTT: m.RTT, Loss: 100 * m.Loss, Choked: c.choked, ServerChoked: c.serverChoked,
		PacketsSent: m.PacketsSent, PacketsReceived: m.PacketsReceived, PacketsLost: m.PacketsLost,
		BytesSent: m.BytesSent, BytesReceived: m.BytesReceived,
		Resends: m.Resends, Backlog: c.channel.Backlog(), LastHeard: m.LastHeard,
		PathRate: m.Rate, Superseded: c.superseded,
	}
	if window := c.channel.Window; window != nil {
		stats.PathRate = window.PathRate()
	}
	return stats
}
