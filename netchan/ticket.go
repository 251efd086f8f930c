package netchan

import (
	"bytes"
	"crypto/sha256"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/guard"
	"github.com/tickwire/tickwire/netchan/internal/oob"
)

// A sealed ticket travels in parts, so that no datagram is fragmented. Each is a whole connect, with the challenge:
//
//	the connect line, \n, "TWS2", u8 index, u8 count, a piece of the Noise message
const (
	ticketFragmentSize = 1008
	// noiseOverhead is the key and the tag of a Noise message.
	noiseOverhead  = 48
	maxTicketParts = (noiseOverhead + 1 + oob.MaxUserInfo + MaxHello + ticketFragmentSize - 1) / ticketFragmentSize

	// partialTicketLife is how long the parts of a ticket wait for the rest.
	partialTicketLife = 15 * time.Second
)

type ticketPart struct {
	index, count int
	fragment     []byte
}

// connectDatagrams returns the datagrams that carry a Noise message.
func connectDatagrams(line string, message []byte) (datagrams [][]byte) {
	count := (len(message) + ticketFragmentSize - 1) / ticketFragmentSize
	for fragment := range slices.Chunk(message, ticketFragmentSize) {
		header := append(oob.Datagram(line+"\n"+sealedMagic), byte(len(datagrams)), byte(count))
		datagrams = append(datagrams, append(header, fragment...))
	}
	return datagrams
}

// parseTicketPart reads what follows the magic.
func parseTicketPart(data []byte) (part ticketPart, ok bool) {
	if len(data) < 3 {
		return part, false
	}
	part = ticketPart{index: int(data[0]), count: int(data[1]), fragment: data[2:]}
	return part, part.index < part.count && part.count <= maxTicketParts && len(part.fragment) <= ticketFragmentSize
}

// partialTicket gathers the parts of one connect. They add up over the client's retries.
type partialTicket struct {
	from      netip.AddrPort
	digest    [sha256.Size]byte
	started   time.Time
	fragments [][]byte // nil once it is no longer gathered
	missing   int
}

// partialTickets holds at most MaxPending tickets, one for each port, and MaxPerAddress of one address.
type partialTickets struct {
	byAddr    map[netip.AddrPort]*partialTicket
	queue     []*partialTicket // oldest first, finished ones too
	perSource map[netip.Prefix]int
}

// gatherTicket takes a part whose challenge was valid, and returns the Noise message once it is whole.
// The first part to arrive is charged as the handshake.
func (s *Server) gatherTicket(from netip.AddrPort, digest [sha256.Size]byte, part ticketPart) []byte {
	partials := &s.admission.partials
	ticket := partials.byAddr[from]
	if ticket == nil || ticket.digest != digest || len(ticket.fragments) != part.count {
		if !s.allow(s.handshakes, from.Addr()) {
			return nil
		}
		if part.count == 1 {
			return part.fragment
		}
		ticket = s.startTicket(from, digest, part.count)
	}
	if ticket == nil {
		s.drops.add(DropRateLimited)
		return nil
	}
	if ticket.fragments[part.index] == nil {
		ticket.fragments[part.index] = bytes.Clone(part.fragment)
		ticket.missing--
	}
	if ticket.missing > 0 {
		return nil
	}
	message := slices.Concat(ticket.fragments...)
	partials.drop(ticket)
	return message
}

// startTicket returns nil if the address has its share. The oldest ticket makes room, so that
// senders who never finish theirs cannot keep others out.
func (s *Server) startTicket(from netip.AddrPort, digest [sha256.Size]byte, parts int) *partialTicket {
	partials, source := &s.admission.partials, guard.Source(from.Addr())
	if former := partials.byAddr[from]; former != nil {
		partials.drop(former)
	}
	if partials.perSource[source] >= s.config.MaxPerAddress && !s.exempt(from.Addr()) {
		return nil
	}
	for len(partials.byAddr) >= s.config.MaxPending || len(partials.queue) >= maxRemembered {
		partials.dropOldest()
	}
	ticket := &partialTicket{from: from, digest: digest, started: s.now, fragments: make([][]byte, parts), missing: parts}
	partials.byAddr[from], partials.queue = ticket, append(partials.queue, ticket)
	partials.perSource[source]++
	return ticket
}

func (p *partialTickets) drop(ticket *partialTicket) {
	if ticket.fragments != nil {
		ticket.fragments = nil
		delete(p.byAddr, ticket.from)
		release(p.perSource, guard.Source(ticket.from.Addr()))
	}
}

func (p *partialTickets) dropOldest() {
	p.drop(p.queue[0])
	p.queue = p.queue[1:]
}

func (p *partialTickets) expire(now time.Time) {
	for len(p.queue) > 0 && now.Sub(p.queue[0].started) > partialTicketLife {
		p.dropOldest()
	}
}
