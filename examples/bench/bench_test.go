package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/bench/roomsbench"
	"github.com/tickwire/tickwire/replication"
)

// These check what the workloads count, never how long they take.

func bench(t *testing.T, args string) (r result) {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), strings.Fields(args+" -json"), &out))
	require.NoError(t, json.Unmarshal(out.Bytes(), &r))
	return r
}

func TestFieldOnABadLinkKeepsToItsBytesAndMemory(t *testing.T) {
	r := bench(t, "field -clients 40 -lag 100ms -loss 2 -ticks 60")
	assert.InDelta(t, 450, r.BytesPerClientTick, 150)
	assert.Less(t, r.MemoryPerClient, 128<<10)
	assert.Positive(t, r.BaselineMsPerTick)
	assert.Equal(t, decodingClients, r.VerifiedClients)
}

func TestField3dSendsAtMostEightBytesAMove(t *testing.T) {
	r := bench(t, "field3d -entities 10000 -clients 10 -ticks 60")
	assert.Greater(t, r.BytesPerMove, 6+3*turnerShare, "no move is shorter than 6 bytes, and a turn takes at least 3")
	assert.LessOrEqual(t, r.BytesPerMove, 8.0)
	assert.Equal(t, decodingClients, r.VerifiedClients)
}

func TestCrowdThatOutgrowsItsRateIsStillRefreshed(t *testing.T) {
	crowd := crowdWorkload
	crowd.build = func(w *ecs.World, o options) (*scene, error) {
		return stage(w, newWalk(1000, o.clients, 1000, chunkSize)), nil
	}
	r, err := crowd.measure(t.Context(), options{clients: 5, workers: 1, ticks: 60})
	require.NoError(t, err)
	assert.InDelta(t, clientRate-2000, r.PeakRate, 2000)
	assert.LessOrEqual(t, r.RefreshTicks, 5)
}

func TestOtherWorkloadsVerify(t *testing.T) {
	for _, args := range []string{"idle -entities 2000", "crowd", "station"} {
		assert.Equal(t, 4, bench(t, args+" -clients 4 -ticks 10").VerifiedClients, args)
	}
}

func TestRoomsVerifyAndKeepToTheirMemory(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), strings.Fields("rooms -rooms 20 -clients 8 -ticks 30 -json"), &out))
	var r roomsbench.Result
	require.NoError(t, json.Unmarshal(out.Bytes(), &r))
	assert.Equal(t, 20, r.Rooms)
	assert.Equal(t, 160, r.VerifiedClients)
	assert.Positive(t, r.MsPerTick)
	assert.Greater(t, r.BytesPerRoom, 32<<10, "a room of 108 entities and 8 sessions can't be smaller, so its memory was not freed")
	assert.Less(t, r.BytesPerRoom, 512<<10)
}

func TestClientThatDiffersFailsTheRun(t *testing.T) {
	trial, err := crowdWorkload.start(options{clients: 2, workers: 1})
	require.NoError(t, err)
	require.NoError(t, trial.tick())
	for _, mob := range ecs.StoreOf[Mob](trial.clients[1].world).All() {
		mob.Health-- //tickwire:ignore dirty this spoils a client's copy, which verify must notice
	}
	_, err = trial.verify()
	assert.ErrorIs(t, err, replication.ErrDiffers)
}

func TestCurveMeasuresEachSize(t *testing.T) {
	c, err := measureCurve(t.Context(), []int{4, 8}, 1, options{entities: 1000, workers: 1, ticks: 5})
	require.NoError(t, err)
	require.Len(t, c.Points, 2)
	assert.Equal(t, 8, c.Points[1].Clients)
	assert.Positive(t, c.Points[1].BaselineMsPerTick)
}

func TestGrowthRunsEveryOperation(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), strings.Fields("growth -size 100 -runs 1 -json"), &out))
	var r growthReport
	require.NoError(t, json.Unmarshal(out.Bytes(), &r))
	packages := map[string]bool{}
	for _, row := range r.Rows {
		name, _, _ := strings.Cut(row.Name, ":")
		packages[name] = true
		assert.Positive(t, row.Growth, row.Name)
	}
	assert.Equal(t, map[string]bool{"ecs": true, "events": true, "pvs": true, "replication": true}, packages)
}

func TestPlotIsLogarithmic(t *testing.T) {
	var svg struct {
		Dots []struct {
			X float64 `xml:"cx,attr"`
			Y float64 `xml:"cy,attr"`
		} `xml:"circle"`
	}
	c := curve{[]point{{10, 1, 10}, {100, 2, 100}, {1000, 4, 1000}}}
	require.NoError(t, xml.Unmarshal(c.plot(), &svg))
	require.Len(t, svg.Dots, 6)
	for _, dots := range [...]int{0, 3} {
		a, b, c := svg.Dots[dots], svg.Dots[dots+1], svg.Dots[dots+2]
		assert.InDelta(t, b.X-a.X, c.X-b.X, 1)
		assert.InDelta(t, b.Y-a.Y, c.Y-b.Y, 1)
		assert.Less(t, c.Y, a.Y)
	}
}

func TestUsageErrors(t *testing.T) {
	for _, args := range []string{"", "meadow", "field -clients 0", "field -loss NaN", "crowd -entities 5", "idle extra", "curve -runs 0", "types -types 10", "types -types 100000",
		"rooms -rooms 0", "rooms -rooms 5000 -clients 5", "rooms -ticks 0", "growth -size 1", "growth -runs 0", "growth -only (", "growth -only meadow",
	} {
		assert.ErrorIs(t, run(t.Context(), strings.Fields(args), new(bytes.Buffer)), errUsage, args)
	}
}

// BenchmarkTick is for profiling. It includes the clients' work, which the command leaves out.
func BenchmarkTick(b *testing.B) {
	thousand := fieldWorkload
	thousand.clients = 1000
	for name, w := range map[string]workload{"field": fieldWorkload, "field3d": field3dWorkload, "thousand": thousand, "station": stationWorkload, "crowd": crowdWorkload} {
		b.Run(name, func(b *testing.B) {
			trial, err := w.start(options{clients: w.clients, entities: w.entities, workers: 1})
			require.NoError(b, err)
			for range warmUpTicks {
				require.NoError(b, trial.tick())
			}
			for b.Loop() {
				require.NoError(b, trial.tick())
			}
		})
	}
}
