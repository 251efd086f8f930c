package main

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/bench/codecbench"
	"github.com/tickwire/tickwire/examples/bench/ecsbench"
	"github.com/tickwire/tickwire/examples/bench/roomsbench"
)

// Scripts rely on the lists in this file, so they may only grow.
func TestPromisedFlags(t *testing.T) {
	const workload = "json clients lag loss ticks workers"
	for command, flags := range map[string]string{
		"field": workload + " entities", "field3d": workload + " entities", "station": workload + " map", "crowd": workload, "idle": workload + " entities",
		"ecs": "json entities", "codec": "json", "curve": "json runs svg ticks", "types": "json types",
		"rooms": "json rooms clients ticks udp",
	} {
		var help strings.Builder
		require.NoError(t, run(t.Context(), []string{command, "-h"}, &help))
		var listed []string
		for _, match := range regexp.MustCompile(`(?m)^  -(\S+)`).FindAllStringSubmatch(help.String(), -1) {
			listed = append(listed, match[1])
		}
		assert.ElementsMatch(t, strings.Fields(flags), listed, command)
	}
}

func TestPromisedKeys(t *testing.T) {
	assertKeys[result](t, `entities clients workers ms_per_tick ms_per_tick_p99 baseline_ms_per_tick bytes_per_client_tick bytes_per_move
		allocs_per_tick allocs_per_tick_mean peak_bytes_per_second server_bytes_per_client refresh_ticks_max verified_clients`)
	assertKeys[typesReport](t, `types build_cpu_s build_cpu_ms_per_type client_allocated_bytes client_kept_bytes client_ms
		idle_tick_us idle_tick_us_10_types`)
	assertKeys[roomsbench.Result](t, "rooms clients ms_per_tick us_per_client_tick bytes_per_room verified_clients tick_hz tick_hz_min shed_pct")
	assertKeys[curve](t, "points")
	assertKeys[point](t, "clients ms_per_tick baseline_ms_per_tick")
	assertKeys[codecbench.Result](t, "rows")
	assertKeys[codecbench.Row](t, "name bytes encode decode")
	assertKeys[codecbench.Cost](t, "ns allocs ratio")
	assertKeys[ecsbench.Result](t, "entities unit_ns rows")
	assertKeys[ecsbench.Row](t, "name units ns target_units")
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
