package lobby

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

func numbered(i int) listing {
	key := sha256.Sum256(fmt.Append(nil, i))
	return listing{Game{
		Name: fmt.Sprintf("Station %x", key[:2]), User: fmt.Sprint("user", i), Map: []string{"Box", "Dock", "Moon"}[i%3],
		Players: i % 9, MaxPlayers: 8, Password: i%7 == 0, Schema: uint64(1+i%2) << 60, Key: key,
		Addr: netip.AddrPortFrom(netip.AddrFrom4([4]byte{203, 0, 113, byte(i)}), uint16(1024+i>>8)),
	}, 27015}
}

func fill(server *Server, now time.Time, games int) {
	server.now = now
	for i := range games {
		server.publish(numbered(i), false)
	}
}

func TestListFiltersAndPages(t *testing.T) {
	const games = 2*maxScan + 100
	one := numbered(77)
	cases := map[Filter]func(Game) bool{
		{}:                             func(Game) bool { return true },
		{Name: one.Name}:               func(g Game) bool { return g.Name == one.Name },
		{Name: "Station"}:              func(Game) bool { return false },
		{User: "user77"}:               func(g Game) bool { return g == one.Game },
		{Key: one.Key}:                 func(g Game) bool { return g == one.Game },
		{Key: one.Key, Name: "x"}:      func(Game) bool { return false },
		{Search: "mOO"}:                func(g Game) bool { return g.Map == "Moon" },
		{Map: "Dock", Schema: 2 << 60}: func(g Game) bool { return g.Map == "Dock" && g.Schema == 2<<60 },
		{Open: true}:                   func(g Game) bool { return !g.Password && g.Players < 8 },
	}
	simulate(t, func(t *testing.T, net *internet) {
		server := newLobby(t, &net.network, ServerConfig{Heartbeat: maxHeartbeat})
		fill(server, time.Now(), games)
		background(t, server.Run)
		var all []Game
		for i := range games {
			all = append(all, numbered(i).Game)
		}
		slices.SortFunc(all, byPlace)
		for filter, keep := range cases {
			want := slices.DeleteFunc(slices.Clone(all), func(g Game) bool { return !keep(g) })
			require.True(t, slices.Equal(want, net.list(filter)), "%s", filter)
		}
	})
}

func byPlace(a, b Game) int {
	e := entry{record: record{listing: listing{Game: a}}}
	return e.compare(place{b.Name, b.Key})
}

func TestListSurvivesLossAndTheDeathOfItsNode(t *testing.T) {
	const games, spare = 1000, "198.51.100.11:27010"
	simulate(t, func(t *testing.T, net *internet) {
		var sockets []socket.Socket
		for _, address := range []string{lobbyAddr, spare} {
			sockets = append(sockets, net.listen(address))
			server, err := NewServer(ServerConfig{Socket: sockets[len(sockets)-1], Heartbeat: maxHeartbeat})
			require.NoError(t, err)
			fill(server, time.Now().Add(time.Hour), games)
			background(t, server.Run)
		}
		lossy, err := link.New(net.listen("203.0.113.1:0"), link.Conditions{Lag: 50 * time.Millisecond, Loss: 5, Reorder: 5, Duplicate: 5}, 1)
		require.NoError(t, err)
		seen := map[netchan.PublicKey]bool{}
		for game, err := range List(t.Context(), Config{Lobbies: []string{lobbyAddr, spare}, Socket: lossy}, Filter{}) {
			require.NoError(t, err)
			require.False(t, seen[game.Key])
			seen[game.Key] = true
			if len(seen) == games/2 {
				require.NoError(t, sockets[0].Close())
			}
		}
		require.Len(t, seen, games)
	})
}

func TestPagesFitADatagram(t *testing.T) {
	for size := range MaxText + 1 {
		d := newDirectory(100)
		for i := range 100 {
			r := record{listing: largestListing(), stamp: 1}
			r.User, r.Key[0], r.Addr = r.User[:size], byte(i), netip.AddrPortFrom(r.Addr.Addr(), uint16(i))
			d.put(time.Time{}, &r)
		}
		d.answer(&list{id: 1<<32 - 1}, func(p *page) {
			require.NotEmpty(t, p.games)
			require.LessOrEqual(t, len(encode(nil, p)), netchan.MaxUnreliable)
		})
	}
}

// Nodes get the same records in any order, and some twice.
func TestDirectoriesAgree(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var records []record
		newest := map[netchan.PublicKey]record{}
		for stamp := range uint64(200) {
			r := record{listing: numbered(random.IntN(20)), stamp: stamp + 1, lifeMS: 1000, gone: random.IntN(4) == 0}
			r.Name = fmt.Sprint(random.IntN(5))
			records, newest[r.Key] = append(records, r, r), r
		}
		var want, got []Game
		for _, r := range newest {
			if !r.gone {
				want = append(want, r.Game)
			}
		}
		slices.SortFunc(want, byPlace)

		d, now := newDirectory(20), time.Unix(1, 0)
		for _, i := range random.Perm(len(records)) {
			require.True(t, d.put(now, &records[i]))
		}
		for _, e := range d.sorted {
			got = append(got, e.Game)
		}
		require.Equal(t, want, got, "seed %d", seed)
		d.expire(now.Add(time.Second))
		require.Zero(t, len(d.sorted)+len(d.byKey)+len(d.byAddr), "seed %d", seed)
	}
}

// BenchmarkList pages through every game over a sealed connection in memory. It times both ends.
func BenchmarkList(b *testing.B) {
	for _, games := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(games), func(b *testing.B) {
			var network socket.Network
			server := newLobby(b, &network, ServerConfig{})
			c := newCaller(b, &network, server, "198.51.100.2:5000")
			for _, peer := range server.net.Peers() {
				peer.MarkJoined()
			}
			before := heap()
			fill(server, c.now.AddDate(10, 0, 0), games)
			held := heap() - before
			b.ReportAllocs()
			for b.Loop() {
				listed := 0
				for p := (&pager{link: c.visit.link}); !p.end; p.games = p.games[:0] {
					c.now = c.now.Add(time.Second / requestRate)
					require.NoError(b, server.Tick(c.now))
					_, _, err := c.visit.step(c.now, p)
					require.NoError(b, err)
					listed += len(p.games)
				}
				require.Equal(b, games, listed)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*games), "ns/game")
			b.ReportMetric(float64(held)/float64(games), "heldB/game")
		})
	}
}

// BenchmarkRegister fills an empty directory.
func BenchmarkRegister(b *testing.B) {
	for _, games := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(games), func(b *testing.B) {
			records := make([]record, games)
			for i := range records {
				records[i] = record{listing: numbered(i), stamp: 1}
			}
			for b.Loop() {
				d := newDirectory(games)
				for i := range records {
					d.put(time.Time{}, &records[i])
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*games), "ns/game")
		})
	}
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
