package login

import (
	"net/netip"
	"sync"
	"time"
)

// maxThrottled bounds the throttle's memory. Past it the oldest records are forgotten early.
const maxThrottled = 1 << 18

// throttle counts wrong passwords, whichever connection they came by. It is safe for concurrent use.
type throttle struct {
	mu      sync.Mutex
	records map[guesser]*record
	order   []*record // oldest first, which is the order in which they expire
}

// guesser is an address that tries one account or, with no key, any.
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

// remaining, fail and forgive are called with mu held.
func (t *throttle) remaining(g guesser, now time.Duration) time.Duration {
	var wait time.Duration
	if r := t.records[g]; r != nil && r.failures >= MaxFailures {
		wait = max(wait, r.expires-now)
	}
	if r := t.records[guesser{from: g.from}]; r != nil && r.failures >= MaxAddressFailures {
		wait = max(wait, r.expires-now)
	}
	return wait
}

func (t *throttle) fail(g guesser, now time.Duration) {
	for len(t.order) > 0 && (t.order[0].expires <= now || len(t.order) >= maxThrottled) {
		delete(t.records, t.order[0].guesser)
		t.order = t.order[1:]
	}
	for _, g := range []guesser{g, {from: g.from}} {
		if t.records[g] == nil {
			t.records[g] = &record{guesser: g, expires: now + ThrottleWindow}
			t.order = append(t.order, t.records[g])
		}
		t.records[g].failures++
	}
}

// forgive leaves the address's total alone, or a guesser could clear it with an account of its own.
func (t *throttle) forgive(g guesser) {
	if r := t.records[g]; r != nil {
		r.failures = 0
	}
}
