package tickwire

import (
	"net/netip"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// This file chooses the socket of each of a client's connections, and replaces one that breaks.

// reopenInterval is the least time between two attempts to replace a broken socket.
const reopenInterval = 250 * time.Millisecond

// socketState describes the socket that the client's transport holds.
type socketState struct {
	// given is the socket as the game handed it over, or nil if the client opened it.
	given    socket.Socket
	isClosed bool
	// isBroken is set while a deadSocket stands in for it.
	isBroken bool
	// count is how many the client has had, so that each simulated link gets faults of its own.
	count      uint64
	reopenedAt time.Time
	// sendFailures is the transport's count of them when it was last looked at.
	sendFailures uint64
}

// keepsSocket reports whether the client has no way to get another socket than the one that it was given.
func (c *Client) keepsSocket() bool { return c.socket.given != nil && c.cfg.OpenSocket == nil }

// socketFor ends the last transport, and returns the socket for the next, with the address by which that knows the server.
// Given is the socket that came with the destination, or nil.
func (c *Client) socketFor(server netip.AddrPort, given socket.Socket) (socket.Socket, netip.AddrPort, error) {
	var last socket.Socket
	if c.net != nil && !c.socket.isClosed {
		last, c.socket.isClosed = c.net.Detach(), true
	}
	if last != nil && (given == nil && c.keepsSocket() || sameSocket(given, c.socket.given)) {
		if c.destination.server() == "" {
			server = c.net.Addr()
		}
		return last, server, nil
	}
	supersede(last, nil)
	c.socket.given = given
	if given == nil {
		return c.openSocket(server)
	}
	sock, server := c.prepare(given, server)
	return sock, server, nil
}

func (c *Client) openSocket(server netip.AddrPort) (socket.Socket, netip.AddrPort, error) {
	open := c.cfg.OpenSocket
	if open == nil {
		open = socket.Open
	}
	sock, err := open(server)
	if err != nil {
		return nil, server, err
	}
	sock, server = c.prepare(sock, server)
	return sock, server, nil
}

// prepare has a new socket lead to a server that was given no address, and puts it behind the simulated link.
func (c *Client) prepare(sock socket.Socket, server netip.AddrPort) (socket.Socket, netip.AddrPort) {
	if c.destination.server() == "" {
		sock, server = socket.Dedicate(sock)
	}
	if c.cfg.Link != (link.Conditions{}) {
		sock, _ = link.New(sock, c.cfg.Link, c.cfg.LinkSeed+c.socket.count) // the conditions have been checked
	}
	c.socket.count++
	return sock, server
}

// sameSocket reports whether a is a socket, and b is that one. A game's own type may be one that == would panic on.
func sameSocket(a, b socket.Socket) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}

// supersede closes a socket that is not needed after all, and returns the one that takes its place. Either may be nil.
func supersede(old, replacement socket.Socket) socket.Socket {
	if old != nil && !sameSocket(old, replacement) {
		_ = old.Close() // nothing depends on it any longer
	}
	return replacement
}

func (c *Client) closeTransport() error {
	if c.socket.isClosed {
		return nil
	}
	c.socket.isClosed, c.lingering = true, false
	return c.net.Close()
}

// canReopen reports whether the connection could carry on from a new socket. A classic one is tied to its address.
func (c *Client) canReopen() bool {
	return c.live && !c.keepsSocket() && (c.net.Sealed() || !c.cfg.Net.Classic)
}

// survive takes the result of using the socket. It gives up one that has failed if it can open another, and otherwise returns the error.
func (c *Client) survive(err error) error {
	if err == nil || !c.canReopen() {
		return err
	}
	c.log.Debug("the socket has broken", "error", err)
	supersede(c.net.ReplaceSocket(deadSocket{}), nil)
	c.socket.isBroken = true
	return nil
}

// reopenIfBroken opens a socket in place of one that has failed, or that only fails to send while the client is away.
func (c *Client) reopenIfBroken() {
	s := &c.socket
	if !s.isBroken && !c.Away() || !c.canReopen() || c.now.Sub(s.reopenedAt) < reopenInterval {
		return
	}
	failures := c.net.Drops().Count(netchan.DropSendFailed)
	if !s.isBroken && failures == s.sendFailures {
		return
	}
	s.reopenedAt, s.sendFailures = c.now, failures
	sock, _, err := c.openSocket(c.net.Addr())
	if err != nil {
		c.log.Debug("no socket could be opened", "error", err)
		return
	}
	supersede(c.net.ReplaceSocket(sock), nil)
	s.given, s.isBroken = nil, false
}

// A deadSocket loses everything, so that a connection with no socket still runs its timeouts.
type deadSocket struct{}

func (deadSocket) Receive(time.Time) ([]socket.Packet, bool, error) { return nil, false, nil }
func (deadSocket) Send(time.Time, []socket.Packet) error            { return nil }
func (deadSocket) LocalAddr() netip.AddrPort                        { return netip.AddrPort{} }
func (deadSocket) Close() error                                     { return nil }
