// Command tickwire is the operator's tool for Tickwire and other GoldSrc servers.
//
// Run it without arguments for a list of subcommands. It exits with 1 on a
// failure and with 2 on a usage error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"
)

// command is one subcommand. Its run function adds its flags to call.flags and then calls call.parse.
type command struct {
	name    string
	args    string
	summary string
	run     func(ctx context.Context, call *call) error
}

// commands are matched in order, so a name comes before any that it begins with.
func commands() []command {
	return []command{
		{"query", "[flags] ADDR", "Show a server's info, players and rules.", runQuery},
		{"rcon", "[flags] ADDR COMMAND...", "Run a console command on a server.", runRcon},
		{"replay", "[flags] info FILE", "Describe a recorded game.", runReplay},
		{"report", "[flags] REPORT...", "Merge the -json outputs of a load test's segments, and judge the whole.", runReport},
		{"lobby list", "[flags] ADDR | -lan", "List the games in a lobby, or on the LAN.", runLobbyList},
		{"lobby", "[flags]", "Run a lobby. To see its games, use lobby list.", runLobby},
	}
}

// call is what a subcommand gets from outside.
type call struct {
	args           []string
	flags          *flag.FlagSet
	stdout, stderr io.Writer
	getenv         func(string) string
}

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, &call{args: os.Args[1:], stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv})
	stop()
	os.Exit(code)
}

func run(ctx context.Context, c *call) (exitCode int) {
	if len(c.args) == 0 {
		listCommands(c.stderr)
		return 2
	}
	name := c.args[0]
	for _, cmd := range commands() {
		words := strings.Fields(cmd.name)
		if len(c.args) >= len(words) && slices.Equal(c.args[:len(words)], words) {
			c.args = c.args[len(words):]
			return cmd.execute(ctx, c)
		}
	}
	if name == "help" || name == "-h" || name == "-help" || name == "--help" {
		listCommands(c.stdout)
		return 0
	}
	fmt.Fprintf(c.stderr, "tickwire: unknown command %q\n", name)
	listCommands(c.stderr)
	return 2
}

func listCommands(w io.Writer) {
	fmt.Fprintln(w, "Usage:")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cmd := range commands() {
		fmt.Fprintf(table, "  tickwire %s %s\t%s\n", cmd.name, cmd.args, cmd.summary)
	}
	_ = table.Flush() // there is nowhere to report that the terminal is gone
}

func (cmd command) execute(ctx context.Context, c *call) (exitCode int) {
	c.flags = flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	c.flags.SetOutput(io.Discard)
	usage := func(w io.Writer) {
		fmt.Fprintf(w, "Usage: tickwire %s %s\n%s\n", cmd.name, cmd.args, cmd.summary)
		c.flags.SetOutput(w)
		c.flags.PrintDefaults()
	}
	err := cmd.run(ctx, c)
	if err == nil {
		return 0
	}
	if errors.Is(err, flag.ErrHelp) {
		usage(c.stdout)
		return 0
	}
	// A library's error may name the operation too.
	operation, _, _ := strings.Cut(cmd.name, " ")
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), operation+": "), operation+" ")
	fmt.Fprintf(c.stderr, "tickwire %s: %s\n", cmd.name, printable(message))
	if errors.As(err, new(usageError)) || errors.As(err, new(net.InvalidAddrError)) {
		usage(c.stderr)
		return 2
	}
	return 1
}

// parse reads the flags, which may also follow the first argument, and returns the arguments.
func (c *call) parse() ([]string, error) {
	err := c.flags.Parse(c.args)
	args := c.flags.Args()
	if err == nil && len(args) > 0 {
		err = c.flags.Parse(args[1:])
		args = append([]string{args[0]}, c.flags.Args()...)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		err = usageError(err.Error())
	}
	return args, err
}

// parseAll is parse for a command whose flags may come anywhere among its arguments.
func (c *call) parseAll() (all []string, err error) {
	for {
		args, err := c.parse()
		if err != nil || len(args) <= 1 {
			return append(all, args...), err
		}
		all, c.args = append(all, args[0]), args[1:]
	}
}

// printable keeps a server's text on one line and stops it from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return ' '
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
