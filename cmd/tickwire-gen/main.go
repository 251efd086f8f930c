// Command tickwire-gen writes the network code for the components, events, inputs and commands
// of Go packages, as tickwire_gen.go in each.
//
// Usage:
//
//	tickwire-gen [-check] [-tags a,b] [packages]
//
// With no packages it takes the one in the current directory, so a package needs only
//
//	//go:generate go tool tickwire-gen
//
// It lists all that it refuses as "file:line:col: Type.Field: cause; remedy", writes nothing and
// exits 1. With -check it writes nothing, and exits 1 if a file is missing or out of date.
// docs/generator.md is the manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tickwire/tickwire/codegen"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stderr io.Writer) int {
	flags := flag.NewFlagSet("tickwire-gen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	check := flags.Bool("check", false, "write nothing, and exit 1 if a generated file is missing or out of date")
	tags := flags.String("tags", "", "build `tags` to set, separated by commas")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: tickwire-gen [-check] [-tags a,b] [packages]")
		fmt.Fprintln(stderr, "Writes tickwire_gen.go for the types marked //tickwire:component, event, input or command.")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	for _, pattern := range flags.Args() {
		if strings.HasPrefix(pattern, "-") {
			fmt.Fprintf(stderr, "tickwire-gen: put %s before the packages\n", pattern)
			return exitUsage
		}
	}

	result, err := codegen.Generate(ctx, codegen.Config{
		Patterns: flags.Args(),
		Tags:     strings.Fields(strings.ReplaceAll(*tags, ",", " ")),
	})
	if err != nil {
		printError(stderr, err)
		return exitFailure
	}
	for _, note := range result.Notes {
		fmt.Fprintln(stderr, "tickwire-gen:", note)
	}
	if len(result.Outputs) == 0 {
		fmt.Fprintln(stderr, "tickwire-gen: nothing to generate: no type is marked //tickwire:component, event, input or command")
	}

	apply := codegen.Output.Write
	if *check {
		apply = checkOutput
	}
	status := 0
	for _, output := range result.Outputs {
		if err := apply(output); err != nil {
			printError(stderr, err)
			status = exitFailure
		}
	}
	return status
}

func checkOutput(output codegen.Output) error {
	current, err := output.Current()
	if err == nil && !current {
		return fmt.Errorf("%s is missing or out of date; run go generate", shorten(output.Path))
	}
	return err
}

func printError(stderr io.Writer, err error) {
	refused, ok := errors.AsType[*codegen.RefusedError](err)
	if !ok {
		fmt.Fprintln(stderr, "tickwire-gen:", strings.TrimSpace(err.Error()))
		return
	}
	for _, refusal := range refused.Refusals {
		refusal.Pos.Filename = shorten(refusal.Pos.Filename)
		fmt.Fprintln(stderr, refusal)
	}
}

// shorten makes a path relative if it is under the current directory, as the compiler does.
func shorten(path string) string {
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
