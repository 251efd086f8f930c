// Bench measures Tickwire on fixed workloads.
//
//	bench field     50,000 entities, 5,000 of them moving, beside a Robust-style baseline
//	bench field3d   the same in three dimensions, where a third of the movers also turn
//	bench station   players with inventories on a station
//	bench crowd     500 players in one chunk, at 100,000 bytes a second each
//	bench idle      a large world in which nothing changes
//	bench curve     field, from 100 to 2,500 clients, with a plot
//	bench rooms     many small matches behind one address: their tick, their memory and, over UDP, their rate
//	bench ecs       the operations of the ECS
//	bench codec     generated codecs against reflection
//	bench types     the cost of 1,000 component types: to build, for a client, and on a tick
//	bench growth    each operation at two sizes, to flag what grows faster than its job
//
// Each takes -h. docs/performance.md has the method and the figures.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `Usage: bench NAME [flags]

  field     50,000 entities, 5,000 of them moving, beside a Robust-style baseline
  field3d   the same in three dimensions, where a third of the movers also turn
  station   players with inventories on a station
  crowd     500 players in one chunk, at 100,000 bytes a second each
  idle      a large world in which nothing changes
  curve     field, from 100 to 2,500 clients, with a plot
  rooms     many small matches behind one address: their tick, their memory and, over UDP, their rate
  ecs       the operations of the ECS
  codec     generated codecs against reflection
  types     the cost of 1,000 component types: to build, for a client, and on a tick
  growth    each operation at two sizes, to flag what grows faster than its job

See bench NAME -h for the flags.
`

// A report is printed as a table, or marshalled as JSON.
type report interface{ print(w io.Writer) }

// A benchmark declares its flags, and returns what to run once they are parsed.
type benchmark func(*flag.FlagSet) func(context.Context) (report, error)

func benchmarks() map[string]benchmark {
	return map[string]benchmark{
		"field": fieldWorkload.benchmark, "field3d": field3dWorkload.benchmark, "station": stationWorkload.benchmark,
		"crowd": crowdWorkload.benchmark, "idle": idleWorkload.benchmark,
		"rooms": roomsBenchmark, "curve": curveBenchmark, "ecs": ecsBenchmark, "codec": codecBenchmark, "types": typesBenchmark, "growth": growthBenchmark,
	}
}

var errUsage = errors.New("usage")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		if errors.Is(err, errUsage) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) == 0 {
		return fmt.Errorf("%w: name a benchmark; see bench -h", errUsage)
	}
	name := args[0]
	if name == "-h" || name == "-help" || name == "--help" {
		fmt.Fprint(out, usage)
		return nil
	}
	declare := benchmarks()[name]
	if declare == nil {
		return fmt.Errorf("%w: there is no benchmark %q; see bench -h", errUsage, name)
	}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	asJSON, measure := flags.Bool("json", false, "print one JSON object"), declare(flags)
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(out, "Usage: bench %s [flags]\n\n", name)
		flags.SetOutput(out)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return fmt.Errorf("%w: %w", errUsage, err)
	case flags.NArg() > 0:
		return fmt.Errorf("%w: unexpected argument %q", errUsage, flags.Arg(0))
	}

	result, err := measure(ctx)
	switch {
	case err != nil:
		return err
	case *asJSON:
		return json.NewEncoder(out).Encode(result)
	}
	result.print(out)
	return nil
}
