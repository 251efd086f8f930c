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
	"github.com/tickwire/tickwire/kit/travel"
)

// The two servers run on goroutines of their own, and share one store.
func TestTheBotsOfALoadTestTravel(t *testing.T) {
	const players, tripsEach = 6, 3
	accounts := testdb.SQLite(t).Store(t)
	var servers [2]*tickwire.Server
	for i := range servers {
		var err error
		servers[i], err = tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0", TickRate: 60, Logger: quiet}, login.Register)
		require.NoError(t, err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var finished atomic.Int32
	for i, srv := range servers {
		w := srv.World()
		require.NoError(t, registerGame(w))
		cfg := gameConfig(w)
		cfg.Logger = quiet
		var service *login.Service
		cfg.OnEnter = func(s *tickwire.Session, e ecs.Entity) {
			trips := len(carried(w, e))
			if trips == tripsEach {
				finished.Add(1)
				return
			}
			w.StartTimer(ecs.TimerConfig{After: 10, Entity: e, Run: func(*ecs.World) {
				give(w, e, trips)
				service.Travel(s, travel.Destination{Addr: servers[1-i].Addr().String()}, nil)
			}})
		}
		var err error
		service, err = login.New(srv, accounts, cfg)
		require.NoError(t, err)
		running.Go(func() {
			assert.NoError(t, srv.Run(ctx))
			assert.NoError(t, service.Close(t.Context()))
		})
	}

	report, err := bots.Run(t.Context(), bots.Config{
		Bots: players, Light: 2, Duration: 2 * time.Second, MaxSilence: 30 * time.Second,
		Client: tickwire.ClientConfig{Addr: servers[0].Addr().String(), Logger: quiet},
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
}
