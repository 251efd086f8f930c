package web

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// ErrOtherHost means that a client was sent to a "host:port" whose URL it does not know. See [Dialer.ResolveURL].
var ErrOtherHost = errors.New("a web client needs a URL to reach another host")

// A Dialer connects clients to a [Server] by the URL of its handler. The zero value works.
//
// An http or https URL prefers WebTransport, and falls back on WebSocket. A ws or wss URL uses WebSocket alone.
// The parameters "room" and "seat" name a room of a host and a seat in it. They are taken out of the URL, and travel encrypted.
type Dialer struct {
	// FallBackAfter is how long WebTransport may take to open before WebSocket is used instead. Default 2 s.
	FallBackAfter time.Duration
	// ResolveURL returns the URL of the server that a redirect names as "host:port", or refuses it. It runs in a tick.
	// Default: such a redirect is refused with [ErrOtherHost]. A redirect to another room of the same host needs no
	// URL.
	ResolveURL func(hostPort string) (url string, err error)
	// RootCAs is PEM text with the authorities that a native client trusts in place of the system's. A browser ignores it.
	RootCAs []byte
}

// A Client is a [tickwire.Client] that plays over the web. It opens a carrier in the
// background when it first ticks, and again whenever that closes or falls silent.
type Client struct {
	*tickwire.Client
	dialer Dialer
	// socket is the last that was sent on. Its target is that of the present connection.
	socket *clientSocket
}

// NewClient is [tickwire.NewClient] for the server at a URL. It never blocks. In cfg, Addr,
// Socket and OpenSocket must be empty and the mode sealed; otherwise the error matches [netchan.ErrInvalid].
func (d Dialer) NewClient(url string, cfg tickwire.ClientConfig, register ...func(*replication.Registry)) (*Client, error) {
	first, err := d.check(url, cfg)
	if err != nil {
		return nil, err
	}
	c := &Client{dialer: d}
	c.socket = c.newSocket(first)
	cfg.Addr, cfg.OpenSocket = first.room, opener(func() *clientSocket { return c.newSocket(c.socket.target) })
	c.Client, err = tickwire.NewClient(cfg, register...)
	if err != nil {
		return nil, err
	}
	c.OnRedirect(c.locate)
	return c, nil
}

// Configure returns cfg set up for the server at a URL, for code that makes the clients itself, as package bots does.
// Any number of clients may share the result. They follow redirects only to rooms of the same host. The errors are
// those of [Dialer.NewClient].
func (d Dialer) Configure(url string, cfg tickwire.ClientConfig) (tickwire.ClientConfig, error) {
	to, err := d.check(url, cfg)
	if err != nil {
		return cfg, err
	}
	cfg.Addr, cfg.OpenSocket = to.room, opener(func() *clientSocket { return newClientSocket(d, to) })
	return cfg, nil
}

func (d Dialer) check(url string, cfg tickwire.ClientConfig) (target, error) {
	switch {
	case cfg.Addr != "" || cfg.Socket != nil || cfg.OpenSocket != nil:
		return target{}, fmt.Errorf("web: %w: the URL takes the place of Addr, Socket and OpenSocket", netchan.ErrInvalid)
	case cfg.Net.Classic:
		return target{}, fmt.Errorf("web: %w: classic mode is not accepted over the web", netchan.ErrInvalid)
	case d.FallBackAfter < 0:
		return target{}, fmt.Errorf("web: %w: FallBackAfter is negative", netchan.ErrInvalid)
	}
	if err := checkRootCAs(d.RootCAs); err != nil {
		return target{}, err
	}
	return parseTarget(url)
}

// opener makes a [tickwire.ClientConfig.OpenSocket]. A client whose address has no host asks it for the default one.
func opener(open func() *clientSocket) func(netip.AddrPort) (socket.Socket, error) {
	return func(server netip.AddrPort) (socket.Socket, error) {
		if server != placeholderAddr() {
			return nil, fmt.Errorf("%w: %v", ErrOtherHost, server)
		}
		return open(), nil
	}
}

func (c *Client) newSocket(to target) *clientSocket {
	s := newClientSocket(c.dialer, to)
	s.onFirstSend = func() { c.socket = s }
	return s
}

// Carrier returns the carrier that is open, or none. Like the client's other methods, it is for the goroutine that ticks.
func (c *Client) Carrier() Carrier { return c.socket.openCarrier() }

// ConnectURL is [tickwire.Client.Connect] for the server at a URL, which replaces to.Addr and to.Socket. The error for
// a bad URL matches [netchan.ErrInvalid].
func (c *Client) ConnectURL(url string, to tickwire.Destination) error {
	next, err := parseTarget(url)
	if err != nil {
		return err
	}
	to.Addr, to.Socket = next.room, c.newSocket(next)
	return c.Connect(to)
}

// locate is the first of the client's OnRedirect hooks. It turns a destination on another host into a socket that leads there.
func (c *Client) locate(to *tickwire.Destination) error {
	host, _, _ := tickwire.SplitAddr(to.Addr)
	if host == "" {
		return nil
	}
	if c.dialer.ResolveURL == nil {
		return ErrOtherHost
	}
	url, err := c.dialer.ResolveURL(host)
	if err != nil {
		return err
	}
	next, err := parseTarget(url)
	if err != nil {
		return err
	}
	to.Addr, to.Socket = to.Addr[len(host):], c.newSocket(next)
	return nil
}
