package sender

// A paused client is sent nothing, and the shared records pass it by. Only what enters and leaves its view is followed,
// since an index may be used again meanwhile. When the pause ends, it catches up as any client whose last update was long ago.

// SetPaused is replication.Peer.SetPaused.
func (c *Client) SetPaused(paused bool) { c.paused = paused }

// skipUpdate takes the place of a paused client's update.
func (w *worker) skipUpdate(c *Client) {
	c.wasPaused = true
	c.entities.trackBorder()
	c.entities.pruneQueue()
}

// endPause leaves out a sequence number if the client was paused, so that it takes the pause for a loss, and not for the time between two updates.
func (c *Client) endPause() {
	if c.wasPaused && c.sent.next-c.sent.acked < maxUnacked {
		c.sent.next++
	}
	c.wasPaused = false
}
