package simtest

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
)

// A Server is one of a sim's servers. The sim ticks it at its own tick rate.
type Server struct {
	*tickwire.Server

	sim     *Sim
	name    string
	cfg     tickwire.ServerConfig
	process *process
	closed  bool
}

// Servers returns the server that [New] made, and then those of [Sim.AddServer].
func (s *Sim) Servers() []*Server { return slices.Clone(s.servers) }

// AddServer adds a server of the same game to the network. Its configuration is as [Config.Server].
func (s *Sim) AddServer(cfg tickwire.ServerConfig) (*Server, error) {
	return s.addServer(fmt.Sprintf("server%d", len(s.servers)+1), cfg, s.entropy.Uint64())
}

func (s *Sim) addServer(name string, cfg tickwire.ServerConfig, linkSeed uint64) (*Server, error) {
	server := &Server{sim: s, name: name}
	cfg = s.simulated(cfg, linkSeed)
	if cfg.OnError == nil {
		cfg.OnError = server.fail
	}
	server.cfg = cfg
	if err := server.start(netip.AddrPort{}); err != nil {
		return nil, err
	}
	s.servers, s.listeners = append(s.servers, server), append(s.listeners, server)
	return server, nil
}

// simulated returns a server's configuration with the sim's randomness and audit.
func (s *Sim) simulated(cfg tickwire.ServerConfig, linkSeed uint64) tickwire.ServerConfig {
	cfg.Net.Rand, cfg.Replication.Audit, cfg.LinkSeed = s.entropy, s.audit, linkSeed
	// Workers would race for the simulated link's dice.
	cfg.Replication.Workers = 1
	return cfg
}

// start runs a new process at an address, or at a free one if that is zero.
func (s *Server) start(addr netip.AddrPort) error {
	sock, err := s.sim.network.Listen(addr)
	if err != nil {
		return err
	}
	p, cfg := newProcess(sock), s.cfg
	cfg.Socket = p.port
	server, err := tickwire.NewServer(cfg, s.sim.register...)
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	p.ticks = p.startLoop(s.sim.now, server.TickRate())
	s.Server, s.process, s.closed = server, p, false
	return nil
}

// Freeze makes the server miss every tick for the next d of simulated time, as in a hitch. What is sent
// to it meanwhile waits in its socket, and the missed ticks are not made up. Freeze(0) ends a freeze.
func (s *Server) Freeze(d time.Duration) { s.process.frozenUntil = s.sim.now.Add(d) }

// SetSpeed makes the server tick at a multiple of the rate that it announces: 0.5 is an
// overloaded server that manages half of its ticks. The speed may be from 0.001 to 100.
func (s *Server) SetSpeed(speed float64) error { return s.process.setSpeed(s.sim.now, speed) }

// Restart ends the server as a crash does, with no goodbye and no leave hooks, and starts another with the same address
// and configuration. The new server has an empty world, so set the game up again. It runs at full speed.
//
// For a clean shutdown, call Close first. For an outage, call [Server.Freeze] and play for a while first. Restart may
// not be called from inside a step.
func (s *Server) Restart() error {
	if s.sim.phase != betweenSteps {
		return errRestartInStep
	}
	addr := s.Addr()
	if err := s.process.port.Close(); err != nil {
		return err
	}
	return s.start(addr)
}

func (s *Server) tickIfDue(now time.Time) {
	if !s.process.takeTurn(&s.process.ticks, now) {
		return
	}
	err := s.Tick(now)
	s.closed = errors.Is(err, tickwire.ErrClosed)
	if err != nil && (!s.closed || !s.sim.anyRuns()) {
		s.fail(err)
	}
}

func (s *Server) fail(err error) { s.sim.fail(s.sim.describe(s.Server, s.name, err)) }

func (s *Server) nextDue(limit time.Time) time.Time { return s.process.nextDue(limit) }

func (s *Server) runs() bool { return !s.closed }

func (s *Server) serverOf(*Client) *tickwire.Server { return s.Server }

func (s *Server) tickRateOf(*Client) int { return s.TickRate() }
