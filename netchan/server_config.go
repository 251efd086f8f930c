package netchan

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// ServerConfig configures a [Server]. The zero value works, and a zero field means its default.
type ServerConfig struct {
	// Key identifies the server to sealed clients, and proves its resets after a restart, so keep it the same. Default: a new one.
	Key Key
	// RequireSealed refuses classic clients.
	RequireSealed bool
	// AllowSealedV1 also admits the sealed clients of the first release, for a service that must outlive its clients'
	// builds. Their connections work as they did then. Default: they are refused with [ErrVersion].
	AllowSealedV1 bool
	// Password is what clients must give. Default: none. "none" also means none, as in the engine.
	// It has at most 126 bytes, and no quote, backslash, ".." or control character.
	Password string
	// RconPassword turns rcon on. It travels in clear.
	RconPassword string
	// Queries answers server browsers, from inside Pump. Default: they get no answer.
	Queries a2s.Responder

	// MaxPeers is the number of slots. Default 4,096.
	MaxPeers int
	// MaxPending bounds the requests that await an answer. Further clients keep retrying. Default 1,024.
	MaxPending int
	// MaxPerAddress bounds the peers and requests of one IPv4 address or IPv6 /64. Default 128.
	MaxPerAddress int
	// ConnectionlessLimit bounds connectionless datagrams. Default: 100 a second per address, 10,000 in all.
	ConnectionlessLimit RateLimit
	// HandshakeLimit bounds connects with a valid challenge. Default: 20 a second per address, 500 in all.
	HandshakeLimit RateLimit
	// Exempt ranges are not subject to the three limits above. Loopback is always exempt.
	Exempt []netip.Prefix

	// AdmitTimeout is how long a request may go unanswered. Default 10 s.
	AdmitTimeout time.Duration
	// JoinTimeout is how long a peer may stay before [Peer.MarkJoined] is called. Default 30 s.
	JoinTimeout time.Duration
	// Timeout is how long a peer may be silent. Default 30 s.
	Timeout time.Duration
	// ResumeWindow is how long the server keeps a sealed peer that is away, meaning that it has been silent for
	// [AwayAfter]. The peer times out only when both this window and Timeout have passed, and its client waits just as
	// long. It is at most [MaxResumeWindow]. Default: no peer is ever away.
	ResumeWindow time.Duration
	// GoodbyeTimeout is how long a disconnection waits for the queued reliable data to be delivered. Default 5 s.
	GoodbyeTimeout time.Duration

	// MinRate and MaxRate bound the bytes per second that a client asks for. Defaults 1,000 and 1,000,000.
	MinRate, MaxRate int
	// MinUpdateRate and MaxUpdateRate bound the updates per second that it asks for. Defaults 10 and 128.
	MinUpdateRate, MaxUpdateRate int
	// MaxBacklog bounds the bytes of reliable messages that wait for one peer. Default 1 MiB.
	MaxBacklog int
	// MaxFile is the largest file accepted from a peer. Default 1 MiB.
	MaxFile int

	// Rand supplies keys, secrets and ids. Default: crypto/rand. Anything else is for simulations only.
	Rand io.Reader
}

// RateLimit is a number of events per second. Four seconds' worth may come at once.
type RateLimit struct {
	PerAddress int // from one IPv4 address or IPv6 /64
	Total      int
}

// defaults fills in zero fields, and remembers the first negative one.
type defaults struct{ err error }

func fill[T int | time.Duration](d *defaults, name string, field *T, value T) {
	if *field < 0 && d.err == nil {
		d.err = fmt.Errorf("%w: %s is negative", ErrInvalid, name)
	}
	*field = cmp.Or(*field, value)
}

func (c ServerConfig) withDefaults() (ServerConfig, error) {
	var d defaults
	fill(&d, "MaxPeers", &c.MaxPeers, 4096)
	fill(&d, "MaxPending", &c.MaxPending, 1024)
	fill(&d, "MaxPerAddress", &c.MaxPerAddress, 128)
	fill(&d, "ConnectionlessLimit.PerAddress", &c.ConnectionlessLimit.PerAddress, 100)
	fill(&d, "ConnectionlessLimit.Total", &c.ConnectionlessLimit.Total, 10_000)
	fill(&d, "HandshakeLimit.PerAddress", &c.HandshakeLimit.PerAddress, 20)
	fill(&d, "HandshakeLimit.Total", &c.HandshakeLimit.Total, 500)
	fill(&d, "AdmitTimeout", &c.AdmitTimeout, 10*time.Second)
	fill(&d, "JoinTimeout", &c.JoinTimeout, 30*time.Second)
	fill(&d, "Timeout", &c.Timeout, defaultTimeout)
	fill(&d, "ResumeWindow", &c.ResumeWindow, 0)
	fill(&d, "GoodbyeTimeout", &c.GoodbyeTimeout, defaultGoodbyeTimeout)
	fill(&d, "MaxRate", &c.MaxRate, max(1_000_000, c.MinRate))
	fill(&d, "MinRate", &c.MinRate, min(1000, c.MaxRate))
	fill(&d, "MaxUpdateRate", &c.MaxUpdateRate, max(defaultUpdateRate, c.MinUpdateRate))
	fill(&d, "MinUpdateRate", &c.MinUpdateRate, min(10, c.MaxUpdateRate))
	fill(&d, "MaxBacklog", &c.MaxBacklog, defaultBacklog)
	fill(&d, "MaxFile", &c.MaxFile, 1<<20)
	if d.err != nil {
		return c, d.err
	}
	if c.MinRate > c.MaxRate || c.MinUpdateRate > c.MaxUpdateRate {
		return c, fmt.Errorf("%w: a minimum rate is above its maximum", ErrInvalid)
	}
	if c.ResumeWindow > MaxResumeWindow {
		return c, fmt.Errorf("%w: ResumeWindow is %v, and the limit is %v", ErrInvalid, c.ResumeWindow, MaxResumeWindow)
	}
	if c.Password == "none" {
		c.Password = ""
	}
	if c.Rand == nil {
		c.Rand = rand.Reader
	}
	if _, err := oob.FormatInfo(map[string]string{"password": c.Password}, oob.MaxUserInfo); err != nil {
		return c, fmt.Errorf("%w: no client could send this Password: %w", ErrInvalid, err)
	}
	c.Exempt = slices.Clone(c.Exempt)
	for i, exempt := range c.Exempt {
		c.Exempt[i] = normalRange(exempt)
	}
	var err error
	if c.Key == (Key{}) {
		c.Key, err = NewKey(c.Rand)
	}
	return c, err
}
