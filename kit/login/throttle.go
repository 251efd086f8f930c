package login

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
	"time"
)

// Throttle bounds wrong passwords. The zero value works. An address is an IPv4
// address or an IPv6 /64, and each server counts for itself, in memory.
type Throttle struct {
	// PerConnection is how many failed attempts drop a connection. Default 5.
	PerConnection int
	// PerAccountAndAddress is how many wrong passwords lock one account at one address. Default 5.
	PerAccountAndAddress int
	// PerAddress is how many, for any accounts, lock an address. Default 100.
	PerAddress int
	// PerAccount is how many, from any addresses, lock an account everywhere. Default:
	// no limit, since with one, whoever has enough addresses can lock an owner out.
	PerAccount int
	// Window is how long failures are remembered, from the first. A lock ends with it. Default 15 minutes.
	Window time.Duration
}

func (t Throttle) resolved() (Throttle, error) {
	if min(t.PerConnection, t.PerAccountAndAddress, t.PerAddress, t.PerAccount) < 0 || t.Window < 0 {
		return t, errors.New("no field of Throttle may be negative")
	}
	t.PerConnection = cmp.Or(t.PerConnection, 5)
	t.PerAccountAndAddress = cmp.Or(t.PerAccountAndAddress, 5)
	t.PerAddress = cmp.Or(t.PerAddress, 100)
	t.Window = cmp.Or(t.Window, 15*time.Minute)
	return t, nil
}

// maxThrottled bounds the throttle's memory. Past it the oldest records are forgotten early.
const maxThrottled = 1 << 18

// throttle counts wrong passwords, whichever connection they came by. It is safe for concurrent use.
type throttle struct {
	limits Throttle

	mu      sync.Mutex
	records map[guesser]*record
	order   []*record // oldest first, which is the order in which they expire
}

// guesser is an address that tries one account. With no key it is any account, and with no address any address.
type guesser struct {
	from netip.Prefix
	key  string
}

type record struct {
	guesser  guesser
	failures int
	expires  time.Duration
}

// guesserAt counts an IPv6 /64 as one address, since one host commonly has all of it.
func guesserAt(addr netip.Addr, key string) guesser {
	addr = addr.Unmap()
	from, _ := addr.Prefix(min(addr.BitLen(), 64))
	return guesser{from, key}
}

// lockedFor returns how much longer g must wait, or zero.
func (t *throttle) lockedFor(g guesser, now time.Duration) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.remaining(g, now)
}

// settle counts a guess that has been hashed. If others locked g meanwhile, it
// returns how much longer g must wait, and the outcome must not be told.
func (t *throttle) settle(g guesser, now time.Duration, right bool) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if wait := t.remaining(g, now); wait > 0 {
		return wait
	}
	if right {
		t.forgive(g)
	} else {
		t.fail(g, now)
	}
	return 0
}

// A quota is a count that a guess adds to, and where it locks.
type quota struct {
	guesser guesser
	limit   int
}

func (t *throttle) quotas(g guesser) []quota {
	quotas := []quota{{g, t.limits.PerAccountAndAddress}, {guesser{from: g.from}, t.limits.PerAddress}}
	if t.limits.PerAccount > 0 {
		quotas = append(quotas, quota{guesser{key: g.key}, t.limits.PerAccount})
	}
	return quotas
}

// remaining, fail and forgive are called with mu held.
func (t *throttle) remaining(g guesser, now time.Duration) time.Duration {
	var wait time.Duration
	for _, q := range t.quotas(g) {
		if r := t.records[q.guesser]; r != nil && r.failures >= q.limit {
			wait = max(wait, r.expires-now)
		}
	}
	return wait
}

func (t *throttle) fail(g guesser, now time.Duration) {
	// The difference is right even if a window that stands for ever has made the sum wrap.
	for len(t.order) > 0 && (t.order[0].expires-now <= 0 || len(t.order) >= maxThrottled) {
		delete(t.records, t.order[0].guesser)
		t.order = t.order[1:]
	}
	for _, q := range t.quotas(g) {
		r := t.records[q.guesser]
		if r == nil {
			r = &record{guesser: q.guesser, expires: now + t.limits.Window}
			t.records[q.guesser], t.order = r, append(t.order, r)
		}
		r.failures++
	}
}

// forgive leaves the totals alone, or a guesser could clear its address's with an account of its own.
func (t *throttle) forgive(g guesser) {
	if r := t.records[g]; r != nil {
		r.failures = 0
	}
}
