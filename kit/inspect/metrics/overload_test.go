package metrics_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/inspect/metrics"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/replication"
)

func TestMetricsShowOverloadAndWaitingJoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim, err := simtest.New(simtest.Config{})
		require.NoError(t, err)
		srv := sim.Server()
		handler := metrics.Handler(srv)
		assert.Subset(t, scrape(t, handler, sim.Step), map[string]float64{"update_interval_ticks": 1, "overloaded_ticks_total": 0, "joining_sessions": 0})

		require.NoError(t, srv.Source().SetUpdateInterval(3))
		for range 2000 {
			_, err := srv.Source().Join(replication.PeerConfig{Send: func(int, [][]byte) {}})
			require.NoError(t, err)
		}
		require.NoError(t, sim.Step())
		series := scrape(t, handler, sim.Step)
		assert.EqualValues(t, 3, series["update_interval_ticks"])
		assert.Positive(t, series["overloaded_ticks_total"])
		assert.Positive(t, series["joining_sessions"])
	})
}
