package events_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
)

var seeds = flag.Int("seeds", 30, "how many seeds TestRequestsAgreeWithTheirModel plays")

// The model of a connection is a queue each way. The game notes in it each event, request and response as it
// gives one, and whatever arrives must be at the head. Only responses that nobody awaits may pass unseen.

type messageKind string

const (
	chatMessage     messageKind = "chat"
	requestMessage  messageKind = "request"
	responseMessage messageKind = "response"
)

type message struct {
	kind messageKind
	n    int
}

// A modelRequest is what the game knows of one request.
type modelRequest struct {
	asked    time.Time
	timeout  time.Duration
	refused  bool
	outcomes int
}

// A modelEnd is one end of one connection.
type modelEnd struct {
	ask      func(testshop.Echo, func(*testshop.Echo, error), events.AskOption)
	send     func(testshop.Chat) error
	other    *modelEnd
	incoming []message
	// doomed is set once the test has begun to end the connection.
	doomed bool
}

type requestModel struct {
	t        *testing.T
	sim      *simtest.Sim
	rand     *rand.Rand
	requests []*modelRequest
	parked   []func()
	chats    int
	tally    map[string]int
}

func (m *requestModel) arrive(at *modelEnd, got message) {
	for len(at.incoming) > 0 && at.incoming[0] != got && m.isUnawaited(at.incoming[0]) {
		at.incoming = at.incoming[1:]
	}
	require.NotEmpty(m.t, at.incoming, "%v was not sent", got)
	require.Equal(m.t, at.incoming[0], got)
	at.incoming = at.incoming[1:]
}

func (m *requestModel) isUnawaited(msg message) bool {
	return msg.kind == responseMessage && m.requests[msg.n].outcomes > 0
}

func textOf(n int) string { return strings.Repeat("x", n*n%1500) }

func (m *requestModel) ask(from *modelEnd) {
	n := len(m.requests)
	r := &modelRequest{asked: m.sim.Now(), timeout: []time.Duration{300 * time.Millisecond, 3 * time.Second, 100 * time.Second}[m.rand.IntN(3)]}
	m.requests = append(m.requests, r)
	from.other.incoming = append(from.other.incoming, message{requestMessage, n})
	from.ask(testshop.Echo{N: n, Text: textOf(n)}, func(reply *testshop.Echo, err error) {
		require.Zero(m.t, r.outcomes, "request %d was told twice", n)
		waited := m.sim.Now().Sub(r.asked)
		require.Less(m.t, waited, r.timeout+100*time.Millisecond)
		switch {
		case errors.Is(err, events.ErrTimeout):
			require.GreaterOrEqual(m.t, waited, r.timeout)
			m.tally["timeouts"]++
		case errors.Is(err, events.ErrDisconnected):
			require.True(m.t, from.doomed)
			m.tally["disconnections"]++
		case r.refused:
			require.ErrorIs(m.t, err, events.RefusalError(fmt.Sprint(n)))
			m.arrive(from, message{responseMessage, n})
			m.tally["refusals"]++
		default:
			require.NoError(m.t, err)
			require.Equal(m.t, testshop.Echo{N: -n, Text: textOf(n)}, *reply)
			m.arrive(from, message{responseMessage, n})
			m.tally["replies"]++
		}
		r.outcomes++
		if !from.doomed && m.rand.IntN(8) == 0 {
			m.ask(from)
		}
	}, events.Timeout(r.timeout))
}

func (m *requestModel) chat(from *modelEnd) {
	m.chats++
	from.other.incoming = append(from.other.incoming, message{chatMessage, m.chats})
	require.NoError(m.t, from.send(testshop.Chat{N: m.chats}))
}

// serve handles what comes to a bus. It responds at once or parks the request, and sometimes responds twice.
func (m *requestModel) serve(bus *events.Bus, endFor func(events.SessionID) *modelEnd) {
	events.Receive(bus, func(from events.SessionID, c *testshop.Chat) { m.arrive(endFor(from), message{chatMessage, c.N}) })
	events.AnswerLater(bus, func(from events.SessionID, e *testshop.Echo, respond func(testshop.Echo, error)) {
		at, r := endFor(from), m.requests[e.N]
		m.arrive(at, message{requestMessage, e.N})
		finish := func() {
			at.other.incoming = append(at.other.incoming, message{responseMessage, e.N})
			r.refused = m.rand.IntN(4) == 0
			if r.refused {
				respond(testshop.Echo{}, events.RefusalError(fmt.Sprint(e.N)))
			}
			respond(testshop.Echo{N: -e.N, Text: e.Text}, nil)
		}
		if m.rand.IntN(2) == 0 {
			finish()
		} else {
			m.parked = append(m.parked, finish)
		}
	})
}

func (m *requestModel) weather() link.Conditions {
	return link.Conditions{
		Lag: time.Duration(m.rand.IntN(200)) * time.Millisecond, Jitter: 20 * time.Millisecond,
		Loss: 20 * m.rand.Float64(), Burst: 2, Reorder: 10, Duplicate: 10, Partition: m.rand.IntN(6) == 0,
	}
}

func (m *requestModel) play() {
	t, server := m.t, m.sim.Server()
	var clients []*simtest.Client
	var ends []*modelEnd
	bySession := map[events.SessionID]*modelEnd{}
	m.serve(server.Bus(), func(id events.SessionID) *modelEnd { return bySession[id] })
	for range 3 {
		c, err := m.sim.Join(tickwire.ClientConfig{})
		require.NoError(t, err)
		require.NoError(t, m.sim.Await(func() bool { return c.Session() != nil }))
		id := c.ID()
		near := &modelEnd{
			ask: func(e testshop.Echo, done func(*testshop.Echo, error), o events.AskOption) {
				events.Ask(c.Bus(), e, done, o)
			},
			send: func(chat testshop.Chat) error { return events.SendToServer(c.Bus(), chat) },
		}
		far := &modelEnd{
			ask: func(e testshop.Echo, done func(*testshop.Echo, error), o events.AskOption) {
				events.AskClient(server.Bus(), id, e, done, o)
			},
			send: func(chat testshop.Chat) error { return events.Send(server.Bus(), id, chat) },
		}
		near.other, far.other, bySession[id] = far, near, far
		m.serve(c.Bus(), func(events.SessionID) *modelEnd { return near })
		clients, ends = append(clients, c), append(ends, near, far)
	}

	for range 400 {
		i := m.rand.IntN(len(ends))
		from, c := ends[i], clients[i/2]
		switch roll := m.rand.IntN(1000); {
		case roll < 400:
			m.ask(from)
		case roll < 700 && len(m.parked) > 0:
			at := m.rand.IntN(len(m.parked))
			m.parked[at]()
			m.parked = slices.Delete(m.parked, at, at+1)
		case from.doomed:
		case roll < 900:
			m.chat(from)
		case roll < 997:
			require.NoError(t, c.Link.Set(m.weather()))
		default:
			from.doomed, from.other.doomed = true, true
			if i%2 == 0 {
				require.NoError(t, c.Close())
			} else {
				c.Session().Kick("by the test")
			}
		}
		if m.rand.IntN(2) == 0 {
			require.NoError(t, m.sim.Step())
		}
	}

	for _, c := range clients {
		require.NoError(t, c.Link.Set(link.Conditions{}))
	}
	inFlight := func(e *modelEnd) bool {
		return !e.doomed && slices.ContainsFunc(e.incoming, func(msg message) bool { return !m.isUnawaited(msg) })
	}
	require.NoError(t, m.sim.Await(func() bool {
		for _, finish := range m.parked {
			finish()
		}
		m.parked = nil
		return !slices.ContainsFunc(ends, inFlight) && !slices.ContainsFunc(m.requests, func(r *modelRequest) bool { return r.outcomes == 0 })
	}))
	require.NoError(t, server.Close("the end"))
}

func TestRequestsAgreeWithTheirModel(t *testing.T) {
	tally := map[string]int{}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			sim, err := simtest.New(simtest.Config{Seed: seed}, testshop.Register)
			require.NoError(t, err)
			(&requestModel{t: t, sim: sim, rand: sim.Rand(), tally: tally}).play()
		})
	}
	t.Log(tally)
}
