package tickwire_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
)

// arena is a server whose players are spawned 100 units apart.
type arena struct {
	*simtest.Sim
	t     *testing.T
	srv   *tickwire.Server
	world *ecs.World
}

func newArena(t *testing.T, cfg tickwire.ServerConfig) arena {
	t.Helper()
	sim, err := simtest.New(simtest.Config{Server: cfg}, testgame.Register)
	require.NoError(t, err)
	a := arena{sim, t, sim.Server(), sim.Server().World()}
	a.srv.OnJoin(func(s *tickwire.Session) { s.Attach(a.spawnAt(100 * float64(s.ID()))) })
	return a
}

func (a arena) spawnAt(x float64) ecs.Entity {
	e := a.world.Spawn()
	ecs.StoreOf[ecs.Transform](a.world).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x}})
	return e
}

func (a arena) dial(cfg tickwire.ClientConfig) *simtest.Client {
	a.t.Helper()
	c, err := a.Join(cfg)
	require.NoError(a.t, err)
	return c
}

// enter joins a client, and waits until it has its entity.
func (a arena) enter(cfg tickwire.ClientConfig) *simtest.Client {
	a.t.Helper()
	c := a.dial(cfg)
	a.await(func() bool { return !c.Entity().IsZero() })
	return c
}

func (a arena) await(done func() bool) {
	a.t.Helper()
	require.NoError(a.t, a.Await(done))
}

func (a arena) awaitEnd(c *simtest.Client) error {
	a.t.Helper()
	a.await(func() bool { return c.Err() != nil })
	return c.Err()
}

func (a arena) run(d time.Duration) {
	a.t.Helper()
	require.NoError(a.t, a.Run(d))
}

var badLink = link.Conditions{Lag: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 20, Reorder: 5, Duplicate: 5}

func TestSessionLifeCycle(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	type score struct{ points int }
	var reasons []error
	a.srv.OnLeave(func(s *tickwire.Session, reason error) {
		assert.Equal(t, int(s.ID()), tickwire.Data[score](s).points)
		assert.True(t, a.world.Delete(s.Entity()))
		reasons = append(reasons, reason)
	})
	var clients []*simtest.Client
	for range 4 {
		c := a.enter(tickwire.ClientConfig{Net: netchan.ClientConfig{Name: "twin"}})
		tickwire.Data[score](c.Session()).points = int(c.ID())
		assert.True(t, c.Replica().Owns(c.Entity()))
		assert.Equal(t, c.Session().Entity(), c.Replica().Remote(c.Entity()))
		clients = append(clients, c)
	}
	assert.NotEqual(t, clients[0].Session().Name(), clients[1].Session().Name())
	assert.Len(t, slices.Collect(a.srv.Sessions()), 4)

	clients[0].Session().Kick("no running")
	assert.ErrorContains(t, a.awaitEnd(clients[0]), "no running")
	require.NoError(t, clients[1].Close())
	a.run(time.Second)
	require.NoError(t, clients[2].Link.Set(link.Conditions{Partition: true}))
	assert.ErrorIs(t, a.awaitEnd(clients[2]), netchan.ErrTimeout)
	a.run(time.Second)
	require.NoError(t, a.srv.Close("closing time"))
	assert.ErrorContains(t, clients[3].Tick(a.Now()), "closing time")

	require.Len(t, reasons, 4)
	for i, want := range []error{netchan.ErrClosed, netchan.ErrGoodbye, netchan.ErrTimeout, netchan.ErrClosed} {
		assert.ErrorIs(t, reasons[i], want)
	}
	assert.ErrorIs(t, a.srv.Tick(a.Now()), tickwire.ErrClosed)
}

func TestAdmissionDoesNotBlockTheTick(t *testing.T) {
	type account struct{ name string }
	release := make(chan struct{})
	a := newArena(t, tickwire.ServerConfig{
		Logger: slog.New(slog.DiscardHandler),
		Net:    netchan.ServerConfig{AdmitTimeout: time.Hour},
		Admit: func(_ context.Context, applicant *tickwire.Applicant) error {
			<-release
			name, ok := strings.CutPrefix(string(applicant.Token), "valid:")
			if name == "panic" {
				panic("a bug in the game")
			}
			if !ok {
				return errors.New("that token has expired")
			}
			tickwire.Data[account](applicant).name = name
			return nil
		},
	})
	good, bad, buggy := a.dial(tickwire.ClientConfig{Token: []byte("valid:captain")}), a.dial(tickwire.ClientConfig{}), a.dial(tickwire.ClientConfig{Token: []byte("panic")})
	a.run(2 * time.Second)
	assert.False(t, good.Connected())

	close(release)
	a.await(func() bool {
		time.Sleep(time.Millisecond) // the hooks run in real time
		return good.Session() != nil && bad.Err() != nil && buggy.Err() != nil
	})
	assert.Equal(t, "captain", tickwire.Data[account](good.Session()).name)
	assert.ErrorIs(t, bad.Err(), netchan.ErrRejected)
	assert.ErrorContains(t, bad.Err(), "that token has expired")
	assert.ErrorContains(t, buggy.Err(), "could not check")
}

func TestDataOfNoSessionPanicsWithASentence(t *testing.T) {
	defer func() { assert.Contains(t, recover(), "Data was given a nil session") }()
	tickwire.Data[int]((*tickwire.Session)(nil))
}

func TestAClientIsConnectedBeforeItHasASession(t *testing.T) {
	sim, err := simtest.New(simtest.Config{}, testgame.Register)
	require.NoError(t, err)
	var order []string
	sim.Server().OnJoin(func(*tickwire.Session) { order = append(order, "join") })
	events.Receive(sim.Server().Bus(), func(events.SessionID, *testgame.Say) { order = append(order, "event") })
	c, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 200 * time.Millisecond}})
	require.NoError(t, err)
	require.NoError(t, sim.Await(c.Connected))
	assert.Nil(t, c.Session())

	require.NoError(t, events.SendToServer(c.Bus(), testgame.Say{}))
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, []string{"join", "event"}, order)
}

func TestMismatchedBuildIsRefusedWithAReason(t *testing.T) {
	builds := 0
	sim, err := simtest.New(simtest.Config{}, func(r *replication.Registry) {
		builds++
		if builds == 1 {
			testgame.Register(r)
		}
	})
	require.NoError(t, err)
	c, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Run(time.Second))
	assert.ErrorIs(t, c.Err(), netchan.ErrRejected)
	assert.ErrorContains(t, c.Err(), "build does not match")
}

func TestRoundRestartDisconnectsNobody(t *testing.T) {
	for _, classic := range []bool{false, true} {
		a := newArena(t, tickwire.ServerConfig{})
		c := a.enter(tickwire.ClientConfig{Link: badLink, Net: netchan.ClientConfig{Classic: classic}})
		for round := range 3 {
			for e := range a.world.Entities() {
				a.world.Delete(e)
			}
			space := a.world.Spawn()
			ecs.StoreOf[ecs.Map](a.world).Set(space, ecs.Map{})
			for range 200 + round {
				e := a.spawnAt(1)
				require.NoError(t, a.world.SetParent(e, space))
				c.Session().Attach(e)
			}
			require.NoError(t, a.Converge())
			assert.Equal(t, 201+round, c.World().Len())
			a.await(func() bool { return c.Replica().Remote(c.Entity()) == c.Session().Entity() })
		}
	}
}

func TestSessionOutOfTheGameGetsNothingAndSendsOnlyEarlyEvents(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	ecs.StoreOf[testgame.Body](a.world).Set(a.world.Spawn(), testgame.Body{Name: "scoreboard"})
	a.srv.OnJoin(func(s *tickwire.Session) { s.SetPlaying(false) })
	events.AllowEarly[testgame.Ping](a.srv.Bus())
	pings, says := record[testgame.Ping](a.srv.Bus()), record[testgame.Say](a.srv.Bus())
	c := a.dial(tickwire.ClientConfig{})
	notices := record[testgame.Notice](c.Bus())
	a.run(time.Second)

	require.NoError(t, events.SendToServer(c.Bus(), testgame.Ping{}))
	require.NoError(t, events.SendToServer(c.Bus(), testgame.Say{}))
	require.NoError(t, events.Send(a.srv.Bus(), events.Everyone(), testgame.Notice{}))
	a.run(time.Second)
	assert.Equal(t, []int{1, 0, 0, 0}, []int{len(*pings), len(*says), len(*notices), c.World().Len()})
	assert.EqualValues(t, 1, a.srv.Stats().DroppedEvents)

	for _, playing := range []bool{true, false} {
		c.Session().SetPlaying(playing)
		require.NoError(t, a.Converge())
		assert.Equal(t, playing, c.World().Len() == 2)
	}
	assert.Zero(t, c.World().Len())
}

func TestClientsRatesAreHonouredOnTheWire(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enter(tickwire.ClientConfig{Net: netchan.ClientConfig{Rate: 5000, UpdateRate: 10}})
	transforms := ecs.StoreOf[ecs.Transform](a.world)
	for range 300 {
		a.spawnAt(100)
	}
	require.NoError(t, a.world.AddSystem(ecs.System{Name: "spin", Run: func(*ecs.World) {
		for e := range transforms.All() {
			transforms.Mut(e).Angle += 0.1
		}
		// Events come out of the same allowance.
		assert.NoError(t, events.Send(a.srv.Bus(), events.Everyone(), testgame.Ping{}))
	}}))
	a.run(time.Second)
	before, states := c.Transport().Stats(), c.Session().Peer().Stats().Packets
	a.run(20 * time.Second)
	after := c.Transport().Stats()
	sent := after.BytesReceived - before.BytesReceived + (after.PacketsReceived-before.PacketsReceived)*netchan.UDPOverhead
	assert.Positive(t, after.ServerChoked)
	assert.InEpsilon(t, 20*4900, sent, 0.025)
	assert.InDelta(t, 200, c.Session().Peer().Stats().Packets-states, 2)
}

func TestClientSilentForTwentySecondsCatchesUpWithoutAResync(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enter(tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond}})
	require.NoError(t, c.Link.Set(link.Conditions{Partition: true}))
	for range 20 {
		a.spawnAt(100)
		a.run(time.Second)
	}
	require.NoError(t, c.Link.Set(badLink))
	require.NoError(t, a.Converge())
	assert.Equal(t, 21, c.World().Len())
	assert.Zero(t, c.Session().Peer().Stats().Resyncs)
}

func TestAttachingAgainTakesAnEntityBack(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	var greeted error
	a.srv.OnJoin(func(s *tickwire.Session) {
		greeted = events.Send(a.srv.Bus(), events.Seeing(s.Entity()), testgame.Notice{})
	})
	owner := a.dial(tickwire.ClientConfig{})
	greetings := record[testgame.Notice](owner.Bus())
	borrower := a.enter(tickwire.ClientConfig{})
	body := owner.Session().Entity()
	borrower.Session().Attach(body)
	owner.Session().Attach(body)
	require.NoError(t, a.Converge())
	assert.True(t, owner.Replica().Owns(owner.Entity()))
	require.NoError(t, greeted)
	assert.Len(t, *greetings, 1)
}

func TestAWorldLeadsToItsServerOrItsClient(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enter(tickwire.ClientConfig{})
	assert.Same(t, a.srv, tickwire.ServerOf(a.world))
	assert.Same(t, c.Client, tickwire.ClientOf(c.World()))
	assert.Nil(t, tickwire.ClientOf(a.world))
	assert.Nil(t, tickwire.ServerOf(c.World()))
}

func TestASessionHasARangeForEachAxis(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{ViewRange: 40, ViewRange3: ecs.Vec3{Z: 2}})
	c := a.enter(tickwire.ClientConfig{})
	holds := func(offset ecs.Vec3) bool {
		e := a.world.Spawn()
		ecs.StoreOf[ecs.Transform3](a.world).Set(e, ecs.Transform3{Pos: a.world.WorldTransform3(c.Session().Entity()).Pos.Add(offset)})
		require.NoError(t, a.Converge())
		return c.World().Alive(c.Replica().Local(e))
	}
	assert.True(t, holds(ecs.Vec3{X: 40, Y: -40, Z: 2}))
	assert.False(t, holds(ecs.Vec3{Z: 12}))
}
