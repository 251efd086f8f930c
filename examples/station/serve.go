package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
)

// rconVariable holds the rcon password, which on the command line would show in the list of processes.
const rconVariable = "TICKWIRE_RCON_PASSWORD"

type serveFlags struct {
	host          hostFlags
	accounts      accountFlags
	listing       listingFlags
	inspector     inspectorFlags
	web           webFlags
	link          link.Conditions
	otherBuilds   bool
	listen, name  string
	maxClients    int
	seed          uint64
	resume, drain time.Duration
}

func serveCommand(flags *flag.FlagSet) action {
	f := &serveFlags{}
	f.host.declare(flags)
	f.listing.declare(flags)
	f.accounts.declare(flags)
	f.inspector.declare(flags)
	f.web.declare(flags)
	flags.StringVar(&f.listen, "listen", tickwire.DefaultAddr, "listen on this UDP `address`; :27015 is every interface")
	flags.StringVar(&f.name, "name", "Tickwire station", "the server's `name` in browsers")
	flags.IntVar(&f.maxClients, "max-clients", 4096, "the most clients at once")
	flags.Uint64Var(&f.seed, "seed", 1, "seeds the generated map and the game")
	flags.DurationVar(&f.resume, "resume", 0, "keep the session of a client that falls silent for this `long` (default: off, or 2m with -web)")
	flags.DurationVar(&f.drain, "drain", 0, "on SIGTERM or Ctrl-C, let nobody else in, and wait this `long` for the players to leave")
	flags.DurationVar(&f.link.Lag, "lag", 0, "add this much to every client's round trip")
	flags.Float64Var(&f.link.Loss, "loss", 0, "lose this `percentage` of packets in each direction")
	flags.BoolVar(&f.otherBuilds, "other-builds", false, "let in clients whose networked types differ from the server's, or that have none")
	return f.run
}

func (f *serveFlags) run(ctx context.Context, env environment) (err error) {
	if f.maxClients < 1 || f.maxClients > pvs.MaxViews {
		return usagef("-max-clients is %d; want 1 to %d", f.maxClients, pvs.MaxViews)
	}
	if f.resume < 0 || f.drain < 0 {
		return usagef("-resume is %v and -drain is %v; neither may be negative", f.resume, f.drain)
	}
	if err := errors.Join(f.link.Validate(), f.web.check(f.accounts.db != "")); err != nil {
		return usageError{err}
	}
	log := env.logger()
	cfg := tickwire.ServerConfig{Addr: f.listen, Name: f.name, AllowConsoleClients: true, ResumeWindow: f.resume, Logger: log}
	cfg.Net.MaxPeers, cfg.Net.RconPassword = f.maxClients, env.getenv(rconVariable)
	cfg.Link, cfg.LinkSeed, cfg.AllowOtherBuilds = f.link, f.seed, f.otherBuilds
	accounts, err := f.accounts.open(ctx, &cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, accounts.close()) }()
	f.host.prepare = func(cfg *tickwire.ServerConfig) error {
		if err := f.listing.prepare(ctx, cfg); err != nil {
			return err
		}
		return f.web.prepare(cfg)
	}
	defer f.web.close()
	h, err := f.host.open(cfg, f.seed)
	if err != nil {
		return err
	}
	if err := accounts.welcome(h); err != nil {
		return err
	}
	stopInspector, err := f.inspector.start(h.server, env)
	if err != nil {
		return err
	}
	defer stopInspector()
	f.listing.announce(h.server)
	h.server.OnJoin(func(s *tickwire.Session) { log.Info("joined", "name", s.Name(), "addr", s.Addr()) })
	h.server.OnLeave(func(s *tickwire.Session, reason error) { log.Info("left", "name", s.Name(), "reason", reason) })

	finishRecording, err := h.record(f.host.recordFile)
	if err != nil {
		return errors.Join(err, h.server.Close("the server could not start"))
	}
	defer func() { err = errors.Join(err, finishRecording()) }()

	if err := f.web.start(ctx, h, f.name, f.seed, log); err != nil {
		return errors.Join(err, h.server.Close("the server could not start"))
	}
	log.Info("listening", "addr", h.server.Addr(), "map", h.layout.name, "entities", len(h.layout.positions), "rcon", cfg.Net.RconPassword != "")
	if f.drain == 0 {
		return h.server.Run(ctx)
	}
	return runAndDrain(ctx, h.server, f.drain, log)
}

// runAndDrain runs the server until ctx ends, and then until its players have left or its patience is over.
func runAndDrain(ctx context.Context, server *tickwire.Server, patience time.Duration, log *slog.Logger) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	forget := context.AfterFunc(ctx, func() {
		defer stop()
		log.Info("draining", "for_up_to", patience)
		waiting, cancel := context.WithTimeout(running, patience)
		defer cancel()
		if err := server.Drain(waiting); err != nil {
			log.Info("the drain is over, and some players are still here")
		}
	})
	defer forget()
	return server.Run(running)
}
