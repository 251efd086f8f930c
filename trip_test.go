package tickwire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
)

// A tripRig has a client at home, and a second server. Both give each session an entity.
type tripRig struct {
	sim          *simtest.Sim
	home, target *simtest.Server
	client       *simtest.Client
	// tokens is what the two servers have been shown, in order.
	tokens []string
}

const tripTimeout = 20 * time.Second

func newTripRig(t *testing.T, cfg tickwire.ClientConfig) *tripRig {
	sim, err := simtest.New(simtest.Config{})
	require.NoError(t, err)
	r := &tripRig{sim: sim, home: sim.Servers()[0]}
	r.target, err = sim.AddServer(tickwire.ServerConfig{})
	require.NoError(t, err)
	for _, server := range sim.Servers() {
		server.OnJoin(func(s *tickwire.Session) {
			r.tokens = append(r.tokens, string(s.Token()))
			e := server.World().Spawn()
			ecs.StoreOf[ecs.Transform](server.World()).Set(e, ecs.Transform{})
			s.Attach(e)
		})
	}
	cfg.Token = []byte("first")
	r.client, err = sim.Join(cfg)
	require.NoError(t, err)
	require.NoError(t, sim.Run(2*time.Second))
	return r
}

func (r *tripRig) trip() tickwire.Trip {
	return tickwire.Trip{Addr: r.target.Addr().String(), Token: []byte("out"), ReturnToken: []byte("back"), Timeout: tripTimeout}
}

func (r *tripRig) play(t *testing.T, d time.Duration) {
	require.NoError(t, r.client.Session().StartTrip(r.trip()))
	require.NoError(t, r.sim.Run(d))
}

func TestATripEndsWhenTheClientHasItsEntity(t *testing.T) {
	for _, light := range []bool{false, true} {
		r := newTripRig(t, tickwire.ClientConfig{Light: light})
		assert.False(t, r.client.Session().Arrived())
		r.play(t, time.Second)
		require.Same(t, r.target, r.client.Server())
		assert.True(t, r.client.Session().Arrived())

		r.client.Session().Kick("it is too late to go back")
		require.NoError(t, r.sim.Run(time.Second))
		require.ErrorIs(t, r.client.Err(), netchan.ErrKicked)
		require.NoError(t, r.client.Reconnect())
		require.NoError(t, r.sim.Run(time.Second))
		assert.Equal(t, []string{"first", "out", ""}, r.tokens)
	}
}

func TestAFailedTripLeadsHome(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.StartDrain()
	// This is the hook of a game that knows nothing of trips.
	r.client.OnDisconnect(func(error) { require.NoError(t, r.client.Reconnect()) })
	r.play(t, time.Second)
	require.Same(t, r.home, r.client.Server())
	require.NoError(t, r.client.Reconnect())
	require.NoError(t, r.sim.Run(time.Second))
	assert.Equal(t, []string{"first", "back", "first"}, r.tokens)
}

func TestATripEndsAtItsTimeout(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.StartDrain()
	r.home.Transport().StartDrain() // unlike the server's own drain, this makes no exception for a traveller
	r.play(t, tripTimeout-time.Second)
	require.NoError(t, r.client.Err())
	require.NoError(t, r.sim.Run(3*time.Second))
	assert.ErrorIs(t, r.client.Err(), netchan.ErrDraining)
}

func TestAKickFromHomeEndsATrip(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.StartDrain()
	r.home.OnJoin(func(s *tickwire.Session) {
		s.SetPlaying(false)
		s.Kick("no")
	})
	r.play(t, 2*time.Second)
	assert.ErrorIs(t, r.client.Err(), netchan.ErrKicked)
	assert.Equal(t, []string{"first", "back"}, r.tokens)
}

func TestConnectCallsATripOff(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{Net: netchan.ClientConfig{ConnectTimeout: 10 * time.Second}})
	r.target.Freeze(time.Hour)
	r.play(t, time.Second)
	require.NoError(t, r.client.Connect(tickwire.Destination{Addr: r.target.Addr().String()}))
	require.NoError(t, r.sim.Run(tripTimeout))
	assert.ErrorIs(t, r.client.Err(), netchan.ErrNoAnswer)
	assert.Equal(t, []string{"first"}, r.tokens)
}

func TestReconnectLeadsHomeAfterACloseAtAnyStepOfATrip(t *testing.T) {
	const tick = time.Second / 30
	for steps := 1; steps <= 25; steps++ {
		r := newTripRig(t, tickwire.ClientConfig{})
		r.target.StartDrain()
		// Home lets the client in but gives it no entity, so the trip goes on.
		r.home.OnJoin(func(s *tickwire.Session) { s.Attach(ecs.Entity{}) })
		r.play(t, time.Duration(steps)*tick)
		require.NoError(t, r.client.Close())
		require.NoError(t, r.client.Reconnect())
		require.NoError(t, r.sim.Run(2*time.Second))
		require.Same(t, r.home, r.client.Server(), "after %d ticks", steps)
		assert.Equal(t, "first", string(r.client.Session().Token()), "after %d ticks", steps)
	}
}

func TestATravellerDialsInTheTickInWhichItLeaves(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	require.NoError(t, r.client.Session().StartTrip(r.trip()))
	for range 30 {
		if r.client.Connected() {
			require.NoError(t, r.sim.Run(time.Second/30))
		}
	}
	assert.Equal(t, netchan.StateChallenging, r.client.Transport().State())
	assert.Equal(t, r.target.Addr(), r.client.Transport().Addr())
}

func TestABadTripLeavesTheSessionAlone(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	for want, spoil := range map[string]func(*tickwire.Trip){
		"needs an address": func(trip *tickwire.Trip) { trip.Addr = "" },
		"Timeout is -1s":   func(trip *tickwire.Trip) { trip.Timeout = -time.Second },
		"Timeout is 2h":    func(trip *tickwire.Trip) { trip.Timeout = 2 * time.Hour },
		"Token is 8193":    func(trip *tickwire.Trip) { trip.ReturnToken = make([]byte, tickwire.MaxToken+1) },
	} {
		trip := r.trip()
		spoil(&trip)
		err := r.client.Session().StartTrip(trip)
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, netchan.ErrInvalid)
	}
	require.NoError(t, r.sim.Run(time.Second))
	assert.Same(t, r.home, r.client.Server())
	assert.NotNil(t, r.client.Session())
}
