package tickwire

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// This file ends a client's connection, and prepares the client for the next. clientdial.go makes that one.

// A Destination holds a server's address and the credentials for that server, for [Client.Connect]. The player's name,
// the rates and the timeouts still come from the [ClientConfig].
type Destination struct {
	// Addr is the server's "host:port", or "host:port/room" for a room of a host; see [SplitAddr]. Default: as for [ClientConfig.Addr].
	Addr string
	// Key pins the server's key, and makes the connection sealed. Default: trust the key that the server offers.
	Key netchan.PublicKey
	// Token is passed to the server's [ServerConfig.Admit]. It is at most [MaxToken] bytes.
	Token []byte
	// Password and UserInfo are as in [netchan.ClientConfig].
	Password string
	UserInfo map[string]string
	// Socket replaces the client's socket, for example with a route through a lobby. The client takes ownership of it.
	Socket socket.Socket
}

// connections is what a client knows of its present connection, and of the next.
type connections struct {
	// destination is that of the present connection, or of the one that is being made. It has no socket.
	destination Destination
	// live is set from when a transport is made until its end has been announced.
	live bool
	// ended is why the connection is over, unless the client was closed or has started on another.
	ended error
	// next is a destination that waits for the end of the tick, and dial one that waits to be connected to.
	next     *Destination
	dial     *dial
	redirect pendingRedirect
	// awaited is set while the client waits for the description of a server of another build.
	awaited *awaitedDescription

	// acceptedAt is when the server let the client in, or zero.
	acceptedAt time.Time
	// failures counts the connections in a row that failed or were brief, and redirects those that a redirect made brief.
	failures, redirects int
	// trip is set while a redirect with a way back is under way.
	trip *clientTrip

	onConnect    []func()
	onDisconnect []func(error)
	onRedirect   []func(*Destination) error
}

// briefStay is the least that a connection must last to count as a success.
const briefStay = time.Second

// OnConnect adds a hook that runs each time a server admits the client. From then on, the client may send events.
func (c *Client) OnConnect(hook func()) { c.onConnect = append(c.onConnect, hook) }

// OnDisconnect adds a hook that runs whenever a connection ends or an attempt to connect fails. The reason is a
// [netchan.DisconnectError]; it matches [netchan.ErrClosed] if the game ended the connection. The world is still as the
// server left it. If a hook calls [Client.Reconnect] or [Client.Connect], the client keeps ticking and returns no
// error.
func (c *Client) OnDisconnect(hook func(reason error)) { c.onDisconnect = append(c.onDisconnect, hook) }

// Connect leaves the current server, if there is one, and starts to connect to another. The client keeps its world,
// systems, handlers, hooks and local entities. The old server's entities are deleted, pending commands are dropped, and
// any recording ends. Called from game code, Connect takes effect at the end of the tick. It also works on a client
// whose connection has ended, or that was closed in an earlier tick.
//
// Connect never blocks. A host name is resolved in the background, and a failure to connect is reported in a later
// tick, like a disconnection.
//
// The error matches [netchan.ErrInvalid] for a bad destination, or [ErrClosed] if the client is still closing. Nothing
// has changed after an error, unless it is an [ecs.PanicError] from a hook or handler.
func (c *Client) Connect(to Destination) error {
	if c.closing != notClosing {
		return ErrClosed
	}
	if err := c.checkDestination(to); err != nil {
		return err
	}
	c.giveUpTrip()
	c.setNext(to)
	return c.applyNow()
}

// Reconnect calls [Client.Connect] with the last destination, to start a new session there. During a [Trip], it
// connects to the server that the trip started from. It does nothing while the client is connecting or about to
// connect. It is therefore safe to call from every [Client.OnDisconnect] hook, or whenever [Client.Connected] is false.
//
// After an attempt that failed or lasted under a second, the next attempt to that address waits with exponential
// backoff: up to 250 ms at first, doubling to at most 4 seconds. The errors are those of Connect.
func (c *Client) Reconnect() error {
	if c.closing == notClosing && c.isConnecting() {
		return nil
	}
	if c.trip != nil {
		return c.Connect(c.trip.home)
	}
	return c.Connect(c.destination)
}

// isConnecting reports whether a connection is waiting to start, or is in its handshake.
func (c *Client) isConnecting() bool {
	state := c.net.State()
	inHandshake := c.live && (state == netchan.StateChallenging || state == netchan.StateConnecting)
	return c.next != nil || c.dial != nil || inHandshake || c.awaited != nil
}

var errNoSocket = invalidf("the client's Socket was closed with its last connection; set Destination.Socket or ClientConfig.OpenSocket")

func (c *Client) checkDestination(to Destination) error {
	if err := checkToken(to.Token); err != nil {
		return err
	}
	if to.Socket == nil && c.socket.isClosed && c.keepsSocket() {
		return errNoSocket
	}
	return checkAddr(cmp.Or(to.Addr, DefaultAddr))
}

func checkToken(token []byte) error {
	if len(token) > MaxToken {
		return invalidf("Token is %d bytes; the limit is %d", len(token), MaxToken)
	}
	return nil
}

// setNext keeps a copy of a destination for the end of the tick, in place of any other.
func (c *Client) setNext(to Destination) {
	if c.next != nil {
		to.Socket = supersede(c.next.Socket, to.Socket)
	}
	to.Token, to.UserInfo = bytes.Clone(to.Token), maps.Clone(to.UserInfo)
	c.next = &to
}

// applyNow acts on a Connect or a Close that was called between ticks.
func (c *Client) applyNow() error {
	if c.ticking {
		return nil
	}
	c.ticking, c.panicked = true, nil
	err := c.applyRequests()
	c.ticking = false
	return cmp.Or(c.panicked, err)
}

// applyRequests ends a tick. It closes the client or starts on another connection, if the game
// has asked for that, and closes a client whose connection has ended with none to follow.
func (c *Client) applyRequests() error {
	if c.live && (c.closing != notClosing || c.next != nil) {
		c.leaveServer()
	}
	if c.next != nil && c.closing == notClosing {
		c.forgetServer()
	}
	// A hook or a handler may have called Close meanwhile.
	switch {
	case c.closing != notClosing || c.ended != nil:
		return c.stop()
	case c.next != nil:
		c.closed.reopen()
		c.startDial(*c.next)
		c.next = nil
	}
	return nil
}

// leaveServer ends the connection because the game has asked for that.
func (c *Client) leaveServer() {
	if c.closing != notClosing {
		c.waiting = waitingEvents{} // a closed client's world stays as it is
	}
	c.sendResponses()
	c.lingering = !c.Away()
	c.net.Disconnect()
	c.announceEnd(&netchan.DisconnectError{Cause: netchan.ErrClosed})
}

// disconnected takes the end of a connection, or of an attempt, that the game did not ask for.
func (c *Client) disconnected(reason error) {
	c.failures++
	if !c.wasBrief() {
		c.failures = 0
	}
	c.ended = reason
	c.continueTrip(reason)
	c.announceEnd(reason)
}

func (c *Client) wasBrief() bool { return c.acceptedAt.IsZero() || c.now.Sub(c.acceptedAt) < briefStay }

// announceEnd raises the events that still wait, since no more state will come, ends the requests that got no reply, and runs the hooks.
func (c *Client) announceEnd(reason error) {
	c.live, c.redirect, c.awaited = false, pendingRedirect{}, nil
	c.raiseEvents(math.MaxUint32)
	c.endRequests(events.Server, reason)
	for _, hook := range c.onDisconnect {
		c.protect("OnDisconnect", func() { hook(reason) })
	}
}

// forgetServer makes the client as it was before it first connected, but for what the game has added.
func (c *Client) forgetServer() {
	c.endRecordings()
	c.protect("leaving the server", c.predictor.Reset)
	c.adaptTo(c.schema)
	c.waiting, c.attached, c.tickRate = waitingEvents{}, ecs.Entity{}, defaultTickRate
	c.ended, c.acceptedAt = nil, time.Time{}
}

// Away reports whether the client is connected, but has heard nothing from the server for [netchan.AwayAfter]. The
// connection resumes by itself, as long as the server still keeps the session.
func (c *Client) Away() bool { return c.live && c.net.Away() }

// Close disconnects from the server and closes the socket. The world stays as it is. Called from game code, Close takes
// effect at the end of the tick. Queued reliable events are sent once more, and may be lost. Under [Client.Run], Close
// acts as [Client.Shutdown], which delivers them.
func (c *Client) Close() error {
	if c.running {
		return c.Shutdown()
	}
	c.closing = closeAtOnce
	return c.applyNow()
}

// Shutdown is like [Client.Close], but first delivers the queued reliable events. It is for a program with its own
// loop: keep calling Tick or Frame until the error is [ErrClosed]. Those calls run no game code. It usually takes one
// round trip, and at most about [netchan.ClientConfig.GoodbyeTimeout].
func (c *Client) Shutdown() error {
	c.closing = max(c.closing, closeGracefully)
	return c.applyNow()
}

// stop ends the client's ticks. It closes the socket, unless a graceful goodbye still needs it.
func (c *Client) stop() error {
	c.lingering = c.lingering && c.closing == closeGracefully && c.net.Lingering()
	c.closing = notClosing
	c.closed.close()
	c.giveUpTrip()
	abandoned := c.dial.abandon()
	if c.next != nil {
		abandoned = supersede(abandoned, c.next.Socket)
	}
	supersede(abandoned, nil)
	c.next, c.dial = nil, nil
	if c.lingering {
		return nil
	}
	return c.closeTransport()
}

// linger lets the last connection deliver what it was sent, and reports whether it is still doing so.
func (c *Client) linger() bool {
	if c.lingering {
		err := cmp.Or(c.net.Pump(c.now, ignoreEvent), c.net.Flush(c.now))
		c.lingering = err == nil && c.net.Lingering()
	}
	return c.lingering
}
