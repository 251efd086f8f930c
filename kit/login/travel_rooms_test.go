package login_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
)

// The rooms share one store. The bots of a load test pass through them, and one turns every traveller away.
func TestBotsTravelBetweenRoomsThatShareAStore(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		const players = 6
		route := []string{"/cellar", "/locked", "/attic", "/hall"}
		accounts := db.Store(t)
		var finished, returned atomic.Int32
		open := func(_ context.Context, room *rooms.Room, serverConfig tickwire.ServerConfig) (*tickwire.Server, error) {
			srv, err := tickwire.NewServer(serverConfig, login.Register)
			if err != nil {
				return nil, err
			}
			w := srv.World()
			cfg := gameConfig(w)
			cfg.Logger, cfg.Addr = quiet, room.Host().Addr().String()+"/"+room.Name()
			var service *login.Service
			cfg.Travel.OnReturn = func(*tickwire.Session, ecs.Entity) { returned.Add(1) }
			cfg.OnEnter = func(s *tickwire.Session, e ecs.Entity) {
				trips := len(carried(w, e))
				switch {
				case room.Name() == "locked":
					s.Kick("it is locked")
				case trips == len(route):
					finished.Add(1)
				default:
					w.StartTimer(ecs.TimerConfig{After: 10, Entity: e, Run: func(*ecs.World) {
						give(w, e, trips)
						seat, err := room.KeepSeat(s, time.Second)
						assert.NoError(t, err)
						service.Travel(s, travel.Destination{Addr: route[trips], ReturnSeat: seat}, nil)
					}})
				}
			}
			service, err = login.New(srv, accounts, cfg)
			if err != nil {
				return srv, err
			}
			room.OnClose(func(error) { assert.NoError(t, service.Close(t.Context())) })
			return srv, registerGame(w)
		}
		host, err := rooms.New(rooms.Config{Open: open, Server: tickwire.ServerConfig{Addr: "127.0.0.1:0", TickRate: 60, Logger: quiet}})
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { assert.NoError(t, host.Run(ctx)) })

		report, err := bots.Run(t.Context(), bots.Config{
			Bots: players, Light: 2, Duration: 2 * time.Second, MaxSilence: 30 * time.Second,
			Client: tickwire.ClientConfig{Addr: host.Addr().String() + "/hall", Logger: quiet},
			Play: func(b *bots.Bot) func(*ecs.World) {
				_, err := login.NewBot(b.Client(), botConfig(fmt.Sprint("bot", b.Seat())))
				assert.NoError(t, err)
				return nil
			},
			Verify: func(_ context.Context, all []*bots.Bot) []error {
				errs := make([]error, len(all))
				if n := finished.Load(); n < players {
					for i := range errs {
						errs[i] = fmt.Errorf("only %d have made their trips", n)
					}
				}
				return errs
			},
		}, login.Register)
		require.NoError(t, err)
		assert.Empty(t, report.Disconnects)
		assert.EqualValues(t, players, finished.Load())
		assert.EqualValues(t, players, returned.Load())
	})
}
