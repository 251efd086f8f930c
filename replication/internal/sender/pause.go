package sender

// A paused client is sent nothing, and the shared records pass it by. Only what enters and leaves its view is followed,
// since an index may be used again meanwhile. When the pause ends, the entities' versions tell what it has missed.

// SetPaused is replication.Peer.SetPaused.
func (c *Client) SetPaused(paused bool) { c.paused = paused }

// skipUpdate takes the place of a paused client's update.
func (w *worker) skipUpdate(c *Client) {
	if c.firstSkipped == 0 {
		c.firstSkipped = w.snapshot.Now().Tick
	}
	c.entities.trackBorder()
	c.entities.pruneQueue()
}

// enqueueSkipped enqueues the changes that were made while the client was paused, if it was.
func (w *worker) enqueueSkipped(c *Client) {
	if c.firstSkipped == 0 {
		return
	}
	es := &c.entities
	w.candidates = es.appendAll(w.candidates[:0])
	for _, i := range w.candidates {
		if w.snapshot.Motion(i).Version() >= c.firstSkipped {
			es.enqueueDelta(es.track(i), c.firstSkipped-1)
		}
	}
	c.firstSkipped = 0
	// A number is left out, so that the client takes the pause for a loss, and not for the time between two updates.
	if c.sent.next-c.sent.acked < maxUnacked {
		c.sent.next++
	}
}
