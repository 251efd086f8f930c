package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
	"github.com/tickwire/tickwire/kit/simtest"
)

func newSim(t *testing.T) *simtest.Sim {
	sim, err := simtest.New(simtest.Config{}, testgame.Register)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Server().Close("the test is over")) })
	return sim
}

// scrape returns Tickwire's series, without their prefix. Meanwhile runs while the request waits for a tick.
func scrape(t *testing.T, handler http.Handler, meanwhile func() error) map[string]float64 {
	response, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	}()
	synctest.Wait()
	require.NoError(t, meanwhile())
	<-done
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	series := map[string]float64{}
	for line := range strings.Lines(response.Body.String()) {
		if line, ours := strings.CutPrefix(strings.TrimSpace(line), "tickwire_"); ours {
			name, number, _ := strings.Cut(line, " ")
			value, err := strconv.ParseFloat(number, 64)
			require.NoError(t, err)
			series[name] = value
		}
	}
	return series
}

func TestMetricsFollowTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := newSim(t)
		srv := sim.Server()
		handler := metrics.Handler(srv)
		require.NoError(t, srv.World().AddSystem(ecs.System{Name: "slow", Run: func(*ecs.World) { time.Sleep(3 * time.Millisecond) }}))
		idle := scrape(t, handler, sim.Step)

		for range 3 {
			_, err := sim.Join(tickwire.ClientConfig{})
			require.NoError(t, err)
		}
		require.NoError(t, sim.Converge())
		clients := sim.Clients()
		require.NoError(t, events.Send(srv.Bus(), events.Everyone(), testgame.Ping{N: 1}))
		require.NoError(t, events.SendToServer(clients[0].Bus(), testgame.Ping{N: 1}))
		require.NoError(t, sim.Run(time.Second))
		busy := scrape(t, handler, sim.Step)
		for name, want := range map[string]float64{
			"up": 1, "sessions": 3, "joins_total": 3, "tick_rate": 30,
			`events_total{direction="out",type="Ping"}`: 3, `event_bytes_total{direction="out",type="Ping"}`: 9,
			`events_total{direction="in",type="Ping"}`: 1, `event_bytes_total{direction="in",type="Ping"}`: 3,
			`tick_seconds_bucket{le="0.002"}`: 0, `tick_seconds_bucket{le="0.004"}`: busy["tick_seconds_count"],
		} {
			require.Contains(t, busy, name)
			assert.Equal(t, want, busy[name], name)
		}
		assert.InDelta(t, busy["ticks_total"]*0.003, busy[`tick_phase_seconds_sum{phase="simulate"}`], 0.004)
		assert.Positive(t, busy[`round_trip_seconds{percentile="50"}`])
		assert.Greater(t, busy[`bytes_total{direction="out"}`], busy["state_bytes_total"])

		clients[0].Session().Kick("a reason that must not become a label")
		require.NoError(t, clients[1].Close())
		require.NoError(t, sim.Step())
		after := scrape(t, handler, sim.Step)
		assert.Equal(t, 1.0, after[`leaves_total{reason="dropped"}`])
		assert.Equal(t, 1.0, after[`leaves_total{reason="goodbye"}`])
		assert.Len(t, after, len(idle), "clients add no series")
		for name, value := range busy {
			if strings.Contains(name, "_total") {
				assert.GreaterOrEqual(t, after[name], value, "%s keeps what those who left added", name)
			}
		}
	})
}

// Dashboards rely on these, so a series may be added here but none removed or renamed.
func TestPromisedSeries(t *testing.T) {
	const promised = `up ticks_total tick_rate sessions entities joins_total tick_seconds_count
		tick_phase_seconds_count{phase="receive"} tick_phase_seconds_count{phase="simulate"} tick_phase_seconds_count{phase="send"}
		leaves_total{reason="goodbye"} leaves_total{reason="dropped"} leaves_total{reason="timeout"} leaves_total{reason="other"}
		leaves_total{reason="join_timeout"} leaves_total{reason="replaced"} leaves_total{reason="protocol"}
		round_trip_seconds{percentile="50"} round_trip_seconds{percentile="99"} round_trip_seconds{percentile="100"}
		bytes_total{direction="in"} bytes_total{direction="out"} packets_total{direction="in"} packets_total{direction="out"}
		lost_packets_total resends_total backlog_bytes dropped_datagrams_total{reason="malformed"}
		state_bytes_total state_packets_total state_lost_packets_total owed_entities choked_updates_total resyncs_total
		events_total{direction="in",type="Ping"} event_bytes_total{direction="out",type="Ping"} dropped_events_total`
	synctest.Test(t, func(t *testing.T) {
		sim := newSim(t)
		series := scrape(t, metrics.Handler(sim.Server()), sim.Step)
		for name := range strings.FieldsSeq(promised) {
			assert.Contains(t, series, name)
		}
	})
}

func TestOneRegistryHoldsALiveServerAndAStuckOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		live, stuck, registry := newSim(t), newSim(t), prometheus.NewPedanticRegistry()
		prometheus.WrapRegistererWith(prometheus.Labels{"server": "live"}, registry).MustRegister(metrics.NewCollector(live.Server()))
		prometheus.WrapRegistererWith(prometheus.Labels{"server": "stuck"}, registry).MustRegister(metrics.NewCollector(stuck.Server()))
		series := scrape(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), live.Step)
		assert.Equal(t, 1.0, series[`up{server="live"}`])
		assert.Contains(t, series, `up{server="stuck"}`)
		assert.Zero(t, series[`up{server="stuck"}`])
		assert.NotContains(t, series, `sessions{server="stuck"}`)
	})
}
