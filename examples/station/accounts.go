package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/postgres"
	"github.com/tickwire/tickwire/kit/login/sqlite"
	"github.com/tickwire/tickwire/netchan/console"
)

const (
	botPasswordVariable = "TICKWIRE_BOT_PASSWORD"
	defaultBotPassword  = "a bot of the station"
	// databasePatience bounds the opening of the database, and the last saves at shutdown.
	databasePatience = 20 * time.Second
)

// accountFlags turn login on.
type accountFlags struct {
	db, bans string
}

func (f *accountFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.db, "db", "", "make players log in, and keep their accounts in this SQLite `file` or at this postgres:// URL")
	flags.StringVar(&f.bans, "bans", "", "with -db, read name@address bans from this `file`; SIGHUP or the console's reloadbans reads it again")
}

// accounts is how a server treats those who come: as guests, or if it has a store, by their logins.
type accounts struct {
	log     *slog.Logger
	store   *login.Store
	bans    *login.Bans
	service *login.Service
	hangups chan os.Signal
}

// open adds the bans to cfg.Admit. Close the result once the server has stopped.
func (f *accountFlags) open(ctx context.Context, cfg *tickwire.ServerConfig) (a *accounts, err error) {
	a = &accounts{log: cfg.Logger}
	if f.db == "" && f.bans != "" {
		return nil, usagef("-bans needs -db")
	}
	if f.bans != "" {
		a.bans, err = login.LoadBans(f.bans)
		if err != nil {
			return nil, err
		}
		next := cfg.Admit
		cfg.Admit = func(ctx context.Context, applicant *tickwire.Applicant) error {
			if err := a.bans.Admit(ctx, applicant); err != nil || next == nil {
				return err
			}
			return next(ctx, applicant)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, databasePatience)
	defer cancel()
	switch scheme, _, isURL := strings.Cut(f.db, "://"); {
	case f.db == "":
	case !isURL:
		a.store, err = sqlite.Open(ctx, f.db)
	case scheme == "postgres" || scheme == "postgresql":
		a.store, err = postgres.Open(ctx, f.db)
	default:
		err = usagef("-db is a %s:// URL; want a file's path or a postgres:// URL", scheme)
	}
	return a, err
}

func (a *accounts) welcome(h *host) (err error) {
	if a.store == nil {
		h.station.WelcomeGuests(h.server)
		return nil
	}
	a.service, err = h.station.RequireLogin(h.server, a.store, login.Config{Bans: a.bans, Logger: a.log})
	if err != nil {
		return errors.Join(err, h.server.Close("the server could not start"))
	}
	if a.bans != nil {
		h.server.Console().Add(console.Command{
			Name: "reloadbans", Help: "Read the ban file again.",
			Run: func(*console.Call) error { return a.bans.Reload() },
		})
		a.hangups = make(chan os.Signal, 1)
		signal.Notify(a.hangups, syscall.SIGHUP)
		go a.reloadOnHangup()
	}
	return nil
}

func (a *accounts) reloadOnHangup() {
	for range a.hangups {
		if err := a.bans.Reload(); err != nil {
			a.log.Error("the bans stay as they were", "error", err)
		} else {
			a.log.Info("bans reloaded")
		}
	}
}

// close waits for the last saves, also after an interrupt.
func (a *accounts) close() (err error) {
	if a.hangups != nil {
		signal.Stop(a.hangups)
		close(a.hangups)
	}
	if a.service != nil {
		ctx, cancel := context.WithTimeout(context.Background(), databasePatience)
		defer cancel()
		err = a.service.Close(ctx)
	}
	if a.store != nil {
		err = errors.Join(err, a.store.Close())
	}
	return err
}

// logBotsIn has the bots answer a server that asks them to log in. Only the first refusal is logged.
func logBotsIn(cfg *bots.Config, env environment) {
	var once sync.Once
	password := cmp.Or(env.getenv(botPasswordVariable), defaultBotPassword)
	cfg.Play = game.LoggingIn(cfg.Play, cmp.Or(cfg.Client.Net.Name, "bot"), password, func(err error) {
		once.Do(func() {
			fmt.Fprintf(env.stderr, "station: %v; the bots' password comes from %s\n", err, botPasswordVariable)
		})
	})
}
