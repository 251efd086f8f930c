//go:build !js

package web

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/netchan/socket"
)

// closeGrace is how long Close waits for the last datagrams to be written.
const closeGrace = 500 * time.Millisecond

// A Server merges UDP, WebSocket and WebTransport into one [socket.Socket]. Give it to a game's server or a host of
// rooms as its Socket, which then closes it, and mount it in an HTTP server. It is safe for concurrent use, as a socket is.
//
// The game sees a web client at its real IP address, with a port below 1,024 that stands for its connection.
type Server struct {
	cfg          Config
	udp          socket.Socket       // or nil
	webTransport *webTransportServer // or nil
	addresses    *addressPool
	inbox        inbox
	started      time.Time
	// receivedAt is the time that Receive was last given.
	receivedAt time.Time
	// batches holds *[]socket.Packet, in which Send gathers the packets for UDP.
	batches sync.Pool

	mu          sync.RWMutex
	connections map[netip.AddrPort]*connection
	closed      atomic.Bool // set under mu
	closing     chan struct{}
	running     sync.WaitGroup

	refused, droppedIn, droppedOut atomic.Uint64
}

// Listen opens the UDP and WebTransport ports that cfg names. A bad configuration is an error that matches netchan.ErrInvalid.
func Listen(cfg Config) (*Server, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, udp: cfg.UDP, started: time.Now(), connections: map[netip.AddrPort]*connection{}, closing: make(chan struct{})}
	s.addresses = newAddressPool(&s.cfg)
	s.batches.New = func() any { return new([]socket.Packet) }
	if cfg.UDPAddr != "" {
		s.udp, err = socket.Listen(cfg.UDPAddr)
		if err != nil {
			return nil, fmt.Errorf("web: %w", err)
		}
	}
	if cfg.WebTransportAddr != "" {
		s.webTransport, err = listenWebTransport(s)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("web: listen for WebTransport: %w", err), s.Close())
		}
	}
	s.running.Go(s.closeIdle)
	return s, nil
}

// Receive implements [socket.Socket].
func (s *Server) Receive(now time.Time) (packets []socket.Packet, more bool, err error) {
	if s.closed.Load() {
		return nil, false, net.ErrClosed
	}
	if s.udp != nil {
		packets, more, err = s.udp.Receive(now)
		if err != nil {
			return nil, false, err
		}
		received := len(packets)
		packets = slices.DeleteFunc(packets, isWebPacket)
		if len(packets) < received {
			s.droppedIn.Add(uint64(received - len(packets)))
		}
	}
	// A pump takes only so many datagrams. The web's are added to its first and last batch, so that neither kind can starve the other.
	if !more || !now.Equal(s.receivedAt) {
		packets = s.inbox.take(packets)
	}
	s.receivedAt = now
	return packets, more, nil
}

func isWebPacket(packet socket.Packet) bool { return isWebAddr(packet.Addr) }

// Send implements [socket.Socket]. It never waits for a web client.
func (s *Server) Send(now time.Time, packets []socket.Packet) error {
	if s.closed.Load() {
		return net.ErrClosed
	}
	if !slices.ContainsFunc(packets, isWebPacket) {
		return s.sendUDP(now, packets)
	}
	batch := s.batches.Get().(*[]socket.Packet)
	defer s.batches.Put(batch)
	*batch = s.sendWeb(packets, (*batch)[:0])
	defer clear(*batch)
	return s.sendUDP(now, *batch)
}

// sendWeb queues the packets that are for web clients, and appends the others to rest.
func (s *Server) sendWeb(packets, rest []socket.Packet) []socket.Packet {
	now, dropped := time.Now(), 0 // the game's time may be simulated, and a connection's is not
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, packet := range packets {
		if !isWebPacket(packet) {
			rest = append(rest, packet)
		} else if c := s.connections[packet.Addr]; c != nil {
			dropped += c.send(now, packet.Data)
		} else {
			dropped++
		}
	}
	if dropped > 0 {
		s.droppedOut.Add(uint64(dropped))
	}
	return rest
}

var errNoUDP = errors.New("web: the server has no UDP socket")

func (s *Server) sendUDP(now time.Time, packets []socket.Packet) error {
	switch {
	case len(packets) == 0:
		return nil
	case s.udp == nil:
		return errNoUDP
	}
	return s.udp.Send(now, packets)
}

// LocalAddr implements [socket.Socket]. It returns the address for UDP clients, or the zero one if there is none.
func (s *Server) LocalAddr() netip.AddrPort {
	if s.udp == nil {
		return netip.AddrPort{}
	}
	return s.udp.LocalAddr()
}

// Close implements [socket.Socket]. It closes the ports and every connection, after
// up to half a second for their last datagrams. The handler then answers 503.
func (s *Server) Close() error {
	s.mu.Lock()
	wasClosed := s.closed.Swap(true)
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	close(s.closing)
	for _, c := range s.snapshot() {
		c.out.close()
	}
	impatience := time.AfterFunc(closeGrace, func() {
		for _, c := range s.snapshot() {
			c.pipe.abort()
		}
	})
	s.running.Wait()
	impatience.Stop()

	var err error
	if s.webTransport != nil {
		err = s.webTransport.close()
	}
	if s.udp != nil {
		err = errors.Join(err, s.udp.Close())
	}
	return err
}

// add lists a connection, and reports false if the server is closed.
func (s *Server) add(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return false
	}
	s.connections[c.addr] = c
	s.running.Add(1)
	return true
}

func (s *Server) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c.addr)
	s.running.Done()
}

func (s *Server) snapshot() []*connection {
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := make([]*connection, 0, len(s.connections))
	for _, c := range s.connections {
		all = append(all, c)
	}
	return all
}

// closeIdle enforces IdleTimeout until the server closes.
func (s *Server) closeIdle() {
	ticker := time.NewTicker(max(s.cfg.IdleTimeout/8, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-s.closing:
			return
		case now := <-ticker.C:
			for _, c := range s.snapshot() {
				if c.since(&c.servedAt, now) > s.cfg.IdleTimeout {
					c.pipe.abort()
				}
			}
		}
	}
}

// Carrier returns the carrier of the client at an address, such as a session's. It is none if that web connection has closed.
func (s *Server) Carrier(addr netip.AddrPort) Carrier {
	if !isWebAddr(addr) {
		return UDP
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if c := s.connections[addr]; c != nil {
		return c.carrier
	}
	return ""
}

// Stats holds the statistics of the web carriers. The game's server counts everything else.
type Stats struct {
	// WebSocket and WebTransport are the connections that are open.
	WebSocket, WebTransport int
	// Refused counts the requests and connections that were turned away: for their origin, their protocol, or a limit.
	Refused uint64
	// DroppedIn counts the datagrams that were over a limit, not allowed over the web, or from a UDP port below 1,024.
	DroppedIn uint64
	// DroppedOut counts the outgoing datagrams that were dropped because a web client was slow, silent or gone.
	DroppedOut uint64
}

// Stats returns the present figures.
func (s *Server) Stats() Stats {
	stats := Stats{Refused: s.refused.Load(), DroppedIn: s.droppedIn.Load(), DroppedOut: s.droppedOut.Load()}
	for _, c := range s.snapshot() {
		if c.carrier == WebSocket {
			stats.WebSocket++
		} else {
			stats.WebTransport++
		}
	}
	return stats
}
