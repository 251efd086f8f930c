package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/accounts"
	"github.com/tickwire/tickwire/examples/station/internal/browsergame"
	"github.com/tickwire/tickwire/examples/station/internal/dedicated"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/pvs"
)

// rconVariable holds the rcon password, which on the command line would show in the list of processes.
const rconVariable = "TICKWIRE_RCON_PASSWORD"

const (
	// webResumeWindow is how long a hidden or frozen tab keeps its player, unless -resume is given.
	webResumeWindow = 2 * time.Minute
	defaultWebBots  = 16
	maxWebBots      = 200
)

// serveFlags are the flags of station serve.
type serveFlags struct {
	flags    *flag.FlagSet
	host     hostFlags
	server   tickwire.ServerConfig
	accounts accounts.Config
	lobby    lobby.HostConfig
	browser  browsergame.Config
	seed     uint64
	drain    time.Duration
}

func serveCommand(flags *flag.FlagSet) action {
	f := &serveFlags{flags: flags}
	f.host.declare(flags)
	flags.StringVar(&f.server.Addr, "listen", tickwire.DefaultAddr, "listen on this UDP `address`; :27015 is every interface")
	flags.StringVar(&f.server.Name, "name", "Tickwire station", "the server's `name` in browsers")
	flags.IntVar(&f.server.Net.MaxPeers, "max-clients", 4096, "the most clients at once")
	flags.Uint64Var(&f.seed, "seed", 1, "seeds the generated map and the game")
	flags.DurationVar(&f.server.ResumeWindow, "resume", 0, "keep the session of a client that falls silent for this `long` (default: off, or 2m with -web)")
	flags.DurationVar(&f.drain, "drain", 0, "on SIGTERM or Ctrl-C, let nobody else in, and wait this `long` for the players to leave")
	flags.DurationVar(&f.server.Link.Lag, "lag", 0, "add this much to every client's round trip")
	flags.Float64Var(&f.server.Link.Loss, "loss", 0, "lose this `percentage` of packets in each direction")
	flags.BoolVar(&f.server.AllowOtherBuilds, "other-builds", false, "let in clients whose networked types differ from the server's, or that have none")

	flags.StringVar(&f.accounts.Database, "db", "", "make players log in, and keep their accounts in this SQLite `file` or at this postgres:// URL")
	flags.StringVar(&f.accounts.BanFile, "bans", "", "with -db, read name@address bans from this `file`; SIGHUP or the console's reloadbans reads it again")

	declareLobbies(flags, &f.lobby.Lobbies, "list the game in")
	flags.StringVar(&f.lobby.User, "user", "", "the host's `name` in the lobby (default: -name)")

	flags.StringVar(&f.browser.Addr, "web", "", "serve the game to browsers on this `address`, such as 127.0.0.1:8080")
	flags.IntVar(&f.browser.Bots, "web-bots", defaultWebBots, "with -web and no -db, how many bots keep the players company")
	return f.run
}

func (f *serveFlags) run(ctx context.Context, env environment) error {
	if err := f.check(); err != nil {
		return usage.Errorf("%w", err)
	}
	if f.browser.Addr != "" && !wasGiven(f.flags, "resume") {
		f.server.ResumeWindow = webResumeWindow
	}
	if f.accounts.Database != "" {
		f.browser.Bots = 0 // they have no accounts
	}
	f.server.AllowConsoleClients, f.server.Net.RconPassword = true, env.getenv(rconVariable)
	f.server.LinkSeed, f.server.Logger = f.seed, env.logger()

	hostCfg := f.host.config()
	hostCfg.Server, hostCfg.Seed = f.server, f.seed
	return dedicated.Run(ctx, dedicated.Config{
		Host: hostCfg, Accounts: f.accounts, Lobby: f.lobby, Inspector: f.host.inspectorConfig(env), Browser: f.browser, Drain: f.drain,
	})
}

func (f *serveFlags) check() error {
	if maxClients := f.server.Net.MaxPeers; maxClients < 1 || maxClients > pvs.MaxViews {
		return fmt.Errorf("-max-clients is %d; want 1 to %d", maxClients, pvs.MaxViews)
	}
	if f.server.ResumeWindow < 0 || f.drain < 0 {
		return fmt.Errorf("-resume is %v and -drain is %v; neither may be negative", f.server.ResumeWindow, f.drain)
	}
	return errors.Join(f.server.Link.Validate(), f.checkWebBots())
}

func (f *serveFlags) checkWebBots() error {
	given, count := wasGiven(f.flags, "web-bots"), f.browser.Bots
	switch {
	case given && f.browser.Addr == "":
		return errors.New("-web-bots needs -web")
	case count < 0 || count > maxWebBots:
		return fmt.Errorf("-web-bots is %d; want 0 to %d, and station bots for more", count, maxWebBots)
	case given && count > 0 && f.accounts.Database != "":
		return errors.New("-web-bots have no accounts; with -db, run station bots")
	}
	return nil
}
