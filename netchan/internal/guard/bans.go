package guard

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Bans is a set of address ranges. A look-up costs one probe for each prefix
// length in use, however many ranges there are. The zero value is empty, and it is safe for concurrent use.
type Bans struct {
	added   atomic.Uint64
	mu      sync.Mutex
	until   map[netip.Prefix]time.Time // the zero time is for good
	lengths []int
}

// Added counts the calls of Add, so that each server that shares the set can tell when to check its peers.
func (b *Bans) Added() uint64 { return b.added.Load() }

// Add bans a masked prefix.
func (b *Bans) Add(prefix netip.Prefix, until time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.added.Add(1)
	if b.until == nil {
		b.until = make(map[netip.Prefix]time.Time)
	}
	b.until[prefix] = until
	if !slices.Contains(b.lengths, prefix.Bits()) {
		b.lengths = append(b.lengths, prefix.Bits())
	}
}

// Remove lifts the ban on exactly this prefix, and reports whether there was one.
func (b *Bans) Remove(prefix netip.Prefix) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, found := b.until[prefix]
	delete(b.until, prefix)
	return found
}

// Contains reports whether ip is banned now.
func (b *Bans) Contains(now time.Time, ip netip.Addr) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, length := range b.lengths {
		prefix, err := ip.Prefix(length)
		if err != nil {
			continue
		}
		if until, found := b.until[prefix]; found && !expired(now, until) {
			return true
		}
	}
	return false
}

// Current forgets expired bans and returns a copy of the rest.
func (b *Bans) Current(now time.Time) map[netip.Prefix]time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.until, func(_ netip.Prefix, until time.Time) bool { return expired(now, until) })
	return maps.Clone(b.until)
}

func expired(now, until time.Time) bool { return !until.IsZero() && !now.Before(until) }
