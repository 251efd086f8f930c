//go:build !js

package web

import (
	"errors"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// This file gives each connection the address by which the game knows it, and enforces the limits on connections.
//
// The address is the client's real IP address, so that bans and limits work, with a port from 1 to lastWebPort.
// The client's real port would not do: TCP and UDP number theirs apart, and a proxy hides it. Systems and routers
// give UDP clients higher ports, and the server drops any datagram that claims a lower one, so no two can meet.

const (
	lastWebPort = 1023
	// sourceMemory is how long the ports and the rate of a source are remembered after its last connection.
	sourceMemory = time.Minute
	// burstSeconds is how much unused allowance a rate limit saves up.
	burstSeconds = 4
)

var (
	errServerFull  = errors.New("the server has too many connections")
	errAddressFull = errors.New("too many connections from your address")
	errTooOften    = errors.New("too many new connections; try again later")
)

func isWebAddr(addr netip.AddrPort) bool { return addr.Port() <= lastWebPort }

// An addressPool lends addresses. It is safe for concurrent use.
type addressPool struct {
	cfg *Config

	mu      sync.Mutex
	sources map[netip.Prefix]*source
	open    int
	limiter *rate.Limiter
	swept   time.Time
	// lent counts all addresses so far, so that a source which was forgotten does not start at the same port again.
	lent uint
}

// A source is an IPv4 address or an IPv6 /64.
type source struct {
	limiter  *rate.Limiter
	open     int
	lastUsed time.Time
	// The game goes on sending to a port for a while after its connection has gone. So every
	// port is used once, counting from start, and then those that have been free longest.
	start, used uint
	free        []uint16
}

func newAddressPool(cfg *Config) *addressPool {
	return &addressPool{cfg: cfg, sources: map[netip.Prefix]*source{}, limiter: newLimiter(cfg.ConnectLimit.Total)}
}

func newLimiter(perSecond int) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(perSecond), min(perSecond, 1<<24)*burstSeconds)
}

func sourceOf(ip netip.Addr) netip.Prefix {
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64)) // fails only for a length that the family lacks
	return prefix
}

// take returns an address for a new connection from ip, or the limit that forbids one.
func (p *addressPool) take(now time.Time, ip netip.Addr) (netip.AddrPort, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweep(now)
	from := p.sources[sourceOf(ip)]
	if from == nil {
		from = &source{limiter: newLimiter(p.cfg.ConnectLimit.PerAddress), start: p.lent}
	}
	limited := !ip.IsLoopback() && !inRanges(p.cfg.Exempt, ip)
	switch {
	case p.open >= p.cfg.MaxConnections:
		return netip.AddrPort{}, errServerFull
	case from.open == lastWebPort || limited && from.open >= p.cfg.MaxPerAddress:
		return netip.AddrPort{}, errAddressFull
	case limited && (from.limiter.TokensAt(now) < 1 || p.limiter.TokensAt(now) < 1):
		return netip.AddrPort{}, errTooOften
	case limited:
		from.limiter.AllowN(now, 1)
		p.limiter.AllowN(now, 1)
	}
	p.sources[sourceOf(ip)] = from
	p.open++
	p.lent++
	return netip.AddrPortFrom(ip, from.takePort()), nil
}

func (s *source) takePort() (port uint16) {
	s.open++
	if s.used < lastWebPort {
		s.used++
		return uint16(1 + (s.start+s.used-1)%lastWebPort)
	}
	port, s.free = s.free[0], s.free[1:]
	return port
}

// release takes back an address whose connection has closed.
func (p *addressPool) release(now time.Time, addr netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	from := p.sources[sourceOf(addr.Addr())]
	from.free, from.lastUsed = append(from.free, addr.Port()), now
	from.open--
	p.open--
}

func (p *addressPool) sweep(now time.Time) {
	if now.Sub(p.swept) < sourceMemory {
		return
	}
	p.swept = now
	for prefix, from := range p.sources {
		if from.open == 0 && now.Sub(from.lastUsed) >= sourceMemory {
			delete(p.sources, prefix)
		}
	}
}
