package nat

import (
	"bytes"
	"crypto/rand"
	"errors"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/socket"
)

// A probe is a connectionless packet, so an end without a Puncher ignores it:
//
//	ff ff ff ff "twnat" u8 version, u8 kind, 16 bytes of token, 8 of nonce
//
// Each address is pinged with a nonce of its own, which its pong must repeat. The
// other end knows the token, and could otherwise forge a pong from a victim's address.
const (
	probeHeader = "\xff\xff\xff\xfftwnat\x01"
	probeSize   = len(probeHeader) + 1 + len(Token{}) + len(nonce{})
	kindPing    = 1
	kindPong    = 2
)

const (
	// PunchTimeout is how long an attempt lasts.
	PunchTimeout = 5 * time.Second
	// maxAttempts bounds the attempts and kept paths of one Puncher.
	maxAttempts = 1024

	probeInterval = 100 * time.Millisecond
	maxCandidates = 4
	// probesPerPing is what an address gets for each probe that comes from it, if it
	// was not given to Start. The other end could have forged a victim's.
	probesPerPing = 3
	unrationed    = math.MaxInt
	// Some routers forget an idle mapping after 20 s.
	keepAliveInterval = 10 * time.Second
	keepAliveTimeout  = 45 * time.Second
)

// ErrBusy means that a [Puncher] already has 1,024 attempts and kept paths.
var ErrBusy = errors.New("nat: too many punches at once")

// Sender is the sending half of a [socket.Socket]. An [Allocation] is one too.
type Sender interface {
	Send(now time.Time, packets []socket.Packet) error
}

// Token names one attempt. It must be random, and known only to the two ends.
type Token [16]byte

// A Puncher runs attempts to reach other ends. The zero value is ready.
type Puncher struct {
	// KeepAlive holds a path open for as long as the other end answers. Without
	// it a path is forgotten after [PunchTimeout], and left to its own traffic.
	KeepAlive bool

	// The slice gives probes an order that a simulation can repeat.
	attempts []*attempt
	byToken  map[Token]*attempt
	replies  []socket.Packet
}

type attempt struct {
	token      Token
	candidates []candidate
	ration     int            // of probes, for an address that a probe comes from
	path       netip.AddrPort // the first address that answered
	nextProbe  time.Time
	expires    time.Time
}

type nonce [8]byte

type candidate struct {
	addr   netip.AddrPort
	nonce  nonce
	probes int // that it may still be sent
}

// Start begins to probe the addresses at which the other end may be. It also probes each address that the other end's
// probes come from, three times for each probe received. With no candidates, as behind a relay that admits only that
// end, it probes such an address until it answers. Invalid addresses are skipped, and a token that is in use changes
// nothing. The error is [ErrBusy].
func (p *Puncher) Start(now time.Time, token Token, candidates ...netip.AddrPort) error {
	if p.byToken[token] != nil {
		return nil
	}
	if len(p.attempts) == maxAttempts {
		return ErrBusy
	}
	if p.byToken == nil {
		p.byToken = make(map[Token]*attempt)
	}
	a := &attempt{token: token, ration: probesPerPing, expires: now.Add(PunchTimeout)}
	if len(candidates) == 0 {
		a.ration = unrationed
	}
	for _, addr := range candidates {
		a.consider(addr, unrationed)
	}
	p.attempts, p.byToken[token] = append(p.attempts, a), a
	return nil
}

func (a *attempt) consider(addr netip.AddrPort, probes int) {
	if known := a.find(addr); known != nil {
		known.probes = max(known.probes, probes)
	} else if addr.IsValid() && len(a.candidates) < maxCandidates {
		c := candidate{addr: addr, probes: probes}
		rand.Read(c.nonce[:])
		a.candidates = append(a.candidates, c)
		a.nextProbe = time.Time{}
	}
}

func (a *attempt) find(addr netip.AddrPort) *candidate {
	if i := slices.IndexFunc(a.candidates, func(c candidate) bool { return c.addr == addr }); i >= 0 {
		return &a.candidates[i]
	}
	return nil
}

// pinged reports whether echo is the nonce that goes to addr.
func (a *attempt) pinged(addr netip.AddrPort, echo nonce) bool {
	c := a.find(addr)
	return c != nil && c.nonce == echo
}

// Path returns the address with which packets have gone both ways, or the zero
// address while there is none. Once the attempt has expired, alive is false.
func (p *Puncher) Path(token Token) (addr netip.AddrPort, alive bool) {
	if a := p.byToken[token]; a != nil {
		return a.path, true
	}
	return netip.AddrPort{}, false
}

// Handle reports whether packet is a probe, and so is not for the game. The next Tick answers it, with no more bytes
// than the probe had.
func (p *Puncher) Handle(now time.Time, packet socket.Packet) bool {
	if len(packet.Data) != probeSize || !bytes.HasPrefix(packet.Data, []byte(probeHeader)) {
		return false
	}
	kind, body := packet.Data[len(probeHeader)], packet.Data[len(probeHeader)+1:]
	token, echo := Token(body), nonce(body[len(Token{}):])
	a := p.byToken[token]
	switch {
	case a == nil:
	case kind == kindPing && len(p.replies) < maxAttempts:
		p.replies = append(p.replies, probe(kindPong, token, echo, packet.Addr))
		// A router that picks a port for each destination shows it only here.
		a.consider(packet.Addr, a.ration)
	case kind == kindPong && a.pinged(packet.Addr, echo):
		if !a.path.IsValid() {
			a.path = packet.Addr
		}
		if p.KeepAlive && a.path == packet.Addr {
			a.nextProbe, a.expires = now.Add(keepAliveInterval), now.Add(keepAliveTimeout)
		}
	}
	return true
}

// Tick sends the answers and the probes that are due, and forgets what has
// expired. A failure to send counts as loss.
func (p *Puncher) Tick(now time.Time, out Sender) {
	p.attempts = slices.DeleteFunc(p.attempts, func(a *attempt) bool {
		if now.Before(a.expires) {
			return false
		}
		delete(p.byToken, a.token)
		return true
	})
	packets := p.replies
	p.replies = nil
	for _, a := range p.attempts {
		switch {
		case now.Before(a.nextProbe):
		case !a.path.IsValid():
			a.nextProbe = now.Add(probeInterval)
			for i := range a.candidates {
				if c := &a.candidates[i]; c.probes > 0 {
					c.probes--
					packets = append(packets, probe(kindPing, a.token, c.nonce, c.addr))
				}
			}
		case p.KeepAlive:
			a.nextProbe = now.Add(time.Second) // unless an answer puts it off
			packets = append(packets, probe(kindPing, a.token, a.find(a.path).nonce, a.path))
		}
	}
	if len(packets) > 0 {
		_ = out.Send(now, packets)
	}
}

func probe(kind byte, token Token, n nonce, to netip.AddrPort) socket.Packet {
	return socket.Packet{Addr: to, Data: slices.Concat([]byte(probeHeader), []byte{kind}, token[:], n[:])}
}
