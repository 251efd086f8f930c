package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/replication"
)

func TestBotsConvergeOnABadNetworkInBothModes(t *testing.T) {
	for _, mode := range []string{"-classic=false", "-classic"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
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
	got := figures(t, "-sight", "-bots", "24", "-lag", "100ms", "-loss", "5", "-duration", "2s")
	assert.EqualValues(t, 24, got["bots_converged"])
}

func TestBotsUseDoorsCratesAndTheShuttleAndStillConverge(t *testing.T) {
	t.Parallel()
	// The bots arrive between two doors and a crate, just behind the shuttle's deck.
	layout := writeFile(t, "dock.csv", `uid,proto,parent,x,y
1,,0,0,0
2,,1,0,0
3,SpawnPoint,2,0.5,0.5
4,Airlock,2,-0.5,0.5
5,Airlock,2,0.5,-0.5
6,CargoCrate,2,1.5,0.5
7,Shuttle,2,-5.5,3.5
`)
	h, err := (&hostFlags{mapFile: layout}).open(tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, 1)
	require.NoError(t, err)
	h.station.WelcomeGuests(h.server)
	var opened, pushed, boarded bool
	require.NoError(t, h.server.World().AddSystem(ecs.System{Name: "watch", Run: func(w *ecs.World) {
		opened = opened || ecs.StoreOf[game.Closing](w).Len() > 0
		for e := range ecs.StoreOf[game.Crate](w).All() {
			pushed = pushed || localPos(w, e) != ecs.Vec2{X: 1.5, Y: 0.5}
		}
		for e := range ecs.StoreOf[game.Shuttle](w).All() {
			boarded = boarded || game.CountChildren(w, e) > 0
		}
	}}))
	result, err := h.playWith(t.Context(), bots.Config{
		Client: tickwire.ClientConfig{Addr: h.server.Addr().String()},
		Bots:   24, Duration: 3 * time.Second, Play: game.Wander, Verify: h.compare,
	})
	require.NoError(t, err)
	assert.Empty(t, result.Report.Failures)
	assert.Equal(t, 24, result.BotsConverged)
	assert.Equal(t, 7, result.MapEntities)
	assert.Equal(t, [3]bool{true, true, true}, [3]bool{opened, pushed, boarded})
}

func TestBotsConvergeOnBox(t *testing.T) {
	t.Parallel()
	got := figures(t, "-map", boxFile(t), "-bots", "20", "-lag", "100ms", "-loss", "5", "-duration", "3s")
	assert.EqualValues(t, 27713, got["map_entities"])
	assert.InDeltaSlice(t, []float64{11.8966, -20.6026}, got["map_centroid"], 1e-4)
	assert.EqualValues(t, 20, got["bots_connected"])
	assert.EqualValues(t, 20, got["bots_converged"])
}

func TestBotsPlayOnBoxFromAnotherProcess(t *testing.T) {
	t.Parallel()
	got := figures(t, "bots", "-connect", startServer(t, "-map", boxFile(t)), "-bots", "5", "-duration", "4s")
	assert.EqualValues(t, 5, got["bots_connected"])
	assert.Greater(t, got["bytes_per_client_tick"], 50.0)
}

func TestTheSummaryAndThePage(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "report.html")
	out := runStation(t, "-map", smallMap(t), "-bots", "2", "-duration", "1s", "-html", page, "-threshold", "connected > 2")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stdout, "2 of 2 full bots converged")
	assert.Equal(t, "station: threshold not met: connected > 2 (it was 2)\n", out.stderr)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "<svg")
}

func TestAlteringOneFieldOfOneBotFailsTheComparison(t *testing.T) {
	t.Parallel()
	h, err := (&hostFlags{mapFile: smallMap(t)}).open(tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, 1)
	require.NoError(t, err)
	h.station.WelcomeGuests(h.server)

	// One bot is altered only once all have matched, so that nothing else can be the difference.
	var verdicts []error
	verify := func(ctx context.Context, swarm []*bots.Bot) []error {
		verdicts = h.compare(ctx, swarm)
		if len(swarm) < 3 || errors.Join(verdicts...) != nil {
			return slices.Repeat([]error{errors.New("not all have converged yet")}, len(swarm))
		}
		victim := swarm[1].Client()
		ecs.StoreOf[game.Player](victim.World()).Get(victim.Entity()).Speed++
		verdicts = h.compare(ctx, swarm)
		return make([]error, len(swarm))
	}
	result, err := h.playWith(t.Context(), bots.Config{
		Client: tickwire.ClientConfig{Addr: h.server.Addr().String()},
		Bots:   3, Duration: time.Second, Play: game.Wander, Verify: verify,
	})
	require.NoError(t, err)
	require.Empty(t, result.Report.Failures)

	assert.NoError(t, verdicts[0])
	assert.NoError(t, verdicts[2])
	require.ErrorIs(t, verdicts[1], replication.ErrDiffers)
	var difference *replication.EntityError
	require.ErrorAs(t, verdicts[1], &difference)
	assert.Equal(t, "Speed", difference.Field)
}

func TestEachFailureIsOneClearLine(t *testing.T) {
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, silent.Close()) })
	taken := silent.LocalAddr().String()
	missing := filepath.Join(t.TempDir(), "missing.csv")
	malformed := writeFile(t, "bad.csv", "uid,proto,parent,x,y\n1,Wall,0,east,2\n")

	for name, test := range map[string]struct {
		args []string
		code int
		says string
	}{
		"missing map":       {[]string{"-map", missing}, 1, "can't read the map: open " + missing},
		"malformed map":     {[]string{"serve", "-map", malformed}, 1, `bad.csv:2: x is "east"`},
		"port in use":       {[]string{"serve", "-map", smallMap(t), "-listen", taken}, 1, "can't start the server: listen udp4 " + taken},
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
