package main

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/bots"
)

func TestSegmentsOfOneTestMerge(t *testing.T) {
	t.Parallel()
	addr := startServer(t, "-map", smallMap(t))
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
