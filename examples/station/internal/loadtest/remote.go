package loadtest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/bots"
)

var errNoPlayers = errors.New("no bot was given a player")

// A Finder tells the bots where their server is. It is an interface so that a program
// that only calls [RunLocal] links neither the lobby nor the web's transports.
type Finder interface {
	// ConfigureBots points the bots at the server, and returns what to call the server in an error.
	ConfigureBots(ctx context.Context, cfg *bots.Config) (name string, err error)
	// Paths returns the worst path that a bot took from a lobby to the server, and how many took each. Without a lobby, counts is nil.
	Paths() (worst string, counts map[string]int)
}

// RunRemote runs the bots against a server that is already up. It prints the result, and returns an error unless the test has passed.
func RunRemote(ctx context.Context, cfg Config, finder Finder) error {
	if err := cfg.checkPage(); err != nil {
		return err
	}
	botsCfg := cfg.botsConfig()
	serverName, err := finder.ConfigureBots(ctx, &botsCfg)
	if err != nil {
		return cfg.failToStart(err)
	}
	if wait := time.Until(botsCfg.StartAt); wait > 0 {
		botsCfg.Client.Logger.Info("waiting for the start", "in", wait.Round(time.Second))
	}
	var prediction predictionCounter
	prediction.watch(&botsCfg)
	report, err := bots.Run(ctx, botsCfg, game.Register)
	if report == nil {
		return err
	}
	// A server whose logins are stuck still ticks, and sends each bot an empty view.
	if report.Passed && report.Full.Bots > 0 && prediction.played.Load() == 0 {
		report.Fail(errNoPlayers)
	}
	failure := cfg.publish(remoteResult(report, finder), report)
	if errors.Is(err, bots.ErrNoneConnected) {
		return fmt.Errorf("%s: %w", serverName, failure)
	}
	return failure
}

// remoteResult returns what RunRemote prints.
func remoteResult(report *bots.Report, finder Finder) fmt.Stringer {
	worst, counts := finder.Paths()
	if counts == nil {
		return newBotsResult(report)
	}
	return lobbyResult{newBotsResult(report), worst, counts}
}

// lobbyResult is the result of bots that came through a lobby.
type lobbyResult struct {
	botsResult
	// Path is the worst that any bot took, and Paths counts the bots on each.
	Path  string         `json:"path"`
	Paths map[string]int `json:"paths"`
}

func (r lobbyResult) String() string { return r.botsResult.String() + "path: " + r.Path + "\n" }
