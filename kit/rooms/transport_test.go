package rooms_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// These test what the rooms share, and that a connection to a room behaves as one to a lone server.

// A tap is a client's socket that a test can watch, cut off or delay.
type tap struct {
	socket.Socket
	last []byte // the latest datagram that the client sent
	// holdsChannel keeps channel packets back, and lets the handshake through. Deaf loses all that arrives, and mute all that is sent.
	holdsChannel, deaf, mute bool
	held                     []socket.Packet
}

func (s *tap) Send(now time.Time, packets []socket.Packet) error {
	for _, p := range packets {
		s.last = append([]byte(nil), p.Data...)
		p.Data = s.last
		if s.mute || s.holdsChannel && string(p.Data[:4]) != "\xff\xff\xff\xff" {
			s.held = append(s.held, p)
		} else if err := s.Socket.Send(now, []socket.Packet{p}); err != nil {
			return err
		}
	}
	return nil
}

func (s *tap) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := s.Socket.Receive(now)
	if s.deaf {
		packets = nil
	}
	return packets, more, err
}

func (s *tap) use(cfg *tickwire.ClientConfig) { cfg.Socket = s }

// crash stops a client without a goodbye, and frees its address.
func (s *tap) crash(t *testing.T, p *player) {
	p.frozen = true
	require.NoError(t, s.Close())
}

func recordLeaves(leaves map[string][]error) func(*rooms.Room, *tickwire.Server) {
	return func(room *rooms.Room, srv *tickwire.Server) {
		srv.OnLeave(func(_ *tickwire.Session, reason error) { leaves[room.Name()] = append(leaves[room.Name()], reason) })
	}
}

func TestNoRoomIsMadeBeforeTheChallengeAndThePassword(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		g := newRig(t, rooms.Config{Server: tickwire.ServerConfig{Net: netchan.ServerConfig{Password: "sesame"}}})
		password := func(cfg *tickwire.ClientConfig) { cfg.Net.Password = "sesame" }
		require.ErrorIs(t, g.try("red", mode).err, netchan.ErrBadPassword)

		// A right connect is kept from the host, and is then sent from an address that never answered a challenge.
		sock := &tap{Socket: g.listen("198.51.100.1:5000")}
		p := g.connect("red", mode, password, sock.use)
		g.step()
		sock.mute = true
		g.until("it has its challenge", func() bool { return p.Transport().State() == netchan.StateConnecting })
		stranger := g.listen("203.0.113.9:5000")
		require.NoError(t, stranger.Send(g.now, []socket.Packet{{Addr: g.host.Addr(), Data: sock.last}}))
		g.run(time.Second)
		assert.Zero(t, g.host.Stats().Opened)
		sock.mute = false
		g.await(p)
		require.NoError(t, p.err)
		assert.EqualValues(t, 1, g.host.Stats().Drops.Count(netchan.DropBadChallenge))
		assert.Equal(t, 1, g.host.Load().Taken)
	})
}

func TestAStrangerGetsOnlyItsShareOfTheRooms(t *testing.T) {
	opens := 0
	g := newRig(t, rooms.Config{MaxRooms: 4, RoomsPerAddress: 2,
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			opens++
			if room.Name() == "bad" {
				return nil, errors.New("no map of that name")
			}
			return newGame(cfg)
		}})
	port := 5000
	at := func(ip string) func(*tickwire.ClientConfig) {
		port++
		return g.from(fmt.Sprintf("%s:%d", ip, port))
	}
	g.join("a", at("[2001:db8::1]"))
	require.ErrorIs(t, g.try("bad", at("[2001:db8::2]")).err, rooms.ErrNoRoom)
	require.ErrorIs(t, g.try("bad", at("[2001:db8::3]")).err, rooms.ErrTooManyRooms, "a failure counts for a while, for the whole /64")
	assert.Equal(t, 2, opens)
	g.join("a", at("[2001:db8::3]"))
	g.run(10 * time.Second)
	g.join("b", at("[2001:db8::3]"))

	g.join("c", at("198.51.100.1"))
	g.join("d")
	require.ErrorIs(t, g.try("e").err, rooms.ErrTooManyRooms)
}

func TestRoomsThatNobodyJoinedGiveWay(t *testing.T) {
	g := newRig(t, rooms.Config{MaxRooms: 3, RoomsPerAddress: 1, Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		cfg.Net.Password = "sesame" // the room turns the strangers away, as its Admit would
		return newGame(cfg)
	}})
	knows := func(cfg *tickwire.ClientConfig) { cfg.Net.Password = "sesame" }
	require.NoError(t, g.join("used", knows, g.from("198.51.100.1:1")).Close())
	for i := range 2 {
		require.ErrorIs(t, g.try(fmt.Sprint("junk", i), g.from(fmt.Sprintf("203.0.113.%d:1", i))).err, netchan.ErrBadPassword)
	}
	g.join("red", knows)
	g.join("blue", knows)
	require.ErrorIs(t, g.try("green", knows).err, rooms.ErrTooManyRooms)
	require.ErrorContains(t, g.try("junk0", g.from("203.0.113.0:2")).err, "your address has made 1")
	assert.NotNil(t, g.host.Room("used"))
	assert.Equal(t, 3, g.host.Load().Rooms)
}

func TestLimitsAndBansHoldAcrossRooms(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		g := newRig(t, rooms.Config{Server: tickwire.ServerConfig{Net: netchan.ServerConfig{MaxPerAddress: 2}}})
		red, blue := g.join("red", mode, g.from("198.51.100.1:1")), g.join("blue", mode, g.from("198.51.100.1:2"))
		require.ErrorContains(t, g.try("green", mode, g.from("198.51.100.1:3")).err, "Too many connections")
		other := g.join("blue", mode, g.from("198.51.100.2:1"))

		banned := netip.MustParsePrefix("198.51.100.1/32")
		require.NoError(t, g.host.Room("red").Server().Transport().Ban(netchan.Ban{Range: banned}))
		g.run(time.Second)
		require.ErrorIs(t, red.err, netchan.ErrBanned)
		require.ErrorIs(t, blue.err, netchan.ErrBanned)
		require.ErrorIs(t, g.try("green", mode, g.from("198.51.100.1:4")).err, netchan.ErrBanned)
		assert.True(t, other.playing())

		assert.Len(t, g.host.Transport().Bans(), 1)
		assert.True(t, g.host.Room("blue").Server().Transport().Unban(banned))
		g.join("red", mode, g.from("198.51.100.1:5"))
		g.join("green", mode, g.from("198.51.100.1:6"))
	})
}

func TestARoomKeepsItsOwnPasswordAndSlots(t *testing.T) {
	g := newRig(t, rooms.Config{Seats: 8, Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		return newGame(tickwire.ServerConfig{Socket: cfg.Socket, Net: netchan.ServerConfig{MaxPeers: 2, Password: "sesame"}})
	}})
	knows := func(cfg *tickwire.ClientConfig) {
		cfg.Net.Password, cfg.Net.ServerKey = "sesame", g.host.Key().Public()
	}
	first, second, third := g.connect("red", knows), g.connect("red", knows), g.connect("red", knows)
	g.run(time.Second)
	assert.True(t, first.playing() && second.playing())
	require.ErrorIs(t, third.err, netchan.ErrServerFull)
	assert.Equal(t, 2, g.info("red").Seats)
	assert.Equal(t, g.host.Key(), g.host.Room("red").Server().Transport().Key())
	require.ErrorIs(t, g.try("blue").err, netchan.ErrBadPassword)

	tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "party"}, Create: true, Seats: 3})
	require.NoError(t, err)
	require.ErrorIs(t, g.try("party?seat="+tokens[0], knows).err, rooms.ErrNoRoom, "the party would not fit")
}

func TestAFullRoomTakesBackAClientThatCrashed(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		leaves := map[string][]error{}
		g := newRig(t, rooms.Config{Seats: 2, Open: openWith(recordLeaves(leaves))})
		sock := &tap{Socket: g.listen("198.51.100.1:5000")}
		sock.crash(t, g.join("red", mode, sock.use))
		tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "red"}, Seats: 1})
		require.NoError(t, err)

		g.join("red", mode, g.from("198.51.100.1:5000"))
		require.Len(t, leaves["red"], 1)
		require.ErrorIs(t, leaves["red"][0], netchan.ErrReplaced)
		g.join("red?seat="+tokens[0], mode)
		assert.Equal(t, 2, g.info("red").Taken)
	})
}

func TestAnAwaySessionKeepsItsSeatAndResumesFromANewAddress(t *testing.T) {
	g := newRig(t, rooms.Config{Seats: 2, EmptyTimeout: time.Second, Server: tickwire.ServerConfig{ResumeWindow: time.Minute}})
	sock := &tap{Socket: g.listen("198.51.100.1:5000")}
	p := g.join("red", sock.use)
	session := g.session("red", p)
	sock.crash(t, p)
	g.run(40 * time.Second)
	require.True(t, session.Away())

	// Its old address goes to others. One must not get the reserved seat by it, and one in another room must not end the session.
	_, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "red"}, Seats: 1})
	require.NoError(t, err)
	require.ErrorIs(t, g.try("red", g.from("198.51.100.1:5000")).err, netchan.ErrServerFull)
	neighbour := g.join("blue", classic(true), g.from("198.51.100.1:5000"))
	g.run(3 * time.Second)

	p.Transport().ReplaceSocket(g.listen("203.0.113.7:6000"))
	p.frozen = false
	g.run(time.Second)
	assert.False(t, session.Away())
	assert.Equal(t, "203.0.113.7:6000", session.Addr().String())
	require.NoError(t, session.Compare(p.Client))
	require.NoError(t, g.session("blue", neighbour).Compare(neighbour.Client))
}

func TestAClientMovesRoomsWhileItsGoodbyeIsInFlight(t *testing.T) {
	for _, arrives := range []bool{true, false} {
		t.Run(fmt.Sprint("goodbye arrives=", arrives), func(t *testing.T) {
			bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
				leaves := map[string][]error{}
				g := newRig(t, rooms.Config{Open: openWith(recordLeaves(leaves))})
				sock := &tap{Socket: g.listen("198.51.100.1:5000")}
				p := g.join("red", mode, sock.use)
				sealed := p.Transport().Sealed()
				sock.holdsChannel = true
				require.NoError(t, p.Connect(tickwire.Destination{Addr: hostAddr + "/blue"}))
				g.until("the other room has let it in", p.Connected)
				sock.holdsChannel = false
				// A classic goodbye names no connection, so one that is seconds late would be the new one's, as on a lone server.
				late := arrives && sealed
				if late {
					assert.Empty(t, leaves["red"])
					require.NoError(t, sock.Socket.Send(g.now, sock.held))
				}

				g.run(3 * time.Second)
				require.True(t, p.playing())
				require.NoError(t, g.session("blue", p).Compare(p.Client))
				assert.Empty(t, leaves["blue"])
				require.Len(t, leaves["red"], 1)
				require.ErrorIs(t, leaves["red"][0], map[bool]error{true: netchan.ErrGoodbye, false: netchan.ErrReplaced}[late])
				assert.Equal(t, 1, g.host.Load().Taken)
			})
		})
	}
}

func TestALostVerdictIsRepeated(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		g := newRig(t, rooms.Config{})
		sock := &tap{Socket: g.listen("198.51.100.1:5000")}
		p := g.connect("red", mode, sock.use)
		g.until("it has its challenge", func() bool { return p.Transport().State() == netchan.StateConnecting })
		sock.deaf = true
		g.run(3 * time.Second)
		sock.deaf = false
		g.await(p)
		require.NoError(t, p.err)
		assert.EqualValues(t, 1, p.ID(), "the repeats became no new request")
		assert.Equal(t, 1, g.info("red").Taken)
	})
}

func TestEveryoneGetsInOverABadLink(t *testing.T) {
	bad := link.Conditions{Lag: 100 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 15, Duplicate: 10, Reorder: 10}
	g := newRig(t, rooms.Config{Seats: 4, Server: tickwire.ServerConfig{Link: bad}})
	for i := range 24 {
		g.connect(fmt.Sprint("room", i%6), classic(i%5 == 0))
	}
	g.run(15 * time.Second)
	for i, p := range g.players {
		require.NoError(t, p.err)
		require.NoError(t, g.session(fmt.Sprint("room", i%6), p).Compare(p.Client))
	}
	assert.Equal(t, 24, g.host.Load().Taken)
}

func TestOneConnectionCannotFillItsRoomsQueue(t *testing.T) {
	g := newRig(t, rooms.Config{})
	sock := &tap{Socket: g.listen("198.51.100.1:5000")}
	g.join("red", sock.use).frozen = true
	other := g.join("red")
	session := g.session("red", other)
	other.frozen = true
	g.step()

	for range 1000 {
		require.NoError(t, sock.Socket.Send(g.now, []socket.Packet{{Addr: g.host.Addr(), Data: sock.last}}))
	}
	received := session.Conn().Stats().PacketsReceived
	require.NoError(t, other.Tick(g.now.Add(time.Second)))
	g.step()
	assert.EqualValues(t, 1000-256, g.host.Stats().Drops.Count(netchan.DropRateLimited))
	assert.Greater(t, session.Conn().Stats().PacketsReceived, received)
}
