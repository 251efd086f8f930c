package netchan

import (
	"crypto/sha256"
	"maps"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
)

// Peer is a server's end of a connection. Its methods, except Disconnect, may
// be called from a worker that has this peer to itself; see [Batch].
type Peer struct {
	Conn
	peerSeam
	server *Server
	index  int // in server.peers
	id     int
	name   string
	info   map[string]string
	source netip.Prefix // where it connected from, for the limit per address

	requestedName string // before it was made unique

	accepted     time.Time
	joined       bool
	updateRate   int
	nextUpdate   time.Time
	chokePending bool
	skipsFlush   bool // by the next Flush

	connect [sha256.Size]byte // digest of the request, to recognise its duplicates
	accept  []byte            // the reply, kept until the peer's first packet shows that it arrived
	path    pathProbe
	route   *Route // nil unless its server stands behind a trunk

	footprints prefetch.Duplex
}

// ID returns the user id, which counts up from 1 and is never reused by a server.
func (p *Peer) ID() int { return p.id }

// Name returns the player's name, made unique among the server's peers.
func (p *Peer) Name() string { return p.name }

// UserInfo returns a copy of the client's settings, without the password.
func (p *Peer) UserInfo() map[string]string { return maps.Clone(p.info) }

// Accepted returns when the peer was accepted.
func (p *Peer) Accepted() time.Time { return p.accepted }

// MarkJoined lifts the deadline of [ServerConfig.JoinTimeout], either because
// the peer has finished joining or because it has nothing to join.
func (p *Peer) MarkJoined() { p.joined = true }

// Rate returns the bytes per second that the peer may be sent, counting [UDPOverhead] for each packet.
func (p *Peer) Rate() int { return p.channel.Rate }

// SetRate changes the rate, within the server's limits.
func (p *Peer) SetRate(bytesPerSecond int) {
	config := &p.server.config
	p.channel.Rate = min(max(bytesPerSecond, config.MinRate), config.MaxRate)
}

// UpdateRate returns how many updates a second the peer wants at most.
func (p *Peer) UpdateRate() int { return p.updateRate }

// SetUpdateRate changes the update rate, within the server's limits.
func (p *Peer) SetUpdateRate(perSecond int) {
	config := &p.server.config
	p.updateRate = min(max(perSecond, config.MinUpdateRate), config.MaxUpdateRate)
	p.probeEvery = time.Second / time.Duration(p.updateRate)
}

// StartUpdate offers the GoldSrc engine's pacing, and is optional. It reports whether an update is due and the rate
// allows one, and if so schedules the next. An update that the rate forbids counts as a choke, which the next update
// reports to the client.
func (p *Peer) StartUpdate(now time.Time) bool {
	interval := time.Second / time.Duration(p.updateRate)
	// Half an interval of slack keeps a tick that comes a little early from being skipped.
	if !p.open() || p.nextUpdate.Sub(now) >= interval/2 {
		return false
	}
	if p.channel.Choked(now) {
		p.choked++
		p.chokePending = true
		return false
	}
	if p.chokePending {
		p.unreliable = append(p.unreliable, byte(opChoke))
		p.chokePending = false
	}
	if now.Sub(p.nextUpdate) >= interval {
		p.nextUpdate = now
	}
	p.nextUpdate = p.nextUpdate.Add(interval)
	return true
}

// NoteChoke tells the client, with the next packet, that the rate has held an
// update back. It is for a caller that does its own pacing.
func (p *Peer) NoteChoke() {
	if p.open() {
		p.choked++
		p.unreliable = append(p.unreliable, byte(opChoke))
	}
}

// Print queues text for the client's console, reliably. It fails as Send does,
// or with [ErrInvalid] if the text holds a zero byte.
func (p *Peer) Print(text string) error { return p.sendText(opPrint, text) }
