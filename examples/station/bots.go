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
	lobby   lobbyFlags
	connect string
}

func botsCommand(flags *flag.FlagSet) action {
	f := &botsFlags{}
	f.swarm.declare(flags)
	f.lobby.declare(flags)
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
	target := cfg.Client.Addr
	if err := f.lobby.find(ctx); err != nil {
		return err
	}
	if f.lobby.given() {
		f.lobby.steer(&cfg)
		target = f.lobby.filter.Name
	}

	report, err := bots.Run(ctx, cfg, game.Register)
	switch {
	case report == nil:
		return err
	case !worthPrinting(report, err):
		return fmt.Errorf("%s: %w", target, err)
	}
	return cmp.Or(err, f.swarm.publish(env, f.lobby.withPath(newSwarmResult(report)), report))
}
