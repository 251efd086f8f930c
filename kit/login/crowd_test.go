package login_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// BenchmarkCrowd has 200 bots log in at once, over UDP and at the default cost,
// while 20 players are in the world. It reports the ticks that the server ran,
// and those that reached one of the players. Run it with -benchtime 1x.
func BenchmarkCrowd(b *testing.B) {
	for _, kind := range []struct {
		name string
		open func(testing.TB) testdb.DB
	}{{"sqlite", testdb.SQLite}, {"postgres", testdb.Postgres}} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				measureCrowd(b, kind.open(b))
			}
		})
	}
}

func measureCrowd(b *testing.B, db testdb.DB) {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, login.Register)
	require.NoError(b, err)
	w := srv.World()
	require.NoError(b, registerGame(w))
	cfg := gameConfig(w)
	cfg.Cost = login.Cost{}
	service, err := login.New(srv, db.Store(b), cfg)
	require.NoError(b, err)
	var ticks []time.Time
	require.NoError(b, w.AddSystem(ecs.System{Name: "walk", Run: func(*ecs.World) {
		ticks = append(ticks, time.Now())
		for e := range ecs.StoreOf[hero](w).All() {
			ecs.StoreOf[ecs.Transform](w).Mut(e).Pos = ecs.Vec2{X: float64(e.Index()%20*16) + float64(w.Tick()%8)/8}
		}
	}}))
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	ended := make(chan error)
	go func() { ended <- srv.Run(ctx) }()

	// The first player looks at its socket far more often than a tick, to time each update.
	var seen []time.Time
	var last ecs.Tick
	watched := crowd(ctx, b, srv, 0, 1, 2*time.Millisecond, func(c *tickwire.Client) {
		if tick := c.Replica().Tick(); tick != last {
			last, seen = tick, append(seen, time.Now())
		}
	})
	others := crowd(ctx, b, srv, 1, 19, time.Second/30, nil)
	start := time.Now()
	arrivals := crowd(ctx, b, srv, 20, 200, time.Second/30, nil)
	end := time.Now()
	stop()
	for _, done := range []<-chan error{ended, watched, others, arrivals} {
		require.NoError(b, <-done)
	}
	require.NoError(b, service.Close(b.Context()))

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(end.Sub(start).Seconds(), "s-to-log-in")
	reportPace(b, "server", ticks, start, end)
	reportPace(b, "player", seen, start, end)
}

// crowd returns once its bots are all playing. They play on until ctx ends.
func crowd(ctx context.Context, b *testing.B, srv *tickwire.Server, first, count int, interval time.Duration, watch func(*tickwire.Client)) <-chan error {
	clients, bots := make([]*tickwire.Client, count), make([]*login.Bot, count)
	for i := range count {
		var err error
		clients[i], err = tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String()}, login.Register)
		require.NoError(b, err)
		bots[i], err = login.NewBot(clients[i], botConfig(fmt.Sprint("bot", first+i)))
		require.NoError(b, err)
	}
	var playing atomic.Bool
	done := make(chan error, 1)
	go func() {
		defer close(done)
		for clock := time.Tick(interval); ctx.Err() == nil; <-clock {
			for _, c := range clients {
				if err := c.Tick(time.Now()); err != nil && ctx.Err() == nil {
					done <- err
					return
				}
				if watch != nil {
					watch(c)
				}
			}
			playing.Store(!slices.ContainsFunc(bots, func(bot *login.Bot) bool { return bot.State() != login.Playing }))
		}
		for _, c := range clients {
			_ = c.Close()
		}
	}()
	require.Eventually(b, playing.Load, 2*time.Minute, 10*time.Millisecond)
	return done
}

func reportPace(b *testing.B, who string, times []time.Time, start, end time.Time) {
	times = slices.DeleteFunc(times, func(t time.Time) bool { return t.Before(start) || t.After(end) })
	var gap time.Duration
	for i := 1; i < len(times); i++ {
		gap = max(gap, times[i].Sub(times[i-1]))
	}
	perSecond := make([]int, end.Sub(start)/time.Second+1)
	for _, t := range times {
		perSecond[t.Sub(start)/time.Second]++
	}
	require.Greater(b, len(perSecond), 1, "the logins took less than a second")
	b.ReportMetric(float64(len(times))/end.Sub(start).Seconds(), who+"-ticks/s")
	b.ReportMetric(float64(slices.Min(perSecond[:len(perSecond)-1])), who+"-ticks-in-worst-s")
	b.ReportMetric(gap.Seconds()*1000, who+"-longest-gap-ms")
}
