package bots_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/link"
)

// sendOn has the arena redirect each player to another, some ticks after it has joined.
func (a *arena) sendOn(to *arena, after ecs.Tick) {
	addr, key := to.server.Addr().String(), to.server.Transport().Key().Public()
	a.do(func() {
		a.server.OnJoin(func(s *tickwire.Session) {
			a.server.World().StartTimer(ecs.TimerConfig{After: after, Entity: s.Entity(), Run: func(*ecs.World) {
				assert.NoError(a.t, s.Redirect(addr, key, nil))
			}})
		})
	})
}

func (a *arena) joins() (n uint64) {
	a.do(func() { n = a.server.Stats().Joins })
	return n
}

func TestFiguresAreWholeAcrossTrips(t *testing.T) {
	inArena(t, func(t *testing.T, old *arena) {
		time.Sleep(time.Minute) // so that the two are at very different ticks
		young := newArena(t, old.network, tickwire.ServerConfig{})
		old.sendOn(young, 45)
		young.sendOn(old, 45)
		for _, first := range []*arena{old, young} {
			joinsBefore := old.joins() + young.joins()
			report := first.mustRun(bots.Config{
				Bots: 4, Light: 2, Duration: 20 * time.Second, RampUp: time.Second,
				Client: tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond}},
			})
			require.True(t, report.Passed, report.Failures)
			all := report.All
			assert.Equal(t, []int{4, 4, 0, 4}, []int{all.Connected, all.Joins, all.Dropped, int(all.JoinMs.Count)})
			assert.InDelta(t, old.joins()+young.joins()-joinsBefore-4, all.TripMs.Count, 1)
			assert.Greater(t, all.TripMs.Count, uint64(30))
			assert.InDelta(t, 450, all.TripMs.Mean, 200, "a trip is a few round trips")
			assert.InDelta(t, 30, report.ServerTickHz, 0.5)
			assert.Greater(t, all.BytesInPerS.Count, uint64(4*15), "a trip does not throw away the second that it falls in")
			assert.Less(t, all.BytesInPerS.Max, 5000.0)
		}
	})
}

func TestTickRateOfSeveralServersIsTheirMean(t *testing.T) {
	inArena(t, func(t *testing.T, fast *arena) {
		time.Sleep(time.Minute)
		arenas := []*arena{newArena(t, fast.network, tickwire.ServerConfig{TickRate: 10}), fast}
		report := fast.mustRun(bots.Config{Bots: 4, Join: func(ctx context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) error {
			time.Sleep(time.Duration(b.Seat()) * 10 * time.Millisecond) // as a call to a lobby would
			return arenas[b.Seat()%2].join(ctx, b, cfg)
		}})
		assert.InDelta(t, 20, report.ServerTickHz, 0.5)
	})
}

func TestASlowTripIsNotSilence(t *testing.T) {
	inArena(t, func(t *testing.T, home *arena) {
		far := newArena(t, home.network, tickwire.ServerConfig{})
		home.sendOn(far, 90)
		far.freezeAt(time.Second, 5*time.Second)
		report := home.mustRun(bots.Config{Bots: 2, Duration: 5 * time.Second, Verify: far.compare}) // play ends during the trip
		require.True(t, report.Passed, report.Failures)
		assert.Equal(t, 2, report.All.Verified)
		assert.Greater(t, report.All.TripMs.Min, 2500.0)
		assert.Less(t, report.ServerSilenceMs, 200.0)
		assert.InDelta(t, 30, report.ServerTickHz, 0.5)
	})
}

func TestABotThatNeverArrivesIsDropped(t *testing.T) {
	inArena(t, func(t *testing.T, home *arena) {
		dead := newArena(t, home.network, tickwire.ServerConfig{})
		home.sendOn(dead, 90)
		dead.freezeAt(time.Second, time.Hour)
		report, err := home.run(bots.Config{Bots: 2, Duration: 5 * time.Second})
		require.ErrorIs(t, err, bots.ErrServerLost)
		assert.Equal(t, []bots.Disconnect{{Reason: "left one server, and was not let into the next", Count: 2}}, report.Disconnects)
	})
}
