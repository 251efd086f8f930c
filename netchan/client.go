package netchan

import (
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/socket"
)

// State is the stage that a client's connection has reached.
type State uint8

// A client goes through these in order, and from any of them to StateDisconnected.
const (
	StateDisconnected State = iota
	StateChallenging        // asking for a challenge
	StateConnecting         // waiting to be admitted
	StateConnected          // accepted; messages may be sent
	StateActive             // the server's packets are arriving
)

// String returns the state in lower case.
func (s State) String() string {
	names := [...]string{"disconnected", "challenging", "connecting", "connected", "active"}
	if int(s) >= len(names) {
		return "unknown"
	}
	return names[s]
}

// clientProbeInterval is how often a client sends while its reliable block is unacknowledged.
const clientProbeInterval = 30 * time.Millisecond

// Client is one connection to a server; to reconnect, make another. Call Pump
// and then Flush on every tick. It never blocks, reads no clock and starts no
// goroutine. One goroutine at a time may use it.
type Client struct {
	Conn
	config    ClientConfig
	state     State
	now       time.Time // of the latest Pump, Flush or Transmit
	out       Batch     // holds the socket
	events    eventQueue
	pumping   bool
	closed    bool
	dial      *dial // nil once the handshake is over
	joiner    oob.Joiner
	id        int
	serverKey PublicKey
	timeout   time.Duration // the silence that ends the connection
	reset     resetWatch
	goodbye   *goodbye // while Disconnect is under way

	drops        Drops
	sendFailures atomic.Uint64
}

// NewClient returns a client that starts to connect to server on its first Pump. It owns sock, which may have been used
// before, unless it returns an error. The error for a bad address or setting matches [ErrInvalid], or [ErrTooLarge] if
// the setting is too long.
func NewClient(sock socket.Socket, server netip.AddrPort, config ClientConfig) (*Client, error) {
	if !server.IsValid() || server.Port() == 0 || server.Addr().IsUnspecified() {
		return nil, fmt.Errorf("%w: cannot connect to %s", ErrInvalid, server)
	}
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("client config: %w", err)
	}
	dial, err := newDial(config)
	if err != nil {
		return nil, fmt.Errorf("client config: %w", err)
	}
	c := &Client{config: config, state: StateChallenging, dial: dial, timeout: config.Timeout}
	c.addr = netip.AddrPortFrom(server.Addr().Unmap(), server.Port())
	c.maxBacklog, c.probeEvery = config.MaxBacklog, clientProbeInterval
	c.out = Batch{socket: sock, failures: &c.sendFailures}
	return c, nil
}

// State returns the stage that the connection has reached.
func (c *Client) State() State { return c.state }

// ID returns the user id that the server gave, or 0 before that.
func (c *Client) ID() int { return c.id }

// ServerKey returns the key that a sealed server has proved that it holds, for pinning next time.
func (c *Client) ServerKey() PublicKey { return c.serverKey }

// LocalAddr returns the address of the client's socket.
func (c *Client) LocalAddr() netip.AddrPort { return c.out.socket.LocalAddr() }

// Drops returns what the client has ignored so far.
func (c *Client) Drops() Drops {
	drops := c.drops
	drops.counts[DropSendFailed] = c.sendFailures.Load()
	return drops
}

// Pump reads the datagrams that have arrived, drives the handshake, applies the
// timeouts and calls handle for each event. The handler may call any method but
// Pump. The error is the socket's: replace the socket or close the client.
func (c *Client) Pump(now time.Time, handle func(Event)) error {
	if c.pumping {
		panic("netchan: Pump called from its own handler")
	}
	c.now, c.pumping = now, true
	defer func() { c.pumping = false }()
	c.prefetch()
	c.dispatch(handle)
	for read := 0; read < maxPumpDatagrams; {
		packets, more, err := c.out.socket.Receive(now)
		if err != nil {
			return err
		}
		for _, packet := range packets {
			c.receive(packet.Addr, packet.Data)
			c.dispatch(handle)
		}
		if !more || c.closed {
			break
		}
		read += max(len(packets), batchPackets)
	}
	switch {
	case c.dial != nil:
		c.advanceDial()
	case c.open():
		c.checkConnection()
	}
	if c.goodbye != nil {
		c.goodbye.advance(now, &c.Conn, &c.out)
	}
	c.dispatch(handle)
	return c.send()
}

// prefetch starts to load what a packet and its answer will need, so that it arrives while the socket is read.
func (c *Client) prefetch() {
	if c.channel != nil {
		prefetch.Start(c.events.events)
		prefetch.Start(c.unreliable)
		prefetch.Start(c.out.buffer)
		prefetch.Start(c.out.packets)
		c.channel.Prefetch()
	}
}

func (c *Client) dispatch(handle func(Event)) {
	for event, ok := c.events.pop(); ok; event, ok = c.events.pop() {
		if !event.Kind.fromChannel() || !c.muted {
			handle(event)
		}
	}
}

// Flush sends what is queued, or an acknowledgement or keep-alive if one is
// owed, unless the rate forbids that. It fails only if the socket is closed.
func (c *Client) Flush(now time.Time) error {
	c.now = now
	if c.goodbye == nil { // otherwise the pump sends
		c.flush(now, &c.out)
	}
	return c.send()
}

// Choked reports whether the rate limit forbids sending a packet now. Unreliable messages wait while it does, and in
// sealed mode newer ones may replace them. Don't queue a message now if the next one will supersede it.
func (c *Client) Choked(now time.Time) bool { return c.open() && c.channel.Choked(now) }

// Transmit is like Flush, but unconditional: once connected, it always sends at least one packet. It returns the bytes
// of UDP payload.
func (c *Client) Transmit(now time.Time) (int, error) {
	c.now = now
	bytes := c.transmit(now, &c.out)
	return bytes, c.send()
}

// Command queues a line for the server's console, reliably. It fails as Send
// does, or with [ErrInvalid] if the line holds a zero byte.
func (c *Client) Command(line string) error { return c.sendText(opCommand, line) }

// SendConnectionless sends payload behind the connectionless marker, at once, from the game's socket. It fails with
// [ErrTooLarge] above [MaxConnectionless].
func (c *Client) SendConnectionless(to netip.AddrPort, payload []byte) error {
	return c.out.sendConnectionless(c.now, to, payload)
}

// ReplaceSocket moves the client to sock and hands back the old socket, still
// open. A sealed connection carries on once the server has checked the new
// path. A classic one survives only if the server sees the same address.
func (c *Client) ReplaceSocket(sock socket.Socket) (old socket.Socket) {
	old = c.out.socket
	c.out.socket, c.out.lastErr = sock, nil
	return old
}

// checkConnection ends a connection whose time is up.
func (c *Client) checkConnection() {
	switch {
	case c.goodbye != nil && c.goodbye.said && (c.reset.doubting || !c.goodbye.pending(c.now)):
		c.end(&DisconnectError{Cause: ErrClosed}) // a reset confirms that the server has heard the goodbye
	case c.wasReset():
		c.end(&DisconnectError{Cause: ErrReset, Reason: "it has restarted, or has ended this connection"})
	case c.now.Sub(c.channel.LastHeard) > c.timeout:
		c.leave(ErrTimeout, "")
	case c.channel.Exhausted():
		c.leave(ErrExhausted, "")
	}
}

// send puts the batch on the wire.
func (c *Client) send() error {
	c.noteSent()
	return c.out.Flush()
}

func (c *Client) end(err *DisconnectError) {
	c.err, c.state, c.dial, c.goodbye = err, StateDisconnected, nil, nil
	c.events.push(Event{Kind: EventDisconnected, Err: err})
}

// fromServer ignores the zone, which a socket may report by number and a user give by name.
func (c *Client) fromServer(from netip.AddrPort) bool {
	return from.Port() == c.addr.Port() && from.Addr().WithZone("") == c.addr.Addr().WithZone("")
}

func (c *Client) receive(from netip.AddrPort, datagram []byte) {
	if c.err != nil {
		return
	}
	fromServer := c.fromServer(from)
	if fromServer && oob.IsPart(datagram) {
		var err error
		datagram, err = c.joiner.Add(datagram)
		if err != nil {
			c.drops.add(DropMalformed)
		}
		if datagram == nil {
			return
		}
	}
	payload, connectionless := oob.Payload(datagram)
	switch {
	case connectionless && fromServer && isHandshakeReply(payload):
		c.receiveHandshake(payload)
	case connectionless && fromServer && isReset(payload):
		c.receiveReset(payload)
	case connectionless:
		c.events.push(Event{Kind: EventConnectionless, Addr: from, Data: payload})
	case fromServer && c.open():
		received := c.channel.PacketsReceived
		c.receivePacket(datagram)
		if c.channel.PacketsReceived != received {
			c.reset.serverHeard(c.channel.RTT)
		}
	default:
		c.drops.add(DropStranger)
	}
}

// closedSocket stands in for the socket of a client that has closed or handed back its own.
type closedSocket struct{ local netip.AddrPort }

func (closedSocket) Receive(time.Time) ([]socket.Packet, bool, error) {
	return nil, false, net.ErrClosed
}
func (closedSocket) Send(time.Time, []socket.Packet) error { return net.ErrClosed }
func (s closedSocket) LocalAddr() netip.AddrPort           { return s.local }
func (closedSocket) Close() error                          { return nil }
