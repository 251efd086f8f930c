package tickwire

import (
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

// This file lists the clients that are on their way to a server, so that a drain does not shut them out.

const (
	// maxExpected bounds the clients that a server expects. A drain treats any more like other new clients.
	maxExpected = 1 << 16
	// expectedSweep is how often those whose time is up are forgotten.
	expectedSweep = time.Second
)

// Expect makes a drain wait for the client with this token, and admit it. The wait ends when a session joins with the
// token, or after the given time, which is capped at [MaxTripTimeout]. The password and [ServerConfig.Admit] are still
// checked. The token may also be that of the seat in the client's address; see [SplitAddr]. An empty token is ignored.
// Any goroutine may call Expect.
//
// [Session.StartTrip] calls Expect with the trip's return token and its whole Timeout. When you learn that a trip has
// ended, call Expect with that token and a zero duration, to end the wait.
func (s *Server) Expect(token []byte, within time.Duration) { s.drain.expected.set(token, within) }

// expectedClients holds the hashes of their tokens. Deadlines are on a clock of its own, so that they can be set before the first tick.
type expectedClients struct {
	mu             sync.Mutex
	deadlines      map[[sha256.Size]byte]time.Duration
	lastTick       time.Time
	clock, sweepAt time.Duration
}

func (e *expectedClients) set(token []byte, within time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case len(token) == 0:
	case within <= 0:
		delete(e.deadlines, sha256.Sum256(token))
	case len(e.deadlines) < maxExpected:
		if e.deadlines == nil {
			e.deadlines = map[[sha256.Size]byte]time.Duration{}
		}
		e.deadlines[sha256.Sum256(token)] = e.clock + min(within, MaxTripTimeout)
	}
}

// has reports whether a client is expected, by its own token or by that of its seat.
func (e *expectedClients) has(token []byte, seat string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.deadlines[sha256.Sum256(token)] > e.clock || e.deadlines[sha256.Sum256([]byte(seat))] > e.clock
}

func (e *expectedClients) isEmpty() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.deadlines) == 0
}

// advance moves the clock to the time of a tick.
func (e *expectedClients) advance(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.lastTick.IsZero() {
		e.clock += max(now.Sub(e.lastTick), 0)
	}
	e.lastTick = now
	if e.clock >= e.sweepAt {
		e.sweepAt = e.clock + expectedSweep
		maps.DeleteFunc(e.deadlines, func(_ [sha256.Size]byte, deadline time.Duration) bool { return deadline <= e.clock })
	}
}
