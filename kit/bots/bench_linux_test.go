package bots_test

import (
	"flag"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/link"
)

var mapFile = flag.String("map", "", "the station's map for BenchmarkSwarm (default: generate one)")

// BenchmarkSwarm measures what one tick of one bot costs in the example station, over loopback UDP at 100 ms and 2% loss.
// The bots take turns, so each finds the caches cold. The clock is simulated, so every run plays the same game.
// An operation is one tick of the server and all bots, and cpu-ns/bot-tick leaves the server out.
func BenchmarkSwarm(b *testing.B) {
	b.Run("full", func(b *testing.B) { benchmarkSwarm(b, bots.Config{Bots: 250}) })
	b.Run("light", func(b *testing.B) { benchmarkSwarm(b, bots.Config{Bots: 1000, Light: 1000}) })
}

func benchmarkSwarm(b *testing.B, cfg bots.Config) {
	const rampTicks, settleTicks = 50, 100
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	server := newStation(b, cfg.Bots)
	cfg.Play, cfg.Client.Addr = game.Wander, server.Addr().String()
	cfg.Client.Link = link.Conditions{Lag: 100 * time.Millisecond, Loss: 2}
	swarm, err := bots.NewSwarm(cfg, game.Register)
	require.NoError(b, err)

	now := swarm.Start()
	tick := func() (botTime time.Duration) {
		require.NoError(b, server.Tick(now))
		now = now.Add(time.Second / game.TickRate)
		before := threadTime(b)
		require.NoError(b, swarm.TickUntil(now))
		return threadTime(b) - before
	}
	for seat := range cfg.Bots {
		require.NoError(b, swarm.Seat(seat, now))
		if seat%(cfg.Bots/rampTicks) == 0 {
			tick()
		}
	}
	for range settleTicks {
		tick()
	}

	var spent time.Duration
	for b.Loop() {
		spent += tick()
	}
	b.ReportMetric(float64(spent)/float64(b.N*cfg.Bots), "cpu-ns/bot-tick")
	require.Equal(b, cfg.Bots, swarm.Close(), "the bots that joined")
}

func newStation(b *testing.B, clients int) *tickwire.Server {
	layout := game.GenerateMapWithHangar(1)
	if *mapFile != "" {
		var err error
		layout, err = prototype.ReadMapFile(*mapFile)
		require.NoError(b, err)
	}
	cfg := tickwire.ServerConfig{Addr: "127.0.0.1:0", TickRate: game.TickRate, ViewRange: game.ViewRange}
	cfg.Net.MaxPeers = clients
	server, err := tickwire.NewServer(cfg, game.Register)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, server.Close("the benchmark is over")) })

	station, err := game.New(server.World(), 1)
	require.NoError(b, err)
	require.NoError(b, station.LoadMap(layout))
	station.Host(server)
	station.WelcomeGuests(server)
	return server
}

// threadTime returns the processor time that this thread has used, the kernel's included.
func threadTime(b *testing.B) time.Duration {
	var t unix.Timespec
	require.NoError(b, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t))
	return time.Duration(t.Nano())
}
