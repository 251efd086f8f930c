package tickwire_test

import (
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// A slowSocket takes some of a bubble's time for each packet that it sends.
type slowSocket struct {
	socket.Socket
	perPacket atomic.Int64 // a time.Duration
}

func (s *slowSocket) Send(now time.Time, packets []socket.Packet) error {
	time.Sleep(time.Duration(s.perPacket.Load() * int64(len(packets))))
	return s.Socket.Send(now, packets)
}

func TestRunKeepsItsRateWhenSendingOverrunsUnlessToldNotTo(t *testing.T) {
	for _, noShedding := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var network socket.Network
			inner, err := network.Listen(netip.AddrPort{})
			require.NoError(t, err)
			slow := &slowSocket{Socket: inner}
			srv, err := tickwire.NewServer(tickwire.ServerConfig{
				Socket: slow, NoLoadShedding: noShedding, Replication: replication.SourceConfig{Workers: 1},
			}, testgame.Register)
			require.NoError(t, err)
			server := startLoop(t, srv)
			for range 12 {
				c := clientInProcess(t, &network, srv, tickwire.ClientConfig{})
				startLoop(t, c).await(hasState(c))
			}
			after := func(d time.Duration) (stats tickwire.ServerStats) {
				time.Sleep(d)
				server.do(func() { stats = srv.Stats() })
				return stats
			}

			slow.perPacket.Store(int64(6 * time.Millisecond)) // all the clients take 72 ms
			from, to := after(3*time.Second), after(5*time.Second)
			if noShedding {
				assert.Less(t, to.Ticks-from.Ticks, uint64(75))
				assert.Zero(t, to.OverloadedTicks)
			} else {
				assert.InDelta(t, 150, to.Ticks-from.Ticks, 2)
				assert.Equal(t, []int{3, 3}, []int{from.UpdateInterval, to.UpdateInterval})
				assert.Equal(t, to.Ticks-from.Ticks, to.OverloadedTicks-from.OverloadedTicks)
			}

			slow.perPacket.Store(0)
			to = after(3 * time.Second)
			assert.Equal(t, 1, to.UpdateInterval)
			assert.Equal(t, 12, to.Sessions)

			server.do(func() { err = srv.Source().SetUpdateInterval(2) })
			require.NoError(t, err)
			slow.perPacket.Store(int64(6 * time.Millisecond))
			assert.Equal(t, noShedding, after(3*time.Second).UpdateInterval == 2)
			slow.perPacket.Store(0)
			assert.Equal(t, 2, after(5*time.Second).UpdateInterval, "it comes back to the game's own interval")
		})
	}
}

func TestEventsAndInputsFlowWhileClientsAreServedInTurn(t *testing.T) {
	const interval, ticks = 6, 60
	r := newRealm(t, simtest.Config{})
	c := r.enter()
	says, notices, pings := record[testgame.Say](r.home.Bus()), record[testgame.Notice](c.Bus()), record[testgame.Ping](c.Bus())
	unshed := r.timeToPlay(c)
	require.NoError(t, r.home.Source().SetUpdateInterval(interval))
	r.run(time.Second)

	packets := c.Session().Conn().Stats().PacketsSent
	require.NoError(t, events.SendToServer(c.Bus(), testgame.Say{}))
	for n := range ticks {
		require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testgame.Notice{}))
		require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testgame.Ping{N: n}))
		require.NoError(t, r.Step())
	}
	assert.EqualValues(t, ticks/interval, c.Session().Conn().Stats().PacketsSent-packets, "all goes in the packets of its turns")
	r.run(400 * time.Millisecond)
	assert.Len(t, *says, 1)
	assert.Len(t, *notices, ticks)
	assert.Len(t, *pings, ticks)

	assert.LessOrEqual(t, r.timeToPlay(c), unshed+interval*time.Second/30)
	c.FailOnMisprediction(true)
	r.walk(c, east)
	r.run(time.Second)
	r.walk(c, north)
	r.run(time.Second)
}

func TestEventFindsItsEntityAfterALongWaitForTheFirstView(t *testing.T) {
	const clients, crowd = 20, 1 << 15 // a tick lets in one client
	sim, err := simtest.New(simtest.Config{NoAudit: true}, testgame.Register)
	require.NoError(t, err)
	srv := sim.Server()
	spawn := func() ecs.Entity {
		e := srv.World().Spawn()
		ecs.StoreOf[ecs.Transform](srv.World()).Set(e, ecs.Transform{})
		return e
	}
	for range crowd {
		spawn()
	}
	srv.OnJoin(func(s *tickwire.Session) {
		s.Attach(spawn())
		require.NoError(t, events.Send(srv.Bus(), s.ID(), testgame.Notice{About: s.Entity()}))
	})
	heard := 0
	for range clients {
		c, err := sim.Join(tickwire.ClientConfig{Net: netchan.ClientConfig{Rate: 10_000}})
		require.NoError(t, err)
		events.Receive(c.Bus(), func(_ events.SessionID, n *testgame.Notice) {
			heard++
			assert.True(t, c.World().Alive(n.About))
		})
	}
	require.NoError(t, sim.Await(func() bool { return srv.Stats().Joining > 0 }))
	require.NoError(t, sim.Run(tickwire.MaxEventWait))
	require.Positive(t, srv.Stats().Joining)
	require.NoError(t, sim.Await(func() bool { return heard == clients }))
}
