package guard

import (
	"maps"
	"net/netip"
	"slices"
	"time"
)

// Bans is a set of address ranges. A look-up costs one probe for each prefix
// length in use, however many ranges there are. The zero value is empty.
type Bans struct {
	until   map[netip.Prefix]time.Time // the zero time is for good
	lengths []int
}

// Add bans a masked prefix.
func (b *Bans) Add(prefix netip.Prefix, until time.Time) {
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
	_, found := b.until[prefix]
	delete(b.until, prefix)
	return found
}

// Contains reports whether ip is banned now.
func (b *Bans) Contains(now time.Time, ip netip.Addr) bool {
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
	maps.DeleteFunc(b.until, func(_ netip.Prefix, until time.Time) bool { return expired(now, until) })
	return maps.Clone(b.until)
}

func expired(now, until time.Time) bool { return !until.IsZero() && !now.Before(until) }
