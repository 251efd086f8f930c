package metrics_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestAHostsMetricsSumItsRooms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		listen := func(netip.AddrPort) (socket.Socket, error) { return network.Listen(netip.AddrPort{}) }
		sock, err := listen(netip.AddrPort{})
		require.NoError(t, err)
		host, err := rooms.New(rooms.Config{
			Seats: 4, Server: tickwire.ServerConfig{Socket: sock, Logger: slog.New(slog.DiscardHandler)},
			Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
				return tickwire.NewServer(cfg)
			},
		})
		require.NoError(t, err)
		handler := metrics.HostHandler(host)
		expect := func(want map[string]float64) map[string]float64 {
			series := scrape(t, handler, func() error { return nil })
			for name, value := range want {
				require.Contains(t, series, name)
				assert.Equal(t, value, series[name], name)
			}
			return series
		}
		expect(map[string]float64{"up": 0})
		ended := make(chan error, 7)
		go func() { ended <- host.Run(t.Context()) }()
		join := func(room string) {
			client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: tickwire.JoinAddr(host.Addr().String(), room, ""), OpenSocket: listen})
			require.NoError(t, err)
			go func() { ended <- client.Run(t.Context()) }()
			time.Sleep(time.Second)
		}

		join("room0")
		few := expect(map[string]float64{"up": 1, "rooms": 1, "sessions": 1})
		for i := range 5 {
			join(fmt.Sprint("room", i%3))
		}
		_, err = host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "room2"}, Seats: 2})
		require.NoError(t, err)
		many := expect(map[string]float64{
			"rooms": 3, "sessions": 6, "joins_total": 6, "tick_rate": 90, "opened_rooms_total": 3, "late_rooms": 0,
			`seats{state="occupied"}`: 6, `seats{state="reserved"}`: 2, `seats{state="free"}`: 4,
		})
		assert.Equal(t, slices.Sorted(maps.Keys(few)), slices.Sorted(maps.Keys(many)), "rooms add no series")

		// One room closes and another hangs, and no counter falls.
		release := make(chan struct{})
		host.Room("room0").Close("over")
		go func() { assert.NoError(t, host.Room("room1").Server().Do(t.Context(), func() { <-release })) }()
		time.Sleep(time.Second)
		host.StartDrain()
		after := expect(map[string]float64{
			"up": 1, "rooms": 2, "late_rooms": 1, "sessions": 3, "joins_total": 6, `leaves_total{reason="dropped"}`: 3, "closed_rooms_total": 1, "draining": 1,
		})
		for _, name := range []string{"ticks_total", `bytes_total{direction="out"}`, "tick_seconds_count"} {
			assert.Greater(t, after[name], many[name], name)
		}
		close(release)
		host.Shutdown("")
		for range cap(ended) {
			<-ended
		}
	})
}
