package main

import (
	"bytes"
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkSoak plays for ten minutes over UDP, with a tenth of 300 bots replaced every 10 s:
//
//	go test ./examples/station -run - -bench Soak -benchtime 1x -timeout 20m
//
// The tests of kit/bots run a short one, in simulated time.
func BenchmarkSoak(b *testing.B) {
	const length, samples = 10 * time.Minute, 10
	goroutines := runtime.NumGoroutine()
	heaps := make(chan float64, samples)
	for i := range samples {
		time.AfterFunc(length*time.Duration(i+1)/(samples+1), func() {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps <- float64(stats.HeapAlloc) / (1 << 20)
		})
	}

	var out bytes.Buffer
	args := strings.Fields("-bots 300 -churn 10 -json -duration " + length.String())
	require.Zero(b, run(b.Context(), args, environment{os.Stdin, &out, os.Stderr, os.Getenv}))
	var result struct {
		Converged int `json:"bots_converged"`
	}
	require.NoError(b, json.Unmarshal(out.Bytes(), &result))
	require.Equal(b, 300, result.Converged)

	var mib []float64
	for range samples {
		mib = append(mib, <-heaps)
	}
	time.Sleep(time.Second)
	b.Logf("heap in MiB: %.0f; goroutines: %d before, %d after", mib, goroutines, runtime.NumGoroutine())
	require.Less(b, mib[samples-1], 1.1*mib[2], "the heap is flat once the first bots have been replaced")
	require.LessOrEqual(b, runtime.NumGoroutine(), goroutines)
}
