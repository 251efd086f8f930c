package lobby

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const roomSize = 8

// plainRooms keeps rooms of roomSize in a map. Nobody comes to them, and no reservation lapses.
type plainRooms struct {
	mu       sync.Mutex
	rooms    map[string]*Room
	limit    int
	draining bool
}

func (p *plainRooms) Status() RoomsStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := RoomsStatus{Load: float64(len(p.rooms)) / float64(p.limit)}
	for _, room := range p.rooms {
		status.Players += roomSize - room.Free
		status.Open = append(status.Open, *room)
	}
	status.CanCreate, status.Draining = len(p.rooms) < p.limit, p.draining
	return status
}

func (p *plainRooms) Reserve(name string, seats int, _ time.Duration) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rooms[name].Free < seats {
		return nil, errors.New("full")
	}
	p.rooms[name].Free -= seats
	tokens := make([]string, seats)
	for i := range tokens {
		tokens[i] = rand.Text()
	}
	return tokens, nil
}

func (p *plainRooms) Create(tags map[string]string, seats int, hold time.Duration) (string, []string, error) {
	if seats > roomSize {
		return "", nil, errors.New("no room is that large")
	}
	name := p.add(tags, roomSize)
	tokens, err := p.Reserve(name, seats, hold)
	return name, tokens, err
}

func (p *plainRooms) add(tags map[string]string, free int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := fmt.Sprint("room", len(p.rooms))
	p.rooms[name] = &Room{name, tags, free}
	return name
}

func (p *plainRooms) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.rooms)
}

func (p *plainRooms) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draining = true
}

type offering struct {
	*Host
	*plainRooms
	key  netchan.PublicKey
	kill func()
}

// offer starts a host of the game "arena", with room for 1,000 rooms.
func (n *internet) offer(sock socket.Socket, cfg HostConfig) offering {
	if cfg.Lobbies == nil {
		cfg.Lobbies = []string{lobbyAddr}
	}
	server := tickwire.ServerConfig{Socket: sock, Logger: slog.New(slog.DiscardHandler)}
	host, err := NewHost(n.t.Context(), &server, cfg)
	require.NoError(n.t, err)
	key, rooms := newKey(n.t), &plainRooms{rooms: map[string]*Room{}, limit: 1000}
	background(n.t, func(ctx context.Context) error { return host.OfferRooms(ctx, "arena", key, rooms) })
	kill := background(n.t, func(ctx context.Context) error {
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			_, _, _ = server.Socket.Receive(time.Now())
		}
		return nil
	})
	time.Sleep(time.Second)
	return offering{host, rooms, key.Public(), kill}
}

// offerAt starts a host at a public address of its own.
func (n *internet) offerAt(i int, lobbies ...string) offering {
	return n.offer(n.listen(fmt.Sprintf("198.51.100.%d:27015", 100+i)), HostConfig{Lobbies: lobbies})
}

// find calls JoinOrCreate for the game "arena", and closes the route.
func (n *internet) find(sock socket.Socket, request Request, lobbies ...string) (*Route, error) {
	cfg := n.config(sock)
	if len(lobbies) > 0 {
		cfg.Lobbies = lobbies
	}
	request.Game = "arena"
	route, err := JoinOrCreate(n.t.Context(), cfg, request)
	if err == nil {
		err = route.Socket.Close()
	}
	return route, err
}

// home returns a socket of the ith player, who has an address of its own.
func (n *internet) home(i int) socket.Socket {
	return n.listen(fmt.Sprintf("203.0.%d.%d:0", 100+i/250, 1+i%250))
}

func (n *internet) mustFind(request Request) *Route {
	route, err := n.find(n.home(0), request)
	require.NoError(n.t, err)
	return route
}

// race makes some calls at once, and returns the routes and the errors that they give.
func race(calls int, call func(i int) (*Route, error)) ([]*Route, error) {
	routes, errs := make([]*Route, calls), make([]error, calls)
	var running sync.WaitGroup
	for i := range calls {
		running.Go(func() { routes[i], errs[i] = call(i) })
	}
	running.Wait()
	return slices.DeleteFunc(routes, func(r *Route) bool { return r == nil }), errors.Join(errs...)
}

// seatsByRoom counts the seats that players were told of, in rising order.
func seatsByRoom(routes []*Route) []int {
	seats := map[string]int{}
	for _, route := range routes {
		seats[route.Game.Key.String()+route.Room] += 1 + len(route.Invitations())
	}
	return slices.Sorted(maps.Values(seats))
}

// mesh is a cluster in memory.
type mesh struct {
	mu      sync.Mutex
	inboxes map[string][][]byte
}

type meshNode struct {
	*mesh
	name string
}

// startNodes starts a lobby of three nodes.
func (n *internet) startNodes() (addrs []string, kill []func()) {
	m := &mesh{inboxes: map[string][][]byte{"0": nil, "1": nil, "2": nil}}
	for i := range 3 {
		addrs = append(addrs, fmt.Sprintf("198.51.100.%d:27010", 10+i))
		kill = append(kill, n.startLobby(addrs[i], ServerConfig{Cluster: meshNode{m, fmt.Sprint(i)}}))
	}
	return addrs, kill
}

func (m meshNode) Node() string                           { return m.name }
func (m meshNode) Put(_ netchan.PublicKey, record []byte) { m.Send(everyNode, record) }

func (m meshNode) Send(node string, message []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range m.inboxes {
		if name != m.name && allows(node, name) {
			m.inboxes[name] = append(m.inboxes[name], message)
		}
	}
}

func (m meshNode) Receive() [][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	inbox := m.inboxes[m.name]
	m.inboxes[m.name] = nil
	return inbox
}
