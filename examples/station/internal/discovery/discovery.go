// Package discovery brings clients and servers together. A server lists its game in a lobby,
// and a client finds its server there, or else by an address or a URL.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A server that was started a moment ago may not be listed yet, so the lobby is asked several times.
const (
	listingTries    = 10
	listingInterval = 300 * time.Millisecond
)

// A Finder points clients at a server. Set either Addr, or Lobbies and Game.
type Finder struct {
	// Addr is the server's address. For bots it may also be the ws:// or http:// URL of the server's /play.
	Addr string
	// Lobbies has the addresses of a lobby's nodes.
	Lobbies []string
	// Game says which of the lobby's games to join.
	Game lobby.Filter

	mu sync.Mutex
	// paths counts the clients that have taken each kind of path from the lobby to the server.
	paths map[lobby.Path]int
}

// ConfigureClient points one client at the server.
func (f *Finder) ConfigureClient(ctx context.Context, cfg *tickwire.ClientConfig) error {
	cfg.Addr = f.Addr
	if !f.usesLobby() {
		return nil
	}
	if err := f.awaitListing(ctx); err != nil {
		return err
	}
	path, err := f.join(ctx, cfg)
	if err == nil {
		cfg.Logger.Info("found the game", "path", path, "addr", cfg.Addr)
	}
	return err
}

// ConfigureBots points all the bots of a load test at the server, and returns what to call the server in an error.
func (f *Finder) ConfigureBots(ctx context.Context, cfg *bots.Config) (name string, err error) {
	switch {
	case f.usesLobby():
		cfg.Join = func(ctx context.Context, _ *bots.Bot, client *tickwire.ClientConfig) error {
			_, err := f.join(ctx, client)
			return err
		}
		return f.Game.Name, f.awaitListing(ctx)
	case strings.Contains(f.Addr, "://"):
		cfg.Client, err = web.Dialer{}.Configure(f.Addr, cfg.Client)
		if err != nil {
			return "", usage.Errorf("-connect: %w", err)
		}
		return f.Addr, nil
	}
	// The name is looked up once here, and not by every bot.
	hostPort, _, _ := tickwire.SplitAddr(f.Addr)
	server, err := socket.Resolve(ctx, hostPort)
	if err != nil {
		return "", err
	}
	cfg.Client.Addr = server.String() + strings.TrimPrefix(f.Addr, hostPort) // with the room, if it names one
	return cfg.Client.Addr, nil
}

// Paths returns the worst path that a client took from the lobby to the server, such as "direct",
// and how many clients took each path. Without a lobby, counts is nil.
func (f *Finder) Paths() (worst string, counts map[string]int) {
	if !f.usesLobby() {
		return "", nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	worstPath, counts := lobby.Path(0), map[string]int{}
	for path, count := range f.paths {
		worstPath, counts[path.String()] = max(worstPath, path), count
	}
	return worstPath.String(), counts
}

func (f *Finder) usesLobby() bool { return len(f.Lobbies) > 0 }

// awaitListing waits for the game to be listed in the lobby.
func (f *Finder) awaitListing(ctx context.Context) error {
	for range listingTries {
		for _, err := range lobby.List(ctx, lobby.Config{Lobbies: f.Lobbies}, f.Game) {
			return asUsage(err) // the first result is either the game or a failure
		}
		time.Sleep(listingInterval)
	}
	return fmt.Errorf("%w: %s", lobby.ErrNotFound, f.Game)
}

// join asks the lobby for a route to the game, and puts it in one client's config. Any goroutine may call it.
func (f *Finder) join(ctx context.Context, cfg *tickwire.ClientConfig) (lobby.Path, error) {
	filter := f.Game
	filter.Key = cfg.Net.ServerKey
	// The station's players have nothing to send to each other.
	route, err := lobby.Join(ctx, lobby.Config{Lobbies: f.Lobbies, Private: true}, filter)
	if err != nil {
		return 0, err
	}
	route.Apply(cfg)
	if cfg.Net.Classic {
		cfg.Net.ServerKey = netchan.PublicKey{} // that protocol has no keys
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paths == nil {
		f.paths = map[lobby.Path]int{}
	}
	f.paths[route.Path]++
	return route.Path, nil
}

// asUsage blames the command line for what package lobby finds invalid.
func asUsage(err error) error {
	if errors.Is(err, lobby.ErrInvalid) {
		return usage.Errorf("%w", err)
	}
	return err
}
