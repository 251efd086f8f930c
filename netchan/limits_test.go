package netchan_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/guard"
)

func TestConnectionlessLimits(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{
		ConnectionlessLimit: netchan.RateLimit{PerAddress: 5, Total: 12},
		Exempt:              []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
	})
	answered := func(addr string) int {
		sock := w.listen(addr)
		for range 100 {
			w.inject(sock, w.server.LocalAddr(), []byte(marker+"ping"))
		}
		require.NoError(t, w.server.Pump(w.now, w.handle))
		return len(w.drain(sock))
	}
	require.Equal(t, 20, answered("198.51.100.1:0"))
	require.Equal(t, 20, answered("[2001:db8::1]:0"))
	require.Equal(t, 0, answered("[2001:db8::2]:0"), "the same /64")
	require.Equal(t, 8, answered("198.51.100.2:0"), "the rest of the total")
	require.Equal(t, 100, answered("10.1.2.3:0"))
	require.Equal(t, 100, answered("127.0.0.1:0"))
	require.EqualValues(t, 352, w.server.Drops().Count(netchan.DropRateLimited))
	w.run(time.Second)
	require.Equal(t, 5, answered("198.51.100.1:0"))
}

func TestALANPartyJoinsUpToItsLimit(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for range 130 {
		w.dial(netchan.ClientConfig{})
	}
	w.run(5 * time.Second)
	require.Len(t, w.server.Peers(), 128)
	refused := 0
	for _, p := range w.players {
		if p.Err() != nil {
			require.ErrorContains(t, p.Err(), "Too many connections")
			refused++
		}
	}
	require.Equal(t, 2, refused)
	w.server.Peers()[0].Disconnect("")
	w.join(netchan.ClientConfig{})
}

func TestTwoThousandJoinFromLoopback(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for range 2000 {
		w.dialFrom("127.0.0.1:0", netchan.ClientConfig{Classic: true})
	}
	w.run(10 * tick)
	names := map[string]bool{}
	for _, peer := range w.server.Peers() {
		names[peer.Name()] = true
	}
	require.Len(t, names, 2000)
}

func TestPendingRequestsAreBounded(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxPending: 2})
	w.manual = true
	for range 5 {
		w.dial(netchan.ClientConfig{})
	}
	w.run(2 * time.Second)
	require.Len(t, w.events, 2)
	w.events[0].Request.Reject("no")
	w.run(2 * time.Second)
	require.Len(t, w.events, 3)
}

func TestBans(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, peer := w.join(netchan.ClientConfig{})
	other := w.dialFrom("198.51.101.1:0", netchan.ClientConfig{})
	w.await(other)
	ban := netchan.Ban{Range: must(netchan.ParseRange("::ffff:198.51.100.77/120")), Until: w.now.Add(time.Minute)}
	require.Equal(t, "198.51.100.0/24", ban.Range.String())
	require.NoError(t, w.server.Ban(ban))
	require.Equal(t, []netchan.Ban{ban}, w.server.Bans())
	require.ErrorIs(t, w.failure(p), netchan.ErrBanned)
	require.ErrorIs(t, peer.Err(), netchan.ErrBanned)
	require.ErrorIs(t, w.failure(w.dial(netchan.ClientConfig{})), netchan.ErrBanned)
	sock := w.listen("198.51.100.9:0")
	notice := w.ask(sock, "ping")
	require.Equal(t, connectionlessVectors(t)["banned"], notice)
	require.Empty(t, w.ask(sock, notice))

	w.run(time.Minute)
	require.NoError(t, other.Err())
	require.Empty(t, w.server.Bans())
	w.join(netchan.ClientConfig{})

	one := must(netchan.ParseRange("198.51.100.9"))
	require.NoError(t, w.server.Ban(netchan.Ban{Range: one}))
	require.Equal(t, notice, w.ask(sock, "ping"))
	require.True(t, w.server.Unban(one))
	require.Equal(t, "j\x00", w.ask(sock, "ping"))
	_, err := netchan.ParseRange("player")
	require.ErrorIs(t, err, netchan.ErrInvalid)
}

func TestRconGuards(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{RconPassword: "open sesame"})
	sock := w.listen("198.51.100.1:0")
	run := func(password, command string) string {
		return w.ask(sock, fmt.Sprintf("rcon %s \"%s\" %s\n", w.challenge(sock), password, command))
	}
	require.Contains(t, w.ask(sock, `rcon 1 "open sesame" status`), "9Bad challenge")
	require.Empty(t, run("open sesame", strings.Repeat("x", 500)))
	require.Empty(t, w.ask(sock, w.ask(sock, "challenge rcon")), "its own reply")
	for range 5 {
		require.Equal(t, "lBad rcon_password.\n\x00\x00", run("guess", "status"))
	}
	require.Contains(t, run("open sesame", "status"), "Too many failures")
	require.Empty(t, w.events)
	w.now = w.now.Add(11 * time.Minute)
	run("open sesame", `kick "a b"`)
	require.Equal(t, []string{`kick "a b"`}, w.texts(netchan.EventRcon))

	w = newWorld(t, 1, netchan.ServerConfig{})
	sock = w.listen("198.51.100.1:0")
	require.Contains(t, run("", "status"), "No password set")
	require.Empty(t, w.events)
}

func TestAnRconChallengeMayBeKept(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{RconPassword: "secret"})
	sock := w.listen("198.51.100.1:0")
	challenge := strings.Fields(w.ask(sock, "challenge rcon\n"))[2]
	w.now = w.now.Add(1000 * time.Hour)
	command := "rcon " + challenge + " secret status"
	require.Empty(t, w.ask(sock, command))
	require.Contains(t, w.ask(w.listen("198.51.100.2:0"), command), "9Bad challenge")
	require.Equal(t, []string{"status"}, w.texts(netchan.EventRcon))

	connect := fmt.Sprintf(`connect 48 %s "\prot\2\raw\%s" "\name\x"`, challenge, strings.Repeat("0", 32))
	require.Contains(t, w.ask(sock, connect), "9Bad challenge", "it is for rcon alone")
}

func TestAnRconChallengeInUseOutlastsOthersRequests(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{RconPassword: "secret"})
	operator, idle := w.listen("198.51.100.1:0"), w.listen("198.51.100.2:0")
	command := "rcon " + w.challenge(operator) + " secret status"
	unused := "rcon " + strings.Fields(w.ask(idle, "challenge rcon"))[2] + " secret status"
	require.Empty(t, w.ask(operator, command))
	other := w.listen("203.0.113.1:0")
	for range 2 * guard.MaxKept {
		w.now = w.now.Add(guard.ChallengePeriod)
		w.ask(other, "challenge rcon")
	}
	require.Empty(t, w.ask(operator, command))
	require.Len(t, w.of(netchan.EventRcon), 2)
	require.Contains(t, w.ask(idle, unused), "9Bad challenge", "the server's memory is bounded")
}

func TestQueriesNeedAChallenge(t *testing.T) {
	asked := 0
	w := newWorld(t, 1, netchan.ServerConfig{Queries: a2s.Responder{Info: func() a2s.Info { asked++; return a2s.Info{} }}})
	sock := w.listen("198.51.100.1:0")
	const info = "TSource Engine Query\x00"
	offer := w.ask(sock, info)
	require.Len(t, offer, 5)
	for _, request := range []string{info + "1234", "U\xff\xff\xff\xff", "V\x00\x00\x00\x00", "W"} {
		require.Equal(t, offer, w.ask(sock, request))
	}
	require.Empty(t, w.ask(sock, "details\x00"))
	require.Len(t, w.ask(w.listen("198.51.100.2:0"), info+offer[1:]), 5)
	require.Zero(t, asked)
	require.Equal(t, "I0", w.ask(sock, info+offer[1:])[:2])
	require.Equal(t, "D\x00", w.ask(sock, "U"+offer[1:]))
	require.Equal(t, "E\x00\x00", w.ask(sock, "V"+offer[1:]))
}

func TestUnknownConnectionlessReachesTheApplication(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{})
	other, _ := w.join(netchan.ClientConfig{})
	require.NoError(t, w.server.SendConnectionless(p.LocalAddr(), []byte("punch\x00\xff")))
	require.NoError(t, other.SendConnectionless(p.LocalAddr(), []byte("9not from the server")))
	require.NoError(t, p.SendConnectionless(w.server.LocalAddr(), []byte("lobby")))
	require.ErrorIs(t, p.SendConnectionless(w.server.LocalAddr(), make([]byte, 1397)), netchan.ErrTooLarge)
	w.step()
	require.Equal(t, []string{"punch\x00\xff", "9not from the server"}, p.texts(netchan.EventConnectionless))
	require.Equal(t, []string{"lobby"}, w.texts(netchan.EventConnectionless))
	require.Equal(t, p.LocalAddr(), w.of(netchan.EventConnectionless)[0].Addr)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMalformedFloodDropsNobodyAndKeepsMemoryFlat(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{RconPassword: "secret"})
	for i := range 100 {
		w.dialFrom("127.0.0.1:0", netchan.ClientConfig{Classic: i%2 == 0})
	}
	w.run(time.Second)
	require.Len(t, w.server.Peers(), 100)
	random := rand.New(w.random)
	prefixes := []string{"", marker, "\xfe\xff\xff\xff", marker + "connect 48 ", marker + "rcon ", marker + "getchallenge ",
		string(w.players[1].tap.last()[:12])}
	flood := func(rounds int) int64 {
		for range rounds {
			sock := w.listen("127.0.0.1:0")
			for range 2000 {
				w.inject(sock, w.server.LocalAddr(), append([]byte(prefixes[random.IntN(len(prefixes))]), w.bytes(random.IntN(80))...))
			}
			require.NoError(t, sock.Close())
			w.step()
			w.events, w.tap.sent = nil, nil
			for _, p := range w.players {
				p.tap.sent = nil
			}
		}
		return liveHeap()
	}
	before := flood(5)
	require.Less(t, flood(100)-before, int64(512<<10))
	require.Len(t, w.server.Peers(), 100)
	for _, p := range w.players {
		require.NoError(t, p.Err())
	}
}
