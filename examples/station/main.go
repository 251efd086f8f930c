// Station is Tickwire's main example: a space station, and bots to fill it.
//
//	station          a server and bots in one process, compared at the end
//	station serve    the server alone
//	station bots     bots alone
//	station play     a client for a person or a script
//
// Each takes -h, and docs/station.md is the manual. This package only parses the command line. The work is done here:
//
//	game                  the game itself: components, systems, prototypes and a bot; start reading here
//	browser               the client for web browsers, in JavaScript
//	demo                  the first of the commands above, as a program that is quick to build
//	internal/host         puts the game on a server
//	internal/mapfile      reads maps in every format
//	internal/loadtest     runs bots, compares their worlds with the server's, and reports
//	internal/terminal     the client for a terminal
//	internal/dedicated    the dedicated server, which ties the next four together
//	internal/accounts     logins, their database, and bans
//	internal/discovery    lists a server in a lobby, and finds it there or by its address
//	internal/browsergame  serves the game to browsers
//	internal/inspector    serves the inspector, metrics and health checks
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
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
		{"bots", "Runs bots alone, against a server that is already up. Their password comes from " + loadtest.PasswordVariable + ".", botsCommand},
		{"play", "Plays on a server that is already up.", playCommand},
	}
}

// An environment holds a command's standard streams and environment variables, so that a test can supply its own.
type environment struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
}

func (e environment) logger() *slog.Logger { return slog.New(slog.NewTextHandler(e.stderr, nil)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], environment{os.Stdin, os.Stdout, os.Stderr, os.Getenv}))
}

// run returns the exit code.
func run(ctx context.Context, args []string, env environment) int {
	return usage.Report(env.stderr, dispatch(ctx, args, env))
}

// dispatch finds the command that args name, parses its flags, and runs it.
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
			return usage.Errorf("%w; see %s -h", err, c.title())
		case flags.NArg() > 0:
			return usage.Errorf("unexpected argument %q; see %s -h", flags.Arg(0), c.title())
		}
		return act(ctx, env)
	}
	return usage.Errorf("unknown command %q; see station -h", name)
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
