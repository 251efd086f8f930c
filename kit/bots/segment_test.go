package bots_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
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
	"github.com/tickwire/tickwire/netchan/link"
)

func throughJSON(t testing.TB, report *bots.Report) (back *bots.Report) {
	data, err := json.Marshal(report)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &back))
	return back
}

// runSegments launches the segments of a test a second apart, and returns their reports as read from files. Adjust may be nil.
func (a *arena) runSegments(cfg bots.Config, count int, adjust func(*bots.Config)) []*bots.Report {
	cfg.StartAt = time.Now().Add(time.Duration(count) * time.Second)
	reports := make([]*bots.Report, count)
	var running sync.WaitGroup
	for i := range reports {
		own := cfg
		own.Segment = bots.Segment{Index: i + 1, Count: count}
		if adjust != nil {
			adjust(&own)
		}
		running.Go(func() { reports[i], _ = a.run(own) }) // the report says the same
		time.Sleep(time.Second)
	}
	running.Wait()
	for i := range reports {
		reports[i] = throughJSON(a.t, reports[i])
	}
	return reports
}

func lagging(d time.Duration) link.Conditions { return link.Conditions{Lag: d, Jitter: d / 4} }

// The bots keep every round trip that they see, and those are sorted.
func TestSegmentsMergeToThePercentilesOfAllTheirSamples(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		var mu sync.Mutex
		var samples []float64
		cfg := bots.Config{
			Bots: 11, Light: 3, Duration: 20 * time.Second,
			Thresholds: []string{"connected == 11", "rtt_ms.p50 < 150", "rtt_ms.p90 > 300"},
			Play: func(b *bots.Bot) func(*ecs.World) {
				return func(*ecs.World) {
					mu.Lock()
					defer mu.Unlock()
					if rtt := b.Client().Transport().Stats().RTT; rtt > 0 && b.Client().Replica().Tick() > 0 {
						samples = append(samples, rtt.Seconds()*1000)
					}
				}
			},
		}
		segments := a.runSegments(cfg, 2, func(c *bots.Config) {
			c.Client.Link = lagging([]time.Duration{20, 300}[c.Segment.Index-1] * time.Millisecond)
		})
		for _, s := range segments {
			require.True(t, s.Passed, "neither meets the thresholds alone, and neither judges them")
			require.Contains(t, s.String(), "Thresholds are judged when")
		}
		whole, err := bots.Merge(segments[1], segments[0])
		require.NoError(t, err)
		require.True(t, whole.Passed)
		require.Len(t, whole.Thresholds, 3)
		require.Nil(t, whole.Segment)

		slices.Sort(samples)
		rtt := whole.All.RTTMs
		t.Logf("%d samples: %+v", len(samples), rtt)
		require.EqualValues(t, len(samples), rtt.Count)
		for p, got := range map[float64]float64{50: rtt.P50, 90: rtt.P90, 95: rtt.P95, 99: rtt.P99, 100: rtt.Max} {
			assert.InEpsilon(t, samples[int(math.Ceil(p/100*float64(len(samples))))-1], got, 1.0/128+1e-4, "p%v", p)
		}
		assert.Equal(t, []int{11, 8, 3}, []int{whole.All.Joins, whole.Full.Connected, whole.Light.Connected})
		assert.InDelta(t, 30, whole.ServerTickHz, 0.2)

		require.Len(t, whole.Timeline, 20)
		var inTimeline uint64
		for _, s := range whole.Timeline {
			inTimeline += s.RTTMs.Count
		}
		assert.Equal(t, rtt.Count, inTimeline)
		middle := whole.Timeline[10]
		assert.Equal(t, 11, middle.Connected)
		assert.True(t, middle.RTTMs.P50 < 150 && middle.RTTMs.P90 > 300, middle.RTTMs)
	})
}

func TestOneSegmentMergesToItsOwnFigures(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		cfg := bots.Config{Bots: 4, Light: 1, Duration: 4500 * time.Millisecond, Client: tickwire.ClientConfig{Link: link.Conditions{Loss: 10}}}
		only := a.runSegments(cfg, 1, nil)[0]
		whole, err := bots.Merge(only)
		require.NoError(t, err)
		only.Segment = nil
		require.Equal(t, only, whole)

		again, err := bots.Merge(whole)
		require.NoError(t, err)
		require.Equal(t, whole, again)
	})
}

func TestSegmentsStartTheBotsThatOneProcessWould(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		var mu sync.Mutex
		var started []string
		var start time.Time
		cfg := bots.Config{
			Bots: 14, Light: 7, Seed: 9, Duration: 10 * time.Second, RampUp: 7 * time.Second,
			Churn: bots.Churn{Every: 2300 * time.Millisecond, Percent: 25},
			Join: func(ctx context.Context, b *bots.Bot, client *tickwire.ClientConfig) error {
				mu.Lock()
				defer mu.Unlock()
				started = append(started, fmt.Sprint(b.Seat(), client.Net.Name, b.Light(), client.LinkSeed, b.Rand().Uint64(), time.Since(start)))
				return a.join(ctx, b, client)
			},
		}
		start = time.Now()
		alone := a.mustRun(cfg)
		want := started
		require.Greater(t, alone.All.Churned, 10)

		for _, count := range []int{2, 5} {
			started, start = nil, time.Now().Add(time.Duration(count)*time.Second)
			segments := a.runSegments(cfg, count, nil)
			require.ElementsMatch(t, want, started)
			for _, s := range segments {
				assert.InDelta(t, 14.0/float64(count), s.All.Bots, 0.99)
				assert.InDelta(t, 7.0/float64(count), s.Light.Bots, 0.99)
			}
			whole, err := bots.Merge(segments...)
			require.NoError(t, err)
			require.Equal(t, alone.All.Churned, whole.All.Churned)
		}
	})
}

func TestMergeFailsAllButOneWholeTest(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		cfg := bots.Config{Bots: 6, Duration: time.Second, Thresholds: []string{"dropped == 0"}}
		fails := func(want string, reports ...*bots.Report) {
			t.Helper()
			whole, err := bots.Merge(reports...)
			require.ErrorIs(t, err, bots.ErrSegments)
			require.False(t, whole.Passed)
			require.Contains(t, strings.Join(whole.Failures, "; "), want)
			require.Empty(t, whole.Thresholds)
		}
		s := a.runSegments(cfg, 3, nil)
		whole, err := bots.Merge(s...)
		require.NoError(t, err)
		fails("there is no segment")
		fails("segment 2/3 is missing", s[0], s[2])
		fails("segments 1/3, 3/3 are missing", s[1])
		fails("segment 1/3 is repeated", s[0], s[1], s[2], s[0])
		fails("input 1 of 2 is that of a whole test", whole, s[0])
		fails("input 2 of 2: it is not the report", s[0], nil)
		fails("its start is", s[0], s[1], a.runSegments(cfg, 3, nil)[2])
		altered := throughJSON(t, s[0])
		altered.All.RTTMs.P95++
		fails("its figures disagree", altered, s[1], s[2])

		for want, change := range map[string]func(*bots.Config){
			"its number of segments is 3, and the other's is 2": func(c *bots.Config) { c.Segment.Count = 3 },
			"its number of bots is 7":                           func(c *bots.Config) { c.Bots = 7 },
			"its number of light bots is 2":                     func(c *bots.Config) { c.Light = 2 },
			"its duration is 2s":                                func(c *bots.Config) { c.Duration *= 2 },
			"its ramp-up is 1ms":                                func(c *bots.Config) { c.RampUp = time.Millisecond },
			"its churn is 5% every 1m":                          func(c *bots.Config) { c.Churn = bots.Churn{Every: time.Minute, Percent: 5} },
			"its seed is 4":                                     func(c *bots.Config) { c.Seed = 4 },
			"segment 2/2 started late, 9s after the agreed":     func(*bots.Config) { time.Sleep(10 * time.Second) },
		} {
			fails(want, a.runSegments(cfg, 2, func(c *bots.Config) {
				if c.Segment.Index == 2 {
					change(c)
				}
			})...)
		}
		fails("segment 4/4 started late, 3s after the first", a.runSegments(cfg, 4, func(c *bots.Config) { c.StartAt = time.Time{} })...)
	})
}

func TestMergedVerdict(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		segments := a.runSegments(bots.Config{Bots: 4, Duration: time.Second}, 2, func(c *bots.Config) {
			if c.Segment.Index == 2 {
				c.Thresholds = []string{"joins <= 2"}
				c.Play = func(b *bots.Bot) func(*ecs.World) {
					if b.Seat() == 1 {
						return func(*ecs.World) { b.Fail(assert.AnError) }
					}
					return nil
				}
			}
		})
		whole, err := bots.Merge(segments...)
		require.ErrorIs(t, err, bots.ErrThreshold)
		require.Equal(t, []string{
			"segment 2/2: 1 of 2 bots failed or were dropped: " + assert.AnError.Error(), "threshold not met: joins <= 2 (it was 4)",
		}, whole.Failures)
		require.Equal(t, []bots.Disconnect{{Reason: assert.AnError.Error(), Count: 1}}, whole.Disconnects)
	})
}

func TestWaitingForTheStart(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report, err := a.run(bots.Config{StartAt: time.Now().Add(-time.Minute)})
		require.ErrorIs(t, err, bots.ErrLateStart)
		require.False(t, report.Passed)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		report, err = bots.Run(ctx, bots.Config{StartAt: began.Add(time.Hour), Join: a.join}, register)
		require.NoError(t, err)
		require.True(t, report.Interrupted)
		require.Equal(t, time.Second, time.Since(began))
		require.Zero(t, a.joins())

		for _, segment := range []bots.Segment{{Index: 0, Count: 2}, {Index: 3, Count: 2}, {Index: 1, Count: 5}, {Index: 1}} {
			_, err = a.run(bots.Config{Bots: 4, Segment: segment})
			require.ErrorIs(t, err, bots.ErrConfig, segment)
		}
	})
}

func TestALongRunMergesItsThinnedTimeline(t *testing.T) {
	inArena(t, func(t *testing.T, fast *arena) {
		a := newArena(t, fast.network, tickwire.ServerConfig{TickRate: 5})
		whole, err := bots.Merge(a.runSegments(bots.Config{Bots: 2, Duration: 620 * time.Second}, 2, nil)...)
		require.NoError(t, err)
		require.Len(t, whole.Timeline, 310)
		for _, s := range whole.Timeline[2:] {
			require.Equal(t, 2, s.Connected)
			require.EqualValues(t, 10, s.RTTMs.Count)
		}
	})
}
