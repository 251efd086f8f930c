package lobby

import (
	"context"
	gonet "net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
)

func exchange(t *testing.T, a, b *player) {
	toB, toA := a.Members()[b.id], b.Members()[a.id]
	a.send(t, toB, "hello")
	b.expect(t, toA.String()+" hello")
	b.send(t, toA, "hello to you")
	a.expect(t, toB.String()+" hello to you")
}

func TestThirdPlayerReachesOneOnTheHostsLAN(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.host(net.behind("198.51.100.1", hostOnLAN), "a")
		second := net.play(net.config(net.behind("198.51.100.1", "192.168.1.12:0"), addr(hostOnLAN)), Filter{}, "")
		third := net.play(net.config(net.behind("198.51.100.2", "192.168.2.11:0")), Filter{}, "")
		require.Equal(t, PathLAN, second.Path)

		found, err := third.Reach(t.Context(), second.id)
		require.NoError(t, err)
		require.Equal(t, "198.51.100.1", found.Addr().String())
		time.Sleep(3 * mappingLife)
		require.Equal(t, map[events.SessionID]netip.AddrPort{second.id: found}, third.Members())
		exchange(t, third, second)

		second.stop()
		time.Sleep(time.Minute)
		require.Empty(t, third.Members())
		_, err = third.Reach(t.Context(), second.id)
		require.ErrorIs(t, err, ErrNotMember)
		_, err = second.Reach(t.Context(), third.id)
		require.ErrorIs(t, err, gonet.ErrClosed)
	})
}

func TestMembersBehindOneRouterUsePrivateAddresses(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.host(net.behind("198.51.100.1", hostOnLAN), "a")
		a := net.play(net.config(net.behind("198.51.100.2", "192.168.2.11:0")), Filter{}, "")
		b := net.play(net.config(net.behind("198.51.100.2", "192.168.2.12:5000")), Filter{}, "")
		found, err := a.Reach(t.Context(), b.id)
		require.NoError(t, err)
		require.Equal(t, addr("192.168.2.12:5000"), found)
		time.Sleep(time.Second)
		exchange(t, a, b)
	})
}

func TestJoinAndReachOverIPv6(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		lobbies := []string{"2001:db8::10"}
		net.startLobby("[2001:db8::10]:27010", ServerConfig{})
		net.startHost(net.listen("[2001:db8:1::1]:27015"), tickwire.ServerConfig{}, HostConfig{Lobbies: lobbies})
		a := net.play(Config{Lobbies: lobbies, Socket: net.listen("[2001:db8:2::1]:0")}, Filter{}, "")
		b := net.play(Config{Lobbies: lobbies, Socket: net.listen("[2001:db8:3::1]:5000")}, Filter{}, "")
		require.Equal(t, PathDirect, a.Path)
		require.Equal(t, addr("[2001:db8:1::1]:27015"), a.Addr)
		found, err := a.Reach(t.Context(), b.id)
		require.NoError(t, err)
		require.Equal(t, addr("[2001:db8:3::1]:5000"), found)
		time.Sleep(time.Second)
		exchange(t, a, b)
	})
}

func TestStrangersCannotReachMembers(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		cfg := tickwire.ServerConfig{Name: "a"}
		cfg.Net.Password = "secret"
		net.startHost(net.listen("198.51.100.1:27015"), cfg, HostConfig{Lobbies: []string{lobbyAddr}})
		member := net.play(net.config(net.listen("203.0.113.2:0")), Filter{}, "secret")

		// Anyone can get a route, but without the password nobody gets into the game.
		stranger, err := Join(t.Context(), net.config(net.listen("203.0.113.3:0")), Filter{})
		require.NoError(t, err)
		background(t, func(ctx context.Context) error {
			for ; ctx.Err() == nil; time.Sleep(pollInterval) {
				_, _, _ = stranger.Socket.Receive(time.Now())
			}
			return nil
		})
		_, err = stranger.Reach(t.Context(), member.id)
		require.ErrorIs(t, err, ErrNotMember)
		require.Empty(t, member.Members())
	})
}

// A game with logins lets anyone connect, and keeps them out of play until they have given a password.
func TestASessionThatIsNotPlayingIsAStranger(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		host := net.host(net.listen("198.51.100.1:27015"), "a")
		member := net.play(net.config(net.listen("203.0.113.2:0")), Filter{}, "")
		visitor := net.play(net.config(net.listen("203.0.113.3:0")), Filter{}, "")
		setPlaying := func(playing bool) {
			require.NoError(t, host.server.Do(t.Context(), func() { host.server.Session(visitor.id).SetPlaying(playing) }))
		}

		setPlaying(false)
		_, err := visitor.Reach(t.Context(), member.id)
		require.ErrorIs(t, err, ErrNotMember)
		_, err = member.Reach(t.Context(), visitor.id)
		require.ErrorIs(t, err, ErrNotMember)
		require.Empty(t, visitor.Members())

		setPlaying(true)
		_, err = visitor.Reach(t.Context(), member.id)
		require.NoError(t, err)
	})
}

func TestReachFailsWithAReason(t *testing.T) {
	simulate(t, func(t *testing.T, net *internet) {
		net.startLobby(lobbyAddr, ServerConfig{})
		net.host(net.listen("198.51.100.1:27015"), "a")
		a := net.play(net.config(net.behindSymmetric("198.51.100.2", "192.168.2.11:0")), Filter{}, "")
		b := net.play(net.config(net.behindSymmetric("198.51.100.3", "192.168.3.11:0")), Filter{}, "")
		cfg := net.config(net.listen("203.0.113.2:0"))
		cfg.Private = true
		private := net.play(cfg, Filter{}, "")

		_, err := a.Reach(t.Context(), b.id)
		require.ErrorIs(t, err, ErrNoAnswer)
		_, err = a.Reach(t.Context(), private.id)
		require.ErrorIs(t, err, ErrNotTried)
		_, err = a.Reach(t.Context(), a.id)
		require.ErrorIs(t, err, ErrNotMember)
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = a.Reach(short, b.id)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
