// Package growthbench runs the public operations of ecs, pvs, events and replication at two sizes, ten
// times apart, and flags those whose time grows faster than their job does. `bench growth` prints the result.
package growthbench

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// Factor is how many times the larger size is the smaller.
const Factor = 10

// A Job says how the work that an operation is asked for grows with the size.
type Job string

// The kinds of job.
const (
	Constant Job = "constant"
	Linear   Job = "linear"
)

// limit returns the most by which a job's time may grow. It is halfway, on a logarithmic
// scale, to the next order of growth, which leaves room for the caches and for sorting.
func (j Job) limit() float64 {
	if j == Linear {
		return Factor * math.Sqrt(Factor)
	}
	return math.Sqrt(Factor)
}

// Config says what to measure.
type Config struct {
	// Size is the smaller size.
	Size int
	// Runs is how many times each size is run. The fastest counts.
	Runs int
	// Only selects operations by name. Nil means all.
	Only *regexp.Regexp
}

// Result is what [Run] measured.
type Result struct {
	Size int   `json:"size"`
	Rows []Row `json:"rows"`
	// Flagged counts the rows that are.
	Flagged int `json:"flagged"`
}

// A Row is one operation at both sizes.
type Row struct {
	Name        string  `json:"name"`
	Job         Job     `json:"job"`
	SmallMicros float64 `json:"small_us"`
	LargeMicros float64 `json:"large_us"`
	Growth      float64 `json:"growth"`
	Limit       float64 `json:"limit"`
	Flagged     bool    `json:"flagged"`
}

// An operation is something to time. In its name, n is the size.
type operation struct {
	name string
	job  Job
	// prepare builds a fresh scene up to a size, and returns what to time in it.
	prepare func(s *scene, n int) func()
}

// Run measures each operation.
func Run(ctx context.Context, cfg Config) (Result, error) {
	return run(ctx, cfg, slices.Concat(ecsOperations(), eventOperations(), pvsOperations(), replicationOperations()), timeOf)
}

// timeOf times f with the collector held off, since the cost of that follows the whole heap.
func timeOf(f func()) time.Duration {
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	start := time.Now()
	f()
	return time.Since(start)
}

// retries is how many times more the runs are repeated for an operation that would be flagged, since a busy machine may be the cause.
const retries = 2

func run(ctx context.Context, cfg Config, operations []operation, cost func(func()) time.Duration) (Result, error) {
	result := Result{Size: cfg.Size}
	for _, op := range operations {
		if cfg.Only != nil && !cfg.Only.MatchString(op.name) {
			continue
		}
		row := Row{Name: op.name, Job: op.job, Limit: op.job.limit(), SmallMicros: math.Inf(1), LargeMicros: math.Inf(1)}
		for n := 0; n < cfg.Runs || row.Flagged && n < (1+retries)*cfg.Runs; n++ {
			if err := ctx.Err(); err != nil {
				return result, err
			}
			if err := row.sample(op, cfg.Size, cost); err != nil {
				return result, fmt.Errorf("%s: %w", op.name, err)
			}
		}
		result.Rows = append(result.Rows, row)
		if row.Flagged {
			result.Flagged++
		}
	}
	return result, nil
}

// sample runs an operation once at each size, and keeps the least times.
func (r *Row) sample(op operation, size int, cost func(func()) time.Duration) error {
	for _, least := range []*float64{&r.SmallMicros, &r.LargeMicros} {
		s := newScene()
		took := max(cost(op.prepare(s, size)), time.Nanosecond)
		if s.err != nil {
			return s.err
		}
		*least, size = min(*least, float64(took)/float64(time.Microsecond)), size*Factor
	}
	r.Growth = r.LargeMicros / r.SmallMicros
	r.Flagged = r.Growth > r.Limit
	return nil
}
