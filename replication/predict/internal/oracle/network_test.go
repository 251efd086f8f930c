package oracle

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/socket"
)

// This file is a bad network that tells the checks what became of each datagram, which package link does not.

var serverAddr = netip.MustParseAddrPort("127.0.0.1:1")

// faults are the chances, from 0 to 1, of what may happen to each datagram.
type faults struct {
	loss, duplication, reordering float64
}

// reorderDelay is the longest that a datagram is held for others to overtake.
const reorderDelay = 100 * time.Millisecond

// A flight is the datagrams that a client sent in one call.
type flight struct {
	sent, arrived int
}

func (f *flight) complete() bool { return f != nil && f.sent > 0 && f.arrived == f.sent }

type datagram struct {
	data     []byte
	sequence int
	due      time.Time
	flight   *flight  // on the way to the server
	tick     ecs.Tick // the server's, when it was sent
}

// A lane is one direction of a route.
type lane struct {
	queue           []datagram // by due time
	sent, delivered int        // the newest sequence numbers
	lastDue         time.Time
}

// A route joins one client to the server. It is the client's socket.
type route struct {
	match       *match
	addr        netip.AddrPort
	lag, jitter time.Duration // each way
	faults      faults
	cut         bool

	up, down lane
	flight   *flight
	// lastFault is when a datagram was last lost or held back, in either direction.
	lastFault time.Time
	// onArrival is told the server's tick of each datagram that reaches the client.
	onArrival func(ecs.Tick)
}

func (r *route) send(l *lane, data []byte, f *flight) {
	m := r.match
	l.sent++
	if r.cut || m.chance(r.faults.loss) {
		r.lastFault = m.now
		return
	}
	d := datagram{data: slices.Clone(data), sequence: l.sent, flight: f, tick: m.server.tick}
	d.due = m.now.Add(r.lag + m.upTo(r.jitter))
	if d.due.Before(l.lastDue) {
		d.due = l.lastDue // jitter keeps the order
	}
	l.lastDue = d.due
	if m.chance(r.faults.reordering) {
		d.due, r.lastFault = d.due.Add(m.upTo(reorderDelay)), m.now
	}
	l.queue = append(l.queue, d)
	if m.chance(r.faults.duplication) {
		d.due = d.due.Add(m.upTo(reorderDelay))
		l.queue = append(l.queue, d)
	}
	slices.SortStableFunc(l.queue, func(a, b datagram) int { return a.due.Compare(b.due) })
}

// deliver appends the datagrams that are due. One that was overtaken does not count as arrived, since the transport drops it.
func (r *route) deliver(dst []socket.Packet, l *lane, from netip.AddrPort) []socket.Packet {
	for ; len(l.queue) > 0 && !l.queue[0].due.After(r.match.now); l.queue = l.queue[1:] {
		d := l.queue[0]
		dst = append(dst, socket.Packet{Addr: from, Data: slices.Clone(d.data)})
		if d.sequence <= l.delivered {
			continue
		}
		l.delivered = d.sequence
		if l == &r.up {
			d.flight.arrived++
		} else {
			r.onArrival(d.tick)
		}
	}
	return dst
}

func (r *route) Receive(time.Time) ([]socket.Packet, bool, error) {
	return r.deliver(nil, &r.down, serverAddr), false, nil
}

func (r *route) Send(_ time.Time, packets []socket.Packet) error {
	for _, p := range packets {
		r.flight.sent++
		r.send(&r.up, p.Data, r.flight)
	}
	return nil
}

func (r *route) LocalAddr() netip.AddrPort { return r.addr }
func (r *route) Close() error              { return nil }

// A hub is the server's socket.
type hub struct {
	routes []*route
}

func (h *hub) Receive(time.Time) (packets []socket.Packet, more bool, err error) {
	for _, r := range h.routes {
		packets = r.deliver(packets, &r.up, r.addr)
	}
	return packets, false, nil
}

func (h *hub) Send(_ time.Time, packets []socket.Packet) error {
	for _, p := range packets {
		for _, r := range h.routes {
			if r.addr == p.Addr {
				r.send(&r.down, p.Data, nil)
			}
		}
	}
	return nil
}

func (h *hub) LocalAddr() netip.AddrPort { return serverAddr }
func (h *hub) Close() error              { return nil }
