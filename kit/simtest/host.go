package simtest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
)

// A Host is one of a sim's hosts of rooms. The sim ticks it at the highest of its rooms' tick rates.
type Host struct {
	*rooms.Host

	sim     *Sim
	name    string
	cfg     rooms.Config
	process *process
	// open has the rooms whose server has been made and has yet to close.
	open   []*rooms.Room
	closed bool
}

// AddHost adds a host of rooms to the network. Its cfg.Server is as [Config.Server], and reaches each room through
// cfg.Open, which may make servers of any build. A room that fails, or can't be opened, is an error that the host survives.
func (s *Sim) AddHost(cfg rooms.Config) (*Host, error) {
	h := &Host{sim: s, name: fmt.Sprintf("host%d", len(s.listeners)-len(s.servers)+1), cfg: cfg}
	h.cfg.Server = s.simulated(cfg.Server, s.entropy.Uint64())
	if err := h.start(netip.AddrPort{}); err != nil {
		return nil, err
	}
	s.listeners = append(s.listeners, h)
	return h, nil
}

// start runs a new process at an address, or at a free one if that is zero.
func (h *Host) start(addr netip.AddrPort) error {
	sock, err := h.sim.network.Listen(addr)
	if err != nil {
		return err
	}
	p, cfg := newProcess(sock), h.cfg
	cfg.Server.Socket = p.port
	if cfg.Open != nil { // otherwise rooms.New reports it
		cfg.Open = h.openRoom
	}
	host, err := rooms.New(cfg)
	if err != nil {
		return errors.Join(err, sock.Close())
	}
	host.OnOpen(func(room *rooms.Room) { h.open = append(h.open, room) })
	p.ticks = p.startLoop(h.sim.now, h.sim.Server().TickRate())
	h.Host, h.process, h.open, h.closed = host, p, nil, false
	return nil
}

// openRoom calls the game's Open, and has the room's errors reported.
func (h *Host) openRoom(ctx context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	report := cfg.OnError
	if report == nil {
		report = func(err error) { h.sim.fail(h.sim.describe(room.Server(), h.name+"/"+room.Name(), err)) }
	}
	room.OnClose(func(err error) {
		h.open = slices.DeleteFunc(h.open, func(other *rooms.Room) bool { return other == room })
		if err != nil {
			report(err)
		}
	})
	cfg.OnError = report
	return h.cfg.Open(ctx, room, cfg)
}

// Join adds a client of this host, as [Sim.Join] does of the first server. cfg.Addr names
// the room as a redirect does, such as "/castle" or "/castle?seat=TOKEN". It is empty for the default room.
func (h *Host) Join(cfg tickwire.ClientConfig) (*Client, error) {
	server, room, seat := tickwire.SplitAddr(cfg.Addr)
	if server != "" && server != h.Addr().String() {
		return nil, fmt.Errorf(`simtest: the address is %q; want a room of the host, such as "/castle"`, cfg.Addr)
	}
	cfg.Addr = tickwire.JoinAddr(h.Addr().String(), room, seat)
	return h.sim.join(h, cfg)
}

// Freeze is [Server.Freeze] for the host and all its rooms.
func (h *Host) Freeze(d time.Duration) { h.process.frozenUntil = h.sim.now.Add(d) }

// Restart is [Server.Restart] for a host. No close hooks run, and the new host has no rooms and no OnOpen hooks.
func (h *Host) Restart() error {
	if h.sim.phase != betweenSteps {
		return errRestartInStep
	}
	addr := h.Addr()
	if err := h.process.port.Close(); err != nil {
		return err
	}
	return h.start(addr)
}

// Room returns the room in which the client has its [Client.Session], or nil.
func (c *Client) Room() *rooms.Room {
	if h, ok := c.server.(*Host); ok {
		for _, room := range h.open {
			if c.sessionAt(room.Server()) != nil {
				return room
			}
		}
	}
	return nil
}

func (h *Host) tickIfDue(now time.Time) {
	if !h.process.takeTurn(&h.process.ticks, now) {
		return
	}
	err := h.Tick(now)
	h.closed = errors.Is(err, tickwire.ErrClosed)
	if err != nil && (!h.closed || !h.sim.anyRuns()) {
		h.sim.fail(h.sim.describe(nil, h.name, err))
	}
	rate := 0
	for _, room := range h.open {
		rate = max(rate, room.Server().TickRate())
	}
	if rate > 0 {
		h.process.ticks = h.process.startLoop(now, rate)
	}
}

func (h *Host) nextDue(limit time.Time) time.Time { return h.process.nextDue(limit) }

func (h *Host) runs() bool { return !h.closed }

func (h *Host) serverOf(c *Client) *tickwire.Server {
	if room := c.Room(); room != nil {
		return room.Server()
	}
	return nil
}

// tickRateOf goes by what the client was told, since each room has its own rate.
func (h *Host) tickRateOf(c *Client) int { return c.TickRate() }
