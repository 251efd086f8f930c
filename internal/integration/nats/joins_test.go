package nats_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/natscluster"
	"github.com/tickwire/tickwire/kit/lobby/roomhost"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

var joins = flag.Int("joins", 120, "how many players race in TestRacingJoinsSurviveANodeAndAHost")

const roomSize = 8

// A machine runs a lobby node or a host, on a real UDP socket.
type machine struct {
	socket.Socket
	ctx  context.Context
	stop context.CancelFunc
}

func newMachine(t *testing.T) *machine {
	sock, err := socket.Listen("127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	return &machine{sock, ctx, stop}
}

// kill closes the socket first, so that nobody is told.
func (m *machine) kill() {
	_ = m.Close()
	m.stop()
}

// A census counts players from the games' hooks and from the clients, and never asks a host about its seats.
type census struct {
	mu sync.Mutex
	// sessions has the names of the players in each room, and fullest is the most that any room has had.
	sessions map[place]map[string]bool
	fullest  int
	// playing is where each player's client is connected.
	playing map[string]place
	// attempts counts the clients that were made, and entries those that got in.
	attempts, entries int
	// refusals are of clients that came with a seat, and were told that there was none.
	refusals []error
}

type place struct {
	host netip.AddrPort
	room string
}

func (c *census) with(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *census) open(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	cfg.Net.MaxPeers = 100 * roomSize // or the server's own limit would hide an overbooked room
	srv, err := tickwire.NewServer(cfg)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	c.with(func() { c.sessions[place{room.Host().Addr(), room.Name()}] = names })
	srv.OnJoin(func(s *tickwire.Session) {
		c.with(func() {
			names[s.Name()] = true
			c.fullest = max(c.fullest, len(names))
		})
	})
	srv.OnLeave(func(s *tickwire.Session, _ error) { c.with(func() { delete(names, s.Name()) }) })
	return srv, nil
}

func (c *census) newClient(cfg tickwire.ClientConfig) (*tickwire.Client, error) {
	client, err := tickwire.NewClient(cfg)
	if err != nil {
		return nil, err
	}
	c.with(func() { c.attempts++ })
	client.OnDisconnect(func(reason error) {
		if errors.Is(reason, netchan.ErrServerFull) || errors.Is(reason, rooms.ErrNoSeat) {
			c.with(func() { c.refusals = append(c.refusals, reason) })
		}
	})
	return client, nil
}

// play enters a game, and another whenever that one is lost. Every call of Enter must succeed.
func (c *census) play(ctx context.Context, name string, lobbies []string) error {
	config := tickwire.ClientConfig{Net: netchan.ClientConfig{Name: name, ConnectTimeout: 4 * time.Second, Timeout: 4 * time.Second}}
	for {
		client, route, err := lobby.Enter(ctx, lobby.Config{Lobbies: lobbies}, lobby.Request{Game: "arena"}, config, c.newClient)
		if err != nil {
			return err
		}
		c.with(func() { c.playing[name], c.entries = place{route.Addr, route.Room}, c.entries+1 })
		_ = client.Run(ctx)
		c.with(func() { delete(c.playing, name) })
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// settled counts the players who are in a game by both their client's and that game's account, and the rooms that they are in.
func (c *census) settled(dead netip.AddrPort) (players, roomCount int) {
	used := map[place]bool{}
	c.with(func() {
		for name, at := range c.playing {
			if at.host != dead && c.sessions[at][name] {
				players, used[at] = players+1, true
			}
		}
	})
	return players, len(used)
}

func TestRacingJoinsSurviveANodeAndAHost(t *testing.T) {
	t.Parallel()
	servers := startNATSCluster(t)
	var (
		running  sync.WaitGroup
		nodes    []*machine
		clusters []*natscluster.Cluster
		addrs    []string
	)
	for i := range 3 {
		nodes, clusters = append(nodes, newMachine(t)), append(clusters, connect(t, servers[i].ClientURL()))
		addrs = append(addrs, nodes[i].LocalAddr().String())
	}
	t.Cleanup(running.Wait)
	// The nodes share one process with all the clients, and on a busy machine wait seconds for their turn among
	// 1,000 of them. So the full size has the lobby's default of 5 s, and only a small run is hurried.
	beat := min(max(time.Duration(*joins)*5*time.Millisecond, 2*time.Second), 5*time.Second)
	for i, m := range nodes {
		node, err := lobby.NewServer(lobby.ServerConfig{Socket: m, Cluster: clusters[i], Heartbeat: beat})
		require.NoError(t, err)
		running.Go(func() { _ = node.Run(m.ctx) }) // the one that is killed fails
	}
	startingAt := func(i int) []string { return slices.Concat(addrs[i%3:], addrs[:i%3]) }

	count := &census{sessions: map[place]map[string]bool{}, playing: map[string]place{}}
	var hosts []*machine
	for i := range 3 {
		m := newMachine(t)
		host, err := roomhost.New(t.Context(), roomhost.Config{
			Game: "arena", Lobby: lobby.HostConfig{Lobbies: startingAt(i)},
			Rooms: rooms.Config{
				Server: tickwire.ServerConfig{Socket: m, TickRate: 5, Logger: slog.New(slog.DiscardHandler)},
				Seats:  roomSize, Open: count.open,
			},
		})
		require.NoError(t, err)
		hosts = append(hosts, m)
		running.Go(func() { _ = host.Run(m.ctx) }) // the one that is killed fails
		require.Eventually(t, func() bool { _, err := host.Listed(); return err == nil }, patience, step)
	}

	// Half start at once, and half at the moment of the kill, so that it meets joins at every stage.
	var failed atomic.Bool
	start := func(from, to int) {
		for i := from; i < to; i++ {
			running.Go(func() {
				err := count.play(t.Context(), fmt.Sprint("player", i), startingAt(i))
				if t.Context().Err() == nil && !assert.NoError(t, err) {
					failed.Store(true)
				}
			})
		}
	}
	began := time.Now()
	start(0, *joins/2)

	// The victims are the host of the first player who gets in, and the node of another host.
	var dead netip.AddrPort
	require.Eventually(t, func() bool {
		count.with(func() {
			for _, at := range count.playing {
				dead = at.host
			}
		})
		return dead.IsValid()
	}, patience, time.Millisecond)
	victim := slices.IndexFunc(hosts, func(m *machine) bool { return m.LocalAddr() == dead })
	hosts[victim].kill()
	nodes[(victim+1)%3].kill()
	require.NoError(t, clusters[(victim+1)%3].Close())
	start(*joins/2, *joins)

	var players, roomCount int
	require.Eventually(t, func() bool {
		players, roomCount = count.settled(dead)
		return players == *joins || failed.Load()
	}, 2*patience, 10*step)
	count.mu.Lock()
	defer count.mu.Unlock()
	t.Logf("%d players are in %d rooms after %v; %d clients were made, and %d got in",
		players, roomCount, time.Since(began).Round(step), count.attempts, count.entries)
	assert.Equal(t, *joins, players)
	assert.Equal(t, roomSize, count.fullest)
	assert.Empty(t, count.refusals)
	assert.Less(t, roomCount, 2**joins/roomSize, "racing joins fill rooms")
}
