package netchan

import (
	"errors"
	"iter"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
)

// Stats measures one connection. Bytes are UDP payload.
type Stats struct {
	// RTT is the smoothed round-trip time. It includes the time that the other end takes to send its next packet, up to
	// 100 ms when it has nothing to say.
	RTT time.Duration
	// Loss is the percentage of recent incoming packets that were lost or overtaken.
	Loss float64
	// Choked counts the times that the rate held back this end's sending.
	Choked uint64
	// ServerChoked counts the chokes that the server has reported to this client.
	ServerChoked uint64

	PacketsSent, PacketsReceived, PacketsLost uint64
	BytesSent, BytesReceived                  uint64
	// Resends counts the segments of reliable data, or in classic mode the blocks, that were sent again.
	Resends uint64
	// Backlog is the bytes of reliable messages that wait to be sent.
	Backlog int
	// LastHeard is when the last good packet arrived.
	LastHeard time.Time

	// PathRate is the bytes a second that this end may send: the client's rate, or less while congestion control finds
	// that the path carries less.
	PathRate int
	// Superseded counts the unreliable messages that were dropped unsent, in favour of newer ones.
	Superseded uint64
}

// Progress tells how far a file has come, in bytes. Name is empty when there is none.
type Progress struct {
	Name        string
	Done, Total int
}

// Drop is a reason for ignoring a datagram, or the rest of one. Drops are
// counted and never logged, so nobody can flood a log with them.
type Drop uint8

// The reasons for a drop.
const (
	DropMalformed    Drop = iota // too short, too long or not well formed
	DropStranger                 // a channel packet that belongs to no connection
	DropStale                    // a duplicate, a replay or an overtaken packet
	DropSequence                 // a sequence too far ahead, or an acknowledgement of nothing sent
	DropForged                   // failed authentication
	DropMessage                  // an unknown or cut-off message, and whatever followed it
	DropRateLimited              // over a limit on connectionless traffic, handshakes or compressed transfers
	DropBadChallenge             // a wrong or expired challenge
	DropBanned                   // from a banned address
	DropRcon                     // a wrong rcon password, or a sender that is locked out
	DropSendFailed               // a batch of which the socket did not take everything
	dropReasons
)

// String returns a name that suits a metric's label.
func (d Drop) String() string {
	names := [dropReasons]string{"malformed", "stranger", "stale", "sequence", "forged", "message",
		"rate_limited", "bad_challenge", "banned", "rcon", "send_failed"}
	if d >= dropReasons {
		return "unknown"
	}
	return names[d]
}

// Drops is a snapshot of the drops so far.
type Drops struct {
	counts [dropReasons]uint64
}

// Count returns the drops for one reason.
func (d Drops) Count(reason Drop) uint64 { return d.counts[reason] }

// All yields every reason with its count.
func (d Drops) All() iter.Seq2[Drop, uint64] {
	return func(yield func(Drop, uint64) bool) {
		for reason, count := range d.counts {
			if !yield(Drop(reason), count) {
				return
			}
		}
	}
}

func (d *Drops) add(reason Drop) { d.counts[reason]++ }

func dropFor(err error) Drop {
	switch {
	case errors.Is(err, channel.ErrStale):
		return DropStale
	case errors.Is(err, channel.ErrJump):
		return DropSequence
	case errors.Is(err, channel.ErrForged):
		return DropForged
	case errors.Is(err, channel.ErrStalled):
		return DropRateLimited
	}
	return DropMalformed
}
