package tickwire

import (
	"github.com/tickwire/tickwire/netchan"
)

// sendUplink queues what a client tells the server on every tick.
func (c *Client) sendUplink() {
	// Each of these covers the ticks before it, so they would only build a queue.
	if c.net.Choked(c.now) {
		return
	}
	c.sendLossy(opAck, c.replica.AppendAck(c.message[:0]))
	c.sendLossy(opInputs, c.predictor.AppendMessage(c.message[:0]))
	c.sendLossy(opCommands, c.predictor.AppendCommands(c.message[:0]))
	c.sendLossy(opQuery, c.predictor.AppendQuery(c.message[:0]))
}

func (c *Client) sendLossy(op netchan.Opcode, message []byte) {
	c.message = message
	if len(message) > 0 {
		_ = c.net.SendUnreliable(op, message) // one that fails is as one that is lost
	}
}
