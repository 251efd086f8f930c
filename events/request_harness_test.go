package events_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/testshop"
	"github.com/tickwire/tickwire/replication"
)

// The numbers of the shop's types on the wire.
const (
	buyType   = 0
	echoType  = 2
	offerType = 3
)

const theClient events.SessionID = 1

// An end is a server or a client whose payloads the test carries by hand.
type end struct {
	world   *ecs.World
	bus     *events.Bus
	network *events.Network
	sent    [][]byte
	// full makes Deliver fail for a payload of more than a few bytes.
	full error
}

// A line joins a server and one client.
type line struct {
	t              testing.TB
	server, client *end
	now            time.Time
	down, playing  bool
}

func shopTypes(t testing.TB) []events.Type {
	schema, err := replication.NewSchema(testshop.Register)
	require.NoError(t, err)
	return schema.Events()
}

func newLine(t testing.TB) *line { return newLineOf(t, shopTypes(t), 0) }

func newLineOf(t testing.TB, types []events.Type, maxStall time.Duration) *line {
	l := &line{t: t, now: time.Unix(1e9, 0), playing: true}
	connect := func(link events.Link) *end {
		e := &end{}
		e.world, e.bus = newLocalBus()
		link.Now = func() time.Time { return l.now }
		link.Connected = func(events.SessionID) bool { return !l.down }
		link.Deliver = func(_ []events.SessionID, payload []byte, _ bool) error {
			if e.full != nil && len(payload) > 3 {
				return e.full
			}
			e.sent = append(e.sent, slices.Clone(payload))
			return nil
		}
		e.network = events.Connect(e.bus, types, link)
		return e
	}
	l.client = connect(events.Link{})
	l.server = connect(events.Link{
		AppendPlaying: func(dst []events.SessionID) []events.SessionID { return append(dst, theClient) },
	})
	seam.Of(l.server.bus).AllowStalls(maxStall, nil)
	return l
}

func (e *end) takeSent() [][]byte {
	sent := e.sent
	e.sent = nil
	return sent
}

func (l *line) toServer(payload []byte) error {
	_, err := l.server.network.Dispatch(theClient, l.playing, payload)
	return err
}

func (l *line) toClient(payload []byte) error {
	_, err := l.client.network.Dispatch(events.Server, true, payload)
	return err
}

// settle polls both ends and carries their payloads, until there are no more.
func (l *line) settle() {
	l.t.Helper()
	for first := true; first || len(l.client.sent)+len(l.server.sent) > 0; first = false {
		require.NoError(l.t, l.client.network.Poll())
		require.NoError(l.t, l.server.network.Poll())
		for _, payload := range l.client.takeSent() {
			require.NoError(l.t, l.toServer(payload))
		}
		for _, payload := range l.server.takeSent() {
			require.NoError(l.t, l.toClient(payload))
		}
	}
}

func (l *line) pass(d time.Duration) {
	l.now = l.now.Add(d)
	l.settle()
}

// heard collects what askers are told.
type heard[R any] struct {
	replies []*R
	errs    []error
}

func (h *heard[R]) done(reply *R, err error) {
	h.replies, h.errs = append(h.replies, reply), append(h.errs, err)
}

// failedWith checks that there was just one outcome, and that of all the ways to fail it matches only want.
func (h *heard[R]) failedWith(t testing.TB, want error) error {
	t.Helper()
	require.Len(t, h.errs, 1)
	require.Nil(t, h.replies[0])
	require.ErrorIs(t, h.errs[0], want)
	for _, other := range []error{events.ErrRefused, events.ErrTimeout, events.ErrDisconnected, events.ErrNoHandler, events.ErrHandlerFailed, events.ErrTooManyRequests} {
		if !errors.Is(want, other) {
			require.NotErrorIs(t, h.errs[0], other)
		}
	}
	return h.errs[0]
}

func (l *line) buy(note string, opts ...events.AskOption) *heard[testshop.Receipt] {
	h := &heard[testshop.Receipt]{}
	events.Ask(l.client.bus, testshop.Buy{Note: note}, h.done, opts...)
	return h
}

func (l *line) offer() *heard[testshop.Choice] {
	h := &heard[testshop.Choice]{}
	events.AskClient(l.server.bus, theClient, testshop.Offer{}, h.done)
	return h
}

// sell answers every Buy alike.
func (l *line) sell(receipt testshop.Receipt, err error) events.Subscription {
	return events.Answer(l.server.bus, func(events.SessionID, *testshop.Buy) (testshop.Receipt, error) { return receipt, err })
}

// park keeps the respond function of each request that a bus is asked.
func park[Q events.Request[R], R any](b *events.Bus) *[]func(R, error) {
	var parked []func(R, error)
	events.AnswerLater(b, func(_ events.SessionID, _ *Q, respond func(R, error)) { parked = append(parked, respond) })
	return &parked
}
