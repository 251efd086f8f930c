package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/socket"
)

type botsFlags struct {
	swarm   swarmFlags
	connect string
}

func botsCommand(flags *flag.FlagSet) action {
	f := &botsFlags{}
	f.swarm.declare(flags)
	flags.StringVar(&f.connect, "connect", tickwire.DefaultAddr, "the server's `address`")
	return f.run
}

func (f *botsFlags) run(ctx context.Context, env environment) error {
	cfg, err := f.swarm.config(env)
	if err != nil {
		return err
	}
	// One look-up serves every bot.
	server, err := socket.Resolve(ctx, f.connect)
	if err != nil {
		return err
	}
	cfg.Client.Addr = server.String()

	report, err := bots.Run(ctx, cfg, game.Register)
	switch {
	case report == nil:
		return err
	case !worthPrinting(report, err):
		return fmt.Errorf("%s: %w", server, err)
	}
	return cmp.Or(err, f.swarm.publish(env, newSwarmResult(report), report))
}
