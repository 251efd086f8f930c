package metrics_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
	"github.com/tickwire/tickwire/kit/simtest"
)

func TestMetricsShowAwaySessionsAndDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{ResumeWindow: time.Minute}})
		require.NoError(t, err)
		srv := sim.Server()
		handler := metrics.Handler(srv)
		expect := func(want map[string]float64) {
			series := scrape(t, handler, sim.Step)
			for name, value := range want {
				require.Contains(t, series, name)
				assert.Equal(t, value, series[name], name)
			}
		}
		c, err := sim.Join(tickwire.ClientConfig{})
		require.NoError(t, err)
		require.NoError(t, sim.Converge())

		c.Freeze(5 * time.Second)
		require.NoError(t, sim.Run(3*time.Second))
		expect(map[string]float64{"sessions": 1, "away_sessions": 1, "resumes_total": 0, "draining": 0})

		require.NoError(t, sim.Run(3*time.Second))
		srv.StartDrain()
		require.NoError(t, c.Session().Redirect(srv.Addr().String(), srv.Transport().Key().Public(), nil))
		expect(map[string]float64{"away_sessions": 0, "resumes_total": 1, "draining": 1, `leaves_total{reason="redirected"}`: 1})
	})
}
