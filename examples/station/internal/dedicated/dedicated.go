// Package dedicated runs the dedicated server, which is the command station serve. It adds
// accounts, a listing in a lobby, the inspector and the browser game to the game of package host.
package dedicated

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/accounts"
	"github.com/tickwire/tickwire/examples/station/internal/browsergame"
	"github.com/tickwire/tickwire/examples/station/internal/discovery"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/inspector"
	"github.com/tickwire/tickwire/kit/lobby"
)

// Config describes a dedicated server. Every part but Host is off at its zero value.
type Config struct {
	// Host describes the server and the game. Its Server.Logger must be set, and its Prepare is not used.
	Host      host.Config
	Accounts  accounts.Config
	Lobby     lobby.HostConfig
	Inspector inspector.Config
	Browser   browsergame.Config
	// Drain is how long to wait for the players to leave, once the server has been told to stop.
	Drain time.Duration
}

// Run serves until ctx ends, and then shuts everything down in order.
func Run(ctx context.Context, cfg Config) (err error) {
	log := cfg.Host.Server.Logger

	// These three change the server's configuration, so they come before the server.
	players, err := accounts.Open(ctx, cfg.Accounts, &cfg.Host.Server)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, players.Close()) }()
	listing := discovery.Listing{Config: cfg.Lobby}
	site := browsergame.New(cfg.Browser)
	defer site.Close()
	cfg.Host.Prepare = func(server *tickwire.ServerConfig) error {
		if err := listing.Connect(ctx, server); err != nil {
			return err
		}
		return site.Listen(server)
	}

	h, err := host.Open(cfg.Host)
	if err != nil {
		return err
	}
	if err := players.Welcome(h); err != nil {
		return h.Abort(err)
	}
	stopInspector, err := inspector.Start(h.Server, cfg.Inspector, log)
	if err != nil {
		return h.Abort(err)
	}
	defer stopInspector()
	listing.Announce(h.Server)
	h.Server.OnJoin(func(s *tickwire.Session) { log.Info("joined", "name", s.Name(), "addr", s.Addr()) })
	h.Server.OnLeave(func(s *tickwire.Session, reason error) { log.Info("left", "name", s.Name(), "reason", reason) })

	finishRecording, err := h.Record()
	if err != nil {
		return h.Abort(err)
	}
	defer func() { err = errors.Join(err, finishRecording()) }()

	if err := site.Start(ctx, h, cfg.Host.Server.Name, cfg.Host.Seed, log); err != nil {
		return h.Abort(err)
	}
	log.Info("listening", "addr", h.Server.Addr(), "map", h.Map.Name, "entities", len(h.Map.Positions), "rcon", cfg.Host.Server.Net.RconPassword != "")
	if cfg.Drain == 0 {
		return h.Server.Run(ctx)
	}
	return runAndDrain(ctx, h.Server, cfg.Drain, log)
}

// runAndDrain runs the server until ctx ends, and then until its players have left or the timeout is over.
func runAndDrain(ctx context.Context, server *tickwire.Server, timeout time.Duration, log *slog.Logger) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	unregister := context.AfterFunc(ctx, func() {
		defer stop()
		log.Info("draining", "for_up_to", timeout)
		waiting, cancel := context.WithTimeout(running, timeout)
		defer cancel()
		if err := server.Drain(waiting); err != nil {
			log.Info("the drain is over, and some players are still here")
		}
	})
	defer unregister()
	return server.Run(running)
}
