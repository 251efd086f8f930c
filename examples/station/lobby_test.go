package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/lobby"
)

// The paths through real NATs are tested in kit/lobby/internal/labtest.
func TestBotsFindTheServerThroughALobby(t *testing.T) {
	t.Parallel()
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- node.Run(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()
	addr := node.Addr().String()
	startServer(t, "-map", smallMap(t), "-lobby", addr, "-name", "Night shift")

	for _, mode := range []string{"-classic=false", "-classic"} {
		got := figures(t, "bots", mode, "-lobby", addr, "-game", "Night shift", "-bots", "2", "-duration", "2s")
		assert.EqualValues(t, 2, got["bots_connected"])
		assert.Equal(t, "direct", got["path"])
	}
}

func TestLobbyFlagsAreChecked(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"go together":      {"bots", "-game", "a"},
		"not both":         {"bots", "-game", "a", "-lobby", "127.0.0.1", "-connect", "127.0.0.1"},
		"the port must be": {"bots", "-game", "a", "-lobby", "127.0.0.1:x"},
	} {
		out := runStation(t, args...)
		assert.Equal(t, 2, out.code, args)
		assert.Contains(t, out.stderr, want)
	}
}
