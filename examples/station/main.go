// Station is Tickwire's main example: a space station, and bots to fill it.
//
//	station          a server and bots in one process, compared at the end
//	station serve    the server alone
//	station bots     bots alone
//	station play     a client for a person or a script
//
// Each takes -h. The game itself is in package game, and docs/station.md is the manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tickwire/tickwire/kit/bots"
)

// A command declares its flags, and returns what to run once they are parsed.
type command struct {
	name, summary string
	declare       func(flags *flag.FlagSet) action
}

type action func(ctx context.Context, env environment) error

// commands lists the default first.
func commands() []command {
	return []command{
		{"", "Runs a server and bots over UDP, then compares every bot's world with the server's.", stationCommand},
		{"serve", "Runs the server alone. The rcon password comes from " + rconVariable + ".", serveCommand},
		{"bots", "Runs bots alone, against a server that is already up. Their password comes from " + botPasswordVariable + ".", botsCommand},
		{"play", "Plays on a server that is already up.", playCommand},
	}
}

// An environment is what a command has of its process.
type environment struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
}

func (e environment) logger() *slog.Logger { return slog.New(slog.NewTextHandler(e.stderr, nil)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsageError(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(net.InvalidAddrError)) || errors.Is(err, bots.ErrConfig)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], environment{os.Stdin, os.Stdout, os.Stderr, os.Getenv}))
}

// run returns the exit code.
func run(ctx context.Context, args []string, env environment) int {
	err := dispatch(ctx, args, env)
	if err == nil {
		return 0
	}
	fmt.Fprintln(env.stderr, "station:", strings.ReplaceAll(err.Error(), "\n", "; "))
	if isUsageError(err) {
		return 2
	}
	return 1
}

func dispatch(ctx context.Context, args []string, env environment) error {
	name := ""
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	for _, c := range commands() {
		if c.name != name {
			continue
		}
		flags := flag.NewFlagSet(c.title(), flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		act := c.declare(flags)
		switch err := flags.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			c.printHelp(env.stdout, flags)
			return nil
		case err != nil:
			return usagef("%w; see %s -h", err, c.title())
		case flags.NArg() > 0:
			return usagef("unexpected argument %q; see %s -h", flags.Arg(0), c.title())
		}
		return act(ctx, env)
	}
	return usagef("unknown command %q; see station -h", name)
}

func (c command) title() string { return strings.TrimSpace("station " + c.name) }

func (c command) printHelp(out io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(out, "Usage: %s [flags]\n\n%s\n\n", c.title(), c.summary)
	flags.SetOutput(out)
	flags.PrintDefaults()
	if c.name == "" {
		fmt.Fprintln(out, "\nOther commands:")
		for _, other := range commands()[1:] {
			fmt.Fprintf(out, "  %-14s %s\n", other.title(), other.summary)
		}
	}
}
