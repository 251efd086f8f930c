package link

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	maxHeld      = 1 << 16                // datagrams per direction; more are lost
	maxQueueing  = 500 * time.Millisecond // the buffer in front of a capped link
	reorderDelay = 100 * time.Millisecond
	headerBytes  = 28 // IPv4 and UDP
)

type heldPacket struct {
	due    time.Time
	packet socket.Packet
}

// lane is one direction of a link.
type lane struct {
	// The generator lies in the lane, so that drawing from it costs no cache miss.
	source   rand.PCG
	random   rand.Rand
	held     []heldPacket    // by due time, then by arrival
	released []socket.Packet // lent to the caller until the next release
	spare    [][]byte
	losing   bool      // the previous datagram was lost
	lastDue  time.Time // of the latest datagram that kept its place
	wireFree time.Time // when a capped link has sent all that it queued
}

func (l *lane) seed(seed, stream uint64) {
	l.source.Seed(seed, stream)
	l.random = *rand.New(&l.source)
}

// isPrompt reports whether a datagram with no lag would be released at once and alone, if it is not lost.
func (l *lane) isPrompt(now time.Time, c *Conditions) bool {
	return c.Jitter == 0 && c.Bandwidth == 0 && c.Reorder == 0 && c.Duplicate == 0 && len(l.held) == 0 && !l.lastDue.After(now)
}

func (l *lane) chance(percent float64) bool {
	return percent > 0 && l.random.Float64()*100 < percent
}

func (l *lane) upTo(limit time.Duration) time.Duration {
	if limit == 0 {
		return 0
	}
	return time.Duration(l.random.Int64N(int64(limit)))
}

// lose is a two-state Markov chain whose long-run loss is c.Loss.
func (l *lane) lose(c *Conditions) bool {
	percent := c.Loss
	if c.Burst > 1 && c.Loss > 0 && c.Loss < 100 {
		// Gaps last at least one datagram, so heavy loss forces longer bursts.
		odds := c.Loss / (100 - c.Loss)
		burst := max(c.Burst, odds)
		percent = 100 * odds / burst
		if l.losing {
			percent = 100 - 100/burst
		}
	}
	l.losing = l.chance(percent)
	return l.losing
}

func (l *lane) admit(now time.Time, packet socket.Packet, c *Conditions, lag time.Duration) {
	if c.Partition || l.lose(c) {
		return
	}
	due := now
	if c.Bandwidth > 0 {
		if l.wireFree.Sub(now) > maxQueueing {
			return
		}
		onWire := time.Duration(len(packet.Data)+headerBytes) * time.Second / time.Duration(c.Bandwidth)
		l.wireFree = later(l.wireFree, now).Add(onWire)
		due = l.wireFree
	}
	due = later(due.Add(lag+l.upTo(c.Jitter)), l.lastDue)
	l.lastDue = due
	if l.chance(c.Reorder) {
		due = due.Add(l.upTo(reorderDelay))
	}
	l.hold(due, packet)
	if l.chance(c.Duplicate) {
		l.hold(due.Add(l.upTo(reorderDelay)), packet)
	}
}

func (l *lane) hold(due time.Time, packet socket.Packet) {
	if len(l.held) == maxHeld {
		return
	}
	var buffer []byte
	if last := len(l.spare) - 1; last >= 0 {
		buffer, l.spare = l.spare[last], l.spare[:last]
	}
	packet.Data = append(buffer[:0], packet.Data...)
	at := len(l.held)
	for at > 0 && l.held[at-1].due.After(due) {
		at--
	}
	l.held = slices.Insert(l.held, at, heldPacket{due, packet})
}

// release returns the datagrams that are due. They stay valid until the next release.
func (l *lane) release(now time.Time) []socket.Packet {
	for _, packet := range l.released {
		l.spare = append(l.spare, packet.Data)
	}
	l.released = l.released[:0]
	for _, held := range l.held {
		if held.due.After(now) {
			break
		}
		l.released = append(l.released, held.packet)
	}
	l.held = slices.Delete(l.held, 0, len(l.released))
	return l.released
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
