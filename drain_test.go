package tickwire_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
)

func isClosed(channel <-chan struct{}) func() bool {
	return func() bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	}
}

func TestDrainWaitsForAwayAndAdmittedClients(t *testing.T) {
	r := newRealm(t, resuming(time.Minute))
	away := r.enter()
	away.Block(simtest.BothWays)
	r.await(away.Session().Away)
	drained := isClosed(r.home.StartDrain())
	r.run(20 * time.Second)
	assert.Equal(t, 1, r.home.QueryInfo().MaxPlayers, "it looks full")
	away.Block(0)
	r.await(func() bool { return !away.Session().Away() })
	assert.False(t, drained())
	require.NoError(t, away.Close())
	assert.Less(t, r.await(drained), 200*time.Millisecond)

	r = newRealm(t, simtest.Config{})
	admitted := r.dial(tickwire.ClientConfig{Link: lag100})
	r.await(func() bool { return len(r.home.Transport().Peers()) == 1 })
	drained = isClosed(r.home.StartDrain())
	r.awaitArrival(admitted, r.home)
	assert.False(t, drained())
	require.NoError(t, r.home.Close("enough"))
	assert.True(t, drained())
}

func TestDrainByRedirectingEveryoneLosesNobody(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	next := r.addServer(tickwire.ServerConfig{})
	for range 10 {
		r.dial(tickwire.ClientConfig{Link: badLink})
	}
	r.converge()
	drained := isClosed(r.home.StartDrain())
	for _, c := range r.Clients() {
		r.redirect(c, next)
	}
	r.await(drained)
	require.NoError(t, r.home.Close("drained"))
	r.converge()
	assert.Equal(t, 10, next.Stats().Sessions)
}

func TestReplyThatWasGivenBeforeAGoodbyeArrives(t *testing.T) {
	for _, goodbye := range []string{"redirect", "server's shutdown", "client's shutdown", "connect"} {
		r := newRealm(t, simtest.Config{})
		other, c := r.addServer(tickwire.ServerConfig{}), r.enter()
		var respond func(testshop.Echo, error)
		keep := func(_ events.SessionID, _ *testshop.Echo, later func(testshop.Echo, error)) { respond = later }
		events.AnswerLater(r.home.Bus(), keep)
		events.AnswerLater(c.Bus(), keep)
		var results []error
		done := func(_ *testshop.Echo, err error) { results = append(results, err) }
		if goodbye == "redirect" || goodbye == "server's shutdown" {
			events.Ask(c.Bus(), testshop.Echo{}, done)
		} else {
			events.AskClient(r.home.Bus(), c.ID(), testshop.Echo{}, done)
		}
		r.await(func() bool { return respond != nil })

		respond(testshop.Echo{}, nil)
		switch goodbye {
		case "redirect":
			r.redirect(c, other)
		case "server's shutdown":
			require.NoError(t, r.home.Shutdown("closing time"))
		case "client's shutdown":
			require.NoError(t, c.Shutdown())
		case "connect":
			require.NoError(t, c.Connect(tickwire.Destination{Addr: other.Addr().String()}))
		}
		r.run(2 * time.Second)
		assert.Equal(t, []error{nil}, results, goodbye)
	}
}

func TestShutdownFromAHostsOwnLoop(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	r.addServer(tickwire.ServerConfig{}) // so that the sim goes on
	leaver, stayer := r.dial(tickwire.ClientConfig{Link: badLink}), r.dial(tickwire.ClientConfig{Link: badLink})
	r.converge()
	up, down := record[testshop.Chat](r.home.Bus()), record[testshop.Chat](stayer.Bus())

	for n := range 100 {
		require.NoError(t, events.SendToServer(leaver.Bus(), testshop.Chat{N: n}))
	}
	require.NoError(t, leaver.Shutdown())
	tick := leaver.World().Tick()
	assert.ErrorIs(t, r.awaitEnd(leaver), tickwire.ErrClosed)
	assert.Len(t, *up, 100)
	assert.Equal(t, tick, leaver.World().Tick(), "no system runs meanwhile")

	for n := range 1000 {
		require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testshop.Chat{N: n}))
	}
	require.NoError(t, r.home.Shutdown("closing time"))
	tick = r.home.World().Tick()
	assert.Zero(t, r.home.Stats().Sessions)
	assert.ErrorIs(t, r.awaitEnd(stayer), netchan.ErrShutdown)
	assert.Len(t, *down, 1000)
	r.run(time.Second)
	assert.ErrorIs(t, r.home.Tick(r.Now()), tickwire.ErrClosed)
	assert.Equal(t, tick, r.home.World().Tick())
}

func TestAClientThatQuitsInMidHandshakeDoesNotHoldUpADrain(t *testing.T) {
	for _, classic := range []bool{false, true} {
		r := newRealm(t, simtest.Config{})
		var abandoned []error
		r.home.OnJoinFailed(func(_ *tickwire.Applicant, reason error) { abandoned = append(abandoned, reason) })
		quitter := r.dial(tickwire.ClientConfig{Link: lag100, Net: netchan.ClientConfig{Classic: classic}})
		r.await(func() bool { return len(r.home.Transport().Peers()) == 1 })
		require.NoError(t, quitter.Close())
		assert.Less(t, r.await(isClosed(r.home.StartDrain())), 4*time.Second)
		require.Len(t, abandoned, 1)
		assert.ErrorIs(t, abandoned[0], netchan.ErrDraining)
	}
}

func TestADrainingSourceWaitsForItsTravellerAndTakesItBack(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.Freeze(time.Hour)
	drained := isClosed(r.home.StartDrain())
	r.play(t, 2*time.Second)
	assert.False(t, drained())
	require.NoError(t, r.sim.Run(3*time.Second))
	require.Same(t, r.home, r.client.Server())
	assert.Equal(t, []string{"first", "back"}, r.tokens)

	second, err := r.sim.Join(tickwire.ClientConfig{Token: []byte("back")})
	require.NoError(t, err)
	require.NoError(t, r.sim.Run(time.Second))
	require.ErrorIs(t, second.Err(), netchan.ErrDraining, "the token lets one client in")
	require.NoError(t, r.client.Close())
	require.NoError(t, r.sim.Run(time.Second))
	assert.True(t, drained())
}

func TestADrainWaitsForATripUntilItsTimeoutUnlessItIsToldOfItsEnd(t *testing.T) {
	for _, told := range []bool{false, true} {
		r := newTripRig(t, tickwire.ClientConfig{})
		drained := isClosed(r.home.StartDrain())
		r.play(t, 2*time.Second)
		require.Same(t, r.target, r.client.Server())
		if told {
			r.home.Expect(r.trip().ReturnToken, 0)
		}
		require.NoError(t, r.sim.Run(tripTimeout-3*time.Second))
		assert.Equal(t, told, drained())
		require.NoError(t, r.sim.Run(3*time.Second))
		assert.True(t, drained())
	}
}

func TestAnExpectedTokenLetsOneClientInOfManyThatComeAtOnce(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	var refused []error
	r.home.OnJoinFailed(func(_ *tickwire.Applicant, reason error) { refused = append(refused, reason) })
	for _, token := range []string{"shared", "seat"} {
		r.home.Expect([]byte(token), time.Minute)
	}
	r.home.StartDrain()
	for range 3 {
		r.dial(tickwire.ClientConfig{Link: lag100, Token: []byte("shared")})
	}
	seated := r.dial(tickwire.ClientConfig{Link: lag100, Token: []byte("shared"), Net: netchan.ClientConfig{UserInfo: map[string]string{"_seat": "seat"}}})
	r.run(2 * time.Second)
	assert.NotNil(t, seated.Session(), "it is expected by its seat, whoever else has its token")
	assert.Len(t, r.Clients(), 2)
	require.Len(t, refused, 2)
	assert.ErrorIs(t, refused[0], netchan.ErrDraining)
}

func TestTheWaitForAClientEndsThoughAdmitErasesItsToken(t *testing.T) {
	r := newRealm(t, simtest.Config{Server: tickwire.ServerConfig{Admit: func(_ context.Context, a *tickwire.Applicant) error {
		clear(a.Token)
		return nil
	}}})
	r.home.Expect([]byte("secret"), time.Hour)
	drained := isClosed(r.home.StartDrain())
	c := r.dial(tickwire.ClientConfig{Token: []byte("secret")})
	r.await(func() bool {
		time.Sleep(time.Millisecond) // Admit runs in real time
		return c.Session() != nil || c.Err() != nil
	})
	require.NoError(t, c.Err())
	require.NoError(t, c.Close())
	r.run(time.Second)
	assert.True(t, drained())
}

func TestAHitchOfADrainingServerIsNoSilenceOfItsClients(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	c := r.dial(tickwire.ClientConfig{Link: lag100})
	r.await(func() bool { return len(r.home.Transport().Peers()) == 1 })
	r.home.StartDrain()
	r.home.Freeze(4 * time.Second)
	r.run(5 * time.Second)
	require.NoError(t, c.Err())
	assert.NotNil(t, c.Session())
}

func TestADrainKnowsATravellerWithNoReturnTokenByItsSeat(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.Freeze(time.Hour)
	drained := isClosed(r.home.StartDrain())
	trip := r.trip()
	trip.ReturnToken, trip.ReturnSeat = nil, "kept"
	require.NoError(t, r.client.Session().StartTrip(trip))
	require.NoError(t, r.sim.Run(5*time.Second))
	assert.False(t, drained())
	assert.Equal(t, []string{"first", ""}, r.tokens)
}

func TestADrainWaitsForATripWithTheDefaultTimeout(t *testing.T) {
	r := newTripRig(t, tickwire.ClientConfig{})
	r.target.Freeze(time.Hour)
	r.home.StartDrain()
	trip := r.trip()
	trip.Timeout = 0
	require.NoError(t, r.client.Session().StartTrip(trip))
	require.NoError(t, r.sim.Run(5*time.Second))
	assert.Equal(t, []string{"first", "back"}, r.tokens)
}

func TestARefusalForADrainSaysSoOnce(t *testing.T) {
	for _, classic := range []bool{false, true} {
		r := newRealm(t, simtest.Config{})
		r.enter()
		r.home.StartDrain()
		err := r.awaitEnd(r.dial(tickwire.ClientConfig{Net: netchan.ClientConfig{Classic: classic}}))
		assert.EqualError(t, err, netchan.ErrDraining.Error())
	}
}

func TestAFullListOfExpectedClientsStillLetsAWaitBeChanged(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	for n := range 1 << 16 {
		r.home.Expect([]byte(strconv.Itoa(n)), time.Second)
	}
	r.home.Expect([]byte("0"), 5*time.Second)
	r.home.Expect([]byte("one too many"), time.Minute)
	assert.InDelta(t, 5.5, r.await(isClosed(r.home.StartDrain())).Seconds(), 1)
}
