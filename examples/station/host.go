package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
)

// hostFlags are the flags of every command that runs a server.
type hostFlags struct {
	mapFile, recordFile string
	sight               bool
	// prepare, if set, has the last word on the server's config.
	prepare func(*tickwire.ServerConfig) error
}

func (f *hostFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.mapFile, "map", "", "load this `file`, a uid,proto,parent,x,y CSV, a YAML map, Robust's or Tiled's (default: generate a station)")
	flags.StringVar(&f.recordFile, "record", "", "write a replay of the whole world to this `file`")
	flags.BoolVar(&f.sight, "sight", false, "don't send a client the players that walls or shut doors hide from it")
}

// A host is a server with the game in it.
type host struct {
	server  *tickwire.Server
	station *game.Station
	layout  *layout
}

// open returns a server that is listening, and has yet to tick.
func (f *hostFlags) open(cfg tickwire.ServerConfig, seed uint64) (*host, error) {
	layout, err := readLayout(f.mapFile, seed)
	if err != nil {
		return nil, fmt.Errorf("can't read the map: %w", err)
	}
	for _, warning := range layout.warnings {
		cmp.Or(cfg.Logger, slog.Default()).Warn("the map may not be read as you meant", "detail", warning)
	}
	cfg.Game, cfg.TickRate, cfg.ViewRange = "Station", game.TickRate, game.ViewRange
	cfg.Map = strings.TrimSuffix(filepath.Base(layout.name), filepath.Ext(layout.name))
	if f.prepare != nil {
		if err := f.prepare(&cfg); err != nil {
			return nil, err
		}
	}
	server, err := tickwire.NewServer(cfg, game.Register)
	if err != nil {
		return nil, fmt.Errorf("can't start the server: %w", err)
	}
	h := &host{server: server, layout: layout}
	err = h.build(seed)
	if err == nil && f.sight {
		err = h.station.HideBehindWalls(server)
	}
	if err != nil {
		return nil, errors.Join(err, server.Close("the server could not start"))
	}
	return h, nil
}

func (h *host) build(seed uint64) (err error) {
	h.station, err = game.New(h.server.World(), seed)
	if err != nil {
		return err
	}
	if err := h.layout.load(h.station); err != nil {
		return fmt.Errorf("can't load the map: %w", err)
	}
	h.station.Host(h.server)
	return nil
}
