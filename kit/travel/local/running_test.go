package local_test

import (
	"context"
	"fmt"
	"net/netip"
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
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A game is what each room of a running host does. Its players start with no items.
type game func(room *rooms.Room, w *ecs.World) travel.Config

// runHost runs a host on its pool of goroutines, with clients of room0, until over is closed. It needs a synctest bubble.
func runHost(t *testing.T, clients int, play game, onJoin func(*ecs.World, *tickwire.Session), over <-chan struct{}) {
	var network socket.Network
	sock, err := network.Listen(netip.MustParseAddrPort(hostAddr))
	require.NoError(t, err)
	var hub *local.Hub
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Socket: sock, Logger: quiet}, Workers: 4,
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			srv, err := tickwire.NewServer(cfg)
			if err != nil {
				return nil, err
			}
			w := srv.World()
			srv.OnJoin(func(s *tickwire.Session) {
				if !travel.IsTicket(s.Token()) {
					e := w.Spawn()
					ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{})
					s.Attach(e)
					onJoin(w, s)
				}
			})
			if _, err := hub.Join(room, srv, local.Config{Travel: play(room, w), Logger: quiet}); err != nil {
				return srv, err
			}
			return srv, ecs.Register[item](w, "Item", ecs.TypeOptions{Save: true})
		},
	})
	require.NoError(t, err)
	hub = local.NewHub(host)

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { assert.NoError(t, host.Run(ctx)) })
	for range clients {
		c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: hostAddr + "/room0", Logger: quiet, OpenSocket: func(netip.AddrPort) (socket.Socket, error) {
			return network.Listen(netip.MustParseAddrPort("127.0.0.1:0"))
		}})
		require.NoError(t, err)
		running.Go(func() {
			if err := c.Run(ctx); ctx.Err() == nil {
				t.Error("a client has stopped:", err)
			}
		})
	}
	select {
	case <-over:
	case <-time.After(time.Minute):
		t.Error("the game did not end")
	}
}

func addItem(w *ecs.World, to ecs.Entity, id int) {
	e := w.Spawn()
	ecs.StoreOf[item](w).Set(e, item{id})
	_ = w.SetParent(e, to) // both are alive
}

// travelSoon gives a character its next item, and sends it on.
func travelSoon(w *ecs.World, s *tickwire.Session, room string, done func(error)) {
	w.StartTimer(ecs.TimerConfig{After: 3, Entity: s.Entity(), Run: func(*ecs.World) {
		addItem(w, s.Entity(), len(carried(w, s.Entity())))
		local.ServiceOf(w).Travel(s, travel.Destination{Addr: "/" + room}, done)
	}})
}

func TestTravelBetweenRoomsThatTickInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const clients = 8
		want := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
		var finished atomic.Int32
		over := make(chan struct{})
		goOn := func(w *ecs.World, s *tickwire.Session) {
			items := carried(w, s.Entity())
			if len(items) < len(want) {
				travelSoon(w, s, fmt.Sprint("room", (len(items)+int(s.ID()))%4), nil)
				return
			}
			assert.Equal(t, want, items)
			if finished.Add(1) == clients {
				close(over)
			}
		}
		runHost(t, clients, func(_ *rooms.Room, w *ecs.World) travel.Config {
			return travel.Config{OnArrive: func(s *tickwire.Session, _ ecs.Entity, _ string) { goOn(w, s) }}
		}, goOn, over)
	})
}

func TestARoomThatWasStuckCannotKeepOrPassOnTheCharacter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		returned, over := make(chan struct{}), make(chan struct{})
		runHost(t, 1, func(_ *rooms.Room, w *ecs.World) travel.Config {
			return travel.Config{
				OnArrive: func(s *tickwire.Session, e ecs.Entity, _ string) {
					defer close(over)
					addItem(w, e, 100)
					select {
					case <-returned:
					case <-time.After(20 * time.Second):
						t.Error("the traveller has not gone back")
					}
					var err error
					local.ServiceOf(w).Travel(s, travel.Destination{Addr: "/room2"}, func(e error) { err = e })
					assert.ErrorIs(t, err, travel.ErrNotPlaying)
					assert.Zero(t, ecs.StoreOf[item](w).Len())
				},
				OnReturn: func(_ *tickwire.Session, e ecs.Entity) {
					assert.Equal(t, []int{0}, carried(w, e))
					close(returned)
				},
			}
		}, func(w *ecs.World, s *tickwire.Session) { travelSoon(w, s, "room1", nil) }, over)
	})
}
