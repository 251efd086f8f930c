package netchan

import (
	"cmp"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/socket"
)

// This file has the goodbye that both ends share, and the client's ways to leave. The server's are in linger.go.

const (
	defaultGoodbyeTimeout = 5 * time.Second
	// A goodbye is repeated every goodbyeInterval until the other end confirms it, for confirmTimeout.
	goodbyeInterval = 100 * time.Millisecond
	confirmTimeout  = 500 * time.Millisecond

	// The last burst of data is at most an eighth of a second at the path's rate, and maxLastBurst bytes.
	// More would fill a router's queue, which would then drop the goodbye behind it.
	lastBurstsPerSecond = 8
	maxLastBurst        = 32 << 10
)

// goodbye is the last message of a sealed connection. It waits until the reliable data before it has been acknowledged.
type goodbye struct {
	message  []byte
	deadline time.Time // when it stops waiting

	said                bool
	firstSaid, lastSaid time.Time
}

// advance sends what is due: earlier data, the goodbye, or a repeat of it.
func (g *goodbye) advance(now time.Time, c *Conn, b *Batch) {
	switch {
	case !g.said && !c.delivered() && now.Before(g.deadline) && !c.channel.Exhausted():
		c.channel.Window.Streams().PutMessagesFirst()
		c.flush(now, b)
	case !g.said:
		c.sendLastData(now, b)
		c.sendCopies(now, b, g.message, goodbyeCopies)
		g.said, g.firstSaid, g.lastSaid = true, now, now
	case now.Sub(g.lastSaid) < goodbyeInterval || c.channel.Exhausted():
	case g.pending(now) || c.channel.LastHeard.After(g.lastSaid):
		c.sendCopies(now, b, g.message, 1)
		g.lastSaid = now
	}
}

// pending reports whether the goodbye is still worth waiting for.
func (g *goodbye) pending(now time.Time) bool {
	return !g.said || now.Sub(g.firstSaid) < confirmTimeout
}

// sendLastData gives what is queued one chance to arrive: a packet of it, or a short burst if the channel has a window.
func (c *Conn) sendLastData(now time.Time, b *Batch) {
	if reliable := c.channel.Insist(now); !reliable && len(c.unreliable) == 0 {
		return
	}
	sent := c.transmit(now, b)
	if !c.modern() {
		return
	}
	limit := min(c.Stats().PathRate/lastBurstsPerSecond, maxLastBurst)
	for sent < limit && !c.channel.Exhausted() && c.channel.Insist(now) {
		sent += c.transmit(now, b)
	}
}

func (c *Conn) sendCopies(now time.Time, b *Batch, message []byte, copies int) {
	for range copies {
		b.commit(now, c.addr, c.channel.AppendBare(b.buffer, now, message))
	}
}

// cleanReason makes any text fit for a message that ends at a zero byte.
func cleanReason(reason string) string {
	return oob.Truncate(strings.ReplaceAll(reason, "\x00", ""), MaxReason)
}

func clientGoodbye() []byte { return appendText(nil, opCommand, goodbyeCommand+"\n") }

// Disconnect leaves gracefully, and keeps the socket open. A sealed client first delivers its reliable messages and
// files, for up to [ClientConfig.GoodbyeTimeout], so keep calling Pump and Flush while [Client.Lingering] is true.
// Nothing more is received meanwhile. The pump then reports [ErrClosed]. It does nothing if the connection has ended.
func (c *Client) Disconnect() {
	if c.err != nil || c.goodbye != nil {
		return
	}
	c.muted = true
	if c.modern() && c.open() {
		c.goodbye = &goodbye{message: clientGoodbye(), deadline: c.now.Add(c.config.GoodbyeTimeout)}
		c.goodbye.advance(c.now, &c.Conn, &c.out)
	} else {
		c.leave(ErrClosed, "")
	}
	c.noteSent()
	c.out.send()
}

// Lingering reports whether [Client.Disconnect] has been called and the client is still delivering its last messages.
func (c *Client) Lingering() bool { return c.goodbye != nil }

// Close says goodbye, if connected, and closes the socket. Queued messages are sent once, in a short burst; to
// be sure of them, call [Client.Disconnect] first. One more Pump reports [ErrClosed], unless the connection had already
// ended, and returns [net.ErrClosed].
func (c *Client) Close() error {
	if sock := c.Detach(); sock != nil {
		return sock.Close()
	}
	return nil
}

// Detach is [Client.Close], but hands back the socket still open, for another client. It returns nil if the client is closed.
func (c *Client) Detach() socket.Socket {
	if c.closed {
		return nil
	}
	c.closed, c.muted = true, true
	if c.err == nil {
		c.leave(ErrClosed, "")
	}
	c.out.send()
	return c.ReplaceSocket(closedSocket{c.LocalAddr()})
}

// leave says goodbye and ends the connection.
func (c *Client) leave(cause error, reason string) {
	if c.open() {
		c.sendLastData(c.now, &c.out)
		c.sendCopies(c.now, &c.out, clientGoodbye(), goodbyeCopies)
	}
	c.end(&DisconnectError{Cause: cause, Reason: reason})
}

// receiveGoodbye ends the connection with the server's reason.
func (c *Client) receiveGoodbye(text []byte) {
	if c.modern() {
		c.sendCopies(c.now, &c.out, clientGoodbye(), 1) // so that the server stops repeating its own
	}
	c.end(parseGoodbye(string(text), c.modern()))
}

func parseGoodbye(text string, modern bool) *DisconnectError {
	named, reason := causesOfText(text), text
	if modern {
		named, reason = parseExplanation(text)
	}
	if reason == strings.TrimSpace(reasonBanned) && (named == "" || named == causesOf(ErrBanned)) {
		return &DisconnectError{Cause: ErrBanned}
	}
	reason = strings.TrimSpace(reason)
	if reason == "" {
		named = cmp.Or(named, causesOf(ErrKicked))
	}
	return &DisconnectError{Cause: ErrGoodbye, Reason: reason, causes: named}
}

// causesOfText recognises our server's own words in a goodbye that can carry nothing else.
func causesOfText(reason string) causes {
	if reason == reasonShutdown {
		return causesOf(ErrShutdown)
	}
	for _, cause := range [...]error{ErrTimeout, ErrJoinTimeout, ErrReplaced, ErrExhausted} {
		if reason == cause.Error() {
			return causesOf(cause)
		}
	}
	return ""
}
