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
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// Patience is how long, in simulated time, [Sim.Await] and [Sim.Converge] wait.
const Patience = 2 * time.Minute

// Config configures a [Sim]. The zero value works.
type Config struct {
	// Seed decides every fault of the network, and [Sim.Rand].
	Seed uint64
	// Server is the first server's configuration. The sim supplies its address, socket and randomness. If OnError is
	// nil, any non-fatal server error fails the run.
	Server tickwire.ServerConfig
	// NoAudit turns the Dirty audit off, for a world too large to compare on every tick.
	NoAudit bool
}

// A Sim is one or more servers, their clients, and the network and clock between them. It belongs to one goroutine.
type Sim struct {
	seed     uint64
	register []func(*replication.Registry)
	network  socket.Network
	audit    bool
	servers  []*Server
	// listeners has the servers and the hosts, in the order in which they were added.
	listeners []listener
	clients   []*Client
	// joined counts the clients, and moves their changes of address.
	joined, moves int

	now     time.Time
	entropy *rand.ChaCha8
	rand    *rand.Rand
	phase   phase
	failure error
}

// A listener is a server or a host of rooms.
type listener interface {
	Addr() netip.AddrPort
	nextDue(limit time.Time) time.Time
	tickIfDue(now time.Time)
	runs() bool
	// serverOf returns the server that one of its clients plays on, or nil if the client is in no room.
	serverOf(c *Client) *tickwire.Server
	// tickRateOf returns the rate at which one of its clients ticks.
	tickRateOf(c *Client) int
}

// A phase is the part of a step that is running.
type phase int

const (
	betweenSteps phase = iota
	tickingServers
	runningClients
)

// New makes a server with no clients. Pass it the game's Register functions.
//
// It fails if a package's generated code is out of date, provided that it can find the package's source.
func New(cfg Config, register ...func(*replication.Registry)) (*Sim, error) {
	for _, r := range register {
		if err := checkGenerated(r); err != nil {
			return nil, fmt.Errorf("simtest: %w", err)
		}
	}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], cfg.Seed)
	s := &Sim{
		seed: cfg.Seed, register: register, audit: !cfg.NoAudit,
		now:     time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
		entropy: rand.NewChaCha8(key),
		rand:    rand.New(rand.NewPCG(cfg.Seed, 0)),
	}
	if _, err := s.addServer("the server", cfg.Server, cfg.Seed); err != nil {
		return nil, err
	}
	return s, nil
}

// Server returns the first server. The sim ticks it. To freeze, slow or restart it, see [Sim.Servers].
func (s *Sim) Server() *tickwire.Server { return s.servers[0].Server }

// Clients returns those that have joined and have not been closed or disconnected.
func (s *Sim) Clients() []*Client { return slices.Clone(s.clients) }

// Now returns the simulated time.
func (s *Sim) Now() time.Time { return s.now }

// Rand returns a source for the test's own choices, so that they too follow from the seed.
func (s *Sim) Rand() *rand.Rand { return s.rand }

// Step plays for one tick's length of the first server. That is one tick of each server and then of each client,
// unless one is frozen or has another speed or tick rate. Whatever is due runs in order of time.
//
// It fails on a panic in game code, on any error of replication or events, such as a forgotten Dirty, and once
// every server and host is closed. A connection that ends is no failure in itself: see [Client.Err].
func (s *Sim) Step() error {
	s.failure = nil
	defer func() { s.phase = betweenSteps }()
	for end := s.now.Add(time.Second / time.Duration(s.Server().TickRate())); s.now.Before(end); {
		s.now = s.nextDue(end)
		s.runDue()
	}
	s.clients = slices.DeleteFunc(s.clients, func(c *Client) bool { return c.err != nil })
	return s.failure
}

// nextDue returns the time of the next tick or frame, or limit if that is sooner.
func (s *Sim) nextDue(limit time.Time) time.Time {
	for _, server := range s.listeners {
		limit = server.nextDue(limit)
	}
	for _, c := range s.clients {
		if c.err == nil {
			limit = c.process.nextDue(limit)
		}
	}
	return limit
}

// runDue runs what is due at this moment: the servers' ticks, then the clients', then their frames.
func (s *Sim) runDue() {
	s.phase = tickingServers
	for _, server := range s.listeners {
		server.tickIfDue(s.now)
	}
	s.phase = runningClients
	for _, c := range s.clients {
		c.tickIfDue(s.now)
	}
	for _, c := range s.clients {
		c.drawIfDue(s.now)
	}
}

func (s *Sim) anyRuns() bool { return slices.ContainsFunc(s.listeners, listener.runs) }

// fail fails the step, unless it has failed already.
func (s *Sim) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

// describe adds to an error the seed, who met it, and the tick of a server. That is the first server if it is nil.
func (s *Sim) describe(server *tickwire.Server, who string, err error) error {
	return fmt.Errorf("simtest: seed %d, tick %d: %s: %w", s.seed, cmp.Or(server, s.Server()).World().Tick(), who, err)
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

// ErrImpatient matches the error from [Sim.Await] when its condition is still false after [Patience].
var ErrImpatient = errors.New("still waiting")

// Await steps until done reports true, for at most [Patience]. The error matches [ErrImpatient], or comes from
// [Sim.Step].
func (s *Sim) Await(done func() bool) error {
	for end := s.now.Add(Patience); !done(); {
		if s.now.After(end) {
			return s.describe(nil, "Await", fmt.Errorf("%w after %v", ErrImpatient, Patience))
		}
		if err := s.Step(); err != nil {
			return err
		}
	}
	return nil
}

// Converge steps until every client is connected and holds exactly its view of the server's world, for at most
// [Patience]. If they still differ then, it returns the first difference. The game must have stopped changing the
// entities in view. A client whose connection ends meanwhile is a failure, unless it was closed.
func (s *Sim) Converge() error {
	expected := s.Clients()
	for end := s.now.Add(Patience); ; {
		if err := s.Step(); err != nil {
			return err
		}
		for _, c := range expected {
			if c.err != nil && !errors.Is(c.err, tickwire.ErrClosed) {
				return c.describe(c.err)
			}
		}
		if err := s.Compare(); err == nil || s.now.After(end) {
			return err
		}
	}
}

// Compare returns the first difference, right now, between a client's world and its view of the server's. A difference
// matches [replication.ErrDiffers], and a client with no session or no state yet matches [netchan.ErrNotConnected].
func (s *Sim) Compare() error {
	for _, c := range s.clients {
		session := c.Session()
		if session == nil || c.Replica().Tick() == 0 {
			return c.describe(netchan.ErrNotConnected)
		}
		if err := session.Compare(c.Client); err != nil {
			return c.describe(err)
		}
	}
	return nil
}
