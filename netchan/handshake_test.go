package netchan_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

const relayProtInfo = `\prot\2\unique\-1\raw\861078331b85a424935805ca54f82891`

// connectionlessVectors returns the golden payloads by name.
func connectionlessVectors(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/goldsrc-vectors.json")
	require.NoError(t, err)
	var file struct {
		Connectionless struct{ Cases []struct{ Name, Hex string } }
	}
	require.NoError(t, json.Unmarshal(text, &file))
	vectors := map[string]string{}
	for _, c := range file.Connectionless.Cases {
		datagram, err := hex.DecodeString(c.Hex)
		require.NoError(t, err)
		vectors[c.Name] = strings.TrimPrefix(string(datagram), marker)
	}
	return vectors
}

func TestEngineClientSeesTheEnginesBytes(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxPeers: 1, RconPassword: "secret"})
	sock := w.listen("127.0.0.1:27005")
	vectors, challenge := connectionlessVectors(t), w.challenge(sock)
	vector := func(name string) string { return strings.Replace(vectors[name], "1046947320", challenge, 1) }

	require.Equal(t, vector("pong"), w.ask(sock, vector("ping")))
	require.Equal(t, vector("challenge_plain"), w.ask(sock, "getchallenge\n"))
	require.Equal(t, vector("challenge_steam"), w.ask(sock, vector("getchallenge_steam")))
	require.Equal(t, vector("rcon_challenge"), w.ask(sock, "challenge rcon\n"))
	require.Equal(t, vector("rcon_bad_password"), w.ask(sock, "rcon "+challenge+" wrong status"))
	require.True(t, strings.HasPrefix(w.ask(sock, vector("connect_with_4_byte_ticket")), vector("accept")))
	require.Equal(t, vector("reject"), w.ask(w.listen("127.0.0.1:0"), vector("connect_with_4_byte_ticket")))

	request := w.of(netchan.EventRequest)[0].Request
	require.Nil(t, request.Hello)
	require.Equal(t, make([]byte, 4), request.Ticket)
	peer := w.server.Peers()[0]
	require.Equal(t, "Player", peer.Name())
	require.Equal(t, [2]int{20000, 60}, [2]int{peer.Rate(), peer.UpdateRate()})

	w.inject(sock, w.server.LocalAddr(), []byte("\x01\x00\x00\x80\x00\x00\x00\x00\x2c\x7d\x6e\x02\x1a\x01\x11\x41"))
	w.step()
	require.Equal(t, []string{"new"}, w.texts(netchan.EventCommand))
}

func TestBadConnectsAreRefused(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{Password: "pw"})
	sock := w.listen("198.51.100.1:0")
	challenge := w.challenge(sock)
	connect := func(protocol, challenge, protInfo, userInfo string) string {
		return w.ask(sock, fmt.Sprintf("connect %s %s \"%s\" \"%s\"\n", protocol, challenge, protInfo, userInfo))
	}
	good := `\name\relay\password\pw`
	require.Contains(t, w.ask(sock, "connect 48"), "9Insufficient")
	require.Contains(t, connect("47", challenge, relayProtInfo, good), "9This server is using a newer protocol")
	require.Contains(t, connect("49", challenge, relayProtInfo, good), "9This server is using an older protocol")
	require.Contains(t, connect("48", "1", relayProtInfo, good), "9Bad challenge")
	require.Contains(t, connect("48", challenge, `prot`, good), "9Invalid protinfo")
	require.Contains(t, connect("48", challenge, `\prot\4\raw\x`, good), "9Invalid connection type")
	require.Contains(t, connect("48", challenge, `\prot\3\raw\steam\cdkey\1`, good), "9Invalid CD key")
	require.Contains(t, connect("48", challenge, relayProtInfo, `\name\a\name\b`), "9Invalid userinfo")
	require.Equal(t, "8BADPASSWORD\x00", connect("48", challenge, relayProtInfo, `\password\no`))
	require.Contains(t, connect("48", w.challenge(w.listen("198.51.100.2:0")), relayProtInfo, good), "9Bad challenge")
	w.run(time.Minute)
	require.Contains(t, connect("48", challenge, relayProtInfo, good), "9Bad challenge")
	require.Empty(t, w.events)
	require.Contains(t, connect("48", w.challenge(sock), relayProtInfo, good), "B 1 ")
}

func TestAdmissionMayTakeItsTime(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{Password: "pw"})
		w.manual = true
		hello := w.bytes(longestHello(classic))
		p := w.dialFrom("[2001:db8::1]:0", netchan.ClientConfig{
			Classic: classic, Name: "Zoë", Password: "pw", Hello: hello,
			UserInfo: map[string]string{"a": strings.Repeat("x", 126), "b": strings.Repeat("y", 55)},
		})
		require.Equal(t, netchan.StateChallenging, p.State())
		w.run(3 * time.Second)
		require.Equal(t, netchan.StateConnecting, p.State())
		require.Len(t, w.events, 1, "retries are one request")
		request := w.events[0].Request
		require.Equal(t, hello, request.Hello)
		require.Equal(t, "Zoë", request.Name)
		require.Equal(t, !classic, request.Sealed)
		require.NotContains(t, request.UserInfo, "password")

		_, err := request.Accept(make([]byte, netchan.MaxWelcome+1))
		require.ErrorIs(t, err, netchan.ErrTooLarge)
		peer, err := request.Accept([]byte("\x00hi"))
		require.NoError(t, err)
		_, err = request.Accept(nil)
		require.ErrorIs(t, err, netchan.ErrSettled)
		w.step()
		require.Equal(t, netchan.StateConnected, p.State())
		require.Same(t, peer, w.await(p))
		require.Equal(t, []string{"\x00hi"}, p.texts(netchan.EventConnected))
		require.Len(t, w.of(netchan.EventConnected), 1)
		require.Equal(t, 100_000, peer.Rate())
	})
}

func TestRefusalsAreTyped(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{MaxPeers: 1, Password: "pw"})
		w.manual = true
		config := netchan.ClientConfig{Classic: classic, Password: "pw"}
		ask := func() (*player, *netchan.Request) {
			p := w.dial(config)
			w.run(100 * time.Millisecond)
			return p, w.events[len(w.events)-1].Request
		}
		require.ErrorIs(t, w.failure(w.dial(netchan.ClientConfig{Classic: classic})), netchan.ErrBadPassword)

		p, request := ask()
		request.Reject("no \x1b[2Jentry")
		require.ErrorIs(t, w.failure(p), netchan.ErrRejected)
		require.EqualError(t, p.Err(), "rejected by the server: no \ufffd[2Jentry")
		require.Len(t, p.of(netchan.EventDisconnected), 1)

		p, request = ask()
		require.ErrorContains(t, w.failure(p), "too long to admit")
		require.False(t, request.Pending())

		_, first := ask()
		p, second := ask()
		_, err := first.Accept(nil)
		require.NoError(t, err)
		_, err = second.Accept(nil)
		require.ErrorIs(t, err, netchan.ErrServerFull)
		require.ErrorIs(t, w.failure(p), netchan.ErrServerFull)
		require.ErrorIs(t, w.failure(w.dial(config)), netchan.ErrServerFull)
		require.ErrorIs(t, p.Err(), netchan.ErrRejected)
	})
}

func TestNamesAreMadeUnique(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	long := strings.Repeat("é", 20)
	var names []string
	for _, name := range []string{"a", "A", "a", "", "Console", long, long} {
		_, peer := w.join(netchan.ClientConfig{Name: name})
		names = append(names, peer.Name())
	}
	require.Equal(t, []string{"a", "(1)A", "(2)a", "unnamed", "(1)unnamed", long[:30], "(1)" + long[:28]}, names)
	w.server.Peers()[0].Disconnect("")
	_, peer := w.join(netchan.ClientConfig{Name: "a"})
	require.Equal(t, "a", peer.Name())
}

func TestLostAcceptAndLateConnectKeepTheChannel(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		p := w.dial(netchan.ClientConfig{Classic: classic})
		w.step()
		w.tap.muted = true
		w.run(2 * time.Second)
		require.NoError(t, w.server.Peers()[0].Send(opData, []byte("early")))
		w.run(time.Second)
		w.tap.muted = false
		peer := w.await(p)

		w.inject(p.link, w.server.LocalAddr(), p.tap.first("connect"))
		require.NoError(t, peer.Send(opData, []byte("late")))
		w.run(time.Second)
		require.Equal(t, []string{"early", "late"}, p.texts(netchan.EventMessage))
		require.Len(t, w.of(netchan.EventRequest), 1)
		require.Empty(t, w.of(netchan.EventDisconnected))
	})
}

func TestARestartedClientReplacesItsPeer(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{MaxPeers: 1})
		crashed, old := w.join(netchan.ClientConfig{Classic: classic})
		require.NoError(t, crashed.link.Close())
		peer := w.await(w.dialFrom(old.Addr().String(), netchan.ClientConfig{Classic: classic}))
		require.ErrorIs(t, old.Err(), netchan.ErrReplaced)
		require.Equal(t, []*netchan.Peer{peer}, w.server.Peers())
	})
}

func TestPartings(t *testing.T) {
	bothModes(t, func(t *testing.T, classic bool) {
		w := newWorld(t, 1, netchan.ServerConfig{})
		config := netchan.ClientConfig{Classic: classic}

		p, peer := w.join(config)
		require.NoError(t, p.Send(opData, []byte("last words")))
		require.NoError(t, p.Close())
		w.step()
		require.ErrorIs(t, p.Err(), netchan.ErrClosed)
		require.ErrorIs(t, peer.Err(), netchan.ErrGoodbye)
		require.Equal(t, []string{"last words"}, w.texts(netchan.EventMessage))

		p, peer = w.join(config)
		peer.Disconnect("behave")
		peer.Disconnect("again")
		require.Equal(t, &netchan.DisconnectError{Cause: netchan.ErrGoodbye, Reason: "behave"}, w.failure(p))
		require.ErrorIs(t, peer.Send(opData, nil), netchan.ErrNotConnected)

		p, peer = w.join(config)
		require.NoError(t, p.link.Set(link.Conditions{Partition: true}))
		w.run(29 * time.Second)
		require.NoError(t, peer.Err())
		w.run(2 * time.Second)
		require.ErrorIs(t, p.Err(), netchan.ErrTimeout)
		require.ErrorIs(t, peer.Err(), netchan.ErrTimeout)

		p, _ = w.join(config)
		require.NoError(t, w.server.Close("maintenance"))
		require.ErrorContains(t, w.failure(p), "maintenance")
		require.ErrorIs(t, w.failure(w.dial(config)), netchan.ErrNoAnswer)

		require.Len(t, w.of(netchan.EventDisconnected), 4)
		for _, p := range w.players {
			require.Len(t, p.of(netchan.EventDisconnected), 1)
		}
	})
}

func TestNoMessageFollowsDisconnect(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{})
	require.NoError(t, p.Send(opData, nil))
	require.NoError(t, p.Send(opData, nil))
	_, err := p.Transmit(w.now)
	require.NoError(t, err)
	var kinds []netchan.EventKind
	require.NoError(t, w.server.Pump(w.now, func(event netchan.Event) {
		kinds = append(kinds, event.Kind)
		event.Peer.Disconnect("")
	}))
	require.Equal(t, []netchan.EventKind{netchan.EventMessage, netchan.EventDisconnected}, kinds)
}

func TestJoinDeadline(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{JoinTimeout: 5 * time.Second})
	joined, _ := w.join(netchan.ClientConfig{})
	w.manual = true
	slow := w.dial(netchan.ClientConfig{})
	w.run(time.Second)
	peer, err := w.of(netchan.EventRequest)[1].Request.Accept(nil)
	require.NoError(t, err)
	require.ErrorContains(t, w.failure(slow), "did not finish joining")
	require.ErrorIs(t, peer.Err(), netchan.ErrJoinTimeout)
	require.NoError(t, joined.Err())
}

func TestBadConfigs(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	sock := w.listen("198.51.100.1:0")
	for _, config := range []netchan.ServerConfig{{MaxPeers: -1}, {Timeout: -1}, {MinRate: 2, MaxRate: 1}} {
		_, err := netchan.NewServer(sock, config)
		require.ErrorIs(t, err, netchan.ErrInvalid)
	}
	for _, config := range []netchan.ClientConfig{
		{Rate: -1}, {Name: `a"b`}, {Password: `hunter\2`}, {Classic: true, ServerKey: netchan.PublicKey{1}},
	} {
		_, err := netchan.NewClient(sock, w.server.LocalAddr(), config)
		require.ErrorIs(t, err, netchan.ErrInvalid)
		require.NotContains(t, err.Error(), "hunter")
	}
	_, err := netchan.NewClient(sock, w.server.LocalAddr(), netchan.ClientConfig{Hello: make([]byte, netchan.MaxHello+1)})
	require.ErrorIs(t, err, netchan.ErrTooLarge)
}
