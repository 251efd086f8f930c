package turn_test

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/pion/stun/v4"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/netchan/socket"
)

func eachRelay(t *testing.T, test func(*testing.T, *game)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) netip.AddrPort{
		"built-in": func(t *testing.T) netip.AddrPort { return startBuiltIn(t, "127.0.0.1:0").Addr() },
		"coturn":   startCoturn,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newGame(t, start(t)))
		})
	}
}

func isRequest(packet socket.Packet, method stun.Method) bool {
	var message stun.Message
	return stun.Decode(packet.Data, &message) == nil && message.Type == stun.NewType(method, stun.ClassRequest)
}

func TestASessionOutlastsChangesOfThePlayersPort(t *testing.T) {
	eachRelay(t, func(t *testing.T, g *game) {
		g.join(false)
		for change := 1; change <= 2; change++ {
			g.player.reboot()
			changed := time.Now()
			g.echo()
			t.Logf("the game went on after %v", time.Since(changed))
			require.Equal(t, change, g.moves)
		}
	})
}

func TestANewPortIsNoticedWhileTheOldOneStillReceives(t *testing.T) {
	t.Parallel()
	g := newGame(t, startBuiltIn(t, "127.0.0.1:0").Addr())
	g.join(false)
	g.player.rebind()
	g.echo()
	require.Equal(t, 1, g.moves)
}

func TestASilentHostDoesNotCostAPlayerItsAllocation(t *testing.T) {
	eachRelay(t, func(t *testing.T, g *game) {
		g.join(false)
		allocates := 0
		g.player.setDrop(func(packet socket.Packet) bool {
			if isRequest(packet, stun.MethodAllocate) {
				allocates++
			}
			return false
		})
		g.host.setDrop(func(socket.Packet) bool { return true })
		g.until("the player has asked for another", func() bool { return allocates >= 2 })
		g.play(300 * time.Millisecond)
		g.host.setDrop(nil)
		g.echo()
		require.Zero(t, g.moves)
	})
}

func TestAPrivateRouteReturnsToTheLobbyOnlyToAllocate(t *testing.T) {
	t.Parallel()
	g := newGame(t, startBuiltIn(t, "127.0.0.1:0").Addr())
	onlyTheHost := func() bool { return g.node.Stats().Clients == 1 }
	g.join(true)
	g.until("the player has left the lobby", onlyTheHost)
	g.player.reboot()
	g.echo()
	g.until("the player has left the lobby again", onlyTheHost)
}

func TestASessionOutlastsARestartOfTheRelay(t *testing.T) {
	t.Parallel()
	first := startBuiltIn(t, "127.0.0.1:0")
	g := newGame(t, first.Addr())
	g.join(false)
	require.NoError(t, first.Close())
	second := startBuiltIn(t, first.Addr().String())
	g.echo()
	require.Equal(t, 1, second.Allocations())
	require.NoError(t, g.client.Close())
	require.Eventually(t, func() bool { return second.Allocations() == 0 }, patience, poll)
}

func TestAPlayerMovesToTheRelayOfAnotherLobbyNode(t *testing.T) {
	t.Parallel()
	first, second := startBuiltIn(t, "127.0.0.1:0"), startBuiltIn(t, "127.0.0.1:0")
	g := newGame(t, first.Addr())
	g.join(false)
	require.NoError(t, first.Close())
	require.NoError(t, g.node.Close())
	var err error
	g.node, err = lobby.NewServer(lobby.ServerConfig{Addr: g.node.Addr().String(), Relay: second.Addr(), RelaySecret: secret})
	require.NoError(t, err)
	defer func() { require.NoError(t, g.node.Close()) }()
	g.echo()
	require.Equal(t, 1, second.Allocations())
}

func TestAFailedReallocationIsReleasedAndTriedAgain(t *testing.T) {
	t.Parallel()
	relay := startBuiltIn(t, "127.0.0.1:0")
	g := newGame(t, relay.Addr())
	g.join(false)

	// The host's punch is lost, and then so is the player's first release.
	releases := 0
	g.host.setDrop(func(packet socket.Packet) bool { return packet.Addr != g.node.Addr() })
	g.player.setDrop(func(packet socket.Packet) bool {
		if !isRequest(packet, stun.MethodRefresh) {
			return false
		}
		releases++
		return releases == 1
	})
	g.player.reboot()
	g.until("the player has given up once", func() bool { return releases > 0 })
	g.host.setDrop(nil)
	g.echo()
	require.Equal(t, 2, relay.Allocations(), "the lost one, until its lease ends, and the one in use")
}

func TestRelayedPacketsFitIPv6sMinimumMTU(t *testing.T) {
	t.Parallel()
	probe, err := net.ListenPacket("udp6", "[::1]:0")
	if err != nil {
		t.Skip("needs IPv6 on loopback")
	}
	require.NoError(t, probe.Close())
	g := newGame(t, startBuiltIn(t, "[::1]:0").Addr())

	// The channel comes late, and until then the relay's framing is 48 bytes.
	binds := 0
	g.player.setDrop(func(packet socket.Packet) bool {
		if !isRequest(packet, stun.MethodChannelBind) {
			return false
		}
		binds++
		return binds%8 != 0
	})
	g.join(false)
	g.player.reboot()
	g.echo()
	require.Equal(t, 1280-40-8, g.player.longest)
}
