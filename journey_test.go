package tickwire_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

var seeds = flag.Int("seeds", testsize.Choose(2, 6), "how many seeds TestJourneys plays")

// TestJourneys plays three clients on two servers through loss, reordering, partitions, changes of address, broken sockets,
// freezes, redirects, kicks and reconnects. Replay a failure with -run 'TestJourneys/seed=N$' -seeds M.
//
// The model is a few counters for each connection. What each end sends is numbered, and must come in that order with no gap:
// all of it if the connection lasts, and a first part if the test ends it. No other session may end.
func TestJourneys(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			j := newJourney(t, uint64(seed))
			j.play()
			j.settle()
		})
	}
}

// A stream is the model of the messages of one kind that go one way on one connection.
type stream struct{ sent, delivered int }

// A way is the model of all that goes one way on one connection.
type way struct {
	// messages are events and requests, which share one order.
	messages stream
	// unanswered has the numbers of the requests whose askers have yet to hear, oldest first.
	unanswered []int
}

// A visit is the model of one connection.
type visit struct {
	up, down way
	commands stream
	// doomed is set once the test has ended it, or if it ended before it had a session.
	doomed, joined bool
}

type visitKey struct {
	server netchan.PublicKey
	id     events.SessionID
}

// A traveller is a client, with what the test has done to it.
type traveller struct {
	*simtest.Client
	visit  *visit // nil between two
	walker ecs.Entity
	// troubledUntil is when its partition or freeze ends.
	troubledUntil time.Time
}

type journey struct {
	realm
	travellers []*traveller
	visits     map[visitKey]*visit
	// Things change often, and statues so seldom that no later change makes up for one that a client missed.
	things, statues map[*simtest.Server][]ecs.Entity
	// restlessness is the chance in each step that something befalls a client.
	restlessness float64
}

const (
	journeyLength = 90 * time.Second
	// journeyWindow outlasts a journey, so that no silence ends a session.
	journeyWindow = 5 * time.Minute
	maxThings     = 30
	statues       = 40
)

func newJourney(t *testing.T, seed uint64) *journey {
	cfg := tickwire.ServerConfig{ResumeWindow: journeyWindow, Net: netchan.ServerConfig{JoinTimeout: journeyWindow}}
	j := &journey{realm: newRealm(t, simtest.Config{Seed: seed, Server: cfg}), visits: map[visitKey]*visit{}}
	j.things, j.statues = map[*simtest.Server][]ecs.Entity{}, map[*simtest.Server][]ecs.Entity{}
	cfg.TickRate = oneOf(j, 20, 30, 60)
	j.addServer(cfg)
	j.restlessness = oneOf(j, 0.003, 0.006, 0.012)
	for _, s := range j.Servers() {
		j.watchServer(s)
		for range statues {
			statue := s.World().Spawn()
			ecs.StoreOf[ecs.Transform](s.World()).Set(statue, ecs.Transform{})
			j.statues[s] = append(j.statues[s], statue)
		}
	}
	for range 3 {
		c := &traveller{Client: j.dial(tickwire.ClientConfig{Link: j.anyLink()})}
		j.watchClient(c)
		j.travellers = append(j.travellers, c)
	}
	return j
}

func oneOf[T any](j *journey, choices ...T) T { return choices[j.Rand().IntN(len(choices))] }

func (j *journey) chance(p float64) bool { return j.Rand().Float64() < p }

func (j *journey) anyLink() link.Conditions {
	return link.Conditions{
		Lag: oneOf[time.Duration](j, 0, 50, 150, 400) * time.Millisecond, Jitter: oneOf[time.Duration](j, 0, 10, 60) * time.Millisecond,
		Loss: oneOf(j, 0, 2, 10, 30.0), Burst: oneOf(j, 0, 4.0), Reorder: oneOf(j, 0, 10.0), Duplicate: oneOf(j, 0, 5.0),
	}
}

func (j *journey) visitOf(server netchan.PublicKey, id events.SessionID) *visit {
	key := visitKey{server, id}
	if j.visits[key] == nil {
		j.visits[key] = &visit{}
	}
	return j.visits[key]
}

// deliver checks that a message is the next of its stream.
func (j *journey) deliver(s *stream, n int) {
	require.Equal(j.t, s.delivered, n, "a message was lost, repeated or out of order")
	s.delivered++
	require.LessOrEqual(j.t, s.delivered, s.sent, "a message came from another connection")
}

// listen checks the events and requests that reach a bus.
func (j *journey) listen(bus *events.Bus, wayOf func(events.SessionID) *way) {
	events.Receive(bus, func(from events.SessionID, chat *testshop.Chat) { j.deliver(&wayOf(from).messages, chat.N) })
	events.Answer(bus, func(from events.SessionID, echo *testshop.Echo) (testshop.Echo, error) {
		j.deliver(&wayOf(from).messages, echo.N)
		return *echo, nil
	})
}

func (j *journey) watchServer(s *simtest.Server) {
	visitOf := func(id events.SessionID) *visit { return j.visitOf(keyOf(s), id) }
	j.listen(s.Bus(), func(from events.SessionID) *way { return &visitOf(from).up })
	away, byWalker := map[*tickwire.Session]bool{}, map[ecs.Entity]*visit{}
	s.OnJoin(func(session *tickwire.Session) {
		visitOf(session.ID()).joined, byWalker[session.Entity()] = true, visitOf(session.ID())
	})
	s.OnAway(func(session *tickwire.Session) {
		require.False(j.t, away[session])
		away[session] = true
	})
	s.OnResume(func(session *tickwire.Session) {
		require.True(j.t, away[session])
		delete(away, session)
	})
	s.OnLeave(func(session *tickwire.Session, reason error) {
		require.True(j.t, visitOf(session.ID()).doomed, "session %d ended: %v", session.ID(), reason)
		delete(away, session)
	})
	require.NoError(j.t, s.World().AddSystem(ecs.System{Name: "check", Run: func(w *ecs.World) {
		for walker, order := range predict.Commands[testwalk.Order](w) {
			j.deliver(&byWalker[walker].commands, order.N)
		}
		require.Len(j.t, away, s.Stats().Away)
		for session := range s.Sessions() {
			// The client may still hold one entity for each index that the world has used.
			require.LessOrEqual(j.t, session.Peer().Stats().Known, maxThings+statues+len(j.visits)*(testwalk.ShotLife+2))
		}
	}}))
}

func (j *journey) watchClient(c *traveller) {
	j.listen(c.Bus(), func(events.SessionID) *way { return &c.visit.down })
	c.OnConnect(func() {
		require.Nil(j.t, c.visit)
		require.Zero(j.t, c.Replica().Tick())
		c.visit, c.walker = j.visitOf(c.Transport().ServerKey(), c.ID()), ecs.Entity{}
	})
	c.OnDisconnect(func(reason error) {
		if v := c.visit; v != nil {
			require.True(j.t, v.doomed || !v.joined, "the connection ended: %v", reason)
			require.Empty(j.t, v.up.unanswered)
			v.doomed, c.visit = true, nil
		}
		require.NoError(j.t, c.Reconnect())
	})
	view := predict.NewInterpolator(c.World(), predict.InterpolatorConfig{})
	require.NoError(j.t, c.RunFrames(oneOf(j, 0, 0, 50), func(now time.Time) { view.Transform(c.Entity(), now) }))
}

// send sends the next event or request one way, through the functions of the end that it starts from.
func (j *journey) send(v *visit, w *way, tell func(testshop.Chat) error, ask func(testshop.Echo, func(*testshop.Echo, error))) {
	n := w.messages.sent
	w.messages.sent++
	if j.chance(0.6) {
		require.NoError(j.t, tell(testshop.Chat{N: n}))
		return
	}
	request := testshop.Echo{N: n, Text: strings.Repeat("e", oneOf(j, 0, 10, 10, 100, 2500))}
	w.unanswered = append(w.unanswered, n)
	ask(request, func(reply *testshop.Echo, err error) {
		at := slices.Index(w.unanswered, n)
		require.GreaterOrEqual(j.t, at, 0, "an asker heard twice")
		w.unanswered = slices.Delete(w.unanswered, at, at+1)
		if err != nil {
			require.ErrorIs(j.t, err, events.ErrDisconnected)
			require.True(j.t, v.doomed || !v.joined)
			return
		}
		require.Zero(j.t, at, "a reply overtook another")
		require.Equal(j.t, request, *reply)
	})
}

func (j *journey) actAsServer(s *simtest.Server) {
	for session := range s.Sessions() {
		if v := j.visitOf(keyOf(s), session.ID()); j.chance(0.1) && session.Conn().Err() == nil {
			j.send(v, &v.down, func(chat testshop.Chat) error { return events.Send(s.Bus(), session.ID(), chat) },
				func(echo testshop.Echo, done func(*testshop.Echo, error)) {
					events.AskClient(s.Bus(), session.ID(), echo, done, events.Timeout(2*journeyWindow))
				})
		}
	}
	w := s.World()
	if j.chance(0.02) {
		ecs.StoreOf[ecs.Transform](w).Mut(oneOf(j, j.statues[s]...)).Angle += 0.01
	}
	things := slices.DeleteFunc(j.things[s], func(e ecs.Entity) bool { return !w.Alive(e) })
	if len(things) == 0 || len(things) < maxThings && j.chance(0.1) {
		things = append(things, spawnThing(w, s.Addr().String()))
	}
	j.things[s] = things
	switch thing := oneOf(j, things...); j.Rand().IntN(12) {
	case 0:
		w.Delete(thing)
	case 1:
		ecs.StoreOf[testgame.Links](w).Set(thing, testgame.Links{Target: oneOf(j, things...)})
	case 2, 3:
		ecs.StoreOf[ecs.Transform](w).Mut(thing).Pos.X = oneOf(j, 0, 1, 2, 100.0)
	default:
		ecs.StoreOf[testgame.Body](w).Mut(thing).Health++
	}
}

func (j *journey) actAsClient(c *traveller) {
	v := c.visit
	if v == nil {
		return
	}
	if c.walker.IsZero() {
		c.walker = c.Entity()
	}
	require.True(j.t, v.doomed || c.walker == c.Entity(), "the walker's handle has changed")
	if j.chance(0.1) {
		j.send(v, &v.up, func(chat testshop.Chat) error { return events.SendToServer(c.Bus(), chat) },
			func(echo testshop.Echo, done func(*testshop.Echo, error)) {
				events.Ask(c.Bus(), echo, done, events.Timeout(2*journeyWindow))
			})
	}
	if j.chance(0.1) {
		order := testwalk.Order{N: v.commands.sent}
		for thing := range ecs.StoreOf[testgame.Body](c.World()).All() {
			if j.chance(0.01) {
				order.Target = thing
			}
		}
		// A frozen client's time stands still, so it soon runs into the type's rate.
		if err := predict.Issue(c.World(), order); !errors.Is(err, events.ErrTooFast) {
			require.NoError(j.t, err)
			v.commands.sent++
		}
	}
	if j.chance(0.05) {
		j.walk(c.Client, testwalk.Walk{Way: east.Way.Scale(oneOf(j, -1, 0, 1.0)), Fire: j.chance(0.1)})
	}
}

// befall does one of the things that a connection must survive, or ends it on purpose.
func (j *journey) befall(c *traveller) {
	length, session := oneOf[time.Duration](j, 300, 1900, 2100, 5000, 35000)*time.Millisecond, c.Session()
	switch roll := j.Rand().IntN(20); {
	case roll < 6:
		c.Block(oneOf(j, simtest.ToServer, simtest.ToClient, simtest.BothWays))
		c.troubledUntil = j.Now().Add(length)
	case roll < 9:
		c.Freeze(length)
	case roll < 10:
		c.Server().Freeze(min(length, 5*time.Second))
	case roll < 13:
		require.NoError(j.t, c.ChangeAddress())
	case roll < 14:
		c.BreakSocket()
	case roll < 16:
		require.NoError(j.t, c.Link.Set(j.anyLink()))
	case c.visit == nil || c.visit.doomed || session == nil:
	case roll < 18:
		c.visit.doomed = true
		j.redirect(c.Client, oneOf(j, j.Servers()...))
	case roll < 19:
		c.visit.doomed = true
		session.Kick("by the test")
	default:
		c.visit.doomed = true
		require.NoError(j.t, c.Reconnect())
	}
}

func (j *journey) play() {
	for end := j.Now().Add(journeyLength); j.Now().Before(end); {
		for _, s := range j.Servers() {
			j.actAsServer(s)
		}
		for _, c := range j.travellers {
			j.actAsClient(c)
			if j.Now().After(c.troubledUntil) {
				c.Block(0)
			}
			if j.chance(j.restlessness) {
				j.befall(c)
			}
		}
		require.NoError(j.t, j.Step())
	}
}

// isComplete reports whether all that was sent on a connection has been delivered and answered.
func (v *visit) isComplete() bool {
	arrived := func(s stream) bool { return s.delivered == s.sent }
	return arrived(v.up.messages) && arrived(v.down.messages) && arrived(v.commands) && len(v.up.unanswered)+len(v.down.unanswered) == 0
}

// settle ends the outages, and checks that everything arrives and nothing stays queued. The links stay as bad as they were.
func (j *journey) settle() {
	for _, c := range j.travellers {
		c.Block(0)
		c.Freeze(0)
		j.walk(c.Client, testwalk.Walk{})
	}
	err := j.Await(func() bool {
		return !slices.ContainsFunc(j.travellers, func(c *traveller) bool {
			if c.visit == nil || c.visit.doomed || c.Session() == nil {
				return true
			}
			session := c.Session()
			return !c.visit.isComplete() || session.Conn().Stats().Backlog+c.Transport().Stats().Backlog+session.Peer().Stats().Owed > 0
		})
	})
	for _, c := range j.travellers {
		require.NoError(j.t, err, "%+v", c.visit)
	}
	j.run(2 * time.Second) // for the last shots to end
	j.converge()

	var resumes uint64
	for _, s := range j.Servers() {
		for session := range s.Sessions() {
			j.visitOf(keyOf(s), session.ID()).doomed = true
		}
		resumes += s.Stats().Resumes
		require.NoError(j.t, s.Close("the journey is over"))
	}
	delivered := 0
	for _, v := range j.visits {
		require.Empty(j.t, v.down.unanswered, "an asker never heard")
		delivered += v.up.messages.delivered + v.down.messages.delivered + v.commands.delivered
	}
	j.t.Logf("%d connections, %d resumes, %d messages", len(j.visits), resumes, delivered)
	require.Positive(j.t, delivered)
}
