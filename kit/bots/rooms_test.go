package bots_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The bots fill four waiting rooms, which send them on to four matches that open when the first arrives.
func TestBotsFillRoomsAndTravelBetweenThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		var mu sync.Mutex
		joins := map[string]int{}
		var host *rooms.Host
		open := func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			server, err := tickwire.NewServer(cfg, register)
			if err != nil {
				return nil, err
			}
			w, name := server.World(), room.Name()
			server.OnJoin(func(s *tickwire.Session) {
				mu.Lock()
				defer mu.Unlock()
				joins[name]++
				player := w.Spawn()
				ecs.StoreOf[ecs.Transform](w).Set(player, ecs.Transform{})
				s.Attach(player)
				w.StartTimer(ecs.TimerConfig{After: 1, Every: 1, Run: func(*ecs.World) { ecs.StoreOf[ecs.Transform](w).Mut(player).Angle += 0.1 }})
				if name[0] == 'w' {
					w.StartTimer(ecs.TimerConfig{After: 90, Run: func(*ecs.World) {
						assert.NoError(t, s.Redirect(tickwire.JoinAddr("", "m"+name[1:], ""), host.Key().Public(), nil))
					}})
				}
			})
			return server, nil
		}
		host, err = rooms.New(rooms.Config{Open: open, Seats: 3, Server: tickwire.ServerConfig{Socket: sock, Logger: slog.New(slog.DiscardHandler)}, RoomsPerAddress: 8})
		require.NoError(t, err)
		served := make(chan error)
		go func() { served <- host.Run(t.Context()) }()
		t.Cleanup(func() { assert.NoError(t, <-served) })

		report, err := bots.Run(t.Context(), bots.Config{
			Bots: 12, Light: 4, Duration: 10 * time.Second, RampUp: 2 * time.Second,
			Join: func(_ context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) (err error) {
				cfg.Addr = fmt.Sprintf("%v/w%d", host.Addr(), b.Seat()/3)
				cfg.Socket, err = network.Listen(netip.AddrPort{})
				return err
			},
			Thresholds: []string{"connected == 12", "joins == 12", "trip_ms.count == 12", "trip_ms.max < 500", "server_tick_hz > 29.5", "server_tick_hz < 30.5"},
		}, register)
		require.NoError(t, err)
		require.True(t, report.Passed, report.Failures)
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, map[string]int{"w0": 3, "w1": 3, "w2": 3, "w3": 3, "m0": 3, "m1": 3, "m2": 3, "m3": 3}, joins)
	})
}
