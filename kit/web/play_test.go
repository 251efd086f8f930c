//go:build !js

package web_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/web"
)

func TestPlayersOfAllCarriersShareAWorld(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	srv := s.serve(at, tickwire.ServerConfig{})
	udp, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String()}, testwalk.Register)
	require.NoError(t, err)
	players := map[web.Carrier]*player{
		web.UDP:          s.add(udp),
		web.WebSocket:    s.dial(patient, at.wsURL, tickwire.ClientConfig{}),
		web.WebTransport: s.dial(patient, at.httpURL, tickwire.ClientConfig{}),
	}
	for carrier, p := range players {
		s.join(p)
		p.order(t, int(p.ID())+100)
		addr := srv.Session(p.ID()).Addr()
		assert.Equal(t, carrier, at.Carrier(addr))
		assert.Equal(t, "127.0.0.1", addr.Addr().String())
		if p.web != nil {
			assert.Equal(t, carrier, p.web.Carrier())
		}
	}
	for _, p := range players {
		for _, other := range players {
			s.until("each sees the others' orders", func() bool { return lastOrders(p.World())[int(other.ID())+100] })
		}
	}
	stats := at.Stats()
	assert.Equal(t, []int{1, 1}, []int{stats.WebSocket, stats.WebTransport})
}
