package simtest

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A Direction is one way or both between a client and its server. The zero value is neither.
type Direction uint8

// The directions for [Client.Block].
const (
	ToServer Direction = 1 << iota
	ToClient
	BothWays = ToServer | ToClient
)

// A host is a client's place on the network, below its link. It outlasts the client's sockets and addresses.
type host struct {
	socket.Socket // the present one
	network       *socket.Network
	blocked       Direction
	// addrs has every address that it has had.
	addrs map[netip.AddrPort]bool
}

// bind gives up the present address for another. Port 0 is a free one.
func (h *host) bind(addr netip.AddrPort) error {
	sock, err := h.network.Listen(addr)
	if err != nil {
		return err
	}
	if h.Socket != nil {
		_ = h.Close() // an in-memory socket can't fail to close
	}
	h.Socket, h.addrs[sock.LocalAddr()] = sock, true
	return nil
}

// Receive implements [socket.Socket].
func (h *host) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := h.Socket.Receive(now)
	if h.blocked&ToClient != 0 {
		packets = nil
	}
	return packets, more, err
}

// Send implements [socket.Socket].
func (h *host) Send(now time.Time, packets []socket.Packet) error {
	if h.blocked&ToServer != 0 {
		packets = nil
	}
	return h.Socket.Send(now, packets)
}

// Block drops every datagram in the given direction, until it is called again. Block(0) unblocks the client.
func (c *Client) Block(lost Direction) { c.host.blocked = lost }

// ChangeAddress moves the client to a new IP address without its knowledge, as a router or a
// phone's network does. What is sent to the old one is lost.
func (c *Client) ChangeAddress() error {
	c.sim.moves++
	n := c.sim.moves
	return c.host.bind(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 1 + byte(n>>16)%254, byte(n >> 8), byte(n)}), 0))
}

// BreakSocket makes the client's socket fail, as a phone's does when it loses a network. A sealed client opens another.
func (c *Client) BreakSocket() {
	_ = c.host.Close() // an in-memory socket can't fail to close
	c.process.port.waiting = nil
}

// openSocket is the client's [tickwire.ClientConfig.OpenSocket]. The link stays, with a new port below it.
func (c *Client) openSocket(netip.AddrPort) (socket.Socket, error) {
	c.process.port.waiting = nil
	return c.process.port, c.host.bind(netip.AddrPortFrom(c.host.LocalAddr().Addr(), 0))
}

// Connect is [tickwire.Client.Connect]. If [Client.Err] was set, the sim starts to tick the client again. Give the
// address of one of the sim's servers, and no socket.
func (c *Client) Connect(to tickwire.Destination) error { return c.revive(c.Client.Connect(to)) }

// Reconnect is [tickwire.Client.Reconnect]. If [Client.Err] was set, the sim starts to tick the client again.
func (c *Client) Reconnect() error { return c.revive(c.Client.Reconnect()) }

// revive takes the result of a call to connect, and returns it.
func (c *Client) revive(err error) error {
	if err != nil || c.err == nil {
		return err
	}
	c.err = nil
	c.process.resume(c.sim.now)
	if !slices.Contains(c.sim.clients, c) {
		c.sim.clients = append(c.sim.clients, c)
	}
	return nil
}

// Server returns the server that the client is connected to, or last tried to connect to.
func (c *Client) Server() *Server { return c.server }

// followServer notes that the client has gone to another of the sim's servers, and ticks it at that one's rate.
func (c *Client) followServer() {
	addr := c.Transport().Addr()
	if addr == c.server.Addr() {
		return
	}
	if i := slices.IndexFunc(c.sim.servers, func(s *Server) bool { return s.Addr() == addr }); i >= 0 {
		c.server = c.sim.servers[i]
		if !c.process.renders() {
			c.process.ticks = c.process.startLoop(c.sim.now, c.server.TickRate())
		}
	}
}
