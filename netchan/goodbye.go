package netchan

import (
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// sayGoodbye gives what is queued one chance to arrive, and then sends the last message.
func (c *Conn) sayGoodbye(now time.Time, b *Batch, op Opcode, text string) {
	if len(c.unreliable) > 0 || c.channel.Prepare() > 0 {
		c.transmit(now, b)
	}
	message := appendText(nil, op, text)
	for range goodbyeCopies {
		b.commit(now, c.addr, c.channel.AppendBare(b.buffer, now, message))
	}
}

// cleanReason makes any text fit for a message that ends at a zero byte.
func cleanReason(reason string) string {
	return oob.Truncate(strings.ReplaceAll(reason, "\x00", ""), MaxReason)
}

// Disconnect tells the client why and frees its slot at once. Queued messages
// get one packet's chance. The pump then reports [ErrClosed] with the reason.
// It does nothing for a peer that has gone.
func (p *Peer) Disconnect(reason string) {
	if p.open() {
		p.muted = true
		p.server.kick(p, ErrClosed, cleanReason(reason))
		p.server.sendNow()
	}
}

// receiveGoodbye ends the connection with the server's reason.
func (c *Client) receiveGoodbye(text []byte) {
	if string(text) == strings.TrimSpace(reasonBanned) {
		c.end(&DisconnectError{Cause: ErrBanned})
	} else {
		c.end(&DisconnectError{Cause: ErrGoodbye, Reason: strings.TrimSpace(string(text))})
	}
}
