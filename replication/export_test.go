package replication

// QueueWork returns how many times an entity has had its place in the peer's send queue worked out.
func (p *Peer) QueueWork() uint64 { return p.client.QueueWork() }
