//go:build !js

package web_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/web"
)

// list runs the walking game behind a site, and announces it to a new lobby.
func (s *stage) list(at site) (*tickwire.Server, *lobby.Host, lobby.Config) {
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	require.NoError(s.t, err)
	ctx, stop := context.WithCancel(s.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- node.Run(ctx) }()
	s.t.Cleanup(func() {
		stop()
		assert.NoError(s.t, <-ended)
	})
	cfg, lobbies := tickwire.ServerConfig{Socket: at.Server, Name: "Night shift"}, []string{node.Addr().String()}
	host, err := lobby.NewHost(ctx, &cfg, lobby.HostConfig{Lobbies: lobbies, User: "ana"})
	require.NoError(s.t, err)
	srv := s.serve(at, cfg)
	host.Announce(srv)
	return srv, host, lobby.Config{Lobbies: lobbies}
}

func TestAListedServerTakesPlayersFromTheLobbyAndTheWeb(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	srv, host, cfg := s.list(at)
	s.until("the game is listed", func() bool {
		_, err := host.Listed()
		return err == nil
	})

	routed := make(chan tickwire.ClientConfig, 1)
	go func() {
		var client tickwire.ClientConfig
		if route, err := lobby.Join(t.Context(), cfg, lobby.Filter{Name: "Night shift"}); assert.NoError(t, err) {
			route.Apply(&client)
			routed <- client
		}
	}()
	s.until("the lobby has given a route", func() bool { return len(routed) > 0 })
	native, err := tickwire.NewClient(<-routed, testwalk.Register)
	require.NoError(t, err)
	players := []*player{s.add(native), s.dial(web.Dialer{}, at.wsURL, tickwire.ClientConfig{}), s.dial(web.Dialer{}, at.httpURL, tickwire.ClientConfig{})}
	s.join(players...)
	for n, p := range players {
		s.obey(srv, p, n+1)
	}
}

func TestAGatewayWithoutUDPCannotBeListedButPlays(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{})
	srv, host, _ := s.list(at)
	p := s.dial(web.Dialer{}, at.wsURL, tickwire.ClientConfig{})
	s.join(p)
	s.obey(srv, p, 1)
	_, err := host.Listed()
	assert.Error(t, err)
}
