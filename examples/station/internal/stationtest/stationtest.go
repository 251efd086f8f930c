// Package stationtest has the maps and the servers that the tests of the station's packages share.
package stationtest

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/mapfile"
	"github.com/tickwire/tickwire/replication/replay"
)

// Timeout bounds whatever a test waits for on the real clock. It is far above what any needs.
const Timeout = 2 * time.Minute

// WriteFile writes a file in a temporary folder, and returns its path.
func WriteFile(t *testing.T, name, content string) string {
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

// SmallMap returns the path of a map that is quick to load, and has a door and an item within reach of where players arrive.
func SmallMap(t *testing.T) string {
	return WriteFile(t, "outpost.csv", "uid,proto,parent,x,y\n1,,0,0,0\n2,,1,0,0\n3,Vent,2,0.5,0.5\n4,Airlock,2,1.5,0.5\n5,Pen,2,0.5,1.5\n")
}

// DataFile returns the path of a file of outside test data, or skips the test if there is no such data.
func DataFile(t *testing.T, name string) string {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skipf("TICKWIRE_TESTDATA does not name the folder with %s", name)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// HostConfig describes a server on a free port of loopback that logs nothing. Without a file, its map is generated.
func HostConfig(mapFile string) host.Config {
	cfg := host.Config{Server: tickwire.ServerConfig{Addr: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}, Seed: 1}
	if mapFile != "" {
		cfg.ReadMap = func() (*host.Map, error) { return mapfile.Read(mapFile) }
	}
	return cfg
}

// Open opens a host, and closes it when the test ends.
func Open(t *testing.T, cfg host.Config) *host.Host {
	t.Helper()
	h, err := host.Open(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Server.Close("the test is over")) })
	return h
}

// Run runs a host's server until the test ends.
func Run(t *testing.T, h *host.Host) {
	served := make(chan error, 1)
	go func() { served <- h.Server.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
}

// PlayToTheEnd opens a replay, and steps through all of it.
func PlayToTheEnd(t *testing.T, path string) *replay.Player {
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	p, err := replay.Open(file, game.Register)
	require.NoError(t, err)
	for err := p.Step(); !errors.Is(err, io.EOF); err = p.Step() {
		require.NoError(t, err)
	}
	return p
}
