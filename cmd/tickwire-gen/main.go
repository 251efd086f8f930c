// Command tickwire-gen writes the network code for the components, events, inputs and commands
// of Go packages, as tickwire_gen.go in each.
//
// Usage:
//
//	tickwire-gen [-check] [-tags a,b] [packages]
//	tickwire-gen [-schema FILE] [-typescript FILE] [-step N] [-check] [-tags a,b] [packages]
//	tickwire-gen -compare OLD NEW
//
// With no packages it takes the one in the current directory, so a package needs only
//
//	//go:generate go tool tickwire-gen
//
// It lists all that it refuses as "file:line:col: Type.Field: cause; remedy", writes nothing and
// exits 1. With -check it writes nothing, and exits 1 if a file is missing or out of date.
// docs/generator.md is the manual.
//
// With -schema it describes the types that the packages register, as JSON, and with -typescript it declares them
// to the JavaScript client. With -compare it lists what changed between two schemas,
// and exits 1 if that would lock clients out. See "Schema files" in docs/builds.md.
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
	"github.com/tickwire/tickwire/internal/manifest"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

const usage = `usage: tickwire-gen [-check] [-tags a,b] [packages]
       tickwire-gen [-schema FILE] [-typescript FILE] [-step N] [-check] [-tags a,b] [packages]
       tickwire-gen -compare OLD NEW
The first writes tickwire_gen.go for the types marked //tickwire:component, event, input or command.
The second describes a game's networked types as JSON or as TypeScript, and the third compares two of the JSON files.`

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("tickwire-gen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	check := flags.Bool("check", false, "write nothing, and exit 1 if a generated file is missing or out of date")
	tags := flags.String("tags", "", "build `tags` to set, separated by commas")
	schema := flags.String("schema", "", "write the types that the packages register to this `file`, or to standard output for -")
	typescript := flags.String("typescript", "", "write them to this `file` as TypeScript declarations")
	step := flags.Float64("step", 0, "the `step` that the game gives to replication.PositionStep outside those packages")
	comparing := flags.Bool("compare", false, "list what changed between two schemas, and exit 1 if it would lock clients out")
	flags.Usage = func() {
		fmt.Fprintln(stderr, usage)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	misuse := func(problem string) int {
		fmt.Fprintln(stderr, "tickwire-gen:", problem)
		return exitUsage
	}
	for _, pattern := range flags.Args() {
		if strings.HasPrefix(pattern, "-") {
			return misuse("put " + pattern + " before the packages")
		}
	}

	cfg := codegen.Config{Patterns: flags.Args(), Tags: strings.Fields(strings.ReplaceAll(*tags, ",", " "))}
	switch {
	case *comparing && (flags.NFlag() != 1 || flags.NArg() != 2):
		return misuse("-compare takes two files, the old schema and the new, and no other flag")
	case *comparing:
		return runCompare(flags.Arg(0), flags.Arg(1), stdout, stderr)
	case *step != 0 && (*schema == "" || !(*step >= manifest.MinPositionStep && *step <= manifest.MaxPositionStep)):
		return misuse(fmt.Sprintf("-step goes with -schema, and is from %v to %v", manifest.MinPositionStep, manifest.MaxPositionStep))
	case looksLikePackage(*schema) || looksLikePackage(*typescript):
		return misuse("-schema and -typescript take the file to write, before the packages; a package is no name for that file")
	case *check && (*schema == "-" || *typescript == "-"):
		return misuse("-check needs a file to compare with")
	case *schema != "" || *typescript != "":
		m, err := game{patterns: cfg.Patterns, buildFlags: []string{"-tags=" + strings.Join(cfg.Tags, ",")}, step: *step}.describe(ctx)
		if err != nil {
			printError(stderr, err)
			return exitFailure
		}
		return apply(filesAmong(stdout, codegen.Output{Path: *schema, Content: schemaText(m)}, codegen.Output{Path: *typescript, Content: declarations(m)}), *check, stderr)
	}
	return runGenerate(ctx, cfg, *check, stderr)
}

// looksLikePackage catches a command line that leaves out the schema's file, before something is overwritten.
func looksLikePackage(path string) bool {
	info, err := os.Stat(path)
	return strings.HasSuffix(path, "...") || strings.HasSuffix(path, ".go") || err == nil && info.IsDir()
}

// runCompare keeps the status 1 for its verdict, so that a script can tell that from a file which is missing.
func runCompare(oldPath, newPath string, stdout, stderr io.Writer) int {
	compatible, err := compare(stdout, oldPath, newPath)
	switch {
	case err != nil:
		printError(stderr, err)
		return exitUsage
	case !compatible:
		return exitFailure
	}
	return 0
}

// filesAmong prints the outputs whose path is "-", and returns those that name a file.
func filesAmong(stdout io.Writer, outputs ...codegen.Output) (files []codegen.Output) {
	for _, output := range outputs {
		if output.Path == "-" {
			fmt.Fprintf(stdout, "%s", output.Content)
		} else if output.Path != "" {
			files = append(files, output)
		}
	}
	return files
}

func runGenerate(ctx context.Context, cfg codegen.Config, check bool, stderr io.Writer) int {
	result, err := codegen.Generate(ctx, cfg)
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
	return apply(result.Outputs, check, stderr)
}

// apply writes the outputs, or checks that they are current.
func apply(outputs []codegen.Output, check bool, stderr io.Writer) (status int) {
	do := codegen.Output.Write
	if check {
		do = checkOutput
	}
	for _, output := range outputs {
		if err := do(output); err != nil {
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
