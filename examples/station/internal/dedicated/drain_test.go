package dedicated

import (
	"context"
	"log/slog"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestServeDrainsUntilItsPlayerLeavesOrTheTimeoutIsOver(t *testing.T) {
	const signalAt, timeout = 5 * time.Second, 20 * time.Second
	for stay, want := range map[time.Duration]time.Duration{10 * time.Second: 10 * time.Second, time.Hour: signalAt + timeout} {
		synctest.Test(t, func(t *testing.T) {
			var network socket.Network
			listen := func() socket.Socket {
				sock, err := network.Listen(netip.AddrPort{})
				require.NoError(t, err)
				return sock
			}
			server, err := tickwire.NewServer(tickwire.ServerConfig{Socket: listen()})
			require.NoError(t, err)
			client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: server.Addr().String(), Socket: listen()})
			require.NoError(t, err)
			playing, leave := context.WithTimeout(t.Context(), stay)
			defer leave()
			played := make(chan error)
			go func() { played <- client.Run(playing) }()

			untilSignal, cancel := context.WithTimeout(t.Context(), signalAt)
			defer cancel()
			start := time.Now()
			require.NoError(t, runAndDrain(untilSignal, server, timeout, slog.New(slog.DiscardHandler)))
			assert.InDelta(t, want, time.Since(start), float64(200*time.Millisecond))
			assert.Equal(t, stay > want, <-played != nil, "only a player who stays is sent off")
		})
	}
}
