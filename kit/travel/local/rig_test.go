package local_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/ledger"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	hostAddr = "192.0.2.1:27015" // on an in-memory network
	interval = time.Second / 30
	lifetime = 20 * time.Second
)

var quiet = slog.New(slog.DiscardHandler)

// The tests' game has heroes that carry numbered items.

type hero struct {
	Name    string
	ReadyAt ecs.Tick `save:"deadline"`
}

type item struct{ ID int }

func carried(w *ecs.World, e ecs.Entity) (ids []int) {
	for child := range w.Children(e) {
		if it := ecs.StoreOf[item](w).Get(child); it != nil {
			ids = append(ids, it.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// A rig is a host and its clients on an in-memory network. A ledger checks each character that enters a room.
type rig struct {
	t       *testing.T
	seed    uint64
	network socket.Network
	now     time.Time
	host    *rooms.Host
	hub     *local.Hub
	rooms   map[string]*room // the latest of each name
	players []*player
	ledger  ledger.Ledger
	// opened, joined and minted count rooms, clients and items.
	opened, joined, minted int
	// gone has the items of each character that has left the game, because its player quit or was lost on a trip.
	gone map[string][]int
	// setup runs for each room before it joins the hub, and may refuse to open it.
	setup func(*room, *local.Config) error
	link  link.Conditions
}

type room struct {
	*rooms.Room
	rig     *rig
	server  *tickwire.Server
	service *local.Service
	place   string
	gates   []string
	// doomed has the next tick panic, and skip leaves the room out of the hub.
	doomed, skip, closed bool
}

type player struct {
	*tickwire.Client
	rig    *rig
	name   string
	err    error
	ends   []error
	frozen bool
}

func newRig(t *testing.T, seed uint64, cfg rooms.Config) *rig {
	g := &rig{
		t: t, seed: seed, now: time.Unix(1e9, 0), rooms: map[string]*room{}, gone: map[string][]int{},
		link: link.Conditions{Lag: 100 * time.Millisecond},
	}
	cfg.Open = g.open
	cfg.Server.Socket, cfg.Server.Logger, cfg.Server.Net.Rand = g.listen(hostAddr), quiet, rand.NewChaCha8([32]byte{byte(seed)})
	cfg.Server.Net.Timeout = 10 * time.Second
	var err error
	g.host, err = rooms.New(cfg)
	require.NoError(t, err)
	g.hub = local.NewHub(g.host)
	t.Cleanup(func() { require.NoError(t, g.host.Close("the test is over")) })
	return g
}

func (g *rig) listen(addr string) socket.Socket {
	sock, err := g.network.Listen(netip.MustParseAddrPort(addr))
	require.NoError(g.t, err)
	return sock
}

// open makes a game that was written for one server: its join hook gives every session a new hero.
func (g *rig) open(_ context.Context, hosted *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	srv, err := tickwire.NewServer(cfg)
	require.NoError(g.t, err)
	w := srv.World()
	require.NoError(g.t, cmp.Or(ecs.Register[hero](w, "Hero", ecs.TypeOptions{Save: true}), ecs.Register[item](w, "Item", ecs.TypeOptions{Save: true})))
	g.opened++
	r := &room{Room: hosted, rig: g, server: srv, place: fmt.Sprint(hosted.Name(), g.opened)}
	heroes := ecs.StoreOf[hero](w)
	enter := func(e ecs.Entity, how ledger.How) {
		// The host recovers from a panic, but not from this.
		if err := g.ledger.Enter(heroes.Get(e).Name, r.place, how, carried(w, e)); err != nil {
			g.t.Errorf("seed %d: %v", g.seed, err)
		}
	}
	retire := func(e ecs.Entity) {
		if h := heroes.Get(e); h != nil && h.Name != "" {
			if _, twice := g.gone[h.Name]; twice {
				g.t.Errorf("seed %d: %s has left the game twice", g.seed, h.Name)
			}
			g.gone[h.Name] = carried(w, e)
		}
		w.Delete(e)
	}
	w.Observe(ecs.Hooks{Deleting: func(e ecs.Entity) {
		if h := heroes.Get(e); h != nil && h.Name != "" {
			g.ledger.Exit(h.Name, r.place, g.ledger.Items(h.Name))
		}
	}})
	travelConfig := local.Config{
		Logger: quiet,
		Travel: travel.Config{
			TicketLifetime: lifetime,
			OnArrive: func(_ *tickwire.Session, e ecs.Entity, gate string) {
				enter(e, ledger.Arrive)
				r.gates = append(r.gates, gate)
				r.give(e) // a welcome, which must not be lost if the traveller goes back
			},
			OnReturn: func(_ *tickwire.Session, e ecs.Entity) { enter(e, ledger.Return) },
		},
		OnAbandon: func(e ecs.Entity) { enter(e, ledger.Return); retire(e) },
	}
	if g.setup != nil {
		if err := g.setup(r, &travelConfig); err != nil {
			return srv, err
		}
	}
	if !r.skip {
		r.service, err = g.hub.Join(hosted, srv, travelConfig)
		require.NoError(g.t, err)
	}
	srv.OnJoin(func(s *tickwire.Session) {
		e := w.Spawn()
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
		heroes.Set(e, hero{})
		s.Attach(e)
		if !travel.IsTicket(s.Token()) {
			g.joined++
			heroes.Set(e, hero{Name: fmt.Sprint(s.Name(), "#", g.joined)})
			enter(e, ledger.Login)
		}
	})
	srv.OnLeave(func(s *tickwire.Session, _ error) { retire(s.Entity()) })
	require.NoError(g.t, w.AddSystem(ecs.System{Name: "doom", After: []string{local.SystemName}, Run: func(*ecs.World) {
		if r.doomed {
			panic("doomed")
		}
	}}))
	hosted.OnClose(func(error) { r.closed = true })
	g.rooms[hosted.Name()] = r
	return srv, nil
}

func (r *room) give(to ecs.Entity) {
	w := r.server.World()
	r.rig.minted++
	e := w.Spawn()
	ecs.StoreOf[item](w).Set(e, item{r.rig.minted})
	require.NoError(r.rig.t, w.SetParent(e, to))
	r.rig.ledger.Change(ecs.StoreOf[hero](w).Get(to).Name, r.place, carried(w, to))
}

func (g *rig) heroes() (count int) {
	for _, r := range g.rooms {
		if !r.closed {
			count += ecs.StoreOf[hero](r.server.World()).Len()
		}
	}
	return count
}

func (g *rig) step() {
	g.now = g.now.Add(interval)
	require.NoError(g.t, g.host.Tick(g.now))
	for _, p := range g.players {
		if p.err == nil && !p.frozen {
			p.err = p.Tick(g.now)
		}
	}
}

func (g *rig) pass(d time.Duration) {
	for range d / interval {
		g.step()
	}
}

func (g *rig) until(what string, done func() bool) {
	g.t.Helper()
	for end := g.now.Add(time.Minute); !done(); g.step() {
		require.True(g.t, g.now.Before(end), "seed %d: waiting for %s", g.seed, what)
	}
}

func (g *rig) dial(addr string, token []byte) *player {
	p := &player{rig: g, name: fmt.Sprint("p", len(g.players))}
	var err error
	p.Client, err = tickwire.NewClient(tickwire.ClientConfig{
		Addr: hostAddr + addr, Token: token, Logger: quiet, Link: g.link, LinkSeed: g.seed<<32 + uint64(len(g.players))<<16,
		Net:        netchan.ClientConfig{Name: p.name, Rand: rand.NewChaCha8([32]byte{byte(g.seed), byte(len(g.players)), byte(len(g.players) >> 8), 1})},
		OpenSocket: func(netip.AddrPort) (socket.Socket, error) { return g.listen("127.0.0.1:0"), nil },
	})
	require.NoError(g.t, err)
	p.OnDisconnect(func(reason error) { p.ends = append(p.ends, reason) })
	g.players = append(g.players, p)
	return p
}

// enter adds a client whose hero has one item.
func (g *rig) enter(addr string) *player {
	p := g.dial(addr, nil)
	g.until("the client to play", p.plays)
	p.room().give(p.session().Entity())
	return p
}

// locate returns the session that a client plays in, or nil.
func (p *player) locate() (*room, *tickwire.Session) {
	for _, r := range p.rig.rooms {
		s := r.server.Session(p.ID())
		if s != nil && s.Addr() == p.Transport().LocalAddr() && p.err == nil && p.Connected() && !r.closed {
			return r, s
		}
	}
	return nil, nil
}

func (p *player) room() *room                { r, _ := p.locate(); return r }
func (p *player) session() *tickwire.Session { _, s := p.locate(); return s }

func (p *player) plays() bool {
	return p.session() != nil && !p.session().Entity().IsZero() && !p.Entity().IsZero()
}

func (p *player) playsIn(name string) func() bool {
	return func() bool { return p.plays() && p.room().Name() == name }
}

func (p *player) hero() *hero {
	return ecs.StoreOf[hero](p.room().server.World()).Mut(p.session().Entity())
}

func (p *player) items() []int { return carried(p.room().server.World(), p.session().Entity()) }

// An outcome is what a trip's done has been told.
type outcome struct {
	calls int
	err   error
}

func (o *outcome) isKnown() bool { return o.calls > 0 }

func (p *player) travel(to travel.Destination) *outcome {
	o := &outcome{}
	p.room().service.Travel(p.session(), to, func(err error) {
		o.calls++
		o.err = err
		if o.calls > 1 {
			p.rig.t.Error("done was called twice")
		}
	})
	return o
}

// keepTickets has a client stop when it is sent on a trip, and returns the two addresses and tickets that it was given.
func (p *player) keepTickets(to travel.Destination) (trip *outcome, out, back tickwire.Destination) {
	p.OnRedirect(func(to *tickwire.Destination) error {
		if t, _ := ticket.Parse(to.Token); t.IsReturn() {
			back = *to
			return p.Close()
		}
		out = *to
		return errClosedForRepairs
	})
	trip = p.travel(to)
	p.rig.until("the tickets", func() bool { return back.Token != nil })
	return trip, out, back
}
