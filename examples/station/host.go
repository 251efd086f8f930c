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
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
)

// hostFlags are the flags of every command that runs a server.
type hostFlags struct {
	mapFile, recordFile string
	// prepare, if set, has the last word on the server's config.
	prepare func(*tickwire.ServerConfig) error
}

func (f *hostFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.mapFile, "map", "", "load this `file`, a uid,proto,parent,x,y CSV or a YAML map (default: generate a station)")
	flags.StringVar(&f.recordFile, "record", "", "write a replay of the whole world to this `file`")
}

// A host is a server with the game in it.
type host struct {
	server  *tickwire.Server
	station *game.Station
	layout  *prototype.Map
}

// open returns a server that is listening, and has yet to tick.
func (f *hostFlags) open(cfg tickwire.ServerConfig, seed uint64) (*host, error) {
	layout, err := f.readMap(seed)
	if err != nil {
		return nil, err
	}
	for _, warning := range layout.Warnings {
		cmp.Or(cfg.Logger, slog.Default()).Warn("the map may not be read as you meant", "detail", warning)
	}
	cfg.Game, cfg.TickRate, cfg.ViewRange = "Station", game.TickRate, game.ViewRange
	cfg.Map = strings.TrimSuffix(filepath.Base(layout.Name), filepath.Ext(layout.Name))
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
	if err := h.build(seed); err != nil {
		return nil, errors.Join(err, server.Close("the server could not start"))
	}
	return h, nil
}

func (f *hostFlags) readMap(seed uint64) (*prototype.Map, error) {
	if f.mapFile == "" {
		return game.GenerateMapWithHangar(seed), nil
	}
	layout, err := prototype.ReadMapFile(f.mapFile)
	if err != nil {
		return nil, fmt.Errorf("can't read the map: %w", err)
	}
	return layout, nil
}

func (h *host) build(seed uint64) (err error) {
	h.station, err = game.New(h.server.World(), seed)
	if err != nil {
		return err
	}
	if err := errors.Join(h.station.LoadMap(h.layout), h.station.LayFloor()); err != nil {
		return fmt.Errorf("can't load the map: %w", err)
	}
	h.station.Host(h.server)
	return nil
}

// centroid is the mean of the map's positions, as its file gives them.
func (h *host) centroid() [2]float64 {
	var x, y float64
	for _, row := range h.layout.Rows {
		x, y = x+row.Pos.X, y+row.Pos.Y
	}
	n := float64(max(len(h.layout.Rows), 1))
	return [2]float64{x / n, y / n}
}
