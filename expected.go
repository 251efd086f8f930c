package tickwire

import (
	"crypto/sha256"
	"maps"
	"slices"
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
func (s *Server) Expect(token []byte, within time.Duration) {
	s.drain.expected.set(hashToken(token), within)
}

// A tokenHash stands for a token. It is zero for an empty one.
type tokenHash [sha256.Size]byte

func hashToken(token []byte) tokenHash {
	if len(token) == 0 {
		return tokenHash{}
	}
	return sha256.Sum256(token)
}

// clientTokens has the two tokens by which a client may be expected: its own, and that of the seat in its address.
// They are hashed when they come, since Admit may change the applicant.
type clientTokens [2]tokenHash

// overlap reports whether two clients have shown the same token.
func (c clientTokens) overlap(other clientTokens) bool {
	return slices.ContainsFunc(c[:], func(h tokenHash) bool { return h != tokenHash{} && slices.Contains(other[:], h) })
}

// expectedClients holds the hashes of their tokens. Deadlines are on a clock of its own, so that they can be set before the first tick.
type expectedClients struct {
	mu             sync.Mutex
	deadlines      map[tokenHash]time.Duration
	lastTick       time.Time
	clock, sweepAt time.Duration
}

func (e *expectedClients) set(token tokenHash, within time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, isListed := e.deadlines[token]
	switch {
	case token == tokenHash{}:
	case within <= 0:
		delete(e.deadlines, token)
	case isListed || len(e.deadlines) < maxExpected:
		if e.deadlines == nil {
			e.deadlines = map[tokenHash]time.Duration{}
		}
		e.deadlines[token] = e.clock + min(within, MaxTripTimeout)
	}
}

// has reports whether a client is expected, by its own token or by that of its seat.
func (e *expectedClients) has(tokens clientTokens) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.deadlines[tokens[0]] > e.clock || e.deadlines[tokens[1]] > e.clock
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
		maps.DeleteFunc(e.deadlines, func(_ tokenHash, deadline time.Duration) bool { return deadline <= e.clock })
	}
}
