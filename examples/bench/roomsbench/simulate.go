package roomsbench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	warmUpTicks = 90
	// joinsPerTick is within what a transport's handshake takes in one tick.
	joinsPerTick = 60
	// settleTicks is how long the clients get to equal their rooms once everything stands still.
	settleTicks = 10 * tickRate
)

type simulation struct {
	Options
	game    game
	network socket.Network
	host    *rooms.Host
	clients []*tickwire.Client
	dice    *rand.Rand
	now     time.Time
}

// Simulate measures the host on one goroutine. The clients tick in between, and are not timed.
func Simulate(ctx context.Context, o Options) (*Result, error) {
	s := &simulation{Options: o, dice: rand.New(rand.NewPCG(2, 2)), now: time.Now()}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	var times []time.Duration
	for range warmUpTicks + o.Ticks {
		took, err := s.tick(ctx)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	times = slices.Sorted(slices.Values(times[warmUpTicks:]))
	r := o.result(times[len(times)/2].Seconds() * 1000)
	if err := s.verify(ctx); err != nil {
		return nil, err
	}
	r.VerifiedClients = len(s.clients)

	for _, client := range s.clients {
		// Its socket would keep the room's goodbyes, which would then count against what the host frees.
		if err := client.Close(); err != nil {
			return nil, err
		}
	}
	s.clients = nil
	with := liveHeap()
	err := s.host.Close("")
	s.host = nil
	r.BytesPerRoom = (with - liveHeap()) / o.Rooms
	runtime.KeepAlive(s)
	return r, err
}

// start opens the host, and has the clients make its rooms.
func (s *simulation) start(ctx context.Context) error {
	schema, err := replication.NewSchema(Register)
	if err != nil {
		return err
	}
	listen := func(netip.AddrPort) (socket.Socket, error) { return s.network.Listen(netip.AddrPort{}) }
	sock, err := listen(netip.AddrPort{})
	if err != nil {
		return err
	}
	s.host, err = rooms.New(s.config(&s.game, tickwire.ServerConfig{Socket: sock}))
	for i := 0; i < s.Rooms*s.Clients && err == nil; i++ {
		err = s.connect(tickwire.ClientConfig{Addr: tickwire.JoinAddr(s.host.Addr().String(), s.roomOf(i), ""), OpenSocket: listen, Schema: schema})
		if err == nil && i%joinsPerTick == 0 {
			_, err = s.tick(ctx)
		}
	}
	return err
}

func (s *simulation) connect(cfg tickwire.ClientConfig) error {
	client, err := tickwire.NewClient(cfg)
	if err != nil {
		return err
	}
	s.clients = append(s.clients, client)
	return addWalking(client.World())
}

// tick returns the time that the host took.
func (s *simulation) tick(ctx context.Context) (time.Duration, error) {
	s.now = s.now.Add(time.Second / tickRate)
	start := time.Now()
	err := s.host.Tick(s.now)
	took := time.Since(start)
	for _, client := range s.clients {
		if s.game.over.Load() {
			predict.ClearInputs(client.World())
		} else {
			err = errors.Join(err, wander(client.World(), s.dice))
		}
		err = errors.Join(err, client.Tick(s.now))
	}
	return took, errors.Join(err, ctx.Err())
}

// verify holds everything still until each client equals its room.
func (s *simulation) verify(ctx context.Context) error {
	s.game.over.Store(true)
	for verified, waited := 0, 0; verified < len(s.clients); {
		difference := rooms.ErrNoRoom
		if room := s.host.Room(s.roomOf(verified)); room != nil {
			difference = compare(room.Server(), s.clients[verified])
		}
		if difference == nil {
			verified++
			continue
		}
		waited++
		if waited > settleTicks {
			return fmt.Errorf("client %d: %w", verified+1, difference)
		}
		if _, err := s.tick(ctx); err != nil {
			return err
		}
	}
	return nil
}
