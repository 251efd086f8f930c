package events_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
)

func TestAnAskerHearsWhyThereIsNoReply(t *testing.T) {
	t.Run("no handler", func(t *testing.T) {
		l := newLine(t)
		l.sell(testshop.Receipt{}, nil).Unsubscribe()
		buy, offer := l.buy(""), l.offer()
		l.settle()
		_ = buy.failedWith(t, events.ErrNoHandler)
		_ = offer.failedWith(t, events.ErrNoHandler)
	})
	t.Run("not playing", func(t *testing.T) {
		l := newLine(t)
		l.playing = false
		l.sell(testshop.Receipt{Price: 3}, nil)
		h := l.buy("")
		require.ErrorIs(t, l.toServer(l.client.takeSent()[0]), events.ErrNotPlaying)
		l.settle()
		_ = h.failedWith(t, events.ErrNotPlaying)

		events.AllowEarly[testshop.Buy](l.server.bus)
		events.Answer(l.client.bus, func(events.SessionID, *testshop.Offer) (testshop.Choice, error) {
			return testshop.Choice{Note: "yes"}, nil
		})
		h, offer := l.buy(""), l.offer()
		l.settle()
		assert.Equal(t, []*testshop.Receipt{{Price: 3}}, h.replies)
		assert.Equal(t, []*testshop.Choice{{Note: "yes"}}, offer.replies)
	})
	t.Run("timeout", func(t *testing.T) {
		l := newLine(t)
		parked := park[testshop.Buy](l.server.bus)
		usual, short := l.buy(""), l.buy("", events.Timeout(time.Second))
		l.pass(time.Hour) // the clock starts with the first Poll
		l.pass(time.Second - 1)
		require.Empty(t, short.errs)
		l.pass(1)
		_ = short.failedWith(t, events.ErrTimeout)
		require.Empty(t, usual.errs)
		l.pass(events.DefaultTimeout - time.Second)
		for _, respond := range *parked {
			respond(testshop.Receipt{}, nil)
		}
		l.settle()
		_ = usual.failedWith(t, events.ErrTimeout)
		_ = short.failedWith(t, events.ErrTimeout)
	})
	t.Run("a reply that can't be sent", func(t *testing.T) {
		for size, want := range map[int]error{events.MaxReliableBytes: events.ErrTooLarge, 100_001: events.ErrHandlerFailed, 1: events.ErrHandlerFailed} {
			l := newLine(t)
			l.server.full = io.ErrShortWrite
			l.sell(testshop.Receipt{Note: strings.Repeat("x", size)}, nil)
			h := l.buy("")
			require.NoError(t, l.toServer(l.client.takeSent()[0]), "it is no fault of the client's")
			require.ErrorContains(t, l.server.network.Poll(), "replying to Buy")
			l.settle()
			_ = h.failedWith(t, want)
		}
	})
	t.Run("a client's reply past maxbytes", func(t *testing.T) {
		l := newLine(t)
		parked := park[testshop.Offer](l.client.bus)
		h := l.offer()
		l.settle()
		(*parked)[0](testshop.Choice{Note: strings.Repeat("x", 64)}, nil)
		require.ErrorIs(t, l.client.network.Poll(), events.ErrTooLarge)
		l.settle()
		_ = h.failedWith(t, events.ErrTooLarge)
	})
}

func TestARequestThatCanNotBeSentFailsInTheNextPoll(t *testing.T) {
	for name, c := range map[string]struct {
		want error
		ask  func(*line) *heard[testshop.Receipt]
	}{
		"size":    {events.ErrTooLarge, func(l *line) *heard[testshop.Receipt] { return l.buy(strings.Repeat("x", 64)) }},
		"timeout": {events.ErrTooLarge, func(l *line) *heard[testshop.Receipt] { return l.buy("", events.Timeout(events.MaxTimeout+1)) }},
		"rate": {events.ErrTooFast, func(l *line) *heard[testshop.Receipt] {
			for range 10 {
				l.buy("")
			}
			return l.buy("")
		}},
		"backlog": {io.ErrShortWrite, func(l *line) *heard[testshop.Receipt] {
			l.client.full = io.ErrShortWrite
			return l.buy("")
		}},
		"direction": {events.ErrDirection, func(l *line) *heard[testshop.Receipt] {
			h := &heard[testshop.Receipt]{}
			events.AskClient(l.server.bus, theClient, testshop.Buy{}, h.done)
			return h
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLine(t)
			h := c.ask(l)
			require.Empty(t, h.errs)
			l.settle()
			l.pass(events.MaxTimeout)
			_ = h.failedWith(t, c.want)

			l = newLine(t)
			h = c.ask(l)
			l.client.network.Forget(events.Server)
			l.server.network.Forget(theClient)
			_ = h.failedWith(t, c.want)
		})
	}
}

func TestARefusalMatchesTheHandlersError(t *testing.T) {
	refuse := func(cause error) (events.RefusalError, error) {
		l := newLine(t)
		l.sell(testshop.Receipt{Price: 1}, cause)
		h := l.buy("")
		l.settle()
		err := h.failedWith(t, events.ErrRefused)
		text, _ := errors.AsType[events.RefusalError](err)
		return text, err
	}
	text, err := refuse(fmt.Errorf("stock: %w", errors.Join(io.EOF, events.ErrTimeout, events.ErrHandlerFailed)))
	assert.ErrorIs(t, err, io.EOF)
	assert.NotErrorIs(t, err, io.ErrClosedPipe)
	assert.NotErrorIs(t, err, &fs.PathError{}, "a target that has no text is no cause for a panic")
	assert.Contains(t, string(text), "stock: EOF\n")
	assert.NotContains(t, err.Error(), "\n")

	text, err = refuse(fmt.Errorf("table stock: %w: %w", io.EOF, testshop.ErrSoldOut))
	assert.ErrorIs(t, err, testshop.ErrSoldOut)
	assert.NotErrorIs(t, err, io.EOF)
	assert.Equal(t, testshop.ErrSoldOut, text)

	long := errors.New(strings.Repeat("€", 1000))
	text, err = refuse(long)
	assert.ErrorIs(t, err, long)
	assert.Equal(t, strings.Repeat("€", events.MaxRefusalBytes/3), string(text))

	deep := io.EOF
	for range 300 {
		deep = fmt.Errorf("in: %w", deep)
	}
	_, err = refuse(deep)
	assert.ErrorIs(t, err, deep)
}

func TestAPanicCostsNoAskerItsOutcome(t *testing.T) {
	l := newLine(t)
	var respond func(testshop.Receipt, error)
	events.AnswerLater(l.server.bus, func(_ events.SessionID, _ *testshop.Buy, r func(testshop.Receipt, error)) {
		respond = r
		panic("secret")
	})
	h := l.buy("")
	assert.Panics(t, func() { _ = l.toServer(l.client.takeSent()[0]) })
	respond(testshop.Receipt{}, nil)
	l.settle()
	assert.NotContains(t, h.failedWith(t, events.ErrHandlerFailed).Error(), "secret")

	var panics []string
	l.server.world.OnPanic(func(p *ecs.PanicError) { panics = append(panics, p.Name) })
	h = l.buy("")
	l.settle()
	_ = h.failedWith(t, events.ErrHandlerFailed)
	require.Len(t, panics, 1)
	assert.Contains(t, panics[0], "testshop.Buy handler")

	events.Ask(l.client.bus, testshop.Buy{}, func(*testshop.Receipt, error) { panic("boom") })
	h = l.buy("")
	assert.Panics(t, func() { l.client.network.Forget(events.Server) })
	_ = h.failedWith(t, events.ErrDisconnected)
}

func TestAnyGoroutineMayRespondAndOnlyTheFirstCounts(t *testing.T) {
	const requests = 500
	l := newLine(t)
	var responders sync.WaitGroup
	events.AnswerLater(l.server.bus, func(_ events.SessionID, e *testshop.Echo, respond func(testshop.Echo, error)) {
		for range 3 {
			responders.Go(func() { respond(*e, nil) })
		}
	})
	counts := make([]int, requests)
	for i := range requests {
		events.Ask(l.client.bus, testshop.Echo{N: i}, func(e *testshop.Echo, err error) {
			require.NoError(t, err)
			assert.Equal(t, i, e.N)
			counts[i]++
		})
		l.settle()
	}
	responders.Wait()
	l.settle()
	for i, count := range counts {
		require.Equal(t, 1, count, "request %d", i)
	}
	for name, traffic := range events.TrafficOf(l.server.bus) {
		if name == "Echo" {
			assert.EqualValues(t, requests, traffic.Sent)
		}
	}
}

func TestOutstandingRequestsAreBoundedAtBothEnds(t *testing.T) {
	l := newLine(t)
	parked := park[testshop.Echo](l.server.bus)
	echo := func() *heard[testshop.Echo] {
		h := &heard[testshop.Echo]{}
		events.Ask(l.client.bus, testshop.Echo{}, h.done)
		l.settle()
		return h
	}
	for range events.MaxPendingRequests {
		require.Empty(t, echo().errs)
	}
	assert.ErrorContains(t, echo().failedWith(t, events.ErrTooManyRequests), "the limit is")

	l.pass(events.DefaultTimeout) // the asker gives up, and the handler still has them all
	_ = echo().failedWith(t, events.ErrTooManyRequests)
	(*parked)[7](testshop.Echo{}, nil)
	l.settle()
	require.Empty(t, echo().errs)
	_ = echo().failedWith(t, events.ErrTooManyRequests)

	l.pass(events.MaxTimeout)
	require.Empty(t, echo().errs)
	assert.Len(t, *parked, events.MaxPendingRequests+2)
}

func TestTheNextConnectionHasNothingOfTheLast(t *testing.T) {
	l := newLine(t)
	buys, offers := park[testshop.Buy](l.server.bus), park[testshop.Offer](l.client.bus)
	buy, offer := l.buy(""), l.offer()
	l.settle()
	(*buys)[0](testshop.Receipt{Price: 1}, nil)
	require.NoError(t, l.server.network.Poll())
	oldReply := l.server.takeSent()[0]

	l.client.network.Disconnect(events.Server, io.EOF)
	l.server.network.Disconnect(theClient, nil)
	assert.ErrorIs(t, buy.failedWith(t, events.ErrDisconnected), io.EOF)
	_ = offer.failedWith(t, events.ErrDisconnected)

	(*offers)[0](testshop.Choice{}, nil)
	require.NoError(t, l.client.network.Poll())
	require.Empty(t, l.client.sent)
	next := l.buy("")
	require.NoError(t, l.toClient(oldReply))
	l.settle()
	(*buys)[1](testshop.Receipt{Price: 2}, nil)
	l.settle()
	assert.Equal(t, []*testshop.Receipt{{Price: 2}}, next.replies)
	assert.Len(t, buy.errs, 1)

	last := l.buy("")
	events.Connect(l.client.bus, nil, events.Link{})
	_ = last.failedWith(t, events.ErrDisconnected)
}

func TestWithNoConnectionAnAskerHearsAtOnce(t *testing.T) {
	_, alone := newLocalBus()
	h := &heard[testshop.Receipt]{}
	events.Ask(alone, testshop.Buy{}, h.done)
	_ = h.failedWith(t, events.ErrNoNetwork)

	l := newLine(t)
	l.down = true
	_ = l.buy("").failedWith(t, events.ErrDisconnected)
	_ = l.offer().failedWith(t, events.ErrDisconnected)

	// One that asks again on every failure gets its reply when there is a connection.
	l.sell(testshop.Receipt{}, nil)
	replies := 0
	var insist func(*testshop.Receipt, error)
	insist = func(_ *testshop.Receipt, err error) {
		if err == nil {
			replies++
		} else {
			events.Ask(l.client.bus, testshop.Buy{}, insist)
		}
	}
	insist(nil, io.EOF)
	l.settle()
	l.down = false
	l.settle()
	assert.Equal(t, 1, replies)
}

func TestRequestsAndEventsAreNotMixedUp(t *testing.T) {
	l := newLine(t)
	assert.ErrorContains(t, events.SendToServer(l.client.bus, testshop.Buy{}), "use Ask")
	assert.ErrorIs(t, events.Send(l.server.bus, events.Everyone(), testshop.Offer{}), events.ErrUndeclared)
	assert.PanicsWithValue(t, "events: testshop.Buy is a request; handle it with Answer, not Receive", func() {
		events.Receive(l.server.bus, func(events.SessionID, *testshop.Buy) {})
	})
	first := l.sell(testshop.Receipt{}, nil)
	assert.Panics(t, func() { l.sell(testshop.Receipt{}, nil) })
	first.Unsubscribe()
	l.sell(testshop.Receipt{Price: 2}, nil)
	first.Unsubscribe()
	h := l.buy("")
	l.settle()
	assert.Equal(t, []*testshop.Receipt{{Price: 2}}, h.replies)
}

func TestAServerTakesTheBacklogOfTheLongestStall(t *testing.T) {
	for maxStall, want := range map[time.Duration]int{0: 32 * 5, 90 * time.Second: 92 * 5} {
		l := newLineOf(t, shopTypes(t), maxStall)
		l.buy("")
		payload, taken := l.client.takeSent()[0], 0
		for taken < 1000 && l.toServer(payload) == nil {
			taken++
		}
		assert.Equal(t, want, taken)
	}
}

func BenchmarkRequest(b *testing.B) {
	l := newLine(b)
	l.sell(testshop.Receipt{Price: 1}, nil)
	done := func(*testshop.Receipt, error) {}
	b.ReportAllocs()
	for b.Loop() {
		l.now = l.now.Add(time.Second)
		events.Ask(l.client.bus, testshop.Buy{}, done)
		err := errors.Join(l.client.network.Poll(), l.toServer(l.client.takeSent()[0]), l.server.network.Poll(), l.toClient(l.server.takeSent()[0]))
		if err != nil {
			b.Fatal(err)
		}
	}
}
