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

// An adapter is a client's place on the network, below its link. It outlasts the client's sockets and addresses.
type adapter struct {
	socket.Socket // the present one
	network       *socket.Network
	blocked       Direction
	// addrs has every address that it has had during the client's present connection.
	addrs map[netip.AddrPort]bool
}

// bind gives up the present address for another. Port 0 is a free one.
func (a *adapter) bind(addr netip.AddrPort) error {
	sock, err := a.network.Listen(addr)
	if err != nil {
		return err
	}
	if a.Socket != nil {
		_ = a.Close() // an in-memory socket can't fail to close
	}
	a.Socket, a.addrs[sock.LocalAddr()] = sock, true
	return nil
}

// Receive implements [socket.Socket].
func (a *adapter) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := a.Socket.Receive(now)
	if a.blocked&ToClient != 0 {
		packets = nil
	}
	return packets, more, err
}

// Send implements [socket.Socket].
func (a *adapter) Send(now time.Time, packets []socket.Packet) error {
	if a.blocked&ToServer != 0 {
		packets = nil
	}
	return a.Socket.Send(now, packets)
}

// Block drops every datagram in the given direction, until it is called again. Block(0) unblocks the client.
func (c *Client) Block(lost Direction) { c.adapter.blocked = lost }

// ChangeAddress moves the client to a new IP address without its knowledge, as a router or a
// phone's network does. What is sent to the old one is lost.
func (c *Client) ChangeAddress() error {
	c.sim.moves++
	n := c.sim.moves
	return c.adapter.bind(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 1 + byte(n>>16)%254, byte(n >> 8), byte(n)}), 0))
}

// BreakSocket makes the client's socket fail, as a phone's does when it loses a network. A sealed client opens another.
func (c *Client) BreakSocket() {
	_ = c.adapter.Close() // an in-memory socket can't fail to close
	c.process.port.waiting = nil
}

// openSocket is the client's [tickwire.ClientConfig.OpenSocket]. The link stays, with a new port below it.
func (c *Client) openSocket(netip.AddrPort) (socket.Socket, error) {
	c.process.port.waiting = nil
	return c.process.port, c.adapter.bind(netip.AddrPortFrom(c.adapter.LocalAddr().Addr(), 0))
}

// Connect is [tickwire.Client.Connect]. If [Client.Err] was set, the sim starts to tick the client again. Give the
// address of one of the sim's servers or hosts, and no socket.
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

// Server returns the server that the client is connected to, or last tried to connect to. It is nil if that is a [Host]; see [Client.Room].
func (c *Client) Server() *Server {
	server, _ := c.server.(*Server)
	return server
}

// followServer notes that the client has gone to another of the sim's servers or hosts, and ticks it at the rate there.
func (c *Client) followServer() {
	if c.transport != c.Transport() {
		// A session of an earlier connection may linger in another room of the same host.
		c.transport, c.adapter.addrs = c.Transport(), map[netip.AddrPort]bool{c.adapter.LocalAddr(): true}
	}
	before := c.server
	if addr := c.transport.Addr(); addr != before.Addr() {
		if i := slices.IndexFunc(c.sim.listeners, func(l listener) bool { return l.Addr() == addr }); i >= 0 {
			c.server = c.sim.listeners[i]
		}
	}
	if rate := c.server.tickRateOf(c); !c.process.renders() && (c.server != before || rate != c.process.ticks.rate) {
		c.process.ticks = c.process.startLoop(c.sim.now, rate)
	}
}
