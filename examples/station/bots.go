package main

import (
	"context"
	"errors"
	"flag"
	"strings"
	"time"

	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
	"github.com/tickwire/tickwire/kit/bots"
)

// botsFlags are the flags of station bots.
type botsFlags struct {
	loadTest loadTestFlags
	connect  connectFlags
}

func botsCommand(flags *flag.FlagSet) action {
	f := &botsFlags{}
	f.loadTest.declare(flags)
	f.connect.declare(flags, "the server's `address`, or the ws:// or http:// URL of its /play")
	cfg := &f.loadTest.cfg.Bots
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
	cfg, err := f.loadTest.config(env)
	if err != nil {
		return err
	}
	if err := f.connect.check(); err != nil {
		return err
	}
	return loadtest.RunRemote(ctx, cfg, &f.connect.finder)
}
