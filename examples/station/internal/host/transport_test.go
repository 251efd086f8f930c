package host_test

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A match is a station and its bots on UDP sockets on loopback. One goroutine ticks
// them all by a made-up clock, so no timeout depends on the machine's speed.
type match struct {
	*host.Host
	t       *testing.T
	now     time.Time
	random  *rand.Rand
	clients []*tickwire.Client
	joins   int
}

// startMatch returns once every bot has a player.
func startMatch(t *testing.T, count int) *match {
	cfg := stationtest.HostConfig(stationtest.SmallMap(t))
	cfg.Server.OnError = func(err error) { t.Error(err) }
	h := stationtest.Open(t, cfg)
	s := &match{Host: h, t: t, now: time.Unix(1e9, 0), random: rand.New(rand.NewPCG(1, 2))}
	h.Station.WelcomeGuests(h.Server)
	h.Server.OnJoin(func(*tickwire.Session) { s.joins++ })

	for range count {
		bot, err := tickwire.NewClient(tickwire.ClientConfig{Addr: h.Server.Addr().String()}, game.Register)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, bot.Close()) })
		require.NoError(t, game.Predict(bot.World()))
		s.clients = append(s.clients, bot)
	}
	for _, bot := range s.clients {
		s.until("a bot has no player", func() bool { return !bot.Entity().IsZero() })
	}
	return s
}

// step runs one tick, in which each bot may turn. It fails the test if a bot's connection has ended.
func (s *match) step() {
	s.now = s.now.Add(time.Second / game.TickRate)
	for _, bot := range s.clients {
		if s.random.IntN(10) == 0 {
			game.SendInput(bot.World(), game.Input{X: int8(s.random.IntN(3) - 1), Y: int8(s.random.IntN(3) - 1)})
		}
		require.NoError(s.t, bot.Tick(s.now))
	}
	require.NoError(s.t, s.Server.Tick(s.now))
}

func (s *match) run(ticks int) {
	for range ticks {
		s.step()
	}
}

func (s *match) until(failure string, done func() bool) {
	s.t.Helper()
	for tick := 0; !done(); tick++ {
		require.Less(s.t, tick, 20*game.TickRate, failure)
		s.step()
	}
}

// converge holds the world still until every bot, in its first session, has exactly its view of it.
func (s *match) converge() {
	s.Station.HoldStill(true)
	s.step()
	for _, bot := range s.clients {
		session := s.Server.Session(bot.ID())
		require.NotNil(s.t, session)
		s.until("a bot does not converge", func() bool { return session.Compare(bot) == nil })
	}
	require.Equal(s.t, len(s.clients), s.joins)
}

func (s *match) openSocket() socket.Socket {
	sock, err := socket.Open(s.Server.Addr())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, sock.Close()) })
	return sock
}

// malformedDrops leaves out the reasons that the bots' own traffic can give.
func (s *match) malformedDrops() (total uint64) {
	for reason, count := range s.Server.Transport().Drops().All() {
		if reason != netchan.DropStale && reason != netchan.DropRateLimited && reason != netchan.DropSendFailed {
			total += count
		}
	}
	return total
}

// malformed returns a datagram that the server must drop, of one of several kinds.
func (s *match) malformed() []byte {
	const connectionless = "\xff\xff\xff\xff"
	noise := make([]byte, 4+s.random.IntN(200))
	for i := range noise {
		noise[i] = byte(s.random.Uint32())
	}
	switch s.random.IntN(6) {
	case 0:
		return noise[:1+s.random.IntN(3)]
	case 1:
		return append([]byte("\xfe\xff\xff\xff"), noise...)
	case 2:
		return append([]byte(connectionless+"connect "), noise...)
	case 3:
		return append([]byte(connectionless+`connect 48 0 "\prot\3" "\name\x"`+"\nTWS1"), noise...)
	case 4:
		return append([]byte(connectionless+"rcon 0 "), noise...)
	}
	binary.LittleEndian.PutUint32(noise, s.random.Uint32N(1000)) // a channel packet's sequence
	return noise
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The test is not parallel, because it weighs the whole heap.
func TestAHundredBotsPlayThroughAFloodOfMalformedDatagrams(t *testing.T) {
	const (
		datagrams = 200_000
		perTick   = 4000
		// A burst must fit the smallest buffer that a system grants, or the system would do the dropping.
		burst = 100
	)
	s := startMatch(t, 100)
	senders := make([]socket.Socket, 16)
	for i := range senders {
		senders[i] = s.openSocket()
	}
	var packets [burst]socket.Packet
	// The rings of recent states fill first, so that the game's own memory has levelled off.
	s.run(5 * game.TickRate)
	heap, heard := liveHeap(), s.clients[0].Replica().Tick()
	require.Zero(t, s.malformedDrops())

	for sent := burst; sent <= datagrams; sent += burst {
		for i := range packets {
			packets[i] = socket.Packet{Addr: s.Server.Addr(), Data: s.malformed()}
		}
		require.NoError(t, senders[s.random.IntN(len(senders))].Send(s.now, packets[:]))
		if sent%perTick == 0 {
			s.step()
		}
		s.pumpUntilDropped(uint64(sent))
	}

	growth := liveHeap() - heap
	t.Logf("the heap of %d bytes grew by %d", heap, growth)
	assert.Less(t, growth, int64(8*datagrams), "less than a word for each datagram")
	assert.EqualValues(t, datagrams, s.malformedDrops())
	for _, bot := range s.clients {
		assert.Greater(t, bot.Replica().Tick(), heard+datagrams/perTick/2, "state kept arriving")
	}
	s.converge()
}

// pumpUntilDropped has the transport read between two ticks, when the bots have nothing in flight.
func (s *match) pumpUntilDropped(want uint64) {
	for start := time.Now(); s.malformedDrops() < want; {
		require.Less(s.t, time.Since(start), stationtest.Timeout, "a datagram was not counted")
		require.NoError(s.t, s.Server.Transport().Pump(s.now, func(event netchan.Event) {
			// A system may deliver a bot's packet late, and losing its unreliable messages does no harm.
			require.Equal(s.t, netchan.EventMessage, event.Kind)
		}))
	}
}

func TestABotWhoseSocketIsReplacedCarriesOn(t *testing.T) {
	t.Parallel()
	s := startMatch(t, 3)
	s.run(game.TickRate)
	bot := s.clients[0]
	session := s.Server.Session(bot.ID())
	position := func() ecs.Vec2 { return s.Server.World().WorldTransform(session.Entity()).Pos }

	moved := s.openSocket()
	require.NotEqual(t, moved.LocalAddr(), session.Addr())
	require.NoError(t, bot.Transport().ReplaceSocket(moved).Close())
	s.until("the session does not move", func() bool { return session.Addr() == moved.LocalAddr() })

	// The server may repeat a bot's last input, so only a change of course shows that new input counts.
	course := func() ecs.Vec2 {
		was := position()
		s.step()
		return position().Sub(was)
	}
	s.run(game.TickRate)
	first := course()
	s.until("the bot is not steered", func() bool { return course().Sub(first).Len() > 0.01 })
	s.converge()
	assert.Same(t, session, s.Server.Session(bot.ID()))
}
