package netchan_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A line is a model of one bottleneck between a server and its clients. Unlike package link it keeps
// exact time, lets each end tick at its own rate and phase, and knows the true length of its queue.
type line struct {
	t      testing.TB
	random *rand.Rand
	now    time.Time

	bandwidth int           // towards the clients, in bytes a second
	buffer    time.Duration // the longest queue
	policer   bool          // what the buffer holds is a burst allowance, and delays nothing
	rtt       time.Duration
	jitter    time.Duration // in each direction; it keeps order
	loss      float64

	free     time.Time // when the queue will be empty
	ports    []*linePort
	server   *netchan.Server
	ends     []*lineEnd
	maxQueue time.Duration // the longest that the first packet of a tick has waited
	lastSent time.Time
	dropped  int // for want of buffer
	offered  int
}

// A lineEnd is a process that ticks.
type lineEnd struct {
	interval time.Duration
	due      time.Time
	tick     func()
}

type linePort struct {
	line    *line
	addr    netip.AddrPort
	inbound []timedPacket
	carried int // the bytes that came through the bottleneck, with their headers
}

type timedPacket struct {
	due time.Time
	socket.Packet
}

func (p *linePort) LocalAddr() netip.AddrPort { return p.addr }
func (p *linePort) Close() error              { return nil }

func (p *linePort) Receive(now time.Time) (packets []socket.Packet, more bool, err error) {
	for len(p.inbound) > 0 && !p.inbound[0].due.After(now) {
		packets, p.inbound = append(packets, p.inbound[0].Packet), p.inbound[1:]
	}
	return packets, false, nil
}

func (p *linePort) Send(now time.Time, packets []socket.Packet) error {
	l := p.line
	for _, packet := range packets {
		to, due, size := l.ports[packet.Addr.Port()-1], now, len(packet.Data)+netchan.UDPOverhead
		if l.random.Float64() < l.loss {
			continue
		}
		if p == l.ports[0] {
			queue := max(l.free.Sub(now), 0)
			l.offered++
			if queue > l.buffer {
				l.dropped++
				continue
			}
			l.free = now.Add(queue + time.Duration(size)*time.Second/time.Duration(l.bandwidth))
			to.carried += size
			if now.After(l.lastSent) {
				l.maxQueue, l.lastSent = max(l.maxQueue, queue), now
			}
			if !l.policer {
				due = l.free
			}
		}
		due = due.Add(l.rtt/2 + time.Duration(l.random.Int64N(int64(l.jitter)+1)))
		to.inbound = append(to.inbound, timedPacket{due, socket.Packet{Addr: p.addr, Data: bytes.Clone(packet.Data)}})
	}
	return nil
}

func (l *line) listen() *linePort {
	port := &linePort{line: l, addr: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(len(l.ports)+1))}
	l.ports = append(l.ports, port)
	return port
}

// every runs a function at a rate, from a random moment.
func (l *line) every(rate int, tick func()) *lineEnd {
	interval := time.Second / time.Duration(rate)
	end := &lineEnd{interval, l.now.Add(time.Duration(l.random.Int64N(int64(interval)))), tick}
	l.ends = append(l.ends, end)
	return end
}

// serve starts the server, which calls update for each peer on each tick.
func (l *line) serve(t testing.TB, seed uint64, tickRate int, update func(*netchan.Peer)) {
	l.t, l.random, l.now = t, rand.New(rand.NewPCG(seed, 0)), time.Unix(1_000_000, 0)
	l.buffer = cmp.Or(l.buffer, 500*time.Millisecond)
	l.server = must(netchan.NewServer(l.listen(), netchan.ServerConfig{Rand: rand.NewChaCha8([32]byte{byte(seed)})}))
	batch := l.server.NewBatch()
	l.every(tickRate, func() {
		require.NoError(t, l.server.Pump(l.now, func(event netchan.Event) {
			if event.Kind == netchan.EventRequest {
				must(event.Request.Accept(nil)).MarkJoined()
			}
		}))
		for _, peer := range l.server.Peers() {
			update(peer)
			batch.Transmit(l.now, peer)
		}
		require.NoError(t, batch.Flush())
	})
}

// A lineClient sends a small input on each tick.
type lineClient struct {
	*netchan.Client
	peer     *netchan.Peer
	port     *linePort
	end      *lineEnd
	received map[netchan.Opcode]int // bytes of messages
}

func (l *line) join(tickRate, rate int) *lineClient {
	c := &lineClient{port: l.listen(), received: map[netchan.Opcode]int{}}
	config := netchan.ClientConfig{Rate: rate, MaxFile: 64 << 20, Rand: rand.NewChaCha8([32]byte{1, byte(len(l.ports))})}
	c.Client = must(netchan.NewClient(c.port, l.server.LocalAddr(), config))
	c.end = l.every(tickRate, func() {
		require.NoError(l.t, c.Pump(l.now, func(event netchan.Event) { c.received[event.Opcode] += len(event.Data) }))
		_ = c.SendUnreliable(opState, make([]byte, 20)) // it fails until the client is connected
		require.NoError(l.t, c.Flush(l.now))
	})
	for range 1000 {
		if c.State() == netchan.StateActive {
			break
		}
		l.run(10 * time.Millisecond)
	}
	require.Equal(l.t, netchan.StateActive, c.State())
	peers := l.server.Peers()
	c.peer = peers[len(peers)-1]
	return c
}

// setPhase moves a client's ticks, so that a packet that is not delayed on the line waits for some part of a tick to be read.
func (l *line) setPhase(c *lineClient, wait float64) {
	server, interval := l.ends[0], c.end.interval
	c.end.due = server.due.Add((l.rtt/2 + time.Duration(wait*float64(interval))) % interval)
}

func (l *line) run(d time.Duration) {
	for end := l.now.Add(d); ; {
		next := slices.MinFunc(l.ends, func(a, b *lineEnd) int { return a.due.Compare(b.due) })
		if next.due.After(end) {
			l.now = end
			return
		}
		l.now, next.due = next.due, next.due.Add(next.interval)
		next.tick()
	}
}

// measure runs for a time, and returns the bytes a second that reached each client. It resets maxQueue and the counts of drops.
func (l *line) measure(d time.Duration, clients ...*lineClient) (rates []float64) {
	l.maxQueue, l.dropped, l.offered = 0, 0, 0
	for _, c := range clients {
		c.port.carried = 0
	}
	l.run(d)
	for _, c := range clients {
		rates = append(rates, float64(c.port.carried)/d.Seconds())
	}
	return rates
}
