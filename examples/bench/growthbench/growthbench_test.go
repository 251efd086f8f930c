package growthbench

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The cost here is a count of steps, and not a time.
func TestFlagsWhatGrowsFasterThanItsJob(t *testing.T) {
	var steps int
	taking := func(name string, job Job, cost func(n int) int) operation {
		return operation{name, job, func(_ *scene, n int) func() { return func() { steps = cost(n) } }}
	}
	count := func(f func()) time.Duration { f(); return time.Duration(steps) }
	hitches := 1
	result, err := run(t.Context(), Config{Size: 100, Runs: 1, Only: regexp.MustCompile("^[a-z]")}, []operation{
		taking("lookup", Constant, func(int) int { return 7 }),
		taking("scan", Constant, func(n int) int { return n }),
		taking("walk", Linear, func(n int) int { return 5 * n }),
		taking("pairs", Linear, func(n int) int { return n * n }),
		taking("hitch", Linear, func(n int) int {
			if n > 100 && hitches > 0 {
				hitches--
				return 50 * n
			}
			return n
		}),
		taking("Left out", Linear, func(n int) int { return n * n }),
	}, count)
	require.NoError(t, err)
	flagged := map[string]bool{}
	for _, row := range result.Rows {
		flagged[row.Name] = row.Flagged
	}
	assert.Equal(t, map[string]bool{"lookup": false, "scan": true, "walk": false, "pairs": true, "hitch": false}, flagged)
	assert.Equal(t, 2, result.Flagged)
	assert.InDelta(t, 100, result.Rows[3].Growth, 1e-9)
}

func TestOperationThatFailsIsNamed(t *testing.T) {
	broken := errors.New("broken")
	op := operation{"fall", Linear, func(s *scene, _ int) func() { return func() { s.check(broken) } }}
	_, err := run(t.Context(), Config{Size: 1, Runs: 1}, []operation{op}, timeOf)
	require.ErrorIs(t, err, broken)
	assert.ErrorContains(t, err, "fall")
}
