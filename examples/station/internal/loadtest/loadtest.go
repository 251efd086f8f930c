// Package loadtest fills the station with bots, and reports how they and the server fared.
//
// [RunLocal] starts a server in this process, and at the end compares every bot's world with the server's.
// [RunRemote] plays against a server that is already up. Both are built on package kit/bots.
package loadtest

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
)

// These describe the load test that runs when no flag is given.
const (
	DefaultBots     = 100
	DefaultDuration = 10 * time.Second
	DefaultSeed     = 1
)

const (
	// PasswordVariable is the environment variable that holds [Config.Password].
	PasswordVariable = "TICKWIRE_BOT_PASSWORD"
	// DefaultPassword is the bots' password if they are given none.
	DefaultPassword = "a bot of the station"
)

// joinSpacing is the time between two bots' joins, unless a ramp-up is given or the test is too short for it.
const joinSpacing = 5 * time.Millisecond

// Config describes a load test, and where its result goes.
type Config struct {
	// Bots must give the number of bots and the duration. This package fills in their behaviour and the server's address.
	Bots bots.Config
	// Password is what the bots answer to a server that asks them to log in.
	Password string
	// JSON prints the result as one JSON object, and not as text.
	JSON bool
	// HTMLFile, if set, is where the report is also written, as a page with plots.
	HTMLFile string
	// Stdout gets the result. Stderr gets the log and, if it is a terminal, a line of progress.
	Stdout, Stderr io.Writer
}

// botsConfig returns the configuration for package bots, complete but for the server's address.
func (c Config) botsConfig() bots.Config {
	cfg := c.Bots
	if cfg.RampUp == 0 {
		cfg.RampUp = min(time.Duration(cfg.Bots)*joinSpacing, cfg.Duration/4)
	}
	if file, ok := c.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		cfg.Progress = file
	}
	cfg.Client.Logger = slog.New(slog.NewTextHandler(c.Stderr, nil))

	// A wrong password is wrong for every bot, so only the first refusal is printed.
	var once sync.Once
	onRefusal := func(err error) {
		once.Do(func() {
			fmt.Fprintf(c.Stderr, "station: %v; the bots' password comes from %s\n", err, PasswordVariable)
		})
	}
	cfg.Play = game.LoggingIn(game.Wander, cmp.Or(cfg.Client.Net.Name, "bot"), cmp.Or(c.Password, DefaultPassword), onRefusal)
	return cfg
}
