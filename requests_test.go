package tickwire_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/replay"
)

// A shop is a server with one client in the game, 100 ms away.
type shop struct {
	*simtest.Sim
	t      *testing.T
	server *tickwire.Server
	client *simtest.Client
}

func openShop(t *testing.T, server tickwire.ServerConfig, client tickwire.ClientConfig) *shop {
	sim, err := simtest.New(simtest.Config{Server: server}, testshop.Register)
	require.NoError(t, err)
	s := &shop{Sim: sim, t: t, server: sim.Server()}
	s.server.OnJoin(func(session *tickwire.Session) { session.Attach(s.spawn()) })
	client.Link = link.Conditions{Lag: 100 * time.Millisecond}
	s.client, err = sim.Join(client)
	require.NoError(t, err)
	s.run(time.Second)
	require.NotNil(t, s.client.Session())
	return s
}

func newShop(t *testing.T) *shop {
	return openShop(t, tickwire.ServerConfig{}, tickwire.ClientConfig{})
}

func (s *shop) run(d time.Duration) {
	s.t.Helper()
	require.NoError(s.t, s.Run(d))
}

func (s *shop) spawn() ecs.Entity {
	e := s.server.World().Spawn()
	ecs.StoreOf[ecs.Transform](s.server.World()).Set(e, ecs.Transform{})
	return e
}

// outcomes lists the errors that askers heard, with nil for a reply.
type outcomes []error

func (o *outcomes) echo(_ *testshop.Echo, err error) { *o = append(*o, err) }

// askBothWays has each end ask the other.
func (s *shop) askBothWays(opts ...events.AskOption) (client, server *outcomes) {
	client, server = &outcomes{}, &outcomes{}
	events.Ask(s.client.Bus(), testshop.Echo{}, client.echo, opts...)
	events.AskClient(s.server.Bus(), s.client.ID(), testshop.Echo{}, server.echo, opts...)
	return client, server
}

func (o *outcomes) isOne(t *testing.T, matching ...error) {
	t.Helper()
	require.Len(t, *o, 1)
	for _, want := range matching {
		assert.ErrorIs(t, (*o)[0], want)
	}
}

func echoBack(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) { return *e, nil }

func neverRespond(events.SessionID, *testshop.Echo, func(testshop.Echo, error)) {}

func TestRequestsEndWithTheirConnection(t *testing.T) {
	for name, c := range map[string]struct {
		end            func(*shop) error
		client, server error
	}{
		"kick":      {func(s *shop) error { s.client.Session().Kick("bye"); return nil }, netchan.ErrKicked, events.ErrDisconnected},
		"close":     {func(s *shop) error { return s.client.Close() }, netchan.ErrClosed, netchan.ErrGoodbye},
		"reconnect": {func(s *shop) error { return s.client.Reconnect() }, netchan.ErrClosed, events.ErrDisconnected},
		"partition": {func(s *shop) error { return s.client.Link.Set(link.Conditions{Partition: true}) }, netchan.ErrTimeout, netchan.ErrTimeout},
		"shutdown": {func(s *shop) error {
			_, err := s.AddServer(tickwire.ServerConfig{}) // or the sim would end
			return errors.Join(err, s.server.Close("bye"))
		}, netchan.ErrShutdown, netchan.ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			events.AnswerLater(s.server.Bus(), neverRespond)
			events.AnswerLater(s.client.Bus(), neverRespond)
			id := s.client.ID()
			client, server := s.askBothWays(events.Timeout(40 * time.Second))
			s.run(time.Second)
			require.NoError(t, c.end(s))
			s.run(45 * time.Second)
			client.isOne(t, events.ErrDisconnected, c.client)
			server.isOne(t, events.ErrDisconnected, c.server)

			var late outcomes
			events.AskClient(s.server.Bus(), id, testshop.Echo{}, late.echo)
			late.isOne(t, events.ErrDisconnected)
		})
	}
}

func TestAClientAsksOnEachOfItsConnections(t *testing.T) {
	s := newShop(t)
	events.Answer(s.server.Bus(), echoBack)
	var held []func(testshop.Echo, error)
	events.AnswerLater(s.client.Bus(), func(_ events.SessionID, _ *testshop.Echo, respond func(testshop.Echo, error)) {
		held = append(held, respond)
	})
	s.askBothWays()
	s.run(time.Second)

	// The new server numbers its requests as the old one did.
	require.NoError(t, s.Servers()[0].Restart())
	s.server = s.Server()
	events.Answer(s.server.Bus(), echoBack)
	require.NoError(t, s.client.Reconnect())
	var between outcomes
	events.Ask(s.client.Bus(), testshop.Echo{}, between.echo)
	between.isOne(t, events.ErrDisconnected)
	require.NoError(t, s.Await(func() bool { return s.client.Session() != nil }))

	client, server := s.askBothWays()
	s.run(time.Second)
	held[0](testshop.Echo{}, testshop.ErrSoldOut)
	s.run(time.Second)
	require.Empty(t, *server)
	held[1](testshop.Echo{}, nil)
	s.run(time.Second)
	client.isOne(t, nil)
	server.isOne(t, nil)
}

func TestRequestsOutlastAResume(t *testing.T) {
	s := openShop(t, tickwire.ServerConfig{ResumeWindow: 2 * time.Minute}, tickwire.ClientConfig{})
	events.Answer(s.server.Bus(), echoBack)
	events.Answer(s.client.Bus(), echoBack)
	require.NoError(t, s.client.Link.Set(link.Conditions{Partition: true}))
	client, server := s.askBothWays(events.Timeout(2 * time.Minute))
	hastyClient, hastyServer := s.askBothWays()
	s.run(time.Minute)
	require.NoError(t, s.client.Link.Set(link.Conditions{}))
	s.run(10 * time.Second)
	client.isOne(t, nil)
	server.isOne(t, nil)
	hastyClient.isOne(t, events.ErrTimeout)
	hastyServer.isOne(t, events.ErrTimeout)
}

func TestAReplyThatWaitsInTheSocketBeatsItsTimeout(t *testing.T) {
	s := newShop(t)
	events.Answer(s.client.Bus(), echoBack)
	_, server := s.askBothWays(events.Timeout(time.Second))
	require.NoError(t, s.Step())
	s.Servers()[0].Freeze(3 * time.Second)
	s.run(4 * time.Second)
	server.isOne(t, nil)
}

func TestAReplyIsNotOvertakenByAKick(t *testing.T) {
	s := newShop(t)
	events.AnswerLater(s.server.Bus(), func(from events.SessionID, _ *testshop.Echo, respond func(testshop.Echo, error)) {
		respond(testshop.Echo{}, testshop.ErrSoldOut)
		s.server.Session(from).Kick("closing time")
	})
	client, _ := s.askBothWays()
	s.run(time.Second)
	client.isOne(t, testshop.ErrSoldOut)
	assert.ErrorIs(t, s.client.Err(), netchan.ErrKicked)
}

func TestAKickWithACauseFollowsTheRepliesGivenBefore(t *testing.T) {
	s, errIdle := newShop(t), errors.New("idle for too long")
	var respond func(testshop.Echo, error)
	events.AnswerLater(s.server.Bus(), func(_ events.SessionID, _ *testshop.Echo, r func(testshop.Echo, error)) { respond = r })
	client, _ := s.askBothWays()
	s.run(time.Second)
	respond(testshop.Echo{}, testshop.ErrSoldOut)
	s.client.Session().KickWith(errIdle)
	s.run(time.Second)
	client.isOne(t, testshop.ErrSoldOut)
	assert.ErrorIs(t, s.client.Err(), errIdle)
}

func TestARequestThatFailsLeavesTheSession(t *testing.T) {
	var problems []error
	s := openShop(t, tickwire.ServerConfig{
		RecoverPanics: true, Logger: slog.New(slog.DiscardHandler), OnError: func(err error) { problems = append(problems, err) },
	}, tickwire.ClientConfig{})
	events.Answer(s.server.Bus(), func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) {
		return testshop.Echo{Text: strings.Repeat("x", e.N)}, nil
	})
	ask := func(size int) *outcomes {
		var o outcomes
		events.Ask(s.client.Bus(), testshop.Echo{N: size}, o.echo, events.Timeout(time.Minute))
		require.NoError(t, s.Await(func() bool { return len(o) > 0 }))
		return &o
	}
	ask(-1).isOne(t, events.ErrHandlerFailed) // it panics
	ask(events.MaxReliableBytes).isOne(t, events.ErrTooLarge)
	require.Len(t, problems, 1)
	assert.ErrorContains(t, problems[0], "replying to Echo")
	s.client.Session().SetPlaying(false)
	ask(0).isOne(t, events.ErrNotPlaying)
	s.client.Session().SetPlaying(true)
	ask(events.MaxReliableBytes-5).isOne(t, nil)
}

func TestRequestsAndRepliesFindTheirEntities(t *testing.T) {
	s := newShop(t)
	item := s.spawn()
	s.run(time.Second)
	local := s.client.Replica().Local(item)

	var made ecs.Entity
	events.Answer(s.server.Bus(), func(_ events.SessionID, buy *testshop.Buy) (testshop.Receipt, error) {
		assert.Equal(t, item, buy.Item)
		made = s.spawn()
		return testshop.Receipt{Item: made}, nil
	})
	heard := 0
	events.Ask(s.client.Bus(), testshop.Buy{Item: local}, func(r *testshop.Receipt, err error) {
		require.NoError(t, err)
		assert.True(t, s.client.World().Alive(r.Item), "spawned in the reply's tick")
		assert.Equal(t, made, s.client.Replica().Remote(r.Item))
		heard++
	})
	events.Answer(s.client.Bus(), func(_ events.SessionID, offer *testshop.Offer) (testshop.Choice, error) {
		assert.Equal(t, local, offer.Item)
		return testshop.Choice{Item: offer.Item}, nil
	})
	events.AskClient(s.server.Bus(), s.client.ID(), testshop.Offer{Item: item}, func(c *testshop.Choice, err error) {
		require.NoError(t, err)
		assert.Equal(t, item, c.Item)
		heard++
	})
	s.run(time.Second)
	require.Equal(t, 2, heard)

	s = newShop(t)
	w, item := s.server.World(), s.spawn()
	var respond func(testshop.Receipt, error)
	events.AnswerLater(s.server.Bus(), func(_ events.SessionID, _ *testshop.Buy, r func(testshop.Receipt, error)) { respond = r })
	events.Ask(s.client.Bus(), testshop.Buy{}, func(r *testshop.Receipt, err error) {
		require.NoError(t, err)
		assert.Equal(t, local, r.Item)
		assert.True(t, s.client.World().Alive(r.Item), "deleted in the reply's tick")
		heard++
	})
	s.run(time.Second)
	local = s.client.Replica().Local(item)
	w.StartTimer(ecs.TimerConfig{After: 1, Run: func(*ecs.World) {
		respond(testshop.Receipt{Item: item}, nil)
		w.Delete(item)
	}})
	s.run(time.Second)
	assert.Equal(t, 3, heard)
	assert.False(t, s.client.World().Alive(local))
}

func TestALightClientAsksAndAnswers(t *testing.T) {
	s := openShop(t, tickwire.ServerConfig{}, tickwire.ClientConfig{Light: true})
	events.Answer(s.server.Bus(), echoBack)
	events.Answer(s.client.Bus(), echoBack)
	client, server := s.askBothWays()
	s.run(400 * time.Millisecond)
	client.isOne(t, nil)
	server.isOne(t, nil)
}

// registerEcho registers a request called Echo, or with no reply a plain event.
func registerEcho(replyShape string) func(*replication.Registry) {
	codec := events.Codec[testshop.Echo]{
		Name: "Echo", Shape: "{}", ToClient: true, Write: func(*testshop.Echo, *wire.Writer) {}, Read: func(*testshop.Echo, *wire.Reader) {},
	}
	if replyShape != "" {
		codec.Reply, codec.ReplyShape = codec, replyShape
	}
	return func(r *replication.Registry) { replication.RegisterEvent(r, codec) }
}

func TestTheSchemaHashCoversTheReply(t *testing.T) {
	hashes := map[uint64]bool{}
	for _, replyShape := range []string{"", "{}", "{N int64}"} {
		schema, err := replication.NewSchema(registerEcho(replyShape))
		require.NoError(t, err)
		hashes[schema.Hash()] = true
	}
	assert.Len(t, hashes, 3)
}

func TestARecordingLeavesRequestsOut(t *testing.T) {
	s := newShop(t)
	events.Answer(s.server.Bus(), echoBack)
	events.Answer(s.client.Bus(), echoBack)
	var files [2]bytes.Buffer
	ofServer, err := s.server.Record(&files[0])
	require.NoError(t, err)
	ofClient, err := s.client.Record(&files[1])
	require.NoError(t, err)
	s.run(time.Second)
	client, server := s.askBothWays()
	require.NoError(t, events.Send(s.server.Bus(), events.Everyone(), testshop.Chat{N: 7}))
	s.run(time.Second)
	client.isOne(t, nil)
	server.isOne(t, nil)
	require.NoError(t, errors.Join(ofServer.Close(t.Context()), ofClient.Close(t.Context())))

	// A later build has dropped all of the requests.
	onlyChat := func(r *replication.Registry) {
		replication.RegisterEvent(r, events.Codec[testshop.Chat]{
			Name: "Chat", Shape: "{N int64}", ToClient: true,
			Read: func(c *testshop.Chat, r *wire.Reader) { r.Array(1); c.N = int(r.Int()) },
		})
	}
	for _, file := range files {
		for _, register := range []func(*replication.Registry){testshop.Register, onlyChat} {
			player, err := replay.Open(bytes.NewReader(file.Bytes()), register)
			require.NoError(t, err)
			var chat []int
			events.Receive(player.Bus(), func(_ events.SessionID, c *testshop.Chat) { chat = append(chat, c.N) })
			for err == nil {
				err = player.Step()
			}
			require.ErrorIs(t, err, io.EOF)
			assert.Equal(t, []int{7}, chat)
			for name, traffic := range events.TrafficOf(player.Bus()) {
				assert.Equal(t, name == "Chat", traffic.Received > 0, name)
			}
		}
	}
}

func TestARecordedEventMayNotBecomeARequest(t *testing.T) {
	sim, err := simtest.New(simtest.Config{}, registerEcho(""))
	require.NoError(t, err)
	var file bytes.Buffer
	recording, err := sim.Server().Record(&file)
	require.NoError(t, err)
	require.NoError(t, errors.Join(sim.Step(), recording.Close(t.Context())))
	_, err = replay.Open(bytes.NewReader(file.Bytes()), registerEcho("{}"))
	assert.ErrorIs(t, err, replay.ErrSchema)
	assert.ErrorContains(t, err, `event "Echo" has become a request`)
}
