package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
)

// The paths through real NATs are tested in kit/lobby/internal/labtest.
func TestBotsFindTheServerThroughALobby(t *testing.T) {
	t.Parallel()
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- node.Run(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()
	addr := node.Addr().String()
	startServer(t, "-map", stationtest.SmallMap(t), "-lobby", addr, "-name", "Night shift")

	for _, mode := range []string{"-classic=false", "-classic"} {
		got := figures(t, "bots", mode, "-lobby", addr, "-game", "Night shift", "-bots", "2", "-duration", "2s")
		assert.EqualValues(t, 2, got["bots_connected"])
		assert.Equal(t, "direct", got["path"])
	}
}

func TestLobbyFlagsAreChecked(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"go together":      {"bots", "-game", "a"},
		"not both":         {"bots", "-game", "a", "-lobby", "127.0.0.1", "-connect", "127.0.0.1"},
		"the port must be": {"bots", "-game", "a", "-lobby", "127.0.0.1:x"},
	} {
		out := runStation(t, args...)
		assert.Equal(t, 2, out.code, args)
		assert.Contains(t, out.stderr, want)
	}
}

func TestSegmentsOfOneTestMerge(t *testing.T) {
	t.Parallel()
	addr := startServer(t, "-map", stationtest.SmallMap(t))
	start := time.Now().Add(time.Second).Format(time.RFC3339Nano)
	var outcomes [2]outcome
	var running sync.WaitGroup
	for i, segment := range []string{"1/2", "2/2"} {
		running.Go(func() {
			outcomes[i] = runHere(t.Context(), "bots", "-connect", addr, "-bots", "5", "-duration", "2s",
				"-threshold", "connected == 5", "-segment", segment, "-start-at", start, "-json")
		})
	}
	running.Wait()
	first, second := reportOf(t, outcomes[0]), reportOf(t, outcomes[1])
	assert.Equal(t, []int{3, 2}, []int{first.All.Bots, second.All.Bots})
	whole, err := bots.Merge(first, second)
	require.NoError(t, err)
	assert.True(t, whole.Passed, whole.Failures)

	late := reportOf(t, runHere(t.Context(), "bots", "-connect", addr, "-segment", "1/2", "-start-at", "2020-01-31 18:30:00+01:00", "-json"))
	assert.Contains(t, late.Failures[0], "too late to start")
}

func TestTheLoadTestingGuidesProgramBuildsAndRuns(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(filepath.Join("..", "..", "docs", "load-testing.md"))
	require.NoError(t, err)
	source := regexp.MustCompile("(?s)```go\\s+(package main.*?)```").FindSubmatch(guide)
	require.NotNil(t, source, "the guide has no program")

	binary := filepath.Join(t.TempDir(), "guide.exe")
	output(t, "go", "build", "-o", binary, stationtest.WriteFile(t, "main.go", string(source[1])))
	report := output(t, binary, "-addr", startServer(t, "-map", stationtest.SmallMap(t)), "-bots", "3", "-duration", "3s")
	assert.Contains(t, report, "3 of 3 bots connected")
}
