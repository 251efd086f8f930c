package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/inspector"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

func TestBotsConvergeOnABadNetworkInBothModes(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"-classic=false", "-classic"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			waitForACore(t)
			got := figures(t, mode, "-bots", "8", "-light", "2", "-lag", "100ms", "-loss", "5", "-duration", "3s")
			assert.EqualValues(t, 8, got["bots_connected"])
			assert.EqualValues(t, 2, got["bots_light"])
			assert.EqualValues(t, 6, got["bots_converged"])
			for _, key := range []string{"map_entities", "tick_hz", "tick_ms_p50", "tick_ms_p99", "bytes_per_client_tick"} {
				assert.Contains(t, got, key)
			}
		})
	}
}

func TestBotsConvergeWithSight(t *testing.T) {
	t.Parallel()
	waitForACore(t)
	got := figures(t, "-sight", "-bots", "24", "-lag", "100ms", "-loss", "5", "-duration", "5s")
	assert.EqualValues(t, 24, got["bots_converged"])
}

func TestBotsConvergeOnBox(t *testing.T) {
	t.Parallel()
	waitForACore(t)
	got := figures(t, "-map", stationtest.DataFile(t, "ss14-box.csv"), "-bots", "20", "-lag", "100ms", "-loss", "5", "-duration", "3s")
	assert.EqualValues(t, 27713, got["map_entities"])
	assert.InDeltaSlice(t, []float64{11.8966, -20.6026}, got["map_centroid"], 1e-4)
	assert.EqualValues(t, 20, got["bots_connected"])
	assert.EqualValues(t, 20, got["bots_converged"])
}

func TestBotsPlayOnBoxFromAnotherProcess(t *testing.T) {
	t.Parallel()
	waitForACore(t)
	got := figures(t, "bots", "-connect", startServer(t, "-map", stationtest.DataFile(t, "ss14-box.csv")), "-bots", "5", "-duration", "4s")
	assert.EqualValues(t, 5, got["bots_connected"])
	assert.Greater(t, got["bytes_per_client_tick"], 50.0)
}

func TestTheSummaryAndThePage(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "report.html")
	out := runStation(t, "-map", stationtest.SmallMap(t), "-bots", "2", "-duration", "1s", "-html", page, "-threshold", "connected > 2")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stdout, "2 of 2 full bots converged")
	assert.Equal(t, "station: threshold not met: connected > 2 (it was 2)\n", out.stderr)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "<svg")
}

func TestEachFailureIsOneClearLine(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, silent.Close()) })
	taken := silent.LocalAddr().String()
	missing := filepath.Join(t.TempDir(), "missing.csv")
	malformed := stationtest.WriteFile(t, "bad.csv", "uid,proto,parent,x,y\n1,Wall,0,east,2\n")

	for name, test := range map[string]struct {
		args []string
		code int
		says string
	}{
		"missing map":       {[]string{"-map", missing}, 1, "can't read the map: open " + missing},
		"malformed map":     {[]string{"serve", "-map", malformed}, 1, `bad.csv:2: x is "east"`},
		"port in use":       {[]string{"serve", "-map", stationtest.SmallMap(t), "-listen", taken}, 1, "can't start the server: listen udp4 " + taken},
		"silent server":     {[]string{"bots", "-connect", taken, "-bots", "2", "-duration", "1s"}, 1, taken + ": no bot could connect: no answer"},
		"unknown command":   {[]string{"sreve"}, 2, `unknown command "sreve"`},
		"unknown flag":      {[]string{"-bost", "3"}, 2, "-bost"},
		"stray argument":    {[]string{"bots", taken}, 2, "unexpected argument"},
		"malformed port":    {[]string{"play", "-connect", "127.0.0.1:x"}, 2, "the port must be a number"},
		"malformed -listen": {[]string{"serve", "-listen", "127.0.0.1:x"}, 2, "the port must be a number"},
		"no bots":           {[]string{"-bots", "0"}, 2, "-bots is 0"},
		"too many light":    {[]string{"bots", "-connect", taken, "-bots", "2", "-light", "3"}, 2, "3 light bots"},
		"impossible loss":   {[]string{"bots", "-connect", taken, "-loss", "101"}, 2, "from 0 to 100 percent"},
		"unknown threshold": {[]string{"bots", "-connect", taken, "-threshold", "ping < 3"}, 2, `unknown figure "ping"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := runStation(t, test.args...)
			assert.Equal(t, test.code, out.code)
			assert.Contains(t, out.stderr, test.says)
			assert.Equal(t, 1, strings.Count(out.stderr, "\n"), out.stderr)
			assert.Empty(t, out.stdout)
		})
	}
}

func TestBotsPredictAndAreRecorded(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "station.replay")
	got := figures(t, "-map", stationtest.SmallMap(t), "-bots", "5", "-lag", "150ms", "-loss", "5", "-duration", "4s", "-record", path)
	assert.EqualValues(t, 5, got["bots_converged"])
	assert.Greater(t, got["predicted_ticks"], 0.8*got["played_ticks"].(float64))
	assert.Contains(t, got, "mispredicted_pct")
	assert.True(t, stationtest.PlayToTheEnd(t, path).Info().Complete)
}

// Each of these is refused before anything listens for HTTP, or sends.
func TestMistakesInWebAndPlayFlags(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		inspector.TokenVariable: {"serve", "-listen", "127.0.0.1:0", "-map", stationtest.SmallMap(t), "-http", ":0"},
		"missing port":          {"-map", stationtest.SmallMap(t), "-http", "8080"},
		"0 to 100":              {"play", "-loss", "101"},
	} {
		out := runStation(t, args...)
		assert.Equal(t, 2, out.code, args)
		assert.Contains(t, out.stderr, want)
	}
}

func TestTheInspectorsTokenAndHostsComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	variables := map[string]string{"TICKWIRE_HTTP_TOKEN": "a-token", "TICKWIRE_HTTP_HOSTS": "a.example, b.example"}
	flags := hostFlags{httpAddr: ":8080"}
	got := flags.inspectorConfig(environment{getenv: func(name string) string { return variables[name] }})
	assert.Equal(t, inspector.Config{Addr: ":8080", Token: "a-token", Hosts: []string{"a.example", "b.example"}}, got)
}
