package rooms_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// These test Run, in synctest bubbles, where a tick takes no time unless it sleeps.

// start runs the host until the test ends, or the result is called.
func (g *rig) start() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- g.host.Run(ctx) }()
	g.live = true
	stop = sync.OnceValue(func() error {
		cancel()
		g.until("Run has returned", func() bool { return len(result) > 0 })
		return <-result
	})
	g.t.Cleanup(func() { assert.NoError(g.t, stop()) })
	return stop
}

func (g *rig) create(names ...string) {
	for _, name := range names {
		_, err := g.host.Create(rooms.Spec{Name: name, Keep: true})
		require.NoError(g.t, err)
	}
}

func (g *rig) ticksIn(d time.Duration, room string) uint64 {
	before := g.info(room).Stats.Ticks
	g.run(d)
	return g.info(room).Stats.Ticks - before
}

func eachTick(t *testing.T, system func(*rooms.Room)) func(context.Context, *rooms.Room, tickwire.ServerConfig) (*tickwire.Server, error) {
	return openWith(func(room *rooms.Room, srv *tickwire.Server) {
		assert.NoError(t, srv.World().AddSystem(ecs.System{Name: "test", Run: func(*ecs.World) { system(room) }}))
	})
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func TestTicksAreSpreadOverTheIntervalAndTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var thirds [3]int
		running, most := 0, 0
		g := newRig(t, rooms.Config{Workers: 2, Open: eachTick(t, func(*rooms.Room) {
			mu.Lock()
			thirds[time.Duration(time.Now().UnixNano())%interval*3/interval]++
			running++
			most = max(most, running)
			mu.Unlock()
			time.Sleep(time.Millisecond / 2)
			mu.Lock()
			running--
			mu.Unlock()
		})})
		g.create(numbered("room", 90)...)
		stop := g.start()
		g.run(time.Second)
		assert.InDelta(t, 60, g.ticksIn(2*time.Second, "room89"), 1)
		assert.InDelta(t, 90*30*0.0005/2, g.host.Load().Busy, 0.03)
		require.NoError(t, stop())
		assert.Equal(t, 2, most)
		for _, ticks := range thirds {
			assert.InEpsilon(t, 90*90/3, ticks, 0.15)
		}
	})
}

func TestSlowStuckAndFailingRoomsLeaveTheOthersTicking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var trouble atomic.Bool
		release, closed := make(chan struct{}), make(chan error, 3)
		g := newRig(t, rooms.Config{Workers: 2, StuckTimeout: 8 * time.Second, Open: eachTick(t, func(room *rooms.Room) {
			if !trouble.Load() {
				return
			}
			switch room.Name()[:4] {
			case "slow":
				time.Sleep(100 * time.Millisecond)
			case "stuc":
				<-release
			case "pani":
				panic("boom")
			case "exit":
				runtime.Goexit()
			}
		})})
		g.create(numbered("slow", 30)...)
		g.create("stuck0", "stuck1", "stuck2", "panics", "exits")
		g.host.Room("stuck0").OnClose(func(err error) { closed <- err })
		g.start()
		good, stuck := g.join("good"), g.join("stuck0")
		trouble.Store(true)
		g.run(time.Second)
		assert.InDelta(t, 150, g.ticksIn(5*time.Second, "good"), 1)
		assert.Zero(t, g.info("good").Stats.OverloadedTicks)
		_, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "stuck0"}, Seats: 1})
		require.ErrorIs(t, err, netchan.ErrDraining)
		assert.Nil(t, g.host.Room("panics"))
		assert.Nil(t, g.host.Room("exits"))

		g.run(4 * time.Second)
		require.ErrorIs(t, stuck.err, netchan.ErrReset)
		assert.Len(t, g.host.Rooms(), 31)
		assert.Equal(t, 34, g.host.Load().Rooms, "the stuck ones still hold memory")
		trouble.Store(false)
		again := g.join("stuck0")
		close(release)
		require.ErrorIs(t, <-closed, rooms.ErrStuck)
		g.run(time.Second)
		assert.Equal(t, 32, g.host.Load().Rooms)
		assert.True(t, good.playing() && again.playing())
		assert.EqualValues(t, 5, g.host.Stats().Failed)
	})
}

func TestASlowOpenHoldsUpOnlyItsOwnClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		var late *tickwire.Server
		g := newRig(t, rooms.Config{Workers: 1, StuckTimeout: 6 * time.Second,
			Open: func(ctx context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (srv *tickwire.Server, err error) {
				switch room.Name() {
				case "slow":
					time.Sleep(4 * time.Second)
				case "patient":
					<-ctx.Done()
					return nil, ctx.Err()
				case "deaf":
					<-release
					defer func() { late = srv }()
				}
				return newGame(cfg)
			}})
		stop := g.start()
		slow, deaf := g.connect("slow"), g.connect("deaf")
		g.join("quick")
		assert.InDelta(t, 60, g.ticksIn(2*time.Second, "quick"), 1)
		assert.True(t, g.info("slow").Opening)
		g.await(slow)
		require.NoError(t, slow.err)
		g.await(deaf)
		require.ErrorIs(t, deaf.err, rooms.ErrNoRoom)
		require.ErrorIs(t, deaf.err, rooms.ErrStuck)
		close(release)
		synctest.Wait()
		require.ErrorIs(t, late.Do(t.Context(), func() {}), tickwire.ErrClosed)

		g.create("patient")
		g.step()
		start := time.Now()
		require.NoError(t, stop())
		assert.Less(t, time.Since(start), time.Second)
		require.ErrorIs(t, slow.err, netchan.ErrShutdown)
	})
}

func TestAdmitAndDoWorkInARoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errUnknown := errors.New("unknown account")
		g := newRig(t, rooms.Config{Server: tickwire.ServerConfig{Admit: func(_ context.Context, a *tickwire.Applicant) error {
			time.Sleep(time.Second)
			*tickwire.Data[string](a) = string(a.Token)
			if len(a.Token) != tickwire.MaxToken {
				return errUnknown
			}
			return nil
		}}})
		g.start()
		tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "red", Private: true}, Create: true, Seats: 1})
		require.NoError(t, err)
		require.ErrorIs(t, g.try("red").err, rooms.ErrNoSeat)
		require.ErrorIs(t, g.try("red?seat="+tokens[0]).err, errUnknown)
		p := g.join("red?seat="+tokens[0], func(cfg *tickwire.ClientConfig) { cfg.Token = make([]byte, tickwire.MaxToken) })

		srv := g.host.Room("red").Server()
		require.NoError(t, srv.Do(t.Context(), func() {
			assert.Len(t, *tickwire.Data[string](srv.Session(p.ID())), tickwire.MaxToken)
			assert.NoError(t, srv.Session(p.ID()).Conn().Send(tickwire.FirstRawOpcode, make([]byte, 60_000)))
			assert.NoError(t, srv.Close("the match is over"))
		}))
		received := 0
		p.OnRaw(func(e netchan.Event) { received += len(e.Data) })
		g.until("the client is told", func() bool { return p.err != nil })
		assert.Equal(t, 60_000, received, "Close delivers what was sent, as it does under the server's own Run")
	})
}

// A costlySocket makes sending take time.
type costlySocket struct {
	socket.Socket
	cost *atomic.Int64
}

func (s costlySocket) Send(now time.Time, packets []socket.Packet) error {
	time.Sleep(time.Duration(s.cost.Load()) * time.Duration(len(packets)))
	return s.Socket.Send(now, packets)
}

func TestRoomsShedLoadWhenThePoolIsOverloaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cost atomic.Int64
		g := newRig(t, rooms.Config{Workers: 1, Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			cfg.Socket = costlySocket{cfg.Socket, &cost}
			srv, err := newGame(cfg)
			if err != nil {
				return nil, err
			}
			return srv, srv.World().AddSystem(ecs.System{Name: "stir", Run: func(w *ecs.World) {
				for s := range srv.Sessions() {
					ecs.StoreOf[ecs.Transform](w).Mut(s.Entity()).Pos.X += 0.1
				}
			}})
		}})
		g.start()
		for _, name := range numbered("room", 12) {
			g.join(name)
		}
		cost.Store(int64(4 * time.Millisecond)) // 48 ms for each interval of 33
		g.run(5 * time.Second)
		assert.InDelta(t, 150, g.ticksIn(5*time.Second, "room5"), 5)
		assert.Greater(t, g.info("room5").Stats.UpdateInterval, 1)
		cost.Store(0)
		g.run(10 * time.Second)
		assert.Equal(t, 1, g.info("room5").Stats.UpdateInterval)
	})
}

func TestRacingReservationsAndWalkInsOverbookNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newRig(t, rooms.Config{Workers: 4, Seats: 8})
		g.start()
		for i := range 12 {
			g.connect(fmt.Sprint("room", i%4))
		}
		addrs := make(chan string, 100)
		var parties sync.WaitGroup
		for i := range 16 {
			parties.Go(func() {
				time.Sleep(time.Duration(i) * 5 * time.Millisecond)
				name := fmt.Sprint("room", i%4)
				tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: name}, Create: true, Seats: 3})
				assert.True(t, err == nil || errors.Is(err, netchan.ErrServerFull))
				for _, token := range tokens {
					addrs <- name + "?seat=" + token
				}
			})
		}
		g.run(time.Second)
		parties.Wait()
		close(addrs)
		require.NotEmpty(t, addrs)
		for addr := range addrs {
			g.join(addr)
		}
		for _, room := range g.host.Rooms() {
			assert.Equal(t, room.Taken, room.Stats.Sessions)
			assert.LessOrEqual(t, room.Taken, 8)
		}
	})
}

func TestAFailedSocketEndsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		host, err := rooms.New(rooms.Config{Open: openWith(nil), Server: tickwire.ServerConfig{Socket: sock, Logger: slog.New(slog.DiscardHandler)}})
		require.NoError(t, err)
		room, err := host.Create(rooms.Spec{Name: "red"})
		require.NoError(t, err)
		time.AfterFunc(time.Second, func() { assert.NoError(t, sock.Close()) })
		require.ErrorIs(t, host.Run(t.Context()), net.ErrClosed)
		require.ErrorIs(t, room.Server().Do(t.Context(), func() {}), tickwire.ErrClosed)
	})
}
