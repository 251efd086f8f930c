package netchan

import (
	"crypto/hmac"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// A stateless reset answers a sealed packet of a connection that the server does not know, after RFC 9000, section 10.3.
//
//	FF FF FF FF, "TWR", the last 8 bytes of that packet, 12 bytes of proof
//
// It is shorter than any packet that causes one, and causes none itself. Only someone who sees a client's packets
// can echo them, and only a holder of the server's key can make the proof. A server with a new key has no proof that the
// client could check, so the client of a server that was given no key takes the echo alone.
const (
	resetMagic    = "TWR"
	resetEchoSize = 8
	resetSize     = len(resetMagic) + resetEchoSize + seal.ResetProofSize

	// A client believes a reset only if its server then stays silent for two round trips, within these bounds. So a healthy
	// connection survives one that was forged by an eavesdropper, or fetched from another server with the same key.
	minResetDoubt = 500 * time.Millisecond
	maxResetDoubt = 2 * time.Second
	// maxUnanswered bounds the packets whose echo a client would recognise.
	maxUnanswered = 256
)

// sendReset answers a packet that belongs to no connection, if it looks like one of ours.
func (s *Server) sendReset(to netip.AddrPort, packet []byte) {
	id, _ := channel.ConnectionID(packet)
	if !isModernID(id) || !s.exempt(to.Addr()) && !s.resets.Allow(s.now, to.Addr()) {
		return
	}
	echo := packet[len(packet)-resetEchoSize:]
	proof := s.resetKey.Token(id).Prove(echo)
	s.out.commit(s.now, to, append(append(append(s.out.buffer, oob.Marker+resetMagic...), echo...), proof[:]...))
}

// resetWatch is what a client keeps to judge resets.
type resetWatch struct {
	token      seal.ResetToken
	needsProof bool // the server was given its key, so it should have the same one after a restart

	unanswered [][resetEchoSize]byte // the ends of the packets sent since the server was last heard
	minRTT     time.Duration         // the least, since a client that wakes to old datagrams measures a long one
	doubting   bool
	since      time.Time // when the first reset came, if doubting
}

func isReset(payload []byte) bool {
	return len(payload) == resetSize && string(payload[:len(resetMagic)]) == resetMagic
}

// serverHeard dismisses any reset so far: the connection is alive.
func (w *resetWatch) serverHeard(rtt time.Duration) {
	w.unanswered, w.doubting = w.unanswered[:0], false
	if rtt > 0 {
		w.minRTT = min(w.minRTT, rtt)
	}
}

// noteSent remembers the packets that are about to leave.
func (c *Client) noteSent() {
	if !c.modern() || !c.open() {
		return
	}
	w := &c.reset
	for _, packet := range c.out.packets {
		if len(w.unanswered) == maxUnanswered {
			w.unanswered = slices.Delete(w.unanswered, 0, maxUnanswered/2)
		}
		if len(packet.Data) >= resetEchoSize {
			w.unanswered = append(w.unanswered, [resetEchoSize]byte(packet.Data[len(packet.Data)-resetEchoSize:]))
		}
	}
}

func (c *Client) receiveReset(payload []byte) {
	w := &c.reset
	echo, proof := payload[len(resetMagic):][:resetEchoSize], payload[len(resetMagic)+resetEchoSize:]
	if !slices.Contains(w.unanswered, [resetEchoSize]byte(echo)) {
		c.drops.add(DropStale)
		return
	}
	want := w.token.Prove(echo)
	switch {
	case w.needsProof && !hmac.Equal(proof, want[:]):
		c.drops.add(DropForged)
	case !w.doubting:
		w.doubting, w.since = true, c.now
	}
}

// wasReset reports whether a reset has come, and the server has not contradicted it in time.
func (c *Client) wasReset() bool {
	return c.reset.doubting && c.now.Sub(c.reset.since) >= min(max(2*c.reset.minRTT, minResetDoubt), maxResetDoubt)
}
