package replication

const (
	MaxBytesInFlight = maxBytesInFlight
	ResyncTicks      = resyncTicks
)
