package rooms_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
)

func TestRoomsAreMadeOnDemandAndClosedWhenEmpty(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		var closed []string
		g := newRig(t, rooms.Config{Seats: 2, Open: openWith(func(room *rooms.Room, _ *tickwire.Server) {
			room.OnClose(func(err error) {
				assert.NoError(t, err)
				closed = append(closed, room.Name())
			})
		})})
		ann, bob, cat := g.join("red", mode), g.join("red", mode), g.join("blue", mode)
		require.ErrorIs(t, g.try("red", mode).err, netchan.ErrServerFull)
		assert.Equal(t, 2, ecs.StoreOf[testwalk.Walker](ann.World()).Len())
		assert.Equal(t, 1, ecs.StoreOf[testwalk.Walker](cat.World()).Len())
		require.NoError(t, g.session("red", bob).Compare(bob.Client))

		require.NoError(t, cat.Close())
		g.run(9 * time.Second)
		assert.Empty(t, closed)
		g.run(2 * time.Second)
		assert.Equal(t, []string{"blue"}, closed)
		assert.Equal(t, rooms.Load{Rooms: 1, MaxRooms: 1024, Seats: 2, Taken: 2}, g.host.Load())
		assert.True(t, ann.playing())
	})
}

func TestAReservationIsForOneSeatByDefault(t *testing.T) {
	tokens, err := newRig(t, rooms.Config{}).host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "duel"}, Create: true})
	require.NoError(t, err)
	assert.Len(t, tokens, 1)
}

func TestAReservedSeatIsOnlyForItsToken(t *testing.T) {
	bothModes(t, func(t *testing.T, mode func(*tickwire.ClientConfig)) {
		var asked rooms.Spec
		g := newRig(t, rooms.Config{Open: openWith(func(room *rooms.Room, _ *tickwire.Server) { asked = room.Info().Spec })})
		spec := rooms.Spec{Name: "duel", Seats: 2, Tags: map[string]string{"map": "pit"}}
		tokens, err := g.host.Reserve(rooms.Reservation{Room: spec, Create: true, Seats: 2, Hold: 20 * time.Second})
		require.NoError(t, err)
		g.run(12 * time.Second)
		assert.Equal(t, spec, asked)
		require.ErrorIs(t, g.try("duel", mode).err, netchan.ErrServerFull)
		require.ErrorIs(t, g.try("duel?seat=guess", mode).err, netchan.ErrServerFull)
		g.join("duel?seat="+tokens[0], mode)
		require.ErrorIs(t, g.try("duel?seat="+tokens[0], mode).err, netchan.ErrServerFull)
		assert.Equal(t, 1, g.info("duel").Reserved)

		g.run(8 * time.Second)
		assert.Equal(t, 1, g.info("duel").Taken)
		assert.EqualValues(t, 1, g.host.Stats().Expired)
		g.join("duel", mode)
	})
}

func TestARedirectToAnotherRoomKeepsTheHostAndItsKey(t *testing.T) {
	g := newRig(t, rooms.Config{})
	p := g.join("hall", g.from("198.51.100.1:5000"), func(cfg *tickwire.ClientConfig) { cfg.Net.ServerKey = g.host.Key().Public() })
	var to tickwire.Destination
	p.OnRedirect(func(d *tickwire.Destination) error { to = *d; return nil })
	tokens, err := g.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "cave", Private: true}, Create: true, Seats: 1})
	require.NoError(t, err)
	require.NoError(t, g.session("hall", p).Redirect(tickwire.JoinAddr("", "cave", tokens[0]), netchan.PublicKey{}, nil))
	g.run(time.Second / 2)
	require.True(t, p.playing())
	assert.Equal(t, tickwire.JoinAddr(hostAddr, "cave", tokens[0]), to.Addr)
	assert.Equal(t, g.host.Key().Public(), to.Key)
	assert.Equal(t, 0, g.info("hall").Taken)
	require.NoError(t, g.session("cave", p).Compare(p.Client))
}
