package codecbench

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// Config sizes a run. The zero value gives the standard one.
type Config struct {
	// Samples is how many times each codec is measured. Zero means 51.
	Samples int
}

// Result is what a run measured.
type Result struct {
	// Rows has the generated codec and then the baselines.
	Rows []Row `json:"rows"`
}

// Row is what one component costs with one codec. Each figure is the median of the samples.
type Row struct {
	Name   string  `json:"name"`
	Bytes  float64 `json:"bytes"`
	Encode Cost    `json:"encode"`
	Decode Cost    `json:"decode"`
}

// Cost is the price of one operation on one component.
type Cost struct {
	Nanos  float64 `json:"ns"`
	Allocs float64 `json:"allocs"`
	// Ratio is how many times as long it takes as with the generated codec.
	Ratio float64 `json:"ratio"`
}

// minSample keeps a sample well above the resolution of the clock.
const minSample = 2 * time.Millisecond

// Run measures each codec in turn, over and over, so that a change in the machine's speed falls
// on all alike. It takes about a second. It fails if the context ends, or if a codec does not
// give back what it was given.
func Run(ctx context.Context, config Config) (Result, error) {
	samples := cmp.Or(config.Samples, 51)
	if samples < 0 {
		return Result{}, fmt.Errorf("codecbench: need at least one sample, not %d", samples)
	}
	var trials []*trial
	for _, c := range codecs() {
		t, err := newTrial(c)
		if err != nil {
			return Result{}, fmt.Errorf("codecbench: %s: %w", c.name, err)
		}
		trials = append(trials, t)
	}
	for range samples {
		for _, t := range trials {
			if err := cmp.Or(ctx.Err(), t.sample()); err != nil {
				return Result{}, fmt.Errorf("codecbench: %s: %w", t.name, err)
			}
		}
	}

	var result Result
	for _, t := range trials {
		result.Rows = append(result.Rows, Row{
			Name:   t.name,
			Bytes:  float64(len(slices.Concat(t.encoded...))) / population,
			Encode: t.encodes.cost(trials[0].encodes),
			Decode: t.decodes.cost(trials[0].decodes),
		})
	}
	return result, nil
}

// trial is a codec that has been checked, and its samples.
type trial struct {
	codec
	encoded          [][]byte
	encodes, decodes series
}

func newTrial(c codec) (*trial, error) {
	t := &trial{codec: c}
	for i := range population {
		data, err := c.encode(i)
		if err != nil {
			return nil, err
		}
		if err := c.decode(data); err != nil {
			return nil, err
		}
		if !c.holds(i) {
			return nil, fmt.Errorf("value %d changed on its way through", i)
		}
		t.encoded = append(t.encoded, bytes.Clone(data))
	}
	return t, nil
}

func (t *trial) sample() error {
	err := t.encodes.measure(func(i int) error {
		_, err := t.encode(i)
		return err
	})
	if err != nil {
		return err
	}
	return t.decodes.measure(func(i int) error { return t.decode(t.encoded[i]) })
}

// series is the samples of one operation.
type series struct{ nanos, allocs []float64 }

func (s *series) measure(operation func(i int) error) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, count := time.Now(), 0.0
	var elapsed time.Duration
	for ; elapsed < minSample; elapsed = time.Since(start) {
		for i := range population {
			if err := operation(i); err != nil {
				return err
			}
		}
		count += population
	}
	runtime.ReadMemStats(&after)
	s.nanos = append(s.nanos, float64(elapsed)/count)
	s.allocs = append(s.allocs, float64(after.Mallocs-before.Mallocs)/count)
	return nil
}

// cost compares each sample with the generated codec's from the same round.
func (s series) cost(generated series) Cost {
	ratios := make([]float64, len(s.nanos))
	for i := range ratios {
		ratios[i] = s.nanos[i] / generated.nanos[i]
	}
	return Cost{Nanos: median(s.nanos), Allocs: median(s.allocs), Ratio: median(ratios)}
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
