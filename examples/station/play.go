package main

import (
	"context"
	"errors"
	"flag"
	"strings"
	"unicode"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/netchan"
)

// This file has what every form of station play shares.

type playFlags struct {
	client tickwire.ClientConfig
	lobby  lobbyFlags
	lines  bool
}

func playCommand(flags *flag.FlagSet) action {
	f := &playFlags{}
	f.lobby.declare(flags)
	flags.StringVar(&f.client.Addr, "connect", tickwire.DefaultAddr, "the server's `address`")
	flags.StringVar(&f.client.Net.Name, "name", "player", "your `name` in server browsers, and on a server without accounts")
	flags.TextVar(&f.client.Net.ServerKey, "key", netchan.PublicKey{}, "connect only to the server with this public `key`")
	flags.Lookup("key").DefValue = ""
	flags.DurationVar(&f.client.Link.Lag, "lag", 0, "add this much to the round trip")
	flags.Float64Var(&f.client.Link.Loss, "loss", 0, "lose this `percentage` of packets in each direction")
	flags.BoolVar(&f.lines, "lines", false, "play line by line, as without a terminal, and not on the full screen")
	return f.run
}

func (f *playFlags) run(ctx context.Context, env environment) error {
	if err := f.client.Link.Validate(); err != nil {
		return usageError{err}
	}
	if !f.lines && env.onTerminal() {
		return f.playOnScreen(ctx, env)
	}
	client, err := f.connect(ctx, env)
	if err != nil {
		return err
	}
	return errors.Join(farewell(playByLines(ctx, client, env)), client.Close())
}

// connect returns a client that has yet to tick.
func (f *playFlags) connect(ctx context.Context, env environment) (*tickwire.Client, error) {
	cfg := f.client
	cfg.Logger = env.logger()
	if err := f.lobby.point(ctx, &cfg); err != nil {
		return nil, err
	}
	return tickwire.NewClient(cfg, game.Register)
}

// farewell drops the error of a connection that ended because the player chose not to play again.
func farewell(err error) error {
	if ended, ok := errors.AsType[*netchan.DisconnectError](err); ok && ended.Reason == login.Goodbye {
		return nil
	}
	return err
}

// promptText is what a prompt has for people, on one line.
func promptText(p login.Prompt) string { return printable(p.Notice + " " + p.Text) }

// printable keeps a server's text from driving the terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
}
