// Package pktinfo makes a UDP socket that listens on every address answer each sender from the
// address that it sent to. Left alone, the system picks the source by its routes, and both
// clients and their routers drop an answer from an address that they did not ask.
//
// It uses IP_PKTINFO and IPV6_PKTINFO on Linux, and does nothing elsewhere.
package pktinfo

import (
	"net/netip"
	"sync"
	"time"
)

const (
	// ControlSize holds the control messages of one received datagram. On a socket of both families there are two.
	ControlSize = 96
	// generationTime is the least time for which a silent sender is remembered, and half the most.
	// Forgetting lets a socket that also dials out follow a change of the machine's routes.
	generationTime = time.Minute
)

// Sources remembers which local address each remote one has last sent to. A nil *Sources remembers nothing.
//
// One goroutine at a time may call Age and Learn. Control is safe from any.
type Sources struct {
	limit   int // of senders in a generation
	started time.Time
	latest  *source // shared by the senders that follow it to the same address

	mu           sync.RWMutex
	newer, older map[netip.AddrPort]*source
}

type source struct {
	addr    netip.Addr
	control []byte // the control message that sends from addr
}

// Age forgets the senders that have been silent for long. Call it before each read.
func (s *Sources) Age(now time.Time) {
	if s == nil || now.Sub(s.started).Abs() < generationTime {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started, s.newer, s.older = now, map[netip.AddrPort]*source{}, s.newer
}

// Learn takes the control messages that came with a datagram.
func (s *Sources) Learn(remote netip.AddrPort, control []byte) {
	if s == nil {
		return
	}
	local := unicastDestination(control)
	if !local.IsValid() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.newer[remote]
	if known != nil && known.addr == local {
		return
	}
	if known == nil && len(s.newer) == s.limit {
		s.newer, s.older = map[netip.AddrPort]*source{}, s.newer
	}
	if s.latest == nil || s.latest.addr != local {
		s.latest = &source{local, controlFor(local)}
	}
	s.newer[remote] = s.latest
}

// Control returns the control message to send a datagram to remote with, or nil. It must not be changed.
func (s *Sources) Control(remote netip.AddrPort) []byte {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if known := s.newer[remote]; known != nil {
		return known.control
	}
	if known := s.older[remote]; known != nil {
		return known.control
	}
	return nil
}
