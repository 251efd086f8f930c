package main

import (
	"flag"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/discovery"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/inspector"
	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
	"github.com/tickwire/tickwire/examples/station/internal/mapfile"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
)

// This file has the groups of flags that several commands share.

// churnInterval is how often -churn replaces its share of the bots.
const churnInterval = 10 * time.Second

// hostFlags are the flags of every command that runs a server.
type hostFlags struct {
	mapFile, recordFile, httpAddr string
	sight                         bool
}

func (f *hostFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.mapFile, "map", "", "load this `file`, a uid,proto,parent,x,y CSV, a YAML map, Robust's or Tiled's (default: generate a station)")
	flags.StringVar(&f.recordFile, "record", "", "write a replay of the whole world to this `file`")
	flags.BoolVar(&f.sight, "sight", false, "don't send a client the players that walls or shut doors hide from it")
	flags.StringVar(&f.httpAddr, "http", "", "serve the inspector, /metrics, /healthz and /readyz on this `address`, such as 127.0.0.1:8080;\nany but loopback needs a token in "+inspector.TokenVariable)
}

func (f *hostFlags) config() host.Config {
	cfg := host.Config{RecordFile: f.recordFile, Sight: f.sight}
	if f.mapFile != "" {
		cfg.ReadMap = func() (*host.Map, error) { return mapfile.Read(f.mapFile) }
	}
	return cfg
}

func (f *hostFlags) inspectorConfig(env environment) inspector.Config {
	return inspector.Config{
		Addr:  f.httpAddr,
		Token: env.getenv(inspector.TokenVariable),
		Hosts: strings.FieldsFunc(env.getenv(inspector.HostsVariable), func(r rune) bool { return r == ',' || r == ' ' }),
	}
}

// loadTestFlags are the flags of every command that runs bots.
type loadTestFlags struct {
	cfg   loadtest.Config
	churn float64
}

func (f *loadTestFlags) declare(flags *flag.FlagSet) {
	c := &f.cfg.Bots
	flags.IntVar(&c.Bots, "bots", loadtest.DefaultBots, "how many bots play")
	flags.IntVar(&c.Light, "light", 0, "how many of the bots only acknowledge state and send input")
	flags.DurationVar(&c.Duration, "duration", loadtest.DefaultDuration, "how long they play")
	flags.DurationVar(&c.RampUp, "ramp", 0, "the time over which they join (default: 5ms each, up to a quarter of -duration)")
	flags.Float64Var(&f.churn, "churn", 0, "the `percentage` of the bots that is replaced every 10s")
	flags.DurationVar(&c.Client.Link.Lag, "lag", 0, "add this much to the round trip")
	flags.Float64Var(&c.Client.Link.Loss, "loss", 0, "lose this `percentage` of packets in each direction")
	flags.BoolVar(&c.Client.Net.Classic, "classic", false, "speak GoldSrc's own protocol, unsealed")
	flags.Uint64Var(&c.Seed, "seed", loadtest.DefaultSeed, "seeds every random choice")
	flags.Func("threshold", "fail unless this `rule` holds, such as 'rtt_ms.p95 < 150'; may be repeated", func(rule string) error {
		c.Thresholds = append(c.Thresholds, rule)
		return nil
	})
	flags.StringVar(&c.Client.Net.Name, "bot-name", "bot", "what the bots' `name`s and accounts start with")
	flags.BoolVar(&f.cfg.JSON, "json", false, "print the result as one JSON object")
	flags.StringVar(&f.cfg.HTMLFile, "html", "", "also write the report to this `file`, as a page with plots")
}

func (f *loadTestFlags) config(env environment) (loadtest.Config, error) {
	cfg := f.cfg
	// Package bots would take zero to mean its own default, which is not what was typed.
	if cfg.Bots.Bots < 1 {
		return cfg, usage.Errorf("-bots is %d; want at least 1", cfg.Bots.Bots)
	}
	if cfg.Bots.Duration <= 0 {
		return cfg, usage.Errorf("-duration is %v; want more than 0s", cfg.Bots.Duration)
	}
	if f.churn != 0 {
		cfg.Bots.Churn = bots.Churn{Every: churnInterval, Percent: f.churn}
	}
	cfg.Password, cfg.Stdout, cfg.Stderr = env.getenv(loadtest.PasswordVariable), env.stdout, env.stderr
	return cfg, nil
}

// connectFlags are the flags of every command that joins a server.
type connectFlags struct {
	flags  *flag.FlagSet
	finder discovery.Finder
}

func (f *connectFlags) declare(flags *flag.FlagSet, connectHelp string) {
	f.flags = flags
	flags.StringVar(&f.finder.Addr, "connect", tickwire.DefaultAddr, connectHelp)
	declareLobbies(flags, &f.finder.Lobbies, "in place of -connect, find -game in")
	flags.StringVar(&f.finder.Game.Name, "game", "", "the game's `name` in the lobby")
	flags.StringVar(&f.finder.Game.User, "host", "", "its host's `name`, if several games have that name")
}

func (f *connectFlags) check() error {
	hasLobby := len(f.finder.Lobbies) > 0
	switch {
	case !hasLobby && f.finder.Game == lobby.Filter{}:
		return nil
	case !hasLobby || f.finder.Game.Name == "":
		return usage.Errorf("-lobby and -game go together")
	case wasGiven(f.flags, "connect"):
		return usage.Errorf("give -connect or -lobby, not both")
	}
	return nil
}

func declareLobbies(flags *flag.FlagSet, lobbies *[]string, purpose string) {
	flags.Func("lobby", purpose+" the lobby at this `address`; join its nodes with commas", func(text string) error {
		*lobbies = append(*lobbies, strings.Split(text, ",")...)
		return nil
	})
}

// wasGiven reports whether a flag is on the command line, even with its default value.
func wasGiven(flags *flag.FlagSet, name string) (given bool) {
	flags.Visit(func(set *flag.Flag) { given = given || set.Name == name })
	return given
}
