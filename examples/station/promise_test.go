package main

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Scripts rely on the lists in this file, so they may only grow.
func TestPromisedFlags(t *testing.T) {
	const swarm = " bot-name bots churn classic duration html json lag light loss ramp seed threshold"
	for command, flags := range map[string]string{
		"":      "http map record sight" + swarm,
		"serve": "bans db drain http lag listen lobby loss map max-clients name other-builds record resume seed sight user web web-bots",
		"bots":  "connect game host lobby segment start-at" + swarm,
		"play":  "connect game host key lag lines lobby loss name",
	} {
		var help strings.Builder
		require.Zero(t, run(t.Context(), strings.Fields(command+" -h"), environment{stdout: &help, stderr: &help}))
		var listed []string
		for _, match := range regexp.MustCompile(`(?m)^  -(\S+)`).FindAllStringSubmatch(help.String(), -1) {
			listed = append(listed, match[1])
		}
		assert.ElementsMatch(t, strings.Fields(flags), listed, command)
	}
}

// The keys within the report are held by the tests of kit/bots.
func TestPromisedKeys(t *testing.T) {
	const swarm = " bots_connected bots_light bytes_per_client_tick report"
	assertKeys[lobbyResult](t, "path paths"+swarm)
	assertKeys[stationResult](t, `map_entities map_tiles map_centroid bots_converged tick_hz tick_ms_p50 tick_ms_p99
		played_ticks predicted_ticks mispredicted_pct`+swarm)
}

func assertKeys[T any](t *testing.T, promised string) {
	t.Helper()
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	assert.ElementsMatch(t, strings.Fields(promised), keys)
}
