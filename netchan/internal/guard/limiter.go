package guard

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"sync"
	"time"
)

const (
	// limiterSlots buckets are shared by all sources, so forged addresses cost no memory.
	limiterSlots = 4096
	// burstWindow is how much unused allowance a bucket saves up.
	burstWindow = 4 * time.Second
)

// Limiter allows so many events a second from each source and from all together.
// A bucket is the time until which its allowance is spent. It is safe for concurrent use.
type Limiter struct {
	sourceCost, totalCost time.Duration
	salt                  uint64

	mu      sync.Mutex
	start   time.Time
	total   time.Duration
	sources *[limiterSlots]time.Duration // made on first use, since most of a host's rooms need none
}

// NewLimiter takes rates per second. The salt hides which sources share a bucket.
func NewLimiter(perSource, total int, salt uint64) *Limiter {
	return &Limiter{
		sourceCost: time.Second / time.Duration(perSource),
		totalCost:  time.Second / time.Duration(total),
		salt:       salt,
	}
}

// Allow charges one event, unless either limit forbids it.
func (l *Limiter) Allow(now time.Time, ip netip.Addr) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sources == nil {
		l.start, l.sources = now, new([limiterSlots]time.Duration)
	}
	elapsed := now.Sub(l.start)
	slot := &l.sources[l.slot(ip)]
	source, total := max(*slot, elapsed)+l.sourceCost, max(l.total, elapsed)+l.totalCost
	if max(source, total)-elapsed > burstWindow {
		return false
	}
	*slot, l.total = source, total
	return true
}

func (l *Limiter) slot(ip netip.Addr) uint64 {
	address := Source(ip).Addr().As16()
	mixed := l.salt
	for _, half := range [...][]byte{address[:8], address[8:]} {
		high, low := bits.Mul64(mixed^binary.BigEndian.Uint64(half), 0x9e3779b97f4a7c15)
		mixed = high ^ low
	}
	return mixed % limiterSlots
}
