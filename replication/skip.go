package replication

// Skip takes a state packet as [Replica.Apply] does, but passes over its records: the
// packet is acknowledged and the tick advances, while the world stays empty. It is for
// load tests. A replica that has skipped a packet must skip all the rest.
func (r *Replica) Skip(packet []byte) error {
	return r.Apply(packet[:min(len(packet), headerLen)])
}
