package loadtest

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/bots"
)

func TestAPageThatCannotBeWrittenAfterTheRunIsInTheVerdict(t *testing.T) {
	var stdout strings.Builder
	cfg := Config{JSON: true, HTMLFile: filepath.Join(t.TempDir(), "removed", "report.html"), Stdout: &stdout}
	report := &bots.Report{Passed: true}
	require.ErrorContains(t, cfg.publish(newBotsResult(report), report), "can't write the page")
	assert.Contains(t, stdout.String(), `"passed":false`)
}

// Scripts rely on these lists, so they may only grow. The keys within the report are held by the tests of kit/bots.
func TestPromisedKeys(t *testing.T) {
	const common = " bots_connected bots_light bytes_per_client_tick report"
	assertKeys[lobbyResult](t, "path paths"+common)
	assertKeys[localResult](t, `map_entities map_tiles map_centroid bots_converged tick_hz tick_ms_p50 tick_ms_p99
		played_ticks predicted_ticks mispredicted_pct`+common)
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
