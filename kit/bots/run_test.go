package bots_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestEachKindOfBotIsMeasuredOnItsOwnLink(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		var sawEntities [4]bool
		report := a.mustRun(bots.Config{
			Bots: 4, Light: 2, Duration: time.Minute, Verify: a.compare,
			Link: func(seat int) link.Conditions {
				if seat%2 == 1 { // the light ones
					return link.Conditions{Lag: 300 * time.Millisecond, Loss: 10}
				}
				return link.Conditions{Lag: 100 * time.Millisecond}
			},
			Play: func(b *bots.Bot) func(*ecs.World) {
				return func(w *ecs.World) {
					sawEntities[b.Seat()] = w.Len() > 0
					assert.NoError(t, predict.SetInput(w, jump{b.Rand().IntN(2) == 0}))
				}
			},
		})
		assert.Equal(t, [4]bool{true, false, true, false}, sawEntities)
		full, light := report.Full, report.Light
		assert.Equal(t, []int{4, 2, 2, 2, 0}, []int{report.All.Connected, full.Connected, light.Connected, full.Verified, light.Verified})
		assert.InDelta(t, 30, report.ServerTickHz, 0.2)

		// Each end answers on its next tick, which adds up to two ticks to the lag.
		assert.InDelta(t, 135, full.RTTMs.P50, 36)
		assert.InDelta(t, 335, light.RTTMs.P50, 36)
		assert.InDelta(t, full.RTTMs.P50/2, full.StateAgeMs.P50, 2)
		assert.Greater(t, light.StateAgeMs.P99, light.RTTMs.P50/2+30, "a lost packet leaves the state a tick older")
		assert.InDelta(t, full.RTTMs.P50+50, full.InputAckMs.P50, 85)
		assert.InDelta(t, light.RTTMs.P50+50, light.InputAckMs.P50, 85)
		assert.Zero(t, full.LossPct.Max)
		assert.InDelta(t, 10, light.LossPct.Mean, 2)
		assert.Greater(t, full.ConnectMs.Min, 200.0, "a handshake is two round trips")
		assert.Greater(t, full.JoinMs.Min, full.ConnectMs.Min)
		assert.InEpsilon(t, 30*full.BytesPerTick, full.BytesInPerS.Mean, 0.05)
		assert.InEpsilon(t, 30, full.PacketsInPerS.Mean, 0.1)
		assert.Greater(t, full.BytesPerTick, float64(netchan.SealedOverhead))
		assert.Len(t, report.Timeline, 60)
		assert.False(t, report.Runner.Bottleneck)
	})
}

func TestALowRateShowsAsChoke(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		cfg := bots.Config{}
		assert.Zero(t, a.mustRun(cfg).All.ChokePct.Max)
		cfg.Client.Net.Rate = 1000
		assert.Greater(t, a.mustRun(cfg).All.ChokePct.P50, 20.0)
	})
}

func TestBotsJoinEvenlyOverTheRampUp(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report := a.mustRun(bots.Config{Bots: 10, RampUp: 5 * time.Second, Duration: 6 * time.Second})
		var connected []int
		for _, s := range report.Timeline {
			connected = append(connected, s.Connected)
		}
		assert.Equal(t, []int{2, 4, 6, 8, 10, 10}, connected)
	})
}

func TestManyBotsShareAFewGoroutinesAndSpreadTheirTicks(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		const swarm, parts = 300, 8
		const interval = time.Second / 30
		a.do(func() { a.still = true })
		var mu sync.Mutex
		var ticksIn [parts]int
		start, before, most := time.Now(), runtime.NumGoroutine(), 0
		report := a.mustRun(bots.Config{
			Bots: swarm, Light: swarm, Workers: 2, Duration: 400 * time.Millisecond,
			Join: func(ctx context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) error {
				cfg.Net.Classic, cfg.Net.Rate = true, 5000 // this spares a key exchange each, and most of the state
				err := a.join(ctx, b, cfg)
				cfg.Net.ServerKey = netchan.PublicKey{}
				return err
			},
			Play: func(*bots.Bot) func(*ecs.World) {
				return func(*ecs.World) {
					mu.Lock()
					defer mu.Unlock()
					ticksIn[time.Since(start)%interval*parts/interval]++
					most = max(most, runtime.NumGoroutine())
				}
			},
		})
		assert.Equal(t, swarm, report.All.Connected)
		assert.Less(t, most-before, 5+runtime.GOMAXPROCS(0))
		for _, n := range ticksIn {
			assert.InEpsilon(t, ticksIn[0], n, 0.4, "%v", ticksIn)
		}
	})
}

func TestASoakWithChurnConvergesAndKeepsItsHeapFlat(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		var heaps []float64
		for _, at := range []time.Duration{10 * time.Second, 40 * time.Second} {
			time.AfterFunc(at+time.Second/2, func() {
				a.do(func() {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					heaps = append(heaps, float64(stats.HeapAlloc))
				})
			})
		}
		cfg := bots.Config{Bots: 10, Duration: 42 * time.Second, Churn: bots.Churn{Every: time.Second, Percent: 20}, Verify: a.compare}
		cfg.Client.Link.Lag = 50 * time.Millisecond
		all := a.mustRun(cfg).All
		assert.Equal(t, []int{10, 2 * 41, 10 + 2*41, 0}, []int{all.Verified, all.Churned, all.Joins, all.Dropped})
		assert.InEpsilon(t, heaps[0], heaps[1], 0.15)

		time.Sleep(time.Second)
		a.do(func() { assert.Zero(t, a.server.Stats().Sessions, "every bot said goodbye") })
	})
}

func TestTheSeedDecidesEachBotsRandomness(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		draws := func(seed uint64) (got [3]uint64) {
			a.mustRun(bots.Config{Bots: 3, Seed: seed, Duration: time.Second, Play: func(b *bots.Bot) func(*ecs.World) {
				got[b.Seat()] = b.Rand().Uint64()
				return nil
			}})
			return got
		}
		first := draws(1)
		assert.Equal(t, first, draws(1))
		assert.NotEqual(t, first, draws(2))
		assert.NotEqual(t, first[0], first[1])
	})
}

func TestASlowJoinHoldsUpNobodyAndFailuresAreCountedByReason(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		time.AfterFunc(5*time.Second, func() {
			a.do(func() {
				for s := range a.server.Sessions() {
					if s.Name() == "bot0" {
						s.Kick("go \x1b[2Jaway")
					}
				}
			})
		})
		report := a.mustRun(bots.Config{Bots: 6, Join: func(ctx context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) error {
			switch b.Seat() {
			case 1:
				time.Sleep(3 * time.Second)
			case 2, 3:
				return errors.New("the lobby is full")
			case 4:
				<-ctx.Done()
				return ctx.Err()
			}
			return a.join(ctx, b, cfg)
		}})
		all := report.All
		assert.Equal(t, []int{2, 3, 3, 1}, []int{all.Connected, all.Joins, all.Failed, all.Dropped})
		assert.Less(t, all.JoinMs.Min, 500.0)
		assert.Greater(t, all.JoinMs.Max, 3000.0)
		require.Len(t, report.Disconnects, 3)
		assert.Equal(t, bots.Disconnect{Reason: "the lobby is full", Count: 2}, report.Disconnects[0])
		assert.Regexp(t, `go .*away`, report.Disconnects[1].Reason)
		assert.Equal(t, "still joining when the test ended", report.Disconnects[2].Reason)
		assert.NotContains(t, report.String(), "\x1b")
	})
}

func TestABotCanFailWithItsOwnReason(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report := a.mustRun(bots.Config{Play: func(b *bots.Bot) func(*ecs.World) {
			return func(*ecs.World) { b.Fail(errors.New("wrong password")) }
		}})
		assert.Equal(t, 1, report.All.Dropped)
		assert.Equal(t, []bots.Disconnect{{Reason: "wrong password", Count: 1}}, report.Disconnects)
	})
}

func TestReasonsAreBounded(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report, err := a.run(bots.Config{Bots: 100, Join: func(_ context.Context, b *bots.Bot, _ *tickwire.ClientConfig) error {
			return fmt.Errorf("reason %d", b.Seat())
		}})
		require.ErrorIs(t, err, bots.ErrNoneConnected)
		assert.Len(t, report.Disconnects, 32)
		assert.Equal(t, 100, report.All.Failed)
	})
}

func TestAServerThatNeverAnswers(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		for duration, ends := range map[time.Duration]float64{time.Second: 1, time.Hour: 16} {
			cfg := bots.Config{Bots: 3, Duration: duration}
			cfg.Client.Link.Partition = true
			report, err := a.run(cfg)
			require.ErrorIs(t, err, bots.ErrNoneConnected)
			require.ErrorIs(t, err, netchan.ErrNoAnswer)
			assert.InDelta(t, ends, report.Seconds, 1)
		}
	})
}

func TestVerifyIsRepeatedForThoseThatFailUntilItsTimeout(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		errWrong := errors.New("wrong")
		var calls [3]int
		var lastPlayed [3]time.Time
		start := time.Now()
		report, err := a.run(bots.Config{
			Bots: 3, Duration: time.Second, VerifyTimeout: 2 * time.Second,
			Play: func(b *bots.Bot) func(*ecs.World) { return func(*ecs.World) { lastPlayed[b.Seat()] = time.Now() } },
			Verify: func(_ context.Context, swarm []*bots.Bot) []error {
				verdicts := make([]error, len(swarm))
				for i, b := range swarm {
					calls[b.Seat()]++
					if b.Seat() == 2 || b.Seat() == 1 && calls[1] < 3 {
						verdicts[i] = errWrong
					}
				}
				return verdicts
			},
		})
		require.ErrorIs(t, err, bots.ErrUnverified)
		require.ErrorIs(t, err, errWrong)
		assert.EqualError(t, err, "1 of 3 bots failed verification: seat 2: wrong")
		assert.Equal(t, []int{1, 3}, calls[:2])
		assert.Equal(t, 2, report.Full.Verified)
		assert.InDelta(t, 3, time.Since(start).Seconds(), 0.3)
		assert.InDelta(t, 1, slices.MaxFunc(lastPlayed[:], time.Time.Compare).Sub(start).Seconds(), 0.04)
	})
}

func TestSlowBotsAreNamedAsTheBottleneck(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report := a.mustRun(bots.Config{Bots: 10, Workers: 1, Play: func(*bots.Bot) func(*ecs.World) {
			return func(*ecs.World) { time.Sleep(5 * time.Millisecond) }
		}})
		assert.True(t, report.Runner.Bottleneck)
		assert.Greater(t, report.Runner.BusyPct, 90.0)
		assert.Contains(t, report.String(), "The bots were the bottleneck")
	})
}

func TestASlowServerIsNotBlamedOnTheBots(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		a.do(func() {
			assert.NoError(t, a.server.World().AddSystem(ecs.System{Name: "slow", Run: func(*ecs.World) { time.Sleep(100 * time.Millisecond) }}))
		})
		report, err := a.run(bots.Config{Bots: 3, Thresholds: []string{"server_tick_hz >= 29"}})
		require.ErrorIs(t, err, bots.ErrThreshold)
		assert.InDelta(t, 10, report.ServerTickHz, 0.5)
		assert.False(t, report.Runner.Bottleneck)
	})
}

func TestEndingTheContextGivesAPartialReport(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		var progress strings.Builder
		report, err := bots.Run(ctx, bots.Config{
			Bots: 2, Duration: time.Hour, Join: a.join, Progress: &progress, Thresholds: []string{"connected > 9"},
		}, register)
		require.NoError(t, err)
		assert.True(t, report.Interrupted)
		assert.Equal(t, 2.5, report.Seconds)
		assert.Regexp(t, `^1/3600 s  2/2 bots .*\n2/3600 s  2/2 bots  (29|30|31).\d Hz .*\n$`, progress.String())
	})
}

func TestAPanicInABotEndsTheTest(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		for _, play := range []func(*bots.Bot) func(*ecs.World){
			func(*bots.Bot) func(*ecs.World) { panic("oops") },
			func(*bots.Bot) func(*ecs.World) { return func(*ecs.World) { panic("oops") } },
		} {
			report, err := a.run(bots.Config{Bots: 2, Duration: time.Hour, Play: play})
			var panicked *ecs.PanicError
			require.ErrorAs(t, err, &panicked)
			assert.Equal(t, "oops", panicked.Value)
			assert.Less(t, report.Seconds, 2.0)
		}
	})
}
