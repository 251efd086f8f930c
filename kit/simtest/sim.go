package simtest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// Patience is how long, in simulated time, [Sim.Await] and [Sim.Converge] wait.
const Patience = 2 * time.Minute

// Config configures a [Sim]. The zero value works.
type Config struct {
	// Seed decides every fault of the network, and [Sim.Rand].
	Seed uint64
	// Server is the server's configuration, but for its address, socket and
	// randomness. Without an OnError, any error that it survives fails the run.
	Server tickwire.ServerConfig
	// NoAudit turns the Dirty audit off, for a world too large to compare on every tick.
	NoAudit bool
}

// A Sim is a server, its clients, and the network and clock between them. It belongs to one goroutine.
type Sim struct {
	seed     uint64
	register []func(*replication.Registry)
	network  socket.Network
	server   *tickwire.Server
	clients  []*Client
	joined   int

	now     time.Time
	entropy *rand.ChaCha8
	rand    *rand.Rand
	failure error
}

// A Client is one of a sim's clients.
type Client struct {
	*tickwire.Client
	// Link is its connection's conditions, which may be changed at any time.
	Link *link.Link

	sim  *Sim
	name string
	err  error
}

// New makes a server with no clients. Pass it the game's Register functions.
//
// It fails if one of them is older than the directives of its package, when it can find that source.
func New(cfg Config, register ...func(*replication.Registry)) (*Sim, error) {
	for _, r := range register {
		if err := checkGenerated(r); err != nil {
			return nil, fmt.Errorf("simtest: %w", err)
		}
	}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], cfg.Seed)
	s := &Sim{
		seed: cfg.Seed, register: register,
		now:     time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
		entropy: rand.NewChaCha8(key),
		rand:    rand.New(rand.NewPCG(cfg.Seed, 0)),
	}
	server := cfg.Server
	server.Net.Rand, server.Replication.Audit = s.entropy, !cfg.NoAudit
	server.LinkSeed = cfg.Seed
	// Workers would race for the simulated link's dice.
	server.Replication.Workers = 1
	if server.OnError == nil {
		server.OnError = func(err error) { s.fail("the server", err) }
	}
	var err error
	if server.Socket, err = s.network.Listen(netip.AddrPort{}); err != nil {
		return nil, err
	}
	if s.server, err = tickwire.NewServer(server, register...); err != nil {
		return nil, err
	}
	return s, nil
}

// Server returns the server. The sim ticks it.
func (s *Sim) Server() *tickwire.Server { return s.server }

// Clients returns those that have joined and have not been closed or disconnected.
func (s *Sim) Clients() []*Client { return slices.Clone(s.clients) }

// Now returns the simulated time.
func (s *Sim) Now() time.Time { return s.now }

// Rand returns a source for the test's own choices, so that they too follow from the seed.
func (s *Sim) Rand() *rand.Rand { return s.rand }

// Join adds a client, which connects as the sim runs. Set its network's
// conditions in cfg.Link. Its address, socket and randomness are the sim's.
func (s *Sim) Join(cfg tickwire.ClientConfig) (*Client, error) {
	s.joined++
	c := &Client{sim: s, name: cmp.Or(cfg.Net.Name, fmt.Sprintf("client%d", s.joined))}
	sock, err := s.network.Listen(netip.AddrPort{})
	if err != nil {
		return nil, err
	}
	if c.Link, err = link.New(sock, cfg.Link, s.entropy.Uint64()); err != nil {
		return nil, errors.Join(err, sock.Close())
	}
	cfg.Addr, cfg.Socket, cfg.Link = s.server.Addr().String(), c.Link, link.Conditions{}
	cfg.Net.Name, cfg.Net.Rand = c.name, s.entropy
	// A link may be bad enough to need many tries.
	cfg.Net.ConnectTimeout = cmp.Or(cfg.Net.ConnectTimeout, Patience/2)
	if cfg.OnError == nil {
		cfg.OnError = func(err error) { s.fail(c.name, err) }
	}
	if c.Client, err = tickwire.NewClient(cfg, s.register...); err != nil {
		return nil, errors.Join(err, c.Link.Close())
	}
	s.clients = append(s.clients, c)
	return c, nil
}

// Session returns the server's end of the client, or nil while there is none.
// That is still so when the client is first Connected: [Sim.Await] the session, or the client's Entity.
func (c *Client) Session() *tickwire.Session { return c.sim.server.Session(c.ID()) }

// Err returns why the client's connection ended, or nil.
func (c *Client) Err() error { return c.err }

func (s *Sim) fail(who string, err error) {
	if s.failure == nil {
		s.failure = s.describe(who, err)
	}
}

func (s *Sim) describe(who string, err error) error {
	return fmt.Errorf("simtest: seed %d, tick %d: %s: %w", s.seed, s.server.World().Tick(), who, err)
}

// Step runs one tick of the server, and then of each client. It fails on a panic
// in game code, and on any error of replication or events, such as a forgotten Dirty.
// A connection that ends is no failure in itself: see [Client.Err].
func (s *Sim) Step() error {
	s.failure = nil
	s.now = s.now.Add(time.Second / time.Duration(s.server.TickRate()))
	if err := s.server.Tick(s.now); err != nil {
		s.fail("the server", err)
	}
	for _, c := range s.clients {
		err := c.Tick(s.now)
		if gone := (*netchan.DisconnectError)(nil); errors.As(err, &gone) || errors.Is(err, tickwire.ErrClosed) {
			c.err = err
		} else if err != nil {
			s.fail(c.name, err)
		}
	}
	s.clients = slices.DeleteFunc(s.clients, func(c *Client) bool { return c.err != nil })
	return s.failure
}

// Run steps for a length of simulated time.
func (s *Sim) Run(d time.Duration) error {
	for end := s.now.Add(d); s.now.Before(end); {
		if err := s.Step(); err != nil {
			return err
		}
	}
	return nil
}

// ErrImpatient is the cause of a failure of [Sim.Await] to see its condition.
var ErrImpatient = errors.New("still waiting")

// Await steps until done reports true, for at most [Patience].
func (s *Sim) Await(done func() bool) error {
	for end := s.now.Add(Patience); !done(); {
		if s.now.After(end) {
			return s.describe("Await", fmt.Errorf("%w after %v", ErrImpatient, Patience))
		}
		if err := s.Step(); err != nil {
			return err
		}
	}
	return nil
}

// Converge steps until every client is connected and holds exactly its view of
// the server's world, for at most [Patience]; then it returns the first difference.
// The game must have stopped changing what they see. A client whose connection
// ends meanwhile is a failure, unless it was closed.
func (s *Sim) Converge() error {
	expected := s.Clients()
	for end := s.now.Add(Patience); ; {
		if err := s.Step(); err != nil {
			return err
		}
		for _, c := range expected {
			if c.err != nil && !errors.Is(c.err, tickwire.ErrClosed) {
				return s.describe(c.name, c.err)
			}
		}
		if err := s.Compare(); err == nil || s.now.After(end) {
			return err
		}
	}
}

// Compare returns the first difference, right now, between a client's world and its view of the server's.
func (s *Sim) Compare() error {
	for _, c := range s.clients {
		session := c.Session()
		if session == nil || c.Replica().Tick() == 0 {
			return s.describe(c.name, netchan.ErrNotConnected)
		}
		if err := session.Compare(c.Client); err != nil {
			return s.describe(c.name, err)
		}
	}
	return nil
}
