package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"regexp"

	"github.com/tickwire/tickwire/examples/bench/growthbench"
)

// Some operations take a hundredth of the size, and some make a client for each ten of the larger size.
const (
	minGrowthSize = 100
	maxGrowthSize = 20_000
)

type growthReport struct{ growthbench.Result }

func growthBenchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	size := flags.Int("size", 2000, "the smaller size; the larger is ten times that")
	runs := flags.Int("runs", 3, "runs at each size, of which the fastest counts")
	only := flags.String("only", "", "a `regexp` that selects operations by name")
	return func(ctx context.Context) (report, error) {
		pattern, err := regexp.Compile(*only)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w: -only: %w", errUsage, err)
		case *size < minGrowthSize || *size > maxGrowthSize:
			return nil, fmt.Errorf("%w: -size must be from %d to %d", errUsage, minGrowthSize, maxGrowthSize)
		case *runs < 1:
			return nil, fmt.Errorf("%w: -runs must be at least 1", errUsage)
		}
		result, err := growthbench.Run(ctx, growthbench.Config{Size: *size, Runs: *runs, Only: pattern})
		if err == nil && len(result.Rows) == 0 {
			err = fmt.Errorf("%w: -only %q matches no operation", errUsage, *only)
		}
		return growthReport{result}, err
	}
}

func (r growthReport) print(w io.Writer) {
	fmt.Fprintf(w, "%-56s %-8s %10d %10d %7s\n", "µs at n =", "job", r.Size, r.Size*growthbench.Factor, "growth")
	for _, row := range r.Rows {
		fmt.Fprintf(w, "%-56s %-8s %10.0f %10.0f %7.1f", row.Name, row.Job, row.SmallMicros, row.LargeMicros, row.Growth)
		if row.Flagged {
			fmt.Fprintf(w, "  FLAGGED: above %.1f", row.Limit)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "\n%d of %d operations grow faster than their job\n", r.Flagged, len(r.Rows))
}
