package replication

// SetPaused stops or resumes the client's updates. While it is paused no packet is built for it, and its Send is not
// called. Afterwards it is sent only what has changed in its view.
func (p *Peer) SetPaused(paused bool) { p.client.SetPaused(paused) }
