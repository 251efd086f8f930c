package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/promise"
)

func TestPromisedFlags(t *testing.T) {
	const swarm = " bot-name bots churn classic duration html json lag light loss ramp seed threshold"
	for command, flags := range map[string]string{
		"":      "http map record" + swarm,
		"serve": "bans db http listen lobby map max-clients name record seed user",
		"bots":  "connect game host lobby" + swarm,
		"play":  "connect game host key lag lines lobby loss name",
	} {
		var help strings.Builder
		require.Zero(t, run(t.Context(), strings.Fields(command+" -h"), environment{stdout: &help, stderr: &help}))
		promise.Flags(t, help.String(), flags)
	}
}

// The keys within the report are held by the tests of kit/bots.
func TestPromisedKeys(t *testing.T) {
	const swarm = " bots_connected bots_light bytes_per_client_tick report"
	promise.Keys[lobbyResult](t, "path paths"+swarm)
	promise.Keys[stationResult](t, `map_entities map_centroid bots_converged tick_hz tick_ms_p50 tick_ms_p99
		played_ticks predicted_ticks mispredicted_pct`+swarm)
}
