package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/bots"
)

// reportOf reads the report from a command's JSON, and checks that the exit code agrees with its verdict.
func reportOf(t *testing.T, out outcome) *bots.Report {
	t.Helper()
	var result struct {
		Report *bots.Report `json:"report"`
	}
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &result), out.stderr)
	if result.Report.Passed {
		assert.Zero(t, out.code, out.stderr)
	} else {
		assert.Equal(t, 1, out.code)
		assert.Contains(t, out.stderr, result.Report.Failures[0])
	}
	return result.Report
}

func assertPage(t *testing.T, file, verdict string) {
	t.Helper()
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<b>"+verdict+"</b>")
}

// runHere runs a command in this process, where a test can interrupt it on any system.
func runHere(ctx context.Context, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := run(ctx, args, environment{stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }})
	return outcome{code, stdout.String(), stderr.String()}
}

func TestAGoodRunPasses(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "report.html")
	assert.True(t, reportOf(t, runStation(t, "-map", stationtest.SmallMap(t), "-bots", "2", "-duration", "2s", "-json", "-html", page)).Passed)
	assertPage(t, page, "Passed")
}

func TestAServerThatStopsTickingFailsTheRun(t *testing.T) {
	t.Parallel()
	h := stationtest.Open(t, stationtest.HostConfig(stationtest.SmallMap(t)))
	h.Station.WelcomeGuests(h.Server)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// It serves for 30 ticks from the first join, and then says nothing, not even goodbye.
		for left := 30; left > 0 && t.Context().Err() == nil; left -= min(h.Server.Stats().Sessions, 1) {
			assert.NoError(t, h.Server.Tick(time.Now()))
			time.Sleep(time.Second / 30)
		}
	}()
	t.Cleanup(func() { <-stopped })

	page := filepath.Join(t.TempDir(), "report.html")
	report := reportOf(t, runStation(t, "bots", "-connect", h.Server.Addr().String(), "-bots", "3", "-duration", "5s",
		"-threshold", "server_tick_hz > 20", "-json", "-html", page))
	assert.Regexp(t, "^the server stopped answering.*server_tick_hz > 20", strings.Join(report.Failures, "; "))
	assert.Zero(t, report.All.Connected)
	assertPage(t, page, "Failed")
}

func TestAServerThatLetsNobodyPlayFailsTheRun(t *testing.T) {
	t.Parallel()
	server, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, game.Register)
	require.NoError(t, err)
	server.OnJoin(func(s *tickwire.Session) { s.SetPlaying(false) })
	served := make(chan error)
	go func() { served <- server.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })

	report := reportOf(t, runStation(t, "bots", "-connect", server.Addr().String(), "-bots", "2", "-duration", "2s", "-json"))
	assert.Equal(t, []string{"no bot was given a player"}, report.Failures)
}

func TestThePageAndTheJSONAreWrittenWhenNoBotConnects(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, silent.Close()) })
	page := filepath.Join(t.TempDir(), "report.html")
	report := reportOf(t, runStation(t, "bots", "-connect", silent.LocalAddr().String(), "-bots", "2", "-duration", "200ms", "-json", "-html", page))
	assert.Equal(t, []string{"no bot could connect: no answer from the server"}, report.Failures)
	assertPage(t, page, "Failed")
}

func TestAnInterruptedRunFails(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	report := reportOf(t, runHere(ctx, "-map", stationtest.SmallMap(t), "-bots", "2", "-duration", "1m", "-json"))
	assert.Equal(t, []string{"the test was interrupted"}, report.Failures)
}

func TestABadPagePathIsRefusedBeforeTheRun(t *testing.T) {
	t.Parallel()
	for _, page := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing", "report.html")} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		out := runHere(ctx, "-map", stationtest.SmallMap(t), "-bots", "1", "-duration", "1h", "-json", "-html", page)
		cancel()
		assert.Equal(t, 1, out.code)
		assert.Contains(t, out.stderr, "station: can't write the page: open "+page)
		assert.Empty(t, out.stdout)
	}
}

func TestAnEarlierPageSurvivesATypoButNotARunThatCannotStart(t *testing.T) {
	t.Parallel()
	earlier, unwritten := stationtest.WriteFile(t, "report.html", "<b>Passed</b>"), filepath.Join(t.TempDir(), "new.html")
	for _, page := range []string{earlier, unwritten} {
		assert.Equal(t, 2, runHere(t.Context(), "-map", stationtest.SmallMap(t), "-threshold", "ping < 3", "-html", page).code)
	}
	assertPage(t, earlier, "Passed")
	assert.NoFileExists(t, unwritten)

	assert.Equal(t, 1, runHere(t.Context(), "-map", filepath.Join(t.TempDir(), "missing.csv"), "-html", earlier).code)
	assertPage(t, earlier, "Failed")
}
