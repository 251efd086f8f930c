package ecsbench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// Config sizes a run. The zero value gives the standard one.
type Config struct {
	// Entities is the size of the world. Zero means 100,000.
	Entities int
	// Samples is how many times each row is measured. Zero means 21.
	Samples int
}

// Result is what a run measured.
type Result struct {
	Entities int `json:"entities"`
	// UnitNanos is the median length of the unit, in nanoseconds.
	UnitNanos float64 `json:"unit_ns"`
	Rows      []Row   `json:"rows"`
}

// Row is the cost of one operation on one entity.
type Row struct {
	Name string `json:"name"`
	// Units is the median of the samples, each divided by the unit measured beside it.
	Units float64 `json:"units"`
	// Nanos is the median of the samples themselves.
	Nanos float64 `json:"ns"`
	// Target is the most units that the project aims for.
	Target float64 `json:"target_units"`
}

// minEntities is the smallest world in which one entity in ten is anything.
const minEntities = 10

// Run measures every row, which takes a few seconds. It fails if the context
// ends, or if an operation left the world in the wrong state.
func Run(ctx context.Context, config Config) (Result, error) {
	entities, samples := cmp.Or(config.Entities, 100_000), cmp.Or(config.Samples, 21)
	if entities < minEntities || entities > maxEntities || samples < 0 {
		return Result{}, fmt.Errorf("ecsbench: need %d to %d entities and at least one sample, not %d and %d",
			minEntities, maxEntities, entities, samples)
	}
	result := Result{Entities: entities}
	unit := newUnit(entities)
	var units []float64
	for _, w := range workloads() {
		trial := w.prepare(entities)
		var nanos, ratios []float64
		for range samples {
			if err := ctx.Err(); err != nil {
				return Result{}, fmt.Errorf("ecsbench: %w", err)
			}
			runtime.GC() // of the last sample's garbage, which is not this one's cost
			base, cost := unit.measure(), trial.measure()
			units = append(units, base)
			nanos = append(nanos, cost)
			ratios = append(ratios, cost/base)
		}
		if !trial.correct() {
			return Result{}, fmt.Errorf("ecsbench: %q left the world in the wrong state", w.name)
		}
		result.Rows = append(result.Rows, Row{Name: w.name, Units: median(ratios), Nanos: median(nanos), Target: w.target})
	}
	result.UnitNanos = median(units)
	return result, nil
}

// trial is a workload with its world built.
type trial struct {
	size    int    // how many entities one pass handles
	setup   func() // runs before each pass, off the clock; may be nil
	pass    func()
	correct func() bool // whether the passes so far did their work
}

const (
	// warmPasses is how many passes it takes for the caches to settle.
	warmPasses = 4
	// minSample keeps a sample well above the resolution of the clock.
	minSample = 2 * time.Millisecond
)

// measure returns nanoseconds per entity, after a warm-up.
func (t trial) measure() float64 {
	for range warmPasses {
		t.timePass()
	}
	var elapsed time.Duration
	passes := 0
	for ; elapsed < minSample; passes++ {
		elapsed += t.timePass()
	}
	return float64(elapsed) / float64(passes) / float64(t.size)
}

func (t trial) timePass() time.Duration {
	if t.setup != nil {
		t.setup()
	}
	start := time.Now()
	t.pass()
	return time.Since(start)
}

func newUnit(entities int) trial {
	positions, velocities := make([]position, entities), make([]velocity, entities)
	for i := range velocities {
		velocities[i] = step()
	}
	return trial{size: entities, pass: func() { integrate(positions, velocities) }}
}

func integrate(positions []position, velocities []velocity) {
	for i := range positions {
		positions[i].X += velocities[i].X
		positions[i].Y += velocities[i].Y
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
