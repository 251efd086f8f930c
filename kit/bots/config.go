package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
)

// Limits.
const (
	// MaxBots bounds one run, or one segment. Each bot needs a UDP port.
	MaxBots = 60_000
	// maxSegments and maxSegmentedBots bound a test that is run in segments.
	maxSegments      = 1024
	maxSegmentedBots = 1_000_000
	// maxStartDelay is how long after [Config.StartAt] a run may start, and how far apart segments may.
	maxStartDelay = 2 * time.Second
	// maxJoining is how many calls of [Config.Join] run at once. Further bots wait their turn.
	maxJoining = 256
	// maxSamples bounds [Report.Timeline]. A longer run is sampled less often.
	maxSamples = 600
	// maxReasons bounds the distinct reasons in [Report.Disconnects]. The rest are counted together.
	maxReasons = 32
)

// The errors of [Run].
var (
	// ErrConfig means that nothing was started, because the [Config] is wrong.
	ErrConfig = errors.New("invalid load test")
	// ErrLateStart means that no bot was started, because [Config.StartAt] was over two seconds ago.
	ErrLateStart = errors.New("too late to start")
	// ErrNoneConnected also wraps the reason of the first bot that failed.
	ErrNoneConnected = errors.New("no bot could connect")
	// ErrServerLost means that the server was silent for longer than
	// [Config.MaxSilence], or that it closed connections and no bot was left.
	ErrServerLost = errors.New("the server stopped answering")
	// ErrUnverified means that a bot failed [Config.Verify]. The error also wraps Verify's last error for the first
	// such bot.
	ErrUnverified = errors.New("failed verification")
	// ErrThreshold means that one of [Config.Thresholds] was not met.
	ErrThreshold = errors.New("threshold not met")
)

// Config describes a load test. The zero value has one idle bot join a local server for ten seconds.
type Config struct {
	// Bots is how many play at once. Default 1.
	Bots int
	// Light is how many of them are light: they acknowledge state without applying it, so their worlds stay empty, and
	// they cost far less. They are reported separately.
	Light int

	// Duration is the length of play, RampUp included. Default 10 s.
	Duration time.Duration
	// RampUp is the time over which the bots start, evenly. Default: all at once.
	RampUp time.Duration
	// Churn replaces bots with new ones. Default: never.
	Churn Churn
	// Seed decides each bot's [Bot.Rand] and link faults, and whom churn replaces.
	Seed uint64

	// Segment makes this process run only its share of the bots. The rest of the Config describes the whole test, and
	// Thresholds are left for [Merge] to judge. Default: all of them.
	Segment Segment
	// StartAt is when play starts. Default: at once.
	StartAt time.Time

	// Client is every bot's configuration: most importantly, the server's address. The bot's [Bot.Seat] is appended to
	// Net.Name, which defaults to "bot". Its Socket must be nil.
	Client tickwire.ClientConfig
	// Link gives each seat its own network, in place of Client.Link.
	Link func(seat int) link.Conditions
	// Join prepares one bot's configuration when an address is not enough: it may
	// fetch a token, or ask a lobby for a socket, an address and a key. It runs on a
	// goroutine of its own, and may block until ctx ends. An error is the bot's reason for failing.
	Join func(ctx context.Context, b *Bot, cfg *tickwire.ClientConfig) error

	// Play is called for each new bot before its first tick, and may add systems and
	// subscribe to events, such as a login's prompts. It returns the bot's behaviour, or nil
	// for none. That runs as the first system, [SystemName], on each tick from connecting until play ends.
	// Then the bot's inputs go back to their zero values.
	Play func(b *Bot) func(w *ecs.World)

	// Verify checks the full bots once play has ended, and returns an error or nil for each. No bot ticks while it
	// runs. It is called again for the bots that failed, which keep receiving between calls, until all have passed or
	// VerifyTimeout is over.
	Verify func(ctx context.Context, bots []*Bot) []error
	// VerifyTimeout also bounds the wait for bots that are still joining when play ends. Default 30 s.
	VerifyTimeout time.Duration
	// Thresholds are what the report must show, such as "rtt_ms.p95 < 150" or
	// "light.dropped == 0". The names are the JSON keys of [Group] and [Distribution],
	// for all bots or after "full." or "light.", "server_tick_hz" and "server_silence_ms".
	Thresholds []string
	// MaxSilence is how long the server may send nothing to any bot before the test fails. A single
	// bot that hears nothing for four times as long is dropped. Default 1.5 s, and at least three ticks.
	MaxSilence time.Duration

	// Progress receives a line of statistics each second. On a terminal, each replaces the last.
	Progress io.Writer
	// Workers is how many goroutines tick the bots. Default: GOMAXPROCS.
	Workers int
}

// Churn makes some of the bots leave at intervals, and new ones take their seats.
type Churn struct {
	Every time.Duration
	// Percent is the share of the seats that changes each time, rounded up.
	Percent float64
}

func (c Config) resolved() (Config, error) {
	c.Bots = cmp.Or(c.Bots, 1)
	c.Duration = cmp.Or(c.Duration, 10*time.Second)
	c.VerifyTimeout = cmp.Or(c.VerifyTimeout, 30*time.Second)
	c.MaxSilence = cmp.Or(c.MaxSilence, defaultMaxSilence)
	c.Workers = min(cmp.Or(c.Workers, runtime.GOMAXPROCS(0)), c.Bots/max(c.Segment.Count, 1))
	c.Client.Net.Name = cmp.Or(c.Client.Net.Name, "bot")
	if err := c.check(); err != nil {
		return c, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	return c, nil
}

func (c Config) check() error {
	if err := c.Segment.checkSeats(c.Bots, c.Light); err != nil {
		return err
	}
	switch {
	case c.Duration < 0 || c.VerifyTimeout < 0 || c.MaxSilence < 0:
		return errors.New("a duration is negative")
	case c.RampUp < 0 || c.RampUp > c.Duration:
		return fmt.Errorf("a ramp-up of %v does not fit a duration of %v", c.RampUp, c.Duration)
	case c.Churn != Churn{} && !(c.Churn.Every > 0 && c.Churn.Percent > 0 && c.Churn.Percent <= 100):
		return fmt.Errorf("churn of %v%% every %v; want up to 100%%, and both above zero", c.Churn.Percent, c.Churn.Every)
	case c.Workers < 1:
		return fmt.Errorf("%d workers; want at least 1", c.Workers)
	case c.Client.Socket != nil:
		return errors.New("bots can't share Client.Socket; give each its own in Join")
	case c.Client.Light:
		return errors.New("set Light to a number of bots, in place of Client.Light")
	}
	return c.Client.Link.Validate()
}

// shareSchema gives all the bots one schema.
func (c *Config) shareSchema(register []func(*replication.Registry)) (err error) {
	switch {
	case c.Client.Schema == nil:
		c.Client.Schema, err = replication.NewSchema(register...)
	case len(register) > 0:
		err = errors.New("give either Client.Schema or Register functions, and not both")
	}
	return err
}

// isLight spreads the light bots evenly among the seats, so that a ramp-up keeps the mix.
func (c Config) isLight(seat int) bool { return c.lightBefore(seat+1) > c.lightBefore(seat) }

// lightBefore returns how many of the seats before one are light.
func (c Config) lightBefore(seat int) int { return int(int64(seat) * int64(c.Light) / int64(c.Bots)) }

// startOf returns how long after the start of play a seat is first taken.
func (c Config) startOf(seat int) time.Duration {
	return c.RampUp / time.Duration(c.Bots) * time.Duration(seat)
}
