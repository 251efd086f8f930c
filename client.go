package tickwire

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// ClientConfig configures a [Client]. The zero value works.
type ClientConfig struct {
	// Addr is the server's "host:port", or "host:port/room" for a room of a host; see [SplitAddr]. Default:
	// [DefaultAddr]. Leave it empty if Socket can reach only the server, as a wrapped WebSocket can; see
	// [socket.Dedicate].
	Addr string
	// Socket is used in place of a new UDP socket. The client takes ownership of it.
	Socket socket.Socket
	// OpenSocket opens a socket for each connection that was not given one, and replaces a socket that breaks. It runs
	// in a tick, and must not block. Default: [socket.Open], except that a client that was given a Socket keeps using
	// that one.
	OpenSocket func(server netip.AddrPort) (socket.Socket, error)
	// Link simulates a bad network, with faults drawn from LinkSeed.
	Link     link.Conditions
	LinkSeed uint64

	// Token is passed to the server's [ServerConfig.Admit]. It is at most [MaxToken] bytes, or [MaxClassicToken] in
	// classic mode.
	Token []byte
	// Net holds the player's name, the server's password and key, rates and timeouts. Its Hello must be empty.
	Net netchan.ClientConfig

	// BuildNumber is the game's own number for this build. The server sees it in [Applicant.Build], and can refuse those that are too old.
	BuildNumber uint32

	// Schema is used instead of the Register functions. Sharing one schema saves memory and time when a process has
	// many clients, as in a load test.
	Schema *replication.Schema

	// Light is for load tests. The client acknowledges state without applying it, so its world stays empty. It still
	// follows the server's tick, receives and sends events, and sends inputs.
	Light bool

	// RecoverPanics, OnError and Logger work as they do in [ServerConfig].
	RecoverPanics bool
	OnError       func(error)
	Logger        *slog.Logger
}

// A Client holds a copy of the part of a server's world that it may see.
// It outlives a connection: see [Client.Connect] and [Client.OnDisconnect].
type Client struct {
	core
	connections
	cfg     ClientConfig
	resolve resolver
	socket  socketState
	replica *replication.Replica
	net     *netchan.Client
	handler func(netchan.Event)
	schema  *replication.Schema
	// adapted is the schema as adapted to the server's build, or else the schema itself.
	adapted *replication.Schema
	light   bool
	// predictor runs the systems.
	predictor driver.Predictor

	clock    steadyClock
	due      time.Time // of the next tick, for Frame
	tickRate int
	attached ecs.Entity // by the server's name
	waiting  waitingEvents
	message  []byte
}

// NewClient makes a client that starts to connect on its first tick. Pass it the same Register functions as the server,
// in any order. It returns the same kinds of error as [NewServer].
//
// It blocks only to look up a host that is given by name, for up to 10 seconds. To do that under a context, call
// [socket.Resolve] first.
func NewClient(cfg ClientConfig, register ...func(*replication.Registry)) (*Client, error) {
	if err := cmp.Or(checkToken(cfg.Token), cfg.Link.Validate()); err != nil {
		return nil, err
	}
	if len(cfg.Net.Hello) != 0 {
		return nil, invalidf("Net.Hello is Tickwire's own; use Token")
	}
	schema, err := cfg.schemaOf(register)
	if err != nil {
		return nil, err
	}
	c := &Client{core: newCore(cfg.Logger, cfg.OnError, cfg.RecoverPanics), tickRate: defaultTickRate}
	c.handler, c.schema, c.adapted, c.light = c.handle, schema, schema, cfg.Light
	c.replica, err = replication.NewReplica(c.world, schema)
	if err != nil {
		return nil, err
	}
	c.destination = Destination{
		Addr: cfg.Addr, Key: cfg.Net.ServerKey, Token: bytes.Clone(cfg.Token), Password: cfg.Net.Password, UserInfo: maps.Clone(cfg.Net.UserInfo),
	}
	c.cfg, c.resolve = cfg, socket.Resolve
	if err := c.connectFirst(cfg.Socket); err != nil {
		return nil, err
	}
	seam.Of(c.replica).KeepDeleted()
	c.predictor = seam.Of(c.replica).NewPredictor(driver.Host{Run: c.step, RunAlone: c.stepAlone, Entity: c.Entity, Shift: c.clock.shift, Log: c.log})
	c.network = events.Connect(c.bus, schema.Events(), events.Link{
		Deliver: func(_ []events.SessionID, payload []byte, reliable bool) error {
			wait := c.predictor.EventWaitsFor()
			if !c.live || c.awaited != nil {
				return netchan.ErrNotConnected // the last transport may still be saying goodbye
			}
			if wait.Tick != 0 {
				return sendLaterEvent(&c.net.Conn, wait, payload, reliable)
			}
			return sendEvent(&c.net.Conn, payload, reliable)
		},
		Connected: func(events.SessionID) bool { return c.Connected() },
		Now:       func() time.Time { return c.now },
		ToLocal:   seam.Of(c.replica).LocalInEvent, ToRemote: c.predictor.RemoteInEvent,
	})
	*ecs.Singleton[*Client](c.world) = c
	return c, nil
}

func (cfg *ClientConfig) schemaOf(register []func(*replication.Registry)) (*replication.Schema, error) {
	switch {
	case cfg.Schema == nil:
		return replication.NewSchema(register...)
	case len(register) > 0:
		return nil, invalidf("a client takes either a Schema or Register functions, and was given both")
	}
	return cfg.Schema, nil
}

// ClientOf returns the client that a world belongs to, or nil.
func ClientOf(w *ecs.World) *Client { return *ecs.Singleton[*Client](w) }

// World returns the client's world.
func (c *Client) World() *ecs.World { return c.world }

// Bus returns the world's events.
func (c *Client) Bus() *events.Bus { return c.bus }

// Replica returns the world's replica, which knows the server's tick and the server's handles for entities.
func (c *Client) Replica() *replication.Replica { return c.replica }

// Transport returns the low-level connection, for its state and statistics, raw messages, files and console commands.
// Each connection has a new transport, so do not keep the result. Between connections, it returns the transport of the
// connection that ended.
func (c *Client) Transport() *netchan.Client { return c.net }

// ID returns the id of this client's session, or zero until it is connected.
func (c *Client) ID() events.SessionID {
	if c.dial != nil || c.awaited != nil {
		return 0
	}
	return events.SessionID(c.net.ID())
}

// Connected reports whether the server has admitted the client, and the connection has not ended. The server creates
// the [Session] only when the client's next packet arrives, at least half a round trip later, and [Client.Entity] stays
// zero for at least a whole round trip. A client whose build differs from the server's is connected once it has mapped
// the server's types.
func (c *Client) Connected() bool {
	return c.live && c.net.State() >= netchan.StateConnected && c.awaited == nil
}

// TickRate returns the server's ticks per second, or 30 until it is connected.
func (c *Client) TickRate() int { return c.tickRate }

// Now returns the time of the tick in progress, or of the last one.
func (c *Client) Now() time.Time { return c.now.Add(-c.clock.shift()) }

// Entity returns the entity that the server has attached to this client, or zero while there is none in the world.
func (c *Client) Entity() ecs.Entity {
	if c.light {
		return ecs.Entity{}
	}
	if e := c.replica.Local(c.attached); c.world.Alive(e) {
		return e
	}
	return ecs.Entity{}
}

// OnRaw adds a listener for the transport events that Tickwire does not handle: messages from [FirstRawOpcode] up,
// console text, files, and unknown connectionless packets.
func (c *Client) OnRaw(listener func(netchan.Event)) {
	c.rawListeners = append(c.rawListeners, listener)
}

// Do runs f in the client's next tick, and waits for it. It is for other goroutines, and works like [Server.Do].
func (c *Client) Do(ctx context.Context, f func()) error { return c.do(ctx, f) }

// step runs one tick's systems, for the first time or again.
func (c *Client) step(side ecs.Side) {
	if c.panicked == nil {
		c.runSystems(side)
		c.protect("queued deletions", c.world.Flush)
	}
}

// stepAlone is step for the client's own systems and timers, while the shared ones wait for the server.
func (c *Client) stepAlone(side ecs.Side) {
	if c.panicked == nil {
		c.finishSystems(seam.Of(c.world).RunAlone(side))
		c.protect("queued deletions", c.world.Flush)
	}
}
