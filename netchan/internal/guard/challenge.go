// Package guard holds a server's defences against strangers: stateless
// challenges, rate limits in fixed memory, bans and the rcon lockout.
package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"net/netip"
	"time"
)

// ChallengePeriod is how often an address's challenge changes. Each one is good
// for its own period and the next.
const ChallengePeriod = 30 * time.Second

// Challenges proves that a sender can receive at its IP address, and stores nothing about it.
type Challenges struct {
	mac     hash.Hash
	scratch [sha256.Size]byte
}

// NewChallenges derives challenges from secret.
func NewChallenges(secret []byte) *Challenges {
	return &Challenges{mac: hmac.New(sha256.New, secret)}
}

// Issue returns the challenge for ip. It is never 0 and is below 2^31, because
// clients read it as signed and use 0 and -1 to ask for one.
func (c *Challenges) Issue(now time.Time, ip netip.Addr) uint32 {
	address := ip.As16()
	period := now.Unix() / int64(ChallengePeriod/time.Second)
	c.mac.Reset()
	c.mac.Write(binary.LittleEndian.AppendUint64(append(c.scratch[:0], address[:]...), uint64(period)))
	return max(1, binary.LittleEndian.Uint32(c.mac.Sum(c.scratch[:0]))>>1)
}

// Valid reports whether challenge was issued to ip and has not expired.
func (c *Challenges) Valid(now time.Time, ip netip.Addr, challenge uint32) bool {
	return challenge == c.Issue(now, ip) || challenge == c.Issue(now.Add(-ChallengePeriod), ip)
}

// Source returns the unit that limits apply to: an IPv4 address, or the /64 of
// an IPv6 address, all of which one subscriber usually holds.
func Source(ip netip.Addr) netip.Prefix {
	bits := 64
	if ip.Is4() {
		bits = 32
	}
	prefix, _ := ip.Prefix(bits) // fails only for a length that the family lacks
	return prefix
}
