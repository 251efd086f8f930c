package browsergame

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

// The page and the WebSocket are tested through station serve -web, in the station's main package.

func TestTheBotsJoinByNameAndTakeNoPlayersPlace(t *testing.T) {
	site := New(Config{Addr: "127.0.0.1:0", Bots: 2})
	defer site.Close()
	cfg := stationtest.HostConfig(stationtest.SmallMap(t))
	cfg.Server.Net.MaxPeers, cfg.Prepare = 1, site.Listen
	h := stationtest.Open(t, cfg)
	joined := make(chan string, 2)
	h.Server.OnJoin(func(s *tickwire.Session) { joined <- s.Name() })
	require.NoError(t, site.Start(t.Context(), h, "Outpost", 1, cfg.Server.Logger))
	stationtest.Run(t, h)

	var names []string
	for range 2 {
		select {
		case name := <-joined:
			names = append(names, name)
		case <-time.After(stationtest.Timeout):
			t.Fatalf("only %q joined", names)
		}
	}
	assert.ElementsMatch(t, []string{"Ada (bot)", "Bashir (bot)"}, names)
}
