package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

// maxFrameRate is the most frames a second that a client may draw.
const maxFrameRate = 1000

// A Client is one of a sim's clients. The sim ticks it at its server's tick rate.
type Client struct {
	*tickwire.Client
	// Link is its connection's conditions, which may be changed at any time.
	Link *link.Link

	sim *Sim
	// home is the server that it joined, and server the one that it has gone to since.
	home, server listener
	// transport is that of its present connection.
	transport *netchan.Client
	name      string
	cfg       *tickwire.ClientConfig
	process   *process
	adapter   *adapter
	strict    bool // a misprediction fails the step
	err       error
}

// Join adds a client of the first server, which connects as the sim runs. Set its network's conditions in cfg.Link. The
// sim supplies its address, socket and randomness. It uses the sim's Register functions, unless cfg has a Schema.
func (s *Sim) Join(cfg tickwire.ClientConfig) (*Client, error) { return s.servers[0].Join(cfg) }

// Join adds a client of this server, as [Sim.Join] does of the first.
func (s *Server) Join(cfg tickwire.ClientConfig) (*Client, error) {
	cfg.Addr = s.Addr().String()
	return s.sim.join(s, cfg)
}

func (s *Sim) join(home listener, cfg tickwire.ClientConfig) (*Client, error) {
	s.joined++
	c := &Client{sim: s, home: home, name: cmp.Or(cfg.Net.Name, fmt.Sprintf("client%d", s.joined)), cfg: &cfg}
	conditions := cfg.Link
	cfg.Link = link.Conditions{}
	cfg.Net.Name, cfg.Net.Rand, cfg.OpenSocket = c.name, s.entropy, c.openSocket
	// A link may be bad enough to need many tries.
	cfg.Net.ConnectTimeout = cmp.Or(cfg.Net.ConnectTimeout, Patience/2)
	if cfg.OnError == nil {
		cfg.OnError = c.fail
	}
	if err := c.start(netip.AddrPort{}, conditions); err != nil {
		return nil, err
	}
	return c, nil
}

// start runs a new process at an address, or at a free one if that is zero.
func (c *Client) start(addr netip.AddrPort, conditions link.Conditions) error {
	sock := &adapter{network: &c.sim.network, addrs: map[netip.AddrPort]bool{}}
	if err := sock.bind(addr); err != nil {
		return err
	}
	connection, err := link.New(sock, conditions, c.sim.entropy.Uint64())
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	p, cfg := newProcess(connection), *c.cfg
	cfg.Socket = p.port
	c.server = c.home
	register := c.sim.register
	if cfg.Schema != nil {
		register = nil // the schema takes their place
	}
	client, err := tickwire.NewClient(cfg, register...)
	if err != nil {
		return errors.Join(err, connection.Close())
	}
	c.Client, c.Link, c.process, c.adapter, c.err = client, connection, p, sock, nil
	c.transport = client.Transport()
	p.ticks = p.startLoop(c.sim.now, c.server.tickRateOf(c))
	if c.sim.phase == tickingServers {
		p.ticks.due = c.sim.now // the clients' turn is still to come
	}
	c.FailOnMisprediction(c.strict)
	c.sim.clients = append(c.sim.clients, c)
	return nil
}

// Session returns the server's end of the client, or nil while there is none. It is still nil when the client first
// reports Connected, so use [Sim.Await] to wait for the session, or for the client's Entity.
func (c *Client) Session() *tickwire.Session {
	return c.sessionAt(c.server.serverOf(c))
}

// sessionAt returns the client's session at a server, which may be nil.
func (c *Client) sessionAt(server *tickwire.Server) *tickwire.Session {
	if server == nil {
		return nil
	}
	session := server.Session(c.ID())
	// Another room, or a server that has restarted, may have given the id to another client.
	if session == nil || !c.adapter.addrs[session.Addr()] {
		return nil
	}
	return session
}

// Err returns why the client's connection ended, or nil. It stays nil if the client moves on to another connection, as
// after a redirect.
func (c *Client) Err() error { return c.err }

// Freeze makes the client miss every tick and frame for the next d of simulated time, as in a hitch. What is
// sent to it meanwhile waits in its socket, and the missed ticks are not made up. Freeze(0) ends a freeze.
func (c *Client) Freeze(d time.Duration) { c.process.frozenUntil = c.sim.now.Add(d) }

// SetSpeed makes the client tick and draw at a multiple of its usual rates: 0.5 is a machine that manages half of them.
// Its clock still runs at the normal speed. The speed may be from 0.001 to 100.
func (c *Client) SetSpeed(speed float64) error { return c.process.setSpeed(c.sim.now, speed) }

// Restart ends the client as a crash does, with no goodbye, and starts another with the same address, configuration and
// link conditions. The new client joins the server that the old one first joined. It has an empty world, so set the
// game up again. It runs at full speed, and draws nothing.
//
// For a clean exit, call Close first. Restart also brings back a client whose connection has ended. It may not be
// called from inside a step.
func (c *Client) Restart() error {
	if c.sim.phase != betweenSteps {
		return errRestartInStep
	}
	if err := c.Link.Close(); err != nil {
		return err
	}
	c.sim.clients = slices.DeleteFunc(c.sim.clients, func(other *Client) bool { return other == c })
	return c.start(c.Link.LocalAddr(), c.Link.Conditions())
}

// Draw calls draw rate times a second, between the client's ticks, with the time of the frame.
// That is where a test samples a predict.Interpolator. The rate may be up to 1,000, and zero stops the drawing.
func (c *Client) Draw(rate int, draw func(now time.Time)) error {
	if rate < 0 || rate > maxFrameRate {
		return fmt.Errorf("simtest: %w: the frame rate is %d; want 0 to %d", netchan.ErrInvalid, rate, maxFrameRate)
	}
	if rate > 0 && draw == nil {
		return fmt.Errorf("simtest: %w: there is no function to draw with", netchan.ErrInvalid)
	}
	c.process.frames, c.process.draw = c.process.startLoop(c.sim.now, rate), draw
	if c.process.renders() {
		c.process.ticks = c.process.startLoop(c.sim.now, c.server.tickRateOf(c))
	}
	return nil
}

// RunFrames is [Client.Draw] for a game with a render loop. The sim stops ticking the client,
// and calls its Frame before each call of draw. A rate of zero goes back to ticking it.
func (c *Client) RunFrames(rate int, draw func(now time.Time)) error {
	err := c.Draw(rate, draw)
	if err == nil && rate > 0 {
		c.process.ticks = loop{}
	}
	return err
}

// FailOnMisprediction sets whether a step fails when the server disagrees with what the client predicted. The
// error wraps a [predict.Misprediction], which names the entity, the component, the field and both values.
//
// It may be changed at any time, so a test can allow the corrections that it expects. It lasts through a restart.
func (c *Client) FailOnMisprediction(fail bool) {
	c.strict = fail
	if !fail || c.process.watched {
		return
	}
	c.process.watched = true
	predict.OnMisprediction(c.World(), func(m predict.Misprediction) {
		if c.strict {
			c.fail(m)
		}
	})
}

func (c *Client) tickIfDue(now time.Time) {
	if c.err == nil && c.process.takeTurn(&c.process.ticks, now) {
		c.noteResult(c.Tick(now))
	}
}

func (c *Client) drawIfDue(now time.Time) {
	if c.err != nil || !c.process.takeTurn(&c.process.frames, now) {
		return
	}
	if c.process.renders() {
		c.noteResult(c.Frame(now))
	}
	if c.err == nil {
		c.process.draw(now)
	}
}

// noteResult takes the result of a tick for the end of the connection, or for a failure of the step.
func (c *Client) noteResult(err error) {
	c.followServer()
	if gone := (*netchan.DisconnectError)(nil); errors.As(err, &gone) || errors.Is(err, tickwire.ErrClosed) {
		c.err = err
	} else if err != nil {
		c.fail(err)
	}
}

func (c *Client) fail(err error) { c.sim.fail(c.describe(err)) }

func (c *Client) describe(err error) error { return c.sim.describe(c.server.serverOf(c), c.name, err) }
