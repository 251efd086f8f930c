package sender

// A client that is away is sent nothing, and the shared records pass it by. Only what enters and leaves its view is followed,
// since an index may be used again meanwhile. When it resumes, it catches up as any client whose last update was long ago.

// SetAway stops or resumes the client's updates.
func (c *Client) SetAway(away bool) { c.away = away }

// skipUpdate takes the place of the update of a client that is away.
func (w *worker) skipUpdate(c *Client) {
	c.wasAway = true
	c.entities.trackBorder()
	c.entities.pruneQueue()
}

// resume leaves out a sequence number if the client was away, so that it takes the gap for a loss, and not for the time between two updates.
func (c *Client) resume() {
	if c.wasAway && c.sent.next-c.sent.acked < maxUnacked {
		c.sent.next++
	}
	c.wasAway = false
}
