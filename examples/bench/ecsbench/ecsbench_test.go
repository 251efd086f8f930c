package ecsbench

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunMeasuresEveryRow(t *testing.T) {
	result, err := Run(t.Context(), Config{Entities: 1000, Samples: 1})
	require.NoError(t, err)
	require.Len(t, result.Rows, 8)
	for _, row := range result.Rows {
		assert.Positive(t, row.Units, row.Name)
	}
}

func TestWorkThatWasNotDoneIsNoticed(t *testing.T) {
	s := newScene(100, 1)
	trial := s.query(move)
	trial.pass()
	require.True(t, trial.correct())
	s.positions.Mut(s.entities[7]).X = 0
	assert.False(t, trial.correct())
}

func TestRunRefusesBadSizes(t *testing.T) {
	for _, config := range []Config{{Entities: -1}, {Entities: 3}, {Entities: 1 << 30}, {Samples: -1}} {
		_, err := Run(t.Context(), config)
		assert.ErrorContains(t, err, "entities", "%+v", config)
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, Config{Entities: 100})
	assert.ErrorIs(t, err, context.Canceled)
}

// BenchmarkRows is for profiling one row at a time.
func BenchmarkRows(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			trial := w.prepare(100_000)
			total := 0.0
			for b.Loop() {
				total += trial.measure()
			}
			b.ReportMetric(total/float64(b.N), "ns/entity")
		})
	}
}
