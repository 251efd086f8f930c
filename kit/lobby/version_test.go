package lobby

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestOtherVersionsAreToldSo(t *testing.T) {
	var network socket.Network
	server := newLobby(t, &network, ServerConfig{})
	sock, err := network.Listen(addr("198.51.100.2:0"))
	require.NoError(t, err)
	client, err := netchan.NewClient(sock, server.Addr(), netchan.ClientConfig{Hello: append([]byte(helloHeader), protocolVersion+1)})
	require.NoError(t, err)
	for now, i := time.Unix(1, 0), 0; i < 4; i++ {
		require.NoError(t, client.Pump(now, func(netchan.Event) {}))
		require.NoError(t, server.Tick(now))
	}
	require.ErrorIs(t, client.Err(), netchan.ErrRejected)
	require.ErrorIs(t, versionError(client.Err()), ErrVersion)
	require.ErrorContains(t, client.Err(), "version 1")
}

// every calls f at the lobby's pace until the test ends.
func every(t *testing.T, f func(now time.Time)) {
	background(t, func(ctx context.Context) error {
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			f(time.Now())
		}
		return nil
	})
}

func TestALobbyOfAnotherVersion(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		later, err := netchan.NewServer(net.listen(lobbyAddr), netchan.ServerConfig{})
		require.NoError(t, err)
		every(t, func(now time.Time) {
			_ = later.Pump(now, func(event netchan.Event) {
				event.Request.Reject("This is a Tickwire lobby, and speaks version 2 of its protocol.")
			})
		})
		_, err = Join(t.Context(), net.config(net.listen("203.0.113.2:0")), Filter{})
		require.ErrorIs(t, err, ErrVersion)
		require.Regexp(t, "version 1.*version 2", err.Error())
		_, err = net.host(net.listen("198.51.100.1:27015"), "a").Listed()
		require.ErrorIs(t, err, ErrVersion)
	})
}

func TestANeighbourOfAnotherVersion(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startHost(net.listen(hostOnLAN), tickwire.ServerConfig{}, HostConfig{})
		later := net.listen("192.168.1.13:27015")
		notice, question := []byte(lanHeader+"\x02"), []byte(lanHeader+"\x02?")
		require.NoError(t, later.Send(time.Now(), []socket.Packet{
			{Addr: addr(hostOnLAN), Data: notice}, {Addr: addr(hostOnLAN), Data: question},
		}))
		time.Sleep(time.Second)
		answers, _, err := later.Receive(time.Now())
		require.NoError(t, err)
		require.Equal(t, []socket.Packet{{Addr: addr(hostOnLAN), Data: []byte(lanHeader + "\x01")}}, answers)

		every(t, func(now time.Time) {
			packets, _, _ := later.Receive(now)
			for _, packet := range packets {
				_ = later.Send(now, []socket.Packet{{Addr: packet.Addr, Data: notice}})
			}
		})
		browse := func(lan ...netip.AddrPort) ([]Game, error) {
			return Browse(t.Context(), Config{Socket: net.listen("192.168.1.12:0"), LAN: lan}, Filter{})
		}
		_, err = browse(later.LocalAddr())
		require.ErrorIs(t, err, ErrVersion)
		require.ErrorContains(t, err, "192.168.1.13:27015 version 2")
		games, err := browse(later.LocalAddr(), addr(hostOnLAN))
		require.NoError(t, err)
		require.Len(t, games, 1)
	})
}

// laterNode is a cluster whose other node speaks version 2.
type laterNode struct{ Cluster }

func (laterNode) Node() string      { return "here" }
func (laterNode) Receive() [][]byte { return [][]byte{[]byte(clusterHeader + "\x02record")} }

func TestANodeOfAnotherVersionIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	server := newLobby(t, new(socket.Network), ServerConfig{Cluster: laterNode{}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	for range 3 {
		require.NoError(t, server.Tick(time.Unix(1, 0)))
	}
	require.Equal(t, 1, strings.Count(log.String(), "theirs=2 ours=1"))
	require.Equal(t, ServerStats{Dropped: 3}, server.Stats())
}
