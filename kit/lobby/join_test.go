package lobby

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

const hostOnLAN = "192.168.1.11:27015"

func TestJoinPrefersTheLAN(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.host(net.behind("198.51.100.1", hostOnLAN), "a")
		net.host(net.behind("198.51.100.1", "192.168.1.13:27015"), "same user, other key")
		cfg := net.config(net.behind("198.51.100.1", "192.168.1.12:0"), addr("192.168.1.13:27015"), addr(hostOnLAN))
		p := net.play(cfg, Filter{Name: "a"}, "")
		require.Equal(t, PathLAN, p.Path)
		require.Equal(t, addr(hostOnLAN), p.Addr)
		require.Zero(t, p.Missed)
	})
}

func TestJoinPunchesBetweenCones(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		h := net.host(net.behind("198.51.100.1", hostOnLAN), "a")
		p := net.play(net.config(net.behind("198.51.100.2", "192.168.2.11:0"), addr("192.168.2.255:27015")), Filter{}, "")
		require.Equal(t, PathDirect, p.Path)
		require.Equal(t, p.Game.Addr, p.Addr)
		require.Equal(t, h.key.Public(), p.Game.Key)
		require.ErrorIs(t, p.Missed.LAN, ErrNoAnswer)
		time.Sleep(2 * nat.PunchTimeout)
		require.Empty(t, p.mail, "the game is shown none of the lobby's packets")
	})
}

func TestJoinFindsTheNewPortOfASymmetricRouter(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.host(net.behindSymmetric("198.51.100.1", hostOnLAN), "a")
		p := net.play(net.config(net.listen("203.0.113.2:0")), Filter{}, "")
		require.Equal(t, PathDirect, p.Path)
		require.NotEqual(t, p.Game.Addr, p.Addr)
	})
}

func TestJoinOnABadNetwork(t *testing.T) {
	for seed := range uint64(8) {
		simulate(t, func(t *testing.T, net *internet) {
			t.Log("seed", seed)
			bad := func(sock socket.Socket, seed uint64) socket.Socket {
				lossy, err := link.New(sock, link.Conditions{Lag: 80 * time.Millisecond, Loss: 5, Reorder: 5, Duplicate: 5}, seed)
				require.NoError(t, err)
				return lossy
			}
			net.startLobby(lobbyAddr, ServerConfig{})
			net.host(bad(net.behind("198.51.100.1", hostOnLAN), seed), "a")
			time.Sleep(2 * defaultHeartbeat)
			route, err := Join(t.Context(), net.config(bad(net.behind("198.51.100.2", "192.168.2.11:0"), ^seed)), Filter{})
			require.NoError(t, err)
			require.Equal(t, PathDirect, route.Path)
		})
	}
}

func TestJoinSaysWhyEachPathFailed(t *testing.T) {
	for relay, want := range map[netip.AddrPort]error{{}: ErrNotTried, addr("198.51.100.11:3478"): nat.ErrRelaySilent} {
		simulate(t, func(t *testing.T, net *internet) {
			net.startLobby(lobbyAddr, ServerConfig{Relay: relay, RelaySecret: "secret"})
			net.host(net.behindSymmetric("198.51.100.1", hostOnLAN), "a")
			cfg := net.config(net.behindSymmetric("198.51.100.2", "192.168.2.11:0"), addr("192.168.2.255:27015"))
			_, err := Join(t.Context(), cfg, Filter{})
			require.ErrorIs(t, err, ErrNoPath)
			var paths *PathError
			require.ErrorAs(t, err, &paths)
			require.ErrorIs(t, paths.Relay, want)
			require.Regexp(t, `lan: no answer from "ana"; direct: no answer from 198.51.100.1:\d+; relay: `, err.Error())
			_, _, err = cfg.Socket.Receive(time.Now())
			require.Error(t, err, "the socket is closed")
		})
	}
}

func TestJoinErrors(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		join := func(ctx context.Context, filter Filter) error {
			_, err := Join(ctx, net.config(net.listen("203.0.113.2:0")), filter)
			return err
		}
		require.ErrorIs(t, join(t.Context(), Filter{}), ErrNoLobby)
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, join(short, Filter{}), context.DeadlineExceeded)

		net.startLobby(lobbyAddr, ServerConfig{})
		first := net.host(net.listen("198.51.100.1:27015"), "a")
		net.host(net.listen("198.51.100.2:27015"), "a")
		require.EqualError(t, join(t.Context(), Filter{Name: "b"}), `lobby: no such game: name "b"`)
		require.ErrorIs(t, join(t.Context(), Filter{Name: "a"}), ErrAmbiguous)
		require.ErrorIs(t, join(t.Context(), Filter{Name: "a\n"}), ErrInvalid)
		require.NoError(t, join(t.Context(), Filter{Key: first.key.Public()}))
	})
}

// A neighbour passes everything on between joiner and host, to have the game's traffic come through itself.
func TestLANProofCannotBePassedOn(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startHost(net.listen(hostOnLAN), tickwire.ServerConfig{}, HostConfig{})
		joiner, between := addr("192.168.1.12:5000"), net.listen("192.168.1.66:27015")
		background(t, func(ctx context.Context) error {
			for ; ctx.Err() == nil; time.Sleep(pollInterval) {
				packets, _, _ := between.Receive(time.Now())
				for i, packet := range packets {
					packets[i].Addr = map[netip.AddrPort]netip.AddrPort{joiner: addr(hostOnLAN), addr(hostOnLAN): joiner}[packet.Addr]
				}
				_ = between.Send(time.Now(), packets)
			}
			return nil
		})
		_, err := Join(t.Context(), Config{Socket: net.listen(joiner.String()), LAN: []netip.AddrPort{between.LocalAddr()}}, Filter{})
		require.ErrorIs(t, err, ErrNoPath)
		require.ErrorContains(t, err, "that proved the host's key")
	})
}

func TestBrowseAndJoinWithoutALobby(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		lan := []netip.AddrPort{addr(hostOnLAN), addr("192.168.1.13:27015")}
		net.startHost(net.listen(lan[0].String()), tickwire.ServerConfig{Name: "b"}, HostConfig{User: "ana"})
		net.startHost(net.listen(lan[1].String()), tickwire.ServerConfig{Name: "a"}, HostConfig{User: "bo"})
		browse := func(from string, filter Filter) (found []netip.AddrPort) {
			games, err := Browse(t.Context(), Config{Socket: net.listen(from), LAN: lan}, filter)
			require.NoError(t, err)
			for _, game := range games {
				found = append(found, game.Addr)
			}
			return found
		}
		require.Equal(t, []netip.AddrPort{lan[1], lan[0]}, browse("192.168.1.12:0", Filter{}))
		require.Equal(t, lan[:1], browse("192.168.1.12:0", Filter{User: "ana"}))
		require.Empty(t, browse("203.0.113.2:0", Filter{}), "only neighbours are answered")

		p := net.play(Config{Socket: net.listen("192.168.1.12:0"), LAN: lan}, Filter{Name: "a"}, "")
		require.Equal(t, PathLAN, p.Path)
		_, err := p.Reach(t.Context(), 7)
		require.ErrorIs(t, err, ErrNoLobby)
	})
}

// everywhere claims to be bound to every interface, and sends only in memory.
type everywhere struct {
	socket.Socket
	sentTo map[netip.AddrPort]bool
}

func (e everywhere) LocalAddr() netip.AddrPort { return addr("0.0.0.0:5000") }

func (e everywhere) Send(now time.Time, packets []socket.Packet) error {
	for _, packet := range packets {
		e.sentTo[packet.Addr] = true
	}
	return e.Socket.Send(now, packets)
}

func TestNothingIsBroadcastWhenTheLobbyIsOnLoopback(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		lobbies := []string{"127.0.0.1:27010"}
		net.startLobby(lobbies[0], ServerConfig{})
		net.startHost(net.listen("127.0.0.1:27015"), tickwire.ServerConfig{}, HostConfig{Lobbies: lobbies})
		sock := everywhere{net.listen("127.0.0.1:5000"), map[netip.AddrPort]bool{}}
		route, err := Join(t.Context(), Config{Lobbies: lobbies, Socket: sock}, Filter{})
		require.NoError(t, err)
		require.EqualError(t, route.Missed.LAN, "not tried: the lobby is on loopback")
		require.Equal(t, map[netip.AddrPort]bool{addr(lobbies[0]): true, route.Addr: true}, sock.sentTo)
	})
}

func TestApplyPinsTheKeyAndCopiesUserInfo(t *testing.T) {
	route := &Route{Game: Game{Key: netchan.PublicKey{1}}, member: &member{}}
	shared := map[string]string{"model": "clown"}
	var cfg tickwire.ClientConfig
	cfg.Net.UserInfo = shared
	route.Apply(&cfg)
	require.Equal(t, route.Game.Key, cfg.Net.ServerKey)
	require.Equal(t, "clown", cfg.Net.UserInfo["model"])
	require.Len(t, shared, 1)
}
