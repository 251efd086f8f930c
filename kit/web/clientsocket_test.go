package web

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/socket"
)

// A mutePipe takes all that is written, and brings only what a test gives it.
type mutePipe struct {
	incoming chan []byte
	closed   chan struct{}
	closing  sync.Once
}

func (p *mutePipe) read() ([]byte, error) {
	select {
	case datagram := <-p.incoming:
		return datagram, nil
	case <-p.closed:
		return nil, io.EOF
	}
}

func (p *mutePipe) write([]byte) error { return nil }
func (p *mutePipe) finish()            { p.abort() }
func (p *mutePipe) abort()             { p.closing.Do(func() { close(p.closed) }) }

// sendFor sends a datagram every 10 ms, and returns the last error.
func sendFor(s *clientSocket, span time.Duration, datagram string) (err error) {
	for range span / (10 * time.Millisecond) {
		err = s.Send(time.Time{}, []socket.Packet{{Data: []byte(datagram)}})
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func TestClientWaitsLongerAfterEachFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errDown := errors.New("down")
		attempts := make(chan time.Time, 100)
		s := newClientSocket(Dialer{}, target{})
		s.open = func(context.Context, bool) (pipe, Carrier, error) {
			attempts <- time.Now()
			return nil, "", errDown
		}
		require.NoError(t, sendFor(s, 10*time.Second, "a session's packet"))
		require.ErrorIs(t, sendFor(s, time.Second, connectionlessMarker), errDown)
		last, want := <-attempts, time.Duration(0)
		for len(attempts) > 0 {
			at := <-attempts
			assert.WithinRange(t, at, last.Add(want/2), last.Add(want+20*time.Millisecond))
			last, want = at, min(max(2*want, minRedialWait), maxRedialWait)
		}
		assert.Equal(t, maxRedialWait, want)

		time.Sleep(time.Minute)
		assert.Empty(t, attempts, "a client with nothing to send opens nothing")
		require.NoError(t, s.Close())
	})
}

func TestOnlyACarrierThatLeavesPacketsUnansweredIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opened, incoming := make(chan bool, 100), make(chan []byte)
		s := newClientSocket(Dialer{}, target{})
		s.open = func(_ context.Context, lastFellSilent bool) (pipe, Carrier, error) {
			opened <- lastFellSilent
			return &mutePipe{incoming: incoming, closed: make(chan struct{})}, WebSocket, nil
		}
		require.NoError(t, sendFor(s, 10*time.Second, connectionlessMarker)) // admission may take this long
		assert.False(t, <-opened)
		require.NoError(t, sendFor(s, 2*time.Second, "packet"))
		time.Sleep(time.Minute) // the tab is frozen
		require.NoError(t, sendFor(s, 2*time.Second, "packet"))
		incoming <- []byte("answer")
		synctest.Wait()
		require.NoError(t, sendFor(s, deadAfter, "packet"))
		assert.Empty(t, opened)

		require.NoError(t, sendFor(s, time.Second, "packet"))
		require.Len(t, opened, 1)
		assert.True(t, <-opened)
		packets, _, err := s.Receive(time.Time{})
		require.NoError(t, err)
		assert.Empty(t, packets, "the answer is stale by now")
		require.NoError(t, s.Close())
		time.Sleep(closeTimeout) // the bubble fails if a goroutine is left after this
	})
}

// A slowPipe takes a while over each datagram.
type slowPipe struct {
	mutePipe
	each    time.Duration
	written atomic.Int32
}

func (p *slowPipe) write([]byte) error {
	time.Sleep(p.each)
	p.written.Add(1)
	return nil
}

func TestCloseWaitsForTheGoodbyeButNotForAStuckCarrier(t *testing.T) {
	for each, want := range map[time.Duration]int32{time.Millisecond: 2, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			s, p := newClientSocket(Dialer{}, target{}), &slowPipe{mutePipe: mutePipe{closed: make(chan struct{})}, each: each}
			s.open = func(context.Context, bool) (pipe, Carrier, error) { return p, WebSocket, nil }
			require.NoError(t, s.Send(time.Time{}, []socket.Packet{{Data: []byte("packet")}, {Data: []byte("goodbye")}}))
			synctest.Wait()
			start := time.Now()
			require.NoError(t, s.Close())
			assert.Equal(t, want, p.written.Load())
			assert.Equal(t, min(2*each, maxFlushWait), time.Since(start))
			time.Sleep(time.Hour)
		})
	}
}
