package events_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testshop"
)

// The headers of the messages of the first request that a bus asks.
const (
	firstRequest = 4 + iota
	firstReply
	firstRefusal
	firstFailure
)

func TestTheBytesOfARequestAndItsResponses(t *testing.T) {
	const hashOfA = 0xaf63dc4c8601ec8c // FNV-1a's published value for "a"
	for name, c := range map[string]struct {
		handler func(events.SessionID, *testshop.Echo) (testshop.Echo, error)
		want    []byte
	}{
		"reply": {
			func(events.SessionID, *testshop.Echo) (testshop.Echo, error) { return testshop.Echo{N: 9}, nil },
			[]byte{echoType, firstReply, 0x92, 9, 0xa0},
		},
		"refusal": {
			func(events.SessionID, *testshop.Echo) (testshop.Echo, error) {
				return testshop.Echo{}, events.RefusalError("a")
			},
			append(binary.LittleEndian.AppendUint64([]byte{echoType, firstRefusal, 1}, hashOfA), 'a'),
		},
		"failure": {nil, []byte{echoType, firstFailure, 1}},
	} {
		ask := func() (*line, *heard[testshop.Echo]) {
			l, h := newLine(t), &heard[testshop.Echo]{}
			events.Ask(l.client.bus, testshop.Echo{N: 7, Text: "x"}, h.done)
			return l, h
		}
		l, _ := ask()
		if c.handler != nil {
			events.Answer(l.server.bus, c.handler)
		}
		request := []byte{echoType, firstRequest, 0x92, 7, 0xa1, 'x'}
		require.Equal(t, [][]byte{request}, l.client.sent)
		require.NoError(t, l.toServer(request))
		require.Equal(t, [][]byte{c.want}, l.server.sent, name)
		for size := range request {
			assert.Error(t, l.toServer(request[:size]))
		}

		for size := range c.want {
			if name == "refusal" && size == len(c.want)-1 {
				continue // its text is whatever is left
			}
			l, h := ask()
			assert.Error(t, l.toClient(c.want[:size]), "%d bytes of a %s", size, name)
			if size >= 2 {
				_ = h.failedWith(t, events.ErrHandlerFailed)
			}
		}
	}
}

func TestAResponseThatNobodyAwaitsIsHarmless(t *testing.T) {
	l := newLine(t)
	h := l.offer()
	noHandler := []byte{offerType, firstFailure, 1}

	_, err := l.server.network.Dispatch(theClient+1, true, noHandler)
	require.NoError(t, err, "from another session")
	require.NoError(t, l.toServer([]byte{echoType, firstReply, 0x92, 9, 0xa0}), "of another type")
	require.NoError(t, l.toServer([]byte{offerType, firstReply + 4, 0xff}), "to another request")
	require.ErrorIs(t, l.toServer([]byte{buyType, firstFailure, 1}), events.ErrDirection)
	require.ErrorIs(t, l.toServer([]byte{offerType, firstRequest, 0x91, 0xc0}), events.ErrDirection)
	require.Empty(t, h.errs)

	repeats := 0
	for err = nil; err == nil && repeats < 100_000; repeats++ {
		err = l.toServer(noHandler)
	}
	require.ErrorIs(t, err, events.ErrTooFast)
	assert.InDelta(t, 32*events.DefaultPerSecond, repeats, 2)
	_ = h.failedWith(t, events.ErrNoHandler)
}

func TestLateRepliesDoNotCountAgainstAClientsRate(t *testing.T) {
	l := newLine(t)
	var backlog [][]byte
	for range 10 {
		for range 1000 {
			l.offer()
		}
		backlog = append(backlog, l.server.takeSent()...)
		l.settle()
		l.pass(events.DefaultTimeout)
	}
	require.Len(t, backlog, 10_000)
	l.server.sent = backlog
	l.settle()
}

func TestAServerChecksTheSizeOfAResponse(t *testing.T) {
	l := newLine(t)
	h := l.offer()
	require.ErrorIs(t, l.toServer(append([]byte{offerType, firstReply}, make([]byte, 65)...)), events.ErrTooLarge)
	_ = h.failedWith(t, events.ErrHandlerFailed)

	l = newLine(t)
	h = l.offer()
	require.ErrorIs(t, l.toServer(append([]byte{offerType, firstRefusal, 0}, make([]byte, events.MaxRefusalBytes+1)...)), events.ErrTooLarge)
	_ = h.failedWith(t, events.ErrHandlerFailed)
}

// The input is payloads with a separator between them. Whatever they are, each asker hears exactly
// once, each payload earns at most one response, and the other end can read that.
func FuzzRequests(f *testing.F) {
	const separator = "\xfe\xfe"
	f.Add([]byte("\x02\x04\x92\x07\xa1x" + separator + "\x02\x05\x92\x09\xa0" + separator + "\x02\x05\x92\x09\xa0"))
	f.Add([]byte("\x02\x0a\x0112345678a" + separator + "\x02\x0f\x01" + separator + "\x00\x04\x92\xc0\xa0"))
	types := shopTypes(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		l := newLineOf(t, types, 0)
		var askers [6]heard[testshop.Echo]
		for i := range len(askers) / 2 {
			events.Ask(l.client.bus, testshop.Echo{}, askers[2*i].done)
			events.AskClient(l.server.bus, theClient, testshop.Echo{}, askers[2*i+1].done)
		}
		l.client.sent, l.server.sent = nil, nil
		events.Answer(l.server.bus, func(_ events.SessionID, e *testshop.Echo) (testshop.Echo, error) { return *e, nil })
		l.sell(testshop.Receipt{}, testshop.ErrSoldOut)

		for payload := range bytes.SplitSeq(input, []byte(separator)) {
			_, _ = l.toServer(payload), l.toClient(payload)
			require.LessOrEqual(t, len(l.server.sent), 1)
			require.LessOrEqual(t, len(l.client.sent), 1)
			for _, response := range l.server.takeSent() {
				require.NoError(t, l.toClient(response))
			}
			l.client.sent = nil
		}
		l.client.network.Forget(events.Server)
		l.server.network.Forget(theClient)
		for _, h := range askers {
			require.Len(t, h.errs, 1)
			require.NotEqual(t, h.replies[0] == nil, h.errs[0] == nil)
			if h.errs[0] != nil {
				require.NotContains(t, h.errs[0].Error(), "\x1b")
			}
		}
	})
}
