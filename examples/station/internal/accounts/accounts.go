// Package accounts decides who gets a player. With a database, clients log in, and their characters
// are saved. Without one, every client plays as a guest.
package accounts

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/postgres"
	"github.com/tickwire/tickwire/kit/login/sqlite"
	"github.com/tickwire/tickwire/netchan/console"
)

// databaseTimeout bounds the opening of the database, and the last saves at shutdown.
const databaseTimeout = 20 * time.Second

// Config says where the accounts and the bans are kept. Its zero value lets everyone in as a guest.
type Config struct {
	// Database is the path of an SQLite file, or a postgres:// URL.
	Database string
	// BanFile, if set, lists name@address bans. It needs a Database.
	BanFile string
}

// Accounts holds a server's database and bans. Call [Open], then [Accounts.Welcome], and [Accounts.Close] once the server has stopped.
type Accounts struct {
	log     *slog.Logger
	store   *login.Store // nil without a database
	bans    *login.Bans
	service *login.Service
	hangups chan os.Signal
}

// Open opens the database, reads the bans, and adds a check of them to server.Admit.
func Open(ctx context.Context, cfg Config, server *tickwire.ServerConfig) (a *Accounts, err error) {
	a = &Accounts{log: server.Logger}
	if cfg.Database == "" && cfg.BanFile != "" {
		return nil, usage.Errorf("-bans needs -db")
	}
	if cfg.BanFile != "" {
		a.bans, err = login.LoadBans(cfg.BanFile)
		if err != nil {
			return nil, err
		}
		next := server.Admit
		server.Admit = func(ctx context.Context, applicant *tickwire.Applicant) error {
			if err := a.bans.Admit(ctx, applicant); err != nil || next == nil {
				return err
			}
			return next(ctx, applicant)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	switch scheme, _, isURL := strings.Cut(cfg.Database, "://"); {
	case cfg.Database == "":
	case !isURL:
		a.store, err = sqlite.Open(ctx, cfg.Database)
	case scheme == "postgres" || scheme == "postgresql":
		a.store, err = postgres.Open(ctx, cfg.Database)
	default:
		err = usage.Errorf("-db is a %s:// URL; want a file's path or a postgres:// URL", scheme)
	}
	return a, err
}

// Welcome has the game give players to its clients: to those who have logged in or, without a database, to all.
// From then on, SIGHUP and the console's reloadbans read the bans again.
func (a *Accounts) Welcome(h *host.Host) (err error) {
	if a.store == nil {
		h.Station.WelcomeGuests(h.Server)
		return nil
	}
	a.service, err = h.Station.RequireLogin(h.Server, a.store, login.Config{Bans: a.bans, Logger: a.log})
	if err != nil {
		return err
	}
	if a.bans != nil {
		h.Server.Console().Add(console.Command{
			Name: "reloadbans", Help: "Read the ban file again.",
			Run: func(*console.Call) error { return a.bans.Reload() },
		})
		a.hangups = make(chan os.Signal, 1)
		signal.Notify(a.hangups, syscall.SIGHUP)
		go a.reloadOnHangup()
	}
	return nil
}

func (a *Accounts) reloadOnHangup() {
	for range a.hangups {
		if err := a.bans.Reload(); err != nil {
			a.log.Error("the bans stay as they were", "error", err)
		} else {
			a.log.Info("bans reloaded")
		}
	}
}

// Close waits for the last saves, even after an interrupt, and closes the database.
func (a *Accounts) Close() (err error) {
	if a.hangups != nil {
		signal.Stop(a.hangups)
		close(a.hangups)
	}
	if a.service != nil {
		ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
		defer cancel()
		err = a.service.Close(ctx)
	}
	if a.store != nil {
		err = errors.Join(err, a.store.Close())
	}
	return err
}
