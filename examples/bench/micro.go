package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/tickwire/tickwire/examples/bench/codecbench"
	"github.com/tickwire/tickwire/examples/bench/ecsbench"
)

type ecsReport struct{ ecsbench.Result }

func ecsBenchmark(flags *flag.FlagSet) func(context.Context) (report, error) {
	entities := flags.Int("entities", 100_000, "size of the world")
	return func(ctx context.Context) (report, error) {
		result, err := ecsbench.Run(ctx, ecsbench.Config{Entities: *entities})
		return ecsReport{result}, err
	}
}

func (r ecsReport) print(w io.Writer) {
	fmt.Fprintf(w, "%d entities; the unit, pos += vel over two slices, is %.2f ns\n\n", r.Entities, r.UnitNanos)
	fmt.Fprintf(w, "%-36s %7s %7s %7s\n", "per entity", "units", "ns", "target")
	for _, row := range r.Rows {
		fmt.Fprintf(w, "%-36s %7.1f %7.1f %7.1f\n", row.Name, row.Units, row.Nanos, row.Target)
	}
}

type codecReport struct{ codecbench.Result }

func codecBenchmark(*flag.FlagSet) func(context.Context) (report, error) {
	return func(ctx context.Context) (report, error) {
		result, err := codecbench.Run(ctx, codecbench.Config{})
		return codecReport{result}, err
	}
}

func (r codecReport) print(w io.Writer) {
	fmt.Fprintf(w, "%-28s %6s %10s %6s %7s %10s %6s %7s\n", "per component", "bytes", "encode ns", "ratio", "allocs", "decode ns", "ratio", "allocs")
	for _, row := range r.Rows {
		e, d := row.Encode, row.Decode
		fmt.Fprintf(w, "%-28s %6.0f %10.0f %6.1f %7.1f %10.0f %6.1f %7.1f\n", row.Name, row.Bytes, e.Nanos, e.Ratio, e.Allocs, d.Nanos, d.Ratio, d.Allocs)
	}
}
