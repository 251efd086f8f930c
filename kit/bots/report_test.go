package bots_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/link"
)

func TestThresholds(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		met := []string{"rtt_ms.p95<200", " connected == 2 ", "full.dropped <= 0", "server_tick_hz > 29", "bytes_per_tick != 0", "server_silence_ms < 50"}
		unmet := []string{"join_ms.max < 1", "connected >= 3", "light.rtt_ms.p50 < 1e9", "light.dropped == 0", "light.rtt_ms.count == 0"}
		report, err := a.run(bots.Config{Bots: 2, Duration: 3 * time.Second, Thresholds: append(met, unmet...)})
		require.ErrorIs(t, err, bots.ErrThreshold)
		assert.ErrorContains(t, err, "connected >= 3 (it was 2), light.rtt_ms.p50 < 1e9 (it was not measured)")
		require.Len(t, report.Thresholds, len(met)+len(unmet))
		for i, threshold := range report.Thresholds {
			assert.Equal(t, i < len(met), threshold.Met, threshold.Rule)
		}
	})
}

func TestEveryKeyOfAGroupsJSONCanBeAThreshold(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		encoded, err := json.Marshal(bots.Group{})
		require.NoError(t, err)
		var keys map[string]any
		require.NoError(t, json.Unmarshal(encoded, &keys))
		var rules []string
		for key, value := range keys {
			statistics, isDistribution := value.(map[string]any)
			for statistic := range statistics {
				rules = append(rules, fmt.Sprintf("%s.%s < 0", key, statistic))
			}
			if !isDistribution {
				rules = append(rules, key+" < 0")
			}
		}
		report, err := a.run(bots.Config{Duration: 3 * time.Second, Thresholds: rules})
		require.ErrorIs(t, err, bots.ErrThreshold)

		encoded, err = json.Marshal(report.All)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &keys))
		for _, threshold := range report.Thresholds {
			key, statistic, isDistribution := strings.Cut(strings.TrimSuffix(threshold.Rule, " < 0"), ".")
			want := keys[key]
			if isDistribution {
				want = want.(map[string]any)[statistic]
			}
			assert.Equal(t, want, threshold.Value, threshold.Rule)
		}
	})
}

func TestAWrongConfigStartsNothing(t *testing.T) {
	for want, cfg := range map[string]bots.Config{
		"-1 bots":                  {Bots: -1},
		"60001 bots":               {Bots: bots.MaxBots + 1},
		"2 light bots":             {Light: 2},
		"negative":                 {Duration: -1},
		"ramp-up of 1m0s":          {RampUp: time.Minute},
		"churn of 10% every 0s":    {Churn: bots.Churn{Percent: 10}},
		"is negative":              {MaxSilence: -1},
		"-1 workers":               {Workers: -1},
		"in place of Client.Light": {Client: tickwire.ClientConfig{Light: true}},
		"link conditions":          {Client: tickwire.ClientConfig{Link: link.Conditions{Loss: 101}}},
		"want a name":              {Thresholds: []string{"connected"}},
		`"150ms" is not a number`:  {Thresholds: []string{"rtt_ms.p95 < 150ms"}},
		`unknown comparison "="`:   {Thresholds: []string{"dropped = 0"}},
		`unknown figure "ping"`:    {Thresholds: []string{"ping < 1"}},
		`unknown statistic "p42"`:  {Thresholds: []string{"rtt_ms.p42 < 1"}},
	} {
		report, err := bots.Run(t.Context(), cfg)
		assert.Nil(t, report)
		assert.ErrorIs(t, err, bots.ErrConfig)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheReportAsJSONAndAsAPage(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		report := a.mustRun(bots.Config{Bots: 2, Light: 1, Duration: 5 * time.Second, Seed: 1<<63 + 1})
		report.Started = report.Started.UTC()
		report.Disconnects = append(report.Disconnects, bots.Disconnect{Reason: "<script>alert(1)</script>", Count: 1})

		encoded, err := json.Marshal(report)
		require.NoError(t, err)
		var decoded bots.Report
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		assert.Equal(t, *report, decoded)

		var page strings.Builder
		require.NoError(t, decoded.WriteHTML(&page))
		for _, want := range []string{"Full bots", "Light bots", "Round trip, ms", "&lt;script&gt;alert(1)"} {
			assert.Contains(t, page.String(), want)
		}
		assert.Regexp(t, `<polyline class="line0" points="([\d.]+,[\d.]+ ){5}"`, page.String())
		assert.NotRegexp(t, `<script|src=|href=|url\(|NaN|ZgotmplZ`, page.String())
	})
}

func TestAnEmptyReportStillPrints(t *testing.T) {
	var page strings.Builder
	require.NoError(t, new(bots.Report).WriteHTML(&page))
	assert.Contains(t, page.String(), "0 of 0")
	assert.Contains(t, new(bots.Report).String(), "0 of 0")
}

func TestATickRateThatWasNeverSeenMeetsNoThreshold(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		// Play ends before any state has come.
		_, err := a.run(bots.Config{Duration: time.Millisecond, Verify: a.compare, Thresholds: []string{"server_tick_hz < 31"}})
		assert.ErrorContains(t, err, "server_tick_hz < 31 (it was not measured)")
	})
}
