package main

import (
	"context"
	"flag"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/terminal"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/netchan"
)

// playFlags are the flags of station play.
type playFlags struct {
	client  tickwire.ClientConfig
	connect connectFlags
	lines   bool
}

func playCommand(flags *flag.FlagSet) action {
	f := &playFlags{}
	f.connect.declare(flags, "the server's `address`")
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
		return usage.Errorf("%w", err)
	}
	if err := f.connect.check(); err != nil {
		return err
	}
	f.client.Logger = env.logger()
	return terminal.Play(ctx, terminal.Config{
		Client: f.client, FindServer: f.connect.finder.ConfigureClient, Lines: f.lines,
		Stdin: env.stdin, Stdout: env.stdout, Stderr: env.stderr,
	})
}
