package tickwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// This file makes a client's transport: the first in NewClient, and later ones without blocking a tick.

const (
	// resolveTimeout bounds the lookup of a host that is given by name.
	resolveTimeout = 10 * time.Second
	// The wait before another attempt on the same address doubles from minRedialWait to maxRedialWait.
	minRedialWait = 250 * time.Millisecond
	maxRedialWait = 4 * time.Second
	// maxAddrLen is that of the longest name in the DNS, with a port.
	maxAddrLen = 254 + len(":65535")
)

// A resolver is [socket.Resolve], except in tests.
type resolver func(ctx context.Context, address string) (netip.AddrPort, error)

// A dial is a connection that has yet to start. It waits for the last one's goodbye, for its time, and for its address.
type dial struct {
	socket    socket.Socket // the destination's, or nil
	notBefore time.Time
	lookup    chan lookupResult
	cancel    context.CancelFunc
}

type lookupResult struct {
	addr netip.AddrPort
	err  error
}

// abandon ends the lookup, and returns the socket that came with the destination. The dial may be nil.
func (d *dial) abandon() socket.Socket {
	if d == nil {
		return nil
	}
	d.cancel()
	return d.socket
}

// checkAddr refuses what can't be a server's address. It looks nothing up.
func checkAddr(addr string) error {
	if err := checkRoom(addr); err != nil {
		return err
	}
	addr, _, _ = SplitAddr(addr)
	if len(addr) > maxAddrLen || strings.ContainsFunc(addr, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return invalidf("address %.64q: %w", addr, net.InvalidAddrError("want a host name or an IP address, and a port"))
	}
	if _, port, err := net.SplitHostPort(addr); err == nil {
		if parsed, err := netip.ParseAddrPort("[::]:" + port); err != nil || parsed.Port() == 0 {
			return invalidf("address %q: %w", addr, net.InvalidAddrError("the port must be a number from 1 to 65535"))
		}
	}
	return nil
}

// needsLookup reports whether an address gives its host by name.
func needsLookup(addr string) bool {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		host = strings.Trim(addr, "[]")
	}
	_, err = netip.ParseAddr(host)
	return host != "" && err != nil
}

// connectFirst makes the client's first transport. It waits for a name to be looked up.
func (c *Client) connectFirst(sock socket.Socket) error {
	if err := checkRoom(c.destination.Addr); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), resolveTimeout)
	defer cancel()
	server, err := c.resolve(ctx, cmp.Or(c.destination.server(), DefaultAddr))
	if err != nil {
		return err
	}
	return c.openTransport(server, sock)
}

// startDial starts on a destination, in place of any other that has yet to be connected to.
func (c *Client) startDial(to Destination) {
	d := &dial{socket: supersede(c.dial.abandon(), to.Socket), lookup: make(chan lookupResult, 1)}
	if to.Addr != c.destination.Addr {
		c.failures = 0
	}
	d.notBefore, to.Socket = c.now.Add(c.redialWait()), nil
	c.destination, c.dial = to, d

	var ctx context.Context
	ctx, d.cancel = context.WithTimeout(context.Background(), resolveTimeout)
	addr, resolve := cmp.Or(to.server(), DefaultAddr), c.resolve
	lookUp := func() {
		server, err := resolve(ctx, addr)
		d.lookup <- lookupResult{server, err}
	}
	if needsLookup(addr) {
		go lookUp()
	} else {
		lookUp() // so that a simulation replays from its seed
	}
}

// redialWait returns how long to wait after the failures so far. Up to half is taken off at random, so that clients which fail together don't stay together.
func (c *Client) redialWait() time.Duration {
	if c.failures == 0 {
		return 0
	}
	wait := minRedialWait
	for n := 1; n < c.failures && wait < maxRedialWait; n++ {
		wait *= 2
	}
	var random [1]byte
	_, _ = io.ReadFull(cmp.Or(c.cfg.Net.Rand, rand.Reader), random[:]) // the handshake reports a source that fails
	return wait - wait/2*time.Duration(random[0])/256
}

// advanceDial makes the next transport, once nothing is left to wait for.
func (c *Client) advanceDial() {
	d := c.dial
	busy := c.linger()
	if busy || c.now.Before(d.notBefore) || len(d.lookup) == 0 {
		return
	}
	found := <-d.lookup
	sock := d.abandon()
	c.dial = nil
	if found.err != nil {
		supersede(sock, nil)
		c.disconnected(&netchan.DisconnectError{Cause: fmt.Errorf("%w: %w", netchan.ErrNoAnswer, found.err)})
		return
	}
	if err := c.openTransport(found.addr, sock); err != nil {
		c.disconnected(&netchan.DisconnectError{Cause: err})
	}
}

// openTransport starts a connection to the destination, in place of the last. Given is the socket that came with it, or nil.
func (c *Client) openTransport(server netip.AddrPort, given socket.Socket) error {
	sock, server, err := c.socketFor(server, given)
	if err != nil {
		return err
	}
	to, cfg := c.destination, c.cfg.Net
	cfg.ServerKey, cfg.Password, cfg.UserInfo = to.Key, to.Password, to.userInfoWithRoom()
	// NewClient refuses a classic client with a key, so only a later destination can overrule that mode.
	cfg.Classic = cfg.Classic && (c.net == nil || to.Key == netchan.PublicKey{})
	cfg.Hello = c.hello(to.Token, cfg.Classic)
	transport, err := netchan.NewClient(sock, server, cfg)
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	c.net, c.live = transport, true
	c.socket.isClosed, c.socket.isBroken, c.socket.sendFailures = false, false, 0
	return nil
}
