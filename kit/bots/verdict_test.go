package bots_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

const forever = time.Hour

// assertVerdict checks that the text, the page and the JSON all begin with the verdict. No reasons means a pass.
func assertVerdict(t *testing.T, report *bots.Report, reasons ...string) {
	t.Helper()
	require.Len(t, report.Failures, len(reasons), "%q", report.Failures)
	text, html := "Passed\n", `<body>\s*<section class="verdict good">\s*<b>Passed</b>`
	if len(reasons) > 0 {
		text, html = "Failed\n", `<body>\s*<section class="verdict bad">\s*<b>Failed</b>\s*<ul>`
	}
	for i, reason := range reasons {
		assert.Contains(t, report.Failures[i], reason)
		text += "  - " + report.Failures[i] + "\n"
		html += "<li>[^<]+</li>"
	}
	assert.True(t, strings.HasPrefix(report.String(), text), report.String())
	var page strings.Builder
	require.NoError(t, report.WriteHTML(&page))
	assert.Regexp(t, html, page.String())
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	assert.Regexp(t, fmt.Sprintf(`^{"passed":%t,"failures":\[`, len(reasons) == 0), string(encoded))
}

func TestAKilledServerFailsTheRunAndLowersItsRate(t *testing.T) {
	for _, at := range []time.Duration{3 * time.Second, 9 * time.Second} {
		inArena(t, func(t *testing.T, a *arena) {
			a.freezeAt(at, forever)
			report, err := a.run(bots.Config{Bots: 15, Light: 5, Thresholds: []string{"server_tick_hz > 29"}})
			require.ErrorIs(t, err, bots.ErrServerLost)
			require.ErrorIs(t, err, bots.ErrThreshold)
			assertVerdict(t, report, "no bot heard it for 6", "15 of 15 bots failed or were dropped: heard nothing", "server_tick_hz > 29")
			assert.Zero(t, report.All.Connected)
			assert.InDelta(t, 30*at.Seconds()/10, report.ServerTickHz, 0.5)
		})
	}
}

func TestAServerThatDiesWithPacketsStillOnTheirWayFails(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		a.freezeAt(9900*time.Millisecond, forever)
		cfg := bots.Config{Bots: 3}
		cfg.Client.Link.Lag = 600 * time.Millisecond
		report, err := a.run(cfg)
		require.ErrorIs(t, err, bots.ErrServerLost)
		assert.Zero(t, report.All.Connected)
	})
}

func TestAServerThatFreezesAndRecoversFails(t *testing.T) {
	for name, test := range map[string]struct {
		at, length time.Duration
		churn      bots.Churn
	}{
		"in the middle":           {at: 3 * time.Second, length: 2 * time.Second},
		"across the end":          {at: 9 * time.Second, length: 2 * time.Second},
		"from the start":          {at: 0, length: 8 * time.Second},
		"while every bot rejoins": {at: 1900 * time.Millisecond, length: 7 * time.Second, churn: bots.Churn{Every: 2 * time.Second, Percent: 100}},
	} {
		t.Run(name, func(t *testing.T) {
			inArena(t, func(t *testing.T, a *arena) {
				a.freezeAt(test.at, test.length)
				report, err := a.run(bots.Config{Bots: 3, Churn: test.churn, Verify: a.compare})
				require.ErrorIs(t, err, bots.ErrServerLost)
				assertVerdict(t, report, "the server stopped answering")
				assert.InDelta(t, test.length.Milliseconds(), report.ServerSilenceMs, 150)
				assert.Equal(t, 3, report.All.Verified)
			})
		})
	}
}

func TestMaxSilenceAllowsAStallThatTheFiguresStillShow(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		a.freezeAt(time.Second, 7*time.Second)
		report := a.mustRun(bots.Config{MaxSilence: 8 * time.Second})
		assertVerdict(t, report)
		assert.InDelta(t, 7000, report.ServerSilenceMs, 100)
		assert.InDelta(t, 9, report.ServerTickHz, 1)
	})
}

func TestAServerThatClosesFails(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		time.AfterFunc(2900*time.Millisecond, func() { a.do(func() { assert.NoError(t, a.server.Close("back soon")) }) })
		report, err := a.run(bots.Config{Bots: 3})
		require.ErrorIs(t, err, bots.ErrServerLost)
		assertVerdict(t, report, "back soon", "3 of 3 bots failed or were dropped")
		assert.InDelta(t, 8.7, report.ServerTickHz, 0.5)
	})
}

func TestQuietIsNotSilence(t *testing.T) {
	for name, test := range map[string]struct {
		still bool
		cfg   bots.Config
	}{
		"a world that stands still": {still: true},
		"a bad link":                {cfg: bots.Config{Bots: 5, Client: tickwire.ClientConfig{Link: link.Conditions{Lag: time.Second, Loss: 30}}}},
		"a slow ramp-up with churn": {cfg: bots.Config{Bots: 2, RampUp: 10 * time.Second, Churn: bots.Churn{Every: time.Second, Percent: 100}}},
	} {
		t.Run(name, func(t *testing.T) {
			inArena(t, func(t *testing.T, a *arena) {
				time.AfterFunc(2*time.Second, func() { a.do(func() { a.still = test.still }) })
				report := a.mustRun(test.cfg)
				assertVerdict(t, report)
				assert.InDelta(t, 30, report.ServerTickHz, 1)
			})
		})
	}
}

func TestASlowVerifyIsNotSilence(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		calls := 0
		assertVerdict(t, a.mustRun(bots.Config{Verify: func(context.Context, []*bots.Bot) []error {
			a.do(func() { time.Sleep(10 * time.Second) })
			calls++
			if calls == 1 {
				return []error{errors.New("not yet")}
			}
			return []error{nil}
		}}))
	})
}

func TestABotThatIsCutOffIsDroppedWithoutBlamingTheServer(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report := a.mustRun(bots.Config{Bots: 3, Join: func(ctx context.Context, b *bots.Bot, cfg *tickwire.ClientConfig) error {
			if err := a.join(ctx, b, cfg); err != nil || b.Seat() > 0 {
				return err
			}
			cable, err := link.New(cfg.Socket, link.Conditions{}, 1)
			time.AfterFunc(9*time.Second, func() { assert.NoError(t, cable.Set(link.Conditions{Partition: true})) })
			cfg.Socket = cable
			return err
		}})
		assertVerdict(t, report, "1 of 3 bots failed or were dropped: heard nothing")
		assert.Equal(t, 2, report.All.Connected)
	})
}

func TestABotThatNeverReceivesItsViewFailsTheRun(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		a.do(func() {
			a.still = true
			w := a.server.World()
			for range 8000 {
				ecs.StoreOf[ecs.Transform](w).Set(w.Spawn(), ecs.Transform{})
			}
		})
		cfg := bots.Config{Bots: 2, Duration: 2 * time.Second, VerifyTimeout: time.Second, Thresholds: []string{"join_ms.max < 2000"}}
		cfg.Join = func(ctx context.Context, b *bots.Bot, client *tickwire.ClientConfig) error {
			if b.Seat() == 1 {
				client.Net.Rate = 3000
			}
			return a.join(ctx, b, client)
		}
		assertVerdict(t, a.mustRun(cfg), "1 of 2 bots connected, but never received their view")

		// Given the time, the slow bot joins, and the threshold sees it.
		cfg.VerifyTimeout = 5 * time.Minute
		report, err := a.run(cfg)
		require.ErrorIs(t, err, bots.ErrThreshold)
		assertVerdict(t, report, "join_ms.max < 2000")
	})
}

func TestEveryOtherFailureIsInTheVerdict(t *testing.T) {
	refuse := func(context.Context, *bots.Bot, *tickwire.ClientConfig) error { return errors.New("no\x1b[2J room") }
	differ := func(context.Context, []*bots.Bot) []error { return []error{errors.New("it differs")} }
	panics := func(*bots.Bot) func(*ecs.World) { panic("oops") }
	for reason, cfg := range map[string]bots.Config{
		"no bot could connect: no [2J room":       {Join: refuse},
		"1 of 1 bots failed verification":         {Verify: differ},
		"input_ack_ms.p50 < 1 (it was":            {Thresholds: []string{"input_ack_ms.p50 < 1"}},
		"light.failed == 0 (it was not measured)": {Thresholds: []string{"light.failed == 0"}},
		"oops":                                 {Play: panics},
		"no state reached any bot during play": {Duration: time.Millisecond, Verify: func(context.Context, []*bots.Bot) []error { return []error{nil} }},
		"the test was interrupted":             {Duration: forever},
	} {
		inArena(t, func(t *testing.T, a *arena) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if cfg.Join == nil {
				cfg.Join = a.join
			}
			report, _ := bots.Run(ctx, cfg, register) // other tests check the errors
			assertVerdict(t, report, reason)
		})
	}
}

func TestACallerCanFailAReport(t *testing.T) {
	report := &bots.Report{Passed: true}
	report.Fail(errors.New("the <disk> is full"))
	assertVerdict(t, report, "the <disk> is full")
}

func TestAReportThatWasStoredWithoutAVerdictGetsNone(t *testing.T) {
	var report bots.Report
	require.NoError(t, json.Unmarshal([]byte(`{"version":1,"seconds":10}`), &report))
	assert.Regexp(t, "^No verdict\n", report.String())
}

func TestInputsAreReleasedWhenPlayEnds(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		var lastPressed time.Time
		a.do(func() {
			assert.NoError(t, a.server.World().AddSystem(ecs.System{Name: "read", Side: ecs.ServerSide, Run: func(w *ecs.World) {
				for _, in := range predict.Inputs[jump](w) {
					if in.Pressed {
						lastPressed = time.Now()
					}
				}
			}}))
		})
		start := time.Now()
		_, err := a.run(bots.Config{
			Bots: 2, Light: 1, Duration: 2 * time.Second, VerifyTimeout: 5 * time.Second,
			Verify: func(context.Context, []*bots.Bot) []error { return []error{errors.New("keep the bots here")} },
			Play: func(*bots.Bot) func(*ecs.World) {
				return func(w *ecs.World) { assert.NoError(t, predict.SetInput(w, jump{Pressed: true})) }
			},
		})
		require.ErrorIs(t, err, bots.ErrUnverified)
		a.do(func() { assert.InDelta(t, 2, lastPressed.Sub(start).Seconds(), 0.3) })
	})
}
