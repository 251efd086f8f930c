package netchan

import "time"

// This file decides when a connection sends, and what goes in each packet.

// UnreliableRate returns the current budget for unreliable messages, in bytes per second, counting [UDPOverhead] for
// each packet. Transmit does not enforce this budget, so its caller must.
//
// In sealed mode the budget follows congestion control. It is a quarter lower while reliable data is waiting, and
// nearly zero while the other end is silent. In classic mode it is the client's rate.
func (c *Conn) UnreliableRate() int {
	switch {
	case c.channel == nil:
		return 0
	case c.channel.Window == nil:
		return c.channel.Rate
	}
	return c.channel.Window.UnreliableRate()
}

// trimUnreliable drops the oldest of the queued unreliable messages until the rest, with
// their framing, take at most limit bytes. It returns the bytes that they take.
func (c *Conn) trimUnreliable(limit int) int {
	rest := c.unreliable
	for len(rest) > max(limit, 0) {
		_, _, rest, _ = nextMessage(rest, !c.channel.Server)
		c.superseded++
	}
	c.dropUnreliable(len(c.unreliable) - len(rest))
	return len(c.unreliable)
}

// dropUnreliable removes whole messages of so many bytes from the head of the queue.
func (c *Conn) dropUnreliable(bytes int) {
	if bytes > 0 {
		c.unreliable = c.unreliable[:copy(c.unreliable, c.unreliable[bytes:])]
		c.held = max(c.held-bytes, 0)
	}
}

// packetRoom returns the most bytes in the body of a packet.
func (c *Conn) packetRoom() int { return min(maxPayload, maxDatagramTo(c.addr)-c.Overhead()) }

// flush transmits if there is a reason to and the rate allows it.
func (c *Conn) flush(now time.Time, b *Batch) {
	switch {
	case !c.open():
	case c.channel.Window != nil:
		c.flushWindow(now, b)
	default:
		c.flushBlock(now, b)
	}
}

// transmit writes at least one packet, and as many as the unreliable queue needs.
func (c *Conn) transmit(now time.Time, b *Batch) (bytes int) {
	switch {
	case !c.open():
		return 0
	case c.channel.Window != nil:
		c.channel.Window.Tick(now)
		return c.transmitWindow(now, b, len(c.unreliable))
	}
	return c.transmitBlock(now, b)
}

func (c *Conn) flushWindow(now time.Time, b *Batch) {
	window, choked := c.channel.Window, c.channel.Choked(now)
	c.supersede()
	quiet := now.Sub(c.channel.LastSent)
	hasNews := len(c.unreliable) > 0 || window.AckPending()
	switch {
	case !choked && (hasNews || quiet >= keepAlive):
		c.transmitWindow(now, b, c.burstLimit())
	case window.Ready() || quiet >= chokedKeepAlive:
		c.transmitWindow(now, b, 0)
	}
	if choked && hasNews && quiet > 0 {
		c.choked++
	}
	c.held = len(c.unreliable)
}

// burstLimit returns the most bytes of unreliable messages that one flush sends.
func (c *Conn) burstLimit() int { return max(c.rateOver(unreliableBurst), maxPayload) }

func (c *Conn) rateOver(d time.Duration) int {
	return int(float64(c.channel.Window.UnreliableRate()) * d.Seconds())
}

// supersede lets new unreliable messages take the place of those that the rate has held back, so that no queue builds up.
func (c *Conn) supersede() {
	if fresh := len(c.unreliable) - c.held; c.held > 0 && fresh > 0 {
		c.trimUnreliable(min(fresh+c.rateOver(unreliableHeld), c.burstLimit()))
	}
}

// transmitWindow writes at least one packet: up to limit bytes of unreliable messages, and the reliable data that the rate allows.
// Reliable messages lead the first packet, since a tick's events belong before its state. The rest take the room that is left.
func (c *Conn) transmitWindow(now time.Time, b *Batch, limit int) (bytes int) {
	window, toServer, room := c.channel.Window, !c.channel.Server, c.packetRoom()
	queue := c.unreliable[:fitMessages(c.unreliable, limit, toServer)]
	taken, urgent := len(queue), window.Urgent(room)
	for !c.channel.Exhausted() {
		fit := fitMessages(queue, room-urgent, toServer)
		if fit == 0 && urgent == 0 {
			// Over IPv6, a client's largest messages need the bytes that are kept for a relay.
			fit = fitMessages(queue, MaxUnreliable+MessageOverhead, toServer)
		}
		bytes += b.commit(now, c.addr, window.AppendPacket(b.buffer, now, queue[:fit], room))
		queue, urgent = queue[fit:], 0
		if len(queue) == 0 && !window.Ready() {
			break
		}
	}
	c.dropUnreliable(taken)
	return bytes
}

// flushBlock is flush for a channel with the engine's reliable block.
func (c *Conn) flushBlock(now time.Time, b *Batch) {
	quiet := now.Sub(c.channel.LastSent)
	hasNews := len(c.unreliable) > 0 || c.channel.Urgent()
	probeDue := c.channel.Waiting() && quiet >= c.probeEvery
	switch {
	case !hasNews && !probeDue && quiet < keepAlive:
	case !c.channel.Choked(now):
		c.transmitBlock(now, b)
	case quiet >= chokedKeepAlive && !c.channel.Exhausted():
		b.commit(now, c.addr, c.channel.AppendBare(b.buffer, now, nil))
	case hasNews && quiet > 0:
		c.choked++
	}
}

func (c *Conn) transmitBlock(now time.Time, b *Batch) (bytes int) {
	queue, toServer := c.unreliable, !c.channel.Server
	room := c.packetRoom()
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
