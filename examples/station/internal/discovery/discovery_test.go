package discovery

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
)

func TestBotsKeepTheRoomOfAnAddress(t *testing.T) {
	finder := Finder{Addr: "127.0.0.1:4000/cave"}
	var cfg bots.Config
	name, err := finder.ConfigureBots(t.Context(), &cfg)
	require.NoError(t, err)
	assert.Equal(t, finder.Addr, cfg.Client.Addr)
	assert.Equal(t, finder.Addr, name)
	_, counts := finder.Paths()
	assert.Nil(t, counts)
}

func TestAClientFindsAListedServer(t *testing.T) {
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- node.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	lobbies := []string{node.Addr().String()}

	listing := Listing{Config: lobby.HostConfig{Lobbies: lobbies}}
	cfg := stationtest.HostConfig(stationtest.SmallMap(t))
	cfg.Server.Name = "Night shift"
	cfg.Prepare = func(server *tickwire.ServerConfig) error { return listing.Connect(t.Context(), server) }
	h := stationtest.Open(t, cfg)
	listing.Announce(h.Server)
	stationtest.Run(t, h)

	finder := Finder{Lobbies: lobbies, Game: lobby.Filter{Name: "Night shift"}}
	client := tickwire.ClientConfig{Logger: cfg.Server.Logger}
	require.NoError(t, finder.ConfigureClient(t.Context(), &client))
	defer func() { assert.NoError(t, client.Socket.Close()) }()
	assert.Equal(t, h.Server.Addr().String(), client.Addr)
	worst, counts := finder.Paths()
	assert.Equal(t, "direct", worst)
	assert.Equal(t, map[string]int{"direct": 1}, counts)
}
