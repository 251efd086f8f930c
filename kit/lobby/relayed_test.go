package lobby

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The tests with real TURN servers are in internal/integration/turn.

func TestARelayedPathFailsOnceItCannotBeMended(t *testing.T) {
	var network socket.Network
	sock, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	// Neither the relay nor the lobby is there.
	host, link := addr("198.51.100.1:27015"), newUplink(sock, []netip.AddrPort{addr(lobbyAddr)}, netchan.PublicKey{})
	allocation := nat.NewAllocation(sock, nat.Credentials{Server: addr("198.51.100.10:3478")}, host.Addr())
	path := &relayedPath{sock: sock, link: link, host: host, peer: host, allocation: allocation}

	start, elapsed := time.Unix(1, 0), time.Duration(0)
	for ; err == nil && elapsed < 2*relayPatience; elapsed += 100 * time.Millisecond {
		now := start.Add(elapsed)
		require.NoError(t, path.send(now, []byte("lost")))
		link.tick(now)
		err = path.tick(now)
	}
	require.ErrorIs(t, err, ErrNoLobby)
	require.Greater(t, elapsed, relayPatience)
}
