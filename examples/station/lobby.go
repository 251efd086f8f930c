package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/netchan"
)

// A server that was started a moment ago gets this many looks to appear in the lobby.
const (
	listingTries    = 10
	listingInterval = 300 * time.Millisecond
)

func declareLobbies(flags *flag.FlagSet, lobbies *[]string, purpose string) {
	flags.Func("lobby", purpose+" the lobby at this `address`; join its nodes with commas", func(text string) error {
		*lobbies = append(*lobbies, strings.Split(text, ",")...)
		return nil
	})
}

// asUsage blames the command line for what the lobby's package finds invalid.
func asUsage(err error) error {
	if errors.Is(err, lobby.ErrInvalid) {
		return usageError{err}
	}
	return err
}

// listingFlags are the flags that list a server in a lobby.
type listingFlags struct {
	config lobby.HostConfig
	host   *lobby.Host
}

func (f *listingFlags) declare(flags *flag.FlagSet) {
	declareLobbies(flags, &f.config.Lobbies, "list the game in")
	flags.StringVar(&f.config.User, "user", "", "the host's `name` in the lobby (default: -name)")
}

// prepare makes the server share its socket with the lobby, if there is one.
func (f *listingFlags) prepare(ctx context.Context, cfg *tickwire.ServerConfig) (err error) {
	if len(f.config.Lobbies) > 0 {
		f.host, err = lobby.NewHost(ctx, cfg, f.config)
	}
	return asUsage(err)
}

func (f *listingFlags) announce(server *tickwire.Server) {
	if f.host != nil {
		f.host.Announce(server)
	}
}

// lobbyFlags are the way to reach a server through a lobby, in place of -connect.
type lobbyFlags struct {
	flags   *flag.FlagSet
	lobbies []string
	filter  lobby.Filter

	mu    sync.Mutex
	paths map[lobby.Path]int
}

func (f *lobbyFlags) declare(flags *flag.FlagSet) {
	f.flags, f.paths = flags, map[lobby.Path]int{}
	declareLobbies(flags, &f.lobbies, "in place of -connect, find -game in")
	flags.StringVar(&f.filter.Name, "game", "", "the game's `name` in the lobby")
	flags.StringVar(&f.filter.User, "host", "", "its host's `name`, if several games have that name")
}

func (f *lobbyFlags) given() bool { return len(f.lobbies) > 0 }

// find checks the flags, and waits for the game to be listed.
func (f *lobbyFlags) find(ctx context.Context) error {
	switch {
	case !f.given() && f.filter == lobby.Filter{}:
		return nil
	case !f.given() || f.filter.Name == "":
		return usagef("-lobby and -game go together")
	case wasGiven(f.flags, "connect"):
		return usagef("give -connect or -lobby, not both")
	}
	for range listingTries {
		for _, err := range lobby.List(ctx, lobby.Config{Lobbies: f.lobbies}, f.filter) {
			return asUsage(err)
		}
		time.Sleep(listingInterval)
	}
	return fmt.Errorf("%w: %s", lobby.ErrNotFound, f.filter)
}

// join points one client's config at the game. Any goroutine may call it.
func (f *lobbyFlags) join(ctx context.Context, cfg *tickwire.ClientConfig) (lobby.Path, error) {
	filter := f.filter
	filter.Key = cfg.Net.ServerKey
	// The station's players have nothing to send to each other.
	route, err := lobby.Join(ctx, lobby.Config{Lobbies: f.lobbies, Private: true}, filter)
	if err != nil {
		return 0, err
	}
	route.Apply(cfg)
	if cfg.Net.Classic {
		cfg.Net.ServerKey = netchan.PublicKey{} // that protocol has no keys
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.paths[route.Path]++
	return route.Path, nil
}

// point is find and join for a command with one client. It does nothing unless the flags are given.
func (f *lobbyFlags) point(ctx context.Context, cfg *tickwire.ClientConfig) error {
	if err := f.find(ctx); err != nil || !f.given() {
		return err
	}
	path, err := f.join(ctx, cfg)
	if err == nil {
		cfg.Logger.Info("found the game", "path", path, "addr", cfg.Addr)
	}
	return err
}

// lobbyResult is what bots print that came through a lobby.
type lobbyResult struct {
	swarmResult
	// Path is the worst that any bot took, and Paths counts the bots on each.
	Path  string         `json:"path"`
	Paths map[string]int `json:"paths"`
}

func (r lobbyResult) String() string { return r.swarmResult.String() + "path: " + r.Path + "\n" }

// steer has the bots join through the lobby, after whatever else they do to join.
func (f *lobbyFlags) steer(cfg *bots.Config) {
	earlier := cfg.Join
	cfg.Join = func(ctx context.Context, b *bots.Bot, client *tickwire.ClientConfig) error {
		if earlier != nil {
			if err := earlier(ctx, b, client); err != nil {
				return err
			}
		}
		_, err := f.join(ctx, client)
		return err
	}
}

// withPath adds the bots' paths to their result, if they came through a lobby.
func (f *lobbyFlags) withPath(swarm swarmResult) fmt.Stringer {
	if !f.given() {
		return swarm
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	worst, counts := lobby.Path(0), map[string]int{}
	for path, count := range f.paths {
		worst, counts[path.String()] = max(worst, path), count
	}
	return lobbyResult{swarm, worst.String(), counts}
}
