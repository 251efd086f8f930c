// Package host puts the station's game on a Tickwire server. Every command that runs a server starts here.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
)

// Config describes a server and the game on it.
type Config struct {
	// Server is the server's configuration. [Open] fills in the game's name, map, tick rate and view range.
	Server tickwire.ServerConfig
	// ReadMap returns the map to play on. If it is nil, a station is generated.
	ReadMap func() (*Map, error)
	// Seed seeds the game, and the generated map.
	Seed uint64
	// Sight keeps from each client the players that walls or shut doors hide from it.
	Sight bool
	// RecordFile is where [Host.Record] writes a replay. If it is empty, none is written.
	RecordFile string
	// Prepare, if set, may change the server's configuration just before the server is made.
	Prepare func(*tickwire.ServerConfig) error
}

// A Host is a server with the game in it.
type Host struct {
	Server  *tickwire.Server
	Station *game.Station
	Map     *Map

	recordFile string
}

// Open returns a server that is listening, and has yet to tick. The caller decides
// who gets a player, for example with [game.Station.WelcomeGuests], and then runs the server.
func Open(cfg Config) (*Host, error) {
	m, err := cfg.chooseMap()
	if err != nil {
		return nil, fmt.Errorf("can't read the map: %w", err)
	}
	for _, warning := range m.Warnings {
		cmp.Or(cfg.Server.Logger, slog.Default()).Warn("the map may not be read as you meant", "detail", warning)
	}
	cfg.Server.Game, cfg.Server.TickRate, cfg.Server.ViewRange = "Station", game.TickRate, game.ViewRange
	cfg.Server.Map = strings.TrimSuffix(filepath.Base(m.Name), filepath.Ext(m.Name))
	if cfg.Prepare != nil {
		if err := cfg.Prepare(&cfg.Server); err != nil {
			return nil, err
		}
	}
	server, err := tickwire.NewServer(cfg.Server, game.Register)
	if err != nil {
		return nil, fmt.Errorf("can't start the server: %w", err)
	}
	h := &Host{Server: server, Map: m, recordFile: cfg.RecordFile}
	err = h.startGame(cfg.Seed)
	if err == nil && cfg.Sight {
		err = h.Station.HideBehindWalls(server)
	}
	if err != nil {
		return nil, h.Abort(err)
	}
	return h, nil
}

func (cfg Config) chooseMap() (*Map, error) {
	if cfg.ReadMap == nil {
		return generateMap(cfg.Seed), nil
	}
	return cfg.ReadMap()
}

func (h *Host) startGame(seed uint64) (err error) {
	h.Station, err = game.New(h.Server.World(), seed)
	if err != nil {
		return err
	}
	if err := h.Map.Load(h.Station); err != nil {
		return fmt.Errorf("can't load the map: %w", err)
	}
	h.Station.Host(h.Server)
	return nil
}

// Abort closes a server that will never run, because a later step of starting it has failed. It returns the cause.
func (h *Host) Abort(cause error) error {
	return errors.Join(cause, h.Server.Close("the server could not start"))
}
