package tickwire_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

func logReasons(c *simtest.Client) *[]error {
	var reasons []error
	c.OnDisconnect(func(reason error) { reasons = append(reasons, reason) })
	return &reasons
}

// watchPassages checks that Entered and Left alternate, and that no handle enters twice. It returns what is in view.
func watchPassages(t *testing.T, c *simtest.Client) map[ecs.Entity]bool {
	inView, ever := map[ecs.Entity]bool{}, map[ecs.Entity]bool{}
	events.Subscribe(c.Bus(), func(e *replication.Entered) {
		assert.False(t, ever[e.Entity], "%v entered twice", e.Entity)
		inView[e.Entity], ever[e.Entity] = true, true
	})
	events.Subscribe(c.Bus(), func(e *replication.Left) {
		assert.True(t, inView[e.Entity] && c.World().Alive(e.Entity), "%v left without being here", e.Entity)
		delete(inView, e.Entity)
	})
	return inView
}

func TestRedirectLeavesNothingOfTheOldServer(t *testing.T) {
	for _, frameRate := range []int{0, 144} {
		t.Run(fmt.Sprint(frameRate, " frames a second"), func(t *testing.T) {
			r := newRealm(t, simtest.Config{})
			r.run(time.Minute) // so that the client's ticks go backwards
			other := r.addServer(tickwire.ServerConfig{TickRate: 60})
			// Both servers give the same index and the same prototype id to different things.
			for name, w := range map[string]*ecs.World{"old": r.home.World(), "new": other.World()} {
				kind := ecs.NewPrototype(name)
				ecs.Provide(kind, testgame.Body{Name: name})
				thing, far := w.SpawnFrom(kind), w.Spawn()
				ecs.StoreOf[ecs.Transform](w).Set(thing, ecs.Transform{})
				ecs.StoreOf[ecs.Transform](w).Set(far, ecs.Transform{Pos: ecs.Vec2{X: map[string]float64{"old": 500, "new": 1}[name]}})
				ecs.StoreOf[testgame.Links](w).Set(thing, testgame.Links{Target: far})
			}
			c := r.dial(tickwire.ClientConfig{Link: badLink})
			w, inView, reasons := c.World(), watchPassages(t, c), logReasons(c)
			view, own, completions := predict.NewInterpolator(w, predict.InterpolatorConfig{}), w.Spawn(), 0
			events.Subscribe(c.Bus(), func(*replication.ViewComplete) { completions++ })
			require.NoError(t, c.RunFrames(frameRate, func(now time.Time) { view.Transform(c.Entity(), now) }))
			r.awaitArrival(c, r.home)
			r.converge()
			require.NoError(t, c.Link.Set(lag100))
			var thing, unseen ecs.Entity
			for e, links := range ecs.StoreOf[testgame.Links](w).All() {
				thing, unseen = e, links.Target
			}

			// The client has shots, a deletion and commands that the old server never hears of.
			r.walk(c, testwalk.Walk{Way: east.Way, Fire: true, At: thing})
			r.run(time.Second)
			c.Block(simtest.ToServer)
			require.NoError(t, predict.Issue(w, testwalk.Order{N: 1, Target: thing}))
			r.run(100 * time.Millisecond)
			require.False(t, w.Alive(thing))
			oldHandles := slices.AppendSeq([]ecs.Entity{thing, unseen}, w.Entities())
			r.redirect(c, other)
			r.await(func() bool { return len(*reasons) > 0 })
			c.Block(0)
			assert.Equal(t, []ecs.Entity{own}, slices.Collect(w.Entities()))
			assert.Empty(t, inView)
			assert.False(t, c.Connected())
			assert.Zero(t, c.ID())
			assert.Zero(t, c.Replica().Tick())

			var heard testwalk.Walk
			require.NoError(t, other.World().AddSystem(ecs.System{Name: "listen", Run: func(w *ecs.World) {
				for _, in := range predict.Inputs[testwalk.Walk](w) {
					heard = *in
				}
				for range predict.Commands[testwalk.Order](w) {
					t.Error("a command for the old server reached the new one")
				}
			}}))
			r.awaitArrival(c, other)
			r.run(2 * time.Second)
			assert.Equal(t, testwalk.Walk{Way: east.Way, Fire: true}, heard, "the held keys stay down, and name no entity")
			assert.InDelta(t, float64(other.World().Tick()), view.Tick(r.Now()), 15)
			assert.InDelta(t, w.WorldTransform(c.Entity()).Pos.X, view.Transform(c.Entity(), r.Now()).Pos.X, 3*east.Way.X)
			r.requireSmoothPlay(c)

			// Only the new server's reports can undo a change that it did not make.
			var once sync.Once
			require.NoError(t, w.AddSystem(ecs.System{Name: "mispredict", Run: func(w *ecs.World) {
				for e := range ecs.StoreOf[testgame.Body](w).All() {
					once.Do(func() { ecs.StoreOf[testgame.Body](w).Mut(e).Health++ })
				}
			}}))
			r.run(time.Second)
			for _, body := range ecs.StoreOf[testgame.Body](w).All() {
				assert.Zero(t, body.Health)
			}

			assert.Equal(t, 60, c.TickRate())
			assert.Equal(t, 2, completions)
			assert.Equal(t, []ecs.Entity{own}, slices.DeleteFunc(oldHandles, func(e ecs.Entity) bool { return !w.Alive(e) }))
			for e, body := range ecs.StoreOf[testgame.Body](w).All() {
				assert.Equal(t, "new", body.Name)
				assert.Equal(t, "new", w.PrototypeOf(e).Name())
			}
			require.Len(t, *reasons, 1)
			assert.ErrorIs(t, (*reasons)[0], tickwire.ErrRedirected)
		})
	}
}

func TestRedirectComesAfterEarlierEventsAndEndsRequests(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	other, c := r.addServer(tickwire.ServerConfig{}), r.enter()
	require.NoError(t, c.Link.Set(badLink))
	var log []string
	events.Receive(c.Bus(), func(_ events.SessionID, chat *testshop.Chat) { log = append(log, fmt.Sprint(chat.N)) })
	c.OnRedirect(func(to *tickwire.Destination) error { log = append(log, "to "+to.Addr); return nil })
	c.OnDisconnect(func(error) { log = append(log, "disconnected") })
	c.OnConnect(func() { log = append(log, "connected") })
	var left error
	r.home.OnLeave(func(_ *tickwire.Session, reason error) { left = reason })
	events.AnswerLater(r.home.Bus(), func(events.SessionID, *testshop.Echo, func(testshop.Echo, error)) {
		for n := range 3 {
			require.NoError(t, events.Send(r.home.Bus(), events.Everyone(), testshop.Chat{N: n}))
		}
		r.redirect(c, other)
	})
	events.Ask(c.Bus(), testshop.Echo{}, func(_ *testshop.Echo, err error) {
		assert.ErrorIs(t, err, tickwire.ErrRedirected)
		log = append(log, "no reply")
	})

	r.awaitArrival(c, other)
	assert.Equal(t, []string{"0", "1", "2", "to " + other.Addr().String(), "no reply", "disconnected", "connected"}, log)
	assert.ErrorIs(t, left, tickwire.ErrRedirected)
}

func TestRedirectGetsPastABacklogThatNoGoodbyeCouldDeliver(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	other, c := r.addServer(tickwire.ServerConfig{}), r.enter()
	for _, size := range []int{10000, 100, 0} {
		for events.Send(r.home.Bus(), events.Everyone(), testgame.Notice{Text: strings.Repeat("x", size)}) == nil {
			require.NoError(t, c.Err())
		}
	}
	r.redirect(c, other)
	assert.Less(t, r.await(func() bool { return c.Server() == other }), 6*time.Second)
	r.awaitArrival(c, other)
}

func TestRedirectComesAfterEarlierFiles(t *testing.T) {
	// The first is wholly in flight when the redirect is made.
	for _, size := range []int{2000, 100_000} {
		r := newRealm(t, simtest.Config{})
		other, c := r.addServer(tickwire.ServerConfig{}), r.enter()
		var sizes []int
		c.OnRaw(func(file netchan.Event) { sizes = append(sizes, len(file.Data)) })
		c.Block(simtest.ToClient)
		require.NoError(t, c.Session().Conn().SendFile("save", make([]byte, size)))
		r.run(60 * time.Millisecond)
		c.Block(0)
		r.redirect(c, other)
		r.awaitArrival(c, other)
		assert.Equal(t, []int{size}, sizes)
	}
}

func TestAGoodbyeSendsEventsAheadOfAFileThatItCannotFinish(t *testing.T) {
	const count = 35 // 3.5 s of the default rate
	r := newRealm(t, simtest.Config{})
	c := r.enter()
	notices := record[testgame.Notice](c.Bus())
	require.NoError(t, c.Session().Conn().SendFile("map", make([]byte, 5<<20)))
	for range count {
		require.NoError(t, events.Send(r.home.Bus(), c.ID(), testgame.Notice{Text: strings.Repeat("x", 10_000)}))
	}
	c.Session().Kick("out")
	require.ErrorIs(t, r.awaitEnd(c), netchan.ErrKicked)
	assert.Equal(t, count, len(*notices))
}

func TestGameMayChangeOrRefuseARedirect(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	named, preferred := r.addServer(tickwire.ServerConfig{}), r.addServer(tickwire.ServerConfig{})

	changer := r.enter()
	changer.OnRedirect(func(to *tickwire.Destination) error {
		to.Addr, to.Key = preferred.Addr().String(), keyOf(preferred)
		return nil
	})
	r.redirect(changer, named)
	r.awaitArrival(changer, preferred)

	refuser, errUnknown := r.enter(), errors.New("that is not one of ours")
	refuser.OnRedirect(func(*tickwire.Destination) error { return errUnknown })
	r.redirect(refuser, named)
	assert.ErrorIs(t, r.awaitEnd(refuser), errUnknown)
	assert.ErrorIs(t, refuser.Err(), tickwire.ErrRedirected)
	assert.True(t, refuser.World().Alive(refuser.Entity()), "its world stays as it was")

	deceived := r.enter()
	require.NoError(t, deceived.Session().Redirect(named.Addr().String(), keyOf(preferred), nil))
	assert.ErrorIs(t, r.awaitEnd(deceived), netchan.ErrKeyMismatch)
	assert.Zero(t, named.Stats().Joins)
}

func TestRedirectLoopEnds(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	r.home.OnJoin(func(s *tickwire.Session) { require.NoError(t, s.Redirect(r.home.Addr().String(), keyOf(r.home), nil)) })
	c := r.dial(tickwire.ClientConfig{})
	assert.ErrorContains(t, r.awaitEnd(c), "redirects in a row")
	assert.EqualValues(t, tickwire.MaxRedirects+1, r.home.Stats().Joins)
}

func TestBadDestinationChangesNothing(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	c := r.enter()
	for want, to := range map[string]tickwire.Destination{
		"the port":    {Addr: "127.0.0.1:65536"},
		"from 1":      {Addr: "127.0.0.1:0"},
		"a host name": {Addr: "\x1b[2J:1"},
		"and a port":  {Addr: strings.Repeat("a", 300)},
		"Token is":    {Addr: "127.0.0.1:1", Token: make([]byte, tickwire.MaxToken+1)},
	} {
		for _, err := range []error{c.Connect(to), c.Session().Redirect(to.Addr, to.Key, to.Token)} {
			assert.ErrorContains(t, err, want)
			assert.ErrorIs(t, err, netchan.ErrInvalid)
		}
	}
	assert.ErrorContains(t, c.Session().Redirect("", netchan.PublicKey{}, nil), "needs an address")
	r.requireSmoothPlay(c)

	classic := r.dial(tickwire.ClientConfig{Net: netchan.ClientConfig{Classic: true}})
	r.awaitArrival(classic, r.home)
	assert.ErrorContains(t, classic.Session().Redirect("127.0.0.1:1", netchan.PublicKey{}, nil), "classic")

	session := c.Session()
	session.Kick("enough")
	assert.ErrorIs(t, session.Redirect("127.0.0.1:1", netchan.PublicKey{}, nil), netchan.ErrNotConnected)
}

func TestClientReconnectsToARestartedServer(t *testing.T) {
	key, err := netchan.NewKey(nil)
	require.NoError(t, err)
	r := newRealm(t, simtest.Config{Server: tickwire.ServerConfig{Net: netchan.ServerConfig{Key: key}}})
	c := r.enter()
	reasons := logReasons(c)
	c.OnDisconnect(func(error) { require.NoError(t, c.Reconnect()) })

	require.NoError(t, r.home.Restart())
	r.setUp(r.home)
	noticed := r.await(func() bool { return len(*reasons) > 0 })
	rejoined := r.await(func() bool { return !c.Entity().IsZero() })
	t.Logf("it noticed after %v, and had a walker %v later", noticed, rejoined)
	assert.Less(t, noticed, time.Second)
	assert.Less(t, rejoined, 600*time.Millisecond)
	assert.ErrorIs(t, (*reasons)[0], netchan.ErrReset)
	r.run(time.Second)
	r.requireSmoothPlay(c)
}

func TestClientThatHasEndedOrClosedConnectsAgain(t *testing.T) {
	for _, classic := range []bool{false, true} {
		r := newRealm(t, simtest.Config{})
		c := r.dial(tickwire.ClientConfig{Link: lag100, Net: netchan.ClientConfig{Classic: classic}})
		reasons, inView := logReasons(c), watchPassages(t, c)
		for _, end := range []func(){func() { c.Session().Kick("out") }, func() { require.NoError(t, c.Close()) }} {
			r.awaitArrival(c, r.home)
			end()
			require.Error(t, r.awaitEnd(c))
			require.ErrorIs(t, c.Do(t.Context(), func() {}), tickwire.ErrClosed)
			assert.Len(t, inView, 1, "the world stays as it was")
			r.run(time.Minute)
			require.NoError(t, c.Reconnect())
			assert.Empty(t, inView)
		}
		r.awaitArrival(c, r.home)
		r.run(time.Second)
		r.requireSmoothPlay(c)
		require.Len(t, *reasons, 2)
		assert.ErrorIs(t, (*reasons)[0], netchan.ErrGoodbye)
		assert.ErrorIs(t, (*reasons)[1], netchan.ErrClosed)
	}
}

func TestALoopMayReconnectWheneverItIsNotConnected(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	c := r.enter()
	reasons := logReasons(c)
	c.Session().Kick("out")
	require.Error(t, r.awaitEnd(c))
	r.await(func() bool {
		if !c.Connected() {
			require.NoError(t, c.Reconnect())
		}
		return c.Connected()
	})
	assert.Len(t, *reasons, 1, "no attempt was given up")
}

func TestCloseWinsOverAHookThatReconnects(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	c := r.enter()
	var result error
	c.OnDisconnect(func(error) { result = c.Reconnect() })
	require.NoError(t, c.Close())
	assert.ErrorIs(t, result, tickwire.ErrClosed)
	assert.ErrorIs(t, r.awaitEnd(c), tickwire.ErrClosed)
}

func TestReconnectsBackOff(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	r.home.StartDrain()
	c := r.dial(tickwire.ClientConfig{})
	var times []time.Time
	c.OnDisconnect(func(reason error) {
		assert.ErrorIs(t, reason, netchan.ErrDraining)
		times = append(times, r.Now())
		require.NoError(t, c.Reconnect())
	})
	r.await(func() bool { return len(times) == 10 })
	const handshake = 200 * time.Millisecond
	for n := range 9 {
		longest := min(250*time.Millisecond<<n, 4*time.Second)
		assert.WithinRange(t, times[n+1], times[n].Add(longest/2), times[n].Add(longest+handshake))
	}

	other := r.addServer(tickwire.ServerConfig{})
	require.NoError(t, c.Connect(tickwire.Destination{Addr: other.Addr().String()}))
	assert.Less(t, r.await(c.Connected), handshake, "another server need not wait")
}

func TestConnectDeliversToTheOldServerAndKeepsItsSecrets(t *testing.T) {
	r := newRealm(t, simtest.Config{Server: tickwire.ServerConfig{Net: netchan.ServerConfig{Password: "sesame"}}})
	samePassword := r.addServer(tickwire.ServerConfig{Net: netchan.ServerConfig{Password: "sesame"}})
	c := r.dial(tickwire.ClientConfig{Link: badLink, Net: netchan.ClientConfig{Password: "sesame"}})
	r.awaitArrival(c, r.home)
	r.redirect(c, samePassword)
	r.awaitArrival(c, samePassword)

	chats := record[testshop.Chat](samePassword.Bus())
	for n := range 20 {
		require.NoError(t, events.SendToServer(c.Bus(), testshop.Chat{N: n}))
	}
	require.NoError(t, c.Connect(tickwire.Destination{Addr: r.home.Addr().String()}))
	assert.ErrorIs(t, events.SendToServer(c.Bus(), testshop.Chat{}), netchan.ErrNotConnected)
	assert.ErrorIs(t, r.awaitEnd(c), netchan.ErrBadPassword)
	assert.Len(t, *chats, 20)
}

func TestRecordingHoldsOneConnection(t *testing.T) {
	r := newRealm(t, simtest.Config{})
	r.run(10 * time.Second)
	other, c := r.addServer(tickwire.ServerConfig{}), r.enter()
	var files [2]bytes.Buffer
	first, err := c.Record(&files[0])
	require.NoError(t, err)
	var second *tickwire.Recording
	c.OnDisconnect(func(error) {
		second, err = c.Record(&files[1])
		require.NoError(t, err)
	})
	r.run(time.Second)
	r.redirect(c, other)
	r.awaitArrival(c, other)
	r.run(time.Second)

	for n, recording := range []*tickwire.Recording{first, second} {
		require.NoError(t, recording.Close(context.Background()))
		player, err := replay.Open(bytes.NewReader(files[n].Bytes()), testgame.Register, testshop.Register, testwalk.Register)
		require.NoError(t, err)
		assert.True(t, player.Info().Complete)
		assert.InDelta(t, time.Second, player.Info().Duration(), float64(200*time.Millisecond))
		require.NoError(t, player.Seek(player.Info().Last))
		assert.True(t, player.World().Alive(player.Entity()))
	}
}

func TestReconnectingLeaksNothing(t *testing.T) {
	r := newRealm(t, simtest.Config{NoAudit: true})
	w := r.home.World()
	for n := range 50 {
		thing := w.SpawnFrom(ecs.NewPrototype(fmt.Sprint("kind ", n)))
		ecs.StoreOf[ecs.Transform](w).Set(thing, ecs.Transform{})
		ecs.StoreOf[testgame.Links](w).Set(thing, testgame.Links{Target: w.Spawn()})
	}
	c := r.dial(tickwire.ClientConfig{})
	view := predict.NewInterpolator(c.World(), predict.InterpolatorConfig{})
	r.walk(c, testwalk.Walk{Fire: true})
	reconnect := func(times int) {
		for range times {
			require.NoError(t, c.Reconnect())
			r.awaitArrival(c, r.home)
			r.run(200 * time.Millisecond)
			view.Transform(c.Entity(), r.Now())
		}
	}
	reconnect(100)
	heap := liveHeap()
	reconnect(200)
	assert.Less(t, liveHeap()-heap, 128<<10)
	assert.Less(t, c.World().Spawn().Index(), uint32(200), "no handle stays reserved")
}
