package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
)

// A curve is the field's tick against the number of clients.
type curve struct {
	Points []point `json:"points"`
}

// A point holds the medians of several runs.
type point struct {
	Clients           int     `json:"clients"`
	MsPerTick         float64 `json:"ms_per_tick"`
	BaselineMsPerTick float64 `json:"baseline_ms_per_tick"`
}

func (c *curve) print(w io.Writer) {
	fmt.Fprintln(w, "clients   tick, ms   baseline, ms   ratio")
	for _, p := range c.Points {
		fmt.Fprintf(w, "%7d %10.2f %14.1f %7.1f\n", p.Clients, p.MsPerTick, p.BaselineMsPerTick, p.BaselineMsPerTick/p.MsPerTick)
	}
}

func curveBenchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	runs := flags.Int("runs", 5, "runs for each number of clients")
	ticks := flags.Int("ticks", 120, "ticks to measure in each run, after the warm-up")
	plotFile := flags.String("svg", "", "also draw the curve in this `file`")
	return func(ctx context.Context) (report, error) {
		if *runs < 1 || *ticks < 1 {
			return nil, fmt.Errorf("%w: -runs and -ticks must be at least 1", errUsage)
		}
		c, err := measureCurve(ctx, []int{100, 250, 500, 1000, 2500}, *runs, options{entities: fieldEntities, workers: 1, ticks: *ticks})
		if err == nil && *plotFile != "" {
			err = os.WriteFile(*plotFile, c.plot(), 0o666)
		}
		return c, err
	}
}

// measureCurve takes the sizes in turn, so that a change in the machine's speed falls on all of them.
func measureCurve(ctx context.Context, clients []int, runs int, o options) (*curve, error) {
	ours, theirs := make([][]float64, len(clients)), make([][]float64, len(clients))
	for range runs {
		for i, n := range clients {
			o.clients = n
			r, err := fieldWorkload.measure(ctx, o)
			if err != nil {
				return nil, err
			}
			ours[i], theirs[i] = append(ours[i], r.MsPerTick), append(theirs[i], r.BaselineMsPerTick)
		}
	}
	c := &curve{}
	for i, n := range clients {
		c.Points = append(c.Points, point{n, quantile(ours[i], 0.5), quantile(theirs[i], 0.5)})
	}
	return c, nil
}
