package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan/socket"
)

var errNoPlayers = errors.New("no bot was given a player")

type botsFlags struct {
	swarm   swarmFlags
	lobby   lobbyFlags
	connect string
}

func botsCommand(flags *flag.FlagSet) action {
	f := &botsFlags{}
	f.swarm.declare(flags)
	f.lobby.declare(flags)
	flags.StringVar(&f.connect, "connect", tickwire.DefaultAddr, "the server's `address`, or the ws:// or http:// URL of its /play")
	cfg := &f.swarm.cfg
	flags.TextVar(&cfg.Segment, "segment", bots.Segment{}, "run only share `K/N` of -bots, from 1; tickwire report merges the -json outputs")
	flags.Func("start-at", "start at this RFC 3339 `time`, such as 2030-01-31T18:30:00Z", func(text string) error {
		if cfg.StartAt.UnmarshalText([]byte(strings.Replace(strings.ToUpper(text), " ", "T", 1))) != nil {
			return errors.New("want an RFC 3339 time with its zone, such as " + time.Now().UTC().Format(time.RFC3339))
		}
		return nil
	})
	return f.run
}

func (f *botsFlags) run(ctx context.Context, env environment) error {
	cfg, err := f.swarm.config(env)
	if err != nil {
		return err
	}
	target, err := f.aim(ctx, &cfg)
	if err != nil {
		return f.swarm.abandon(err)
	}
	if wait := time.Until(cfg.StartAt); wait > 0 {
		cfg.Client.Logger.Info("waiting for the start", "in", wait.Round(time.Second))
	}
	var meter predictionMeter
	meter.watch(&cfg)
	report, err := bots.Run(ctx, cfg, game.Register)
	if report == nil {
		return err
	}
	// A server whose logins are stuck still ticks, and sends each bot an empty view.
	if report.Passed && report.Full.Bots > 0 && meter.played.Load() == 0 {
		report.Fail(errNoPlayers)
	}
	failure := f.swarm.publish(env, f.lobby.withPath(newSwarmResult(report)), report)
	if errors.Is(err, bots.ErrNoneConnected) {
		return fmt.Errorf("%s: %w", target, failure)
	}
	return failure
}

// aim tells the bots where the server is, and returns what to call it.
func (f *botsFlags) aim(ctx context.Context, cfg *bots.Config) (target string, err error) {
	if strings.Contains(f.connect, "://") {
		if cfg.Client, err = (web.Dialer{}).Configure(f.connect, cfg.Client); err != nil {
			return "", usagef("-connect: %w", err)
		}
		return f.connect, f.lobby.find(ctx) // which refuses -lobby beside -connect
	}
	// One look-up serves every bot.
	host, _, _ := tickwire.SplitAddr(f.connect)
	server, err := socket.Resolve(ctx, host)
	if err != nil {
		return "", err
	}
	cfg.Client.Addr = server.String() + strings.TrimPrefix(f.connect, host) // with the room, if it names one
	if err := f.lobby.find(ctx); err != nil {
		return "", err
	}
	if !f.lobby.given() {
		return cfg.Client.Addr, nil
	}
	f.lobby.steer(cfg)
	return f.lobby.filter.Name, nil
}
