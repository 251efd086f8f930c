package bots_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/link"
)

// These are the two segments of a load test that went badly, and the report that they merge to. They hold what the samples
// in cmd/tickwire lack: trips, churn, loss, failed joins, dropped bots, verified bots and failures.
const troubledFirst, troubledSecond, troubledWhole = "testdata/troubled1.json", "testdata/troubled2.json", "testdata/troubled.json"

func writeTroubledSamples(t *testing.T, a *arena) {
	other := newArena(t, a.network, tickwire.ServerConfig{})
	a.sendOn(other, 30)
	reports := a.runSegments(bots.Config{
		Bots: 12, Light: 4, Seed: 7, Duration: 6 * time.Second, RampUp: time.Second,
		Churn:      bots.Churn{Every: 2 * time.Second, Percent: 25},
		Thresholds: []string{"rtt_ms.p95 < 1000", "dropped == 0"},
		Link: func(seat int) link.Conditions {
			return link.Conditions{Lag: time.Duration(seat) * 10 * time.Millisecond, Loss: 5}
		},
		Verify: func(_ context.Context, all []*bots.Bot) []error { return make([]error, len(all)) },
	}, 2, func(cfg *bots.Config) {
		if cfg.Segment.Index == 2 {
			return
		}
		cfg.Join = func(ctx context.Context, b *bots.Bot, client *tickwire.ClientConfig) error {
			if b.Seat() == 2 {
				return errors.New("no room for Zoë")
			}
			return a.join(ctx, b, client)
		}
		other.do(func() {
			other.server.World().StartTimer(ecs.TimerConfig{After: 165, Run: func(*ecs.World) {
				for s := range other.server.Sessions() {
					s.Kick("closing time")
				}
			}})
		})
	})
	whole, _ := bots.Merge(reports...) // the report says the same
	for path, report := range map[string]*bots.Report{troubledFirst: reports[0], troubledSecond: reports[1], troubledWhole: whole} {
		text, err := json.Marshal(report)
		require.NoError(t, err)
		require.NoError(t, frozen.Write(path, append(text, '\n')))
	}
}

// assertStillHolds requires a JSON value to have all that a frozen one has. A later release may add keys.
func assertStillHolds(t *testing.T, want, got any, where string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			assertStillHolds(t, value, object[key], where+"."+key)
		}
	case []any:
		require.Len(t, got, len(want), where)
		list, _ := got.([]any)
		for i, value := range want {
			assertStillHolds(t, value, list[i], fmt.Sprint(where, ".", i))
		}
	case float64:
		assert.InDelta(t, want, got, 1e-6, where)
	default:
		assert.Equal(t, want, got, where)
	}
}

func assertMatchesSample(t *testing.T, path string, report *bots.Report) {
	text, err := json.Marshal(report)
	require.NoError(t, err)
	var want, got any
	require.NoError(t, json.Unmarshal([]byte(frozen.Text(t, path)), &want))
	require.NoError(t, json.Unmarshal(text, &got))
	assertStillHolds(t, want, got, path)
}

// If this fails, so would users' reports. Mend the change, and not the sample.
func TestTheFrozenSegmentsAreReadWholeAndMergeAsTheyDid(t *testing.T) {
	if frozen.Wanted(troubledWhole) {
		inArena(t, writeTroubledSamples)
	}
	var reports []*bots.Report
	for _, path := range []string{troubledFirst, troubledSecond} {
		report := new(bots.Report)
		require.NoError(t, json.Unmarshal([]byte(frozen.Text(t, path)), report))
		assertMatchesSample(t, path, report)
		reports = append(reports, report)
	}
	whole, err := bots.Merge(reports...)
	require.ErrorIs(t, err, bots.ErrThreshold)
	assertMatchesSample(t, troubledWhole, whole)

	all := whole.All
	assert.NotContains(t, []int{all.Verified, all.Failed, all.Churned, all.Dropped, int(all.TripMs.Count), len(whole.Disconnects)}, 0)
}
