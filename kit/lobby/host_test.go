package lobby

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
)

func TestHostIsListedAtItsPublicAddress(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		cfg := tickwire.ServerConfig{Name: "Night shift", Map: "box"}
		cfg.Net.MaxPeers, cfg.Net.Password = 8, "secret"
		h := net.startHost(net.behind("198.51.100.1", "192.168.1.11:27015"), cfg,
			HostConfig{Lobbies: []string{"198.51.100.10"}, User: "ana"})
		public, err := h.Listed()
		require.NoError(t, err)
		require.Equal(t, "198.51.100.1", public.Addr().String())
		want := Game{
			Name: "Night shift", User: "ana", Map: "box", MaxPlayers: 8, Password: true,
			Schema: h.server.Schema().Hash(), Key: h.key.Public(), Addr: public,
		}
		require.Equal(t, []Game{want}, net.list(Filter{}))

		time.Sleep(3 * mappingLife)
		p := net.play(net.config(net.listen("203.0.113.2:0")), Filter{}, "secret")
		require.NoError(t, h.Rename("Day shift", "dock"))
		require.ErrorIs(t, h.Rename("\x1b[2J", ""), ErrInvalid)
		time.Sleep(2 * changeInterval)
		want.Name, want.Map, want.Players = "Day shift", "dock", 1
		require.Equal(t, []Game{want}, net.list(Filter{}))

		p.stop()
		time.Sleep(2 * changeInterval)
		require.Zero(t, net.list(Filter{})[0].Players)
		h.stop()
		require.Empty(t, net.list(Filter{}), "a host that closes is unlisted at once")
	})
}

func TestDeadHostExpires(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		sock := net.listen("198.51.100.1:27015")
		net.host(sock, "a")
		require.NoError(t, sock.Close())
		time.Sleep(2 * defaultHeartbeat)
		require.Len(t, net.list(Filter{}), 1)
		time.Sleep(defaultHeartbeat)
		require.Empty(t, net.list(Filter{}))
	})
}

func TestRestartedHostReplacesItsEntry(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		sock := net.listen("198.51.100.1:27015")
		net.host(sock, "a")
		require.NoError(t, sock.Close())
		again := net.host(net.listen("198.51.100.1:27015"), "a")
		time.Sleep(defaultHeartbeat)
		games := net.list(Filter{})
		require.Len(t, games, 1)
		require.Equal(t, again.key.Public(), games[0].Key)
	})
}

func TestHostKeepsTryingWhileTheLobbyIsDown(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		h := net.host(net.behind("198.51.100.1", "192.168.1.11:27015"), "a")
		for range 2 {
			time.Sleep(time.Minute)
			_, err := h.Listed()
			require.ErrorIs(t, err, ErrNoLobby)
			require.ErrorIs(t, err, netchan.ErrNoAnswer)
			kill := net.startLobby(lobbyAddr, ServerConfig{})
			time.Sleep(restInterval + time.Second)
			require.Len(t, net.list(Filter{}), 1)
			kill()
		}
	})
}

func TestHostFailsOverWithinTwoHeartbeats(t *testing.T) {
	const spare = "198.51.100.11:27010"
	for offset := time.Duration(0); offset < defaultHeartbeat; offset += time.Second {
		simulate(t, func(t *testing.T, net *internet) {
			kill := net.startLobby(lobbyAddr, ServerConfig{})
			net.startLobby(spare, ServerConfig{})
			h := net.startHost(net.behind("198.51.100.1", "192.168.1.11:27015"), tickwire.ServerConfig{},
				HostConfig{Lobbies: []string{lobbyAddr, spare}})
			time.Sleep(offset)
			kill()
			time.Sleep(2 * defaultHeartbeat)
			games := net.list(Filter{}, lobbyAddr, spare)
			require.Len(t, games, 1)
			require.Equal(t, h.key.Public(), games[0].Key)
		})
	}
}

func TestHostOfAFullLobbyWaitsItsTurn(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{MaxGames: 1})
		first := net.host(net.listen("198.51.100.1:27015"), "a")
		second := net.host(net.listen("198.51.100.2:27015"), "b")
		_, err := second.Listed()
		require.ErrorIs(t, err, ErrFull)
		first.stop()
		time.Sleep((missedHeartbeats + 2) * defaultHeartbeat)
		_, err = second.Listed()
		require.NoError(t, err)
	})
}

func TestPinnedLobbyKey(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		key := newKey(t)
		net.startLobby(lobbyAddr, ServerConfig{Key: key})
		for pinned, want := range map[netchan.PublicKey]error{key.Public(): nil, newKey(t).Public(): netchan.ErrKeyMismatch} {
			h := net.startHost(net.listen("198.51.100.1:0"), tickwire.ServerConfig{},
				HostConfig{Lobbies: []string{lobbyAddr}, LobbyKey: pinned})
			_, err := h.Listed()
			require.ErrorIs(t, err, want)
		}
	})
}

func TestNewHostRefusesBadInput(t *testing.T) {
	for name, c := range map[string]struct {
		server tickwire.ServerConfig
		host   HostConfig
	}{
		"long name":     {server: tickwire.ServerConfig{Name: strings.Repeat("x", MaxText+1)}},
		"not UTF-8":     {host: HostConfig{User: "\xff"}},
		"empty address": {host: HostConfig{Lobbies: []string{" "}}},
		"bad port":      {host: HostConfig{Lobbies: []string{"127.0.0.1:port"}}},
		// Nothing is sent before the first tick.
		"on loopback": {tickwire.ServerConfig{Addr: "127.0.0.1:0"}, HostConfig{Lobbies: []string{lobbyAddr}}},
	} {
		_, err := NewHost(t.Context(), &c.server, c.host)
		require.ErrorIs(t, err, ErrInvalid, name)
		require.Nil(t, c.server.Socket, name)
	}
}

func TestAHostThatAllowsOtherBuildsIsListedForEverySchema(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		strict := net.host(net.listen("198.51.100.1:27015"), "strict")
		net.startHost(net.listen("198.51.100.2:27015"), tickwire.ServerConfig{Name: "open", AllowOtherBuilds: true}, HostConfig{Lobbies: []string{lobbyAddr}})
		hash := strict.server.Schema().Hash()
		require.Len(t, net.list(Filter{Schema: hash}), 2)
		others := net.list(Filter{Schema: hash + 1})
		require.Len(t, others, 1)
		require.Equal(t, AnySchema, others[0].Schema)
	})
}
