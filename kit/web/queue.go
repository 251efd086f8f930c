package web

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxQueued bounds the datagrams that wait at one end of one connection, in each direction.
	maxQueued = 128
	// maxSendDelay is how long a datagram may wait to be sent. After that, newer state has taken its place.
	maxSendDelay = 250 * time.Millisecond
)

// A queue passes datagrams from one goroutine to another. It never makes the first wait: it drops the oldest instead.
type queue struct {
	maxAge time.Duration
	// ready has a value when there may be something to pop, or the queue has been closed.
	ready chan struct{}

	mu      sync.Mutex
	entries []queued // oldest first
	spare   [][]byte // the buffers of entries that have gone
	closed  bool
}

type queued struct {
	at   time.Time
	data []byte
}

// maxSpare bounds the buffers that a queue keeps after a burst.
const maxSpare = 8

func newQueue(maxAge time.Duration) *queue {
	return &queue{maxAge: maxAge, ready: make(chan struct{}, 1)}
}

// push adds a copy of a datagram, and returns how many it has dropped.
func (q *queue) push(now time.Time, datagram []byte) (dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return 1
	}
	dropped = q.expire(now)
	if len(q.entries) == maxQueued {
		q.remove(1)
		dropped++
	}
	var buffer []byte
	if last := len(q.spare) - 1; last >= 0 {
		buffer, q.spare = q.spare[last], q.spare[:last]
	}
	q.entries = append(q.entries, queued{now, append(buffer, datagram...)})
	q.signal()
	return dropped
}

// pop appends the oldest datagram that is still fresh to dst. It reports false if there is none.
func (q *queue) pop(now time.Time, dst []byte) (_ []byte, dropped int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped = q.expire(now)
	if len(q.entries) == 0 {
		return dst, dropped, false
	}
	dst = append(dst, q.entries[0].data...)
	q.remove(1)
	return dst, dropped, true
}

func (q *queue) expire(now time.Time) (stale int) {
	for stale < len(q.entries) && now.Sub(q.entries[stale].at) > q.maxAge {
		stale++
	}
	q.remove(stale)
	return stale
}

func (q *queue) remove(n int) {
	for _, entry := range q.entries[:min(n, maxSpare-len(q.spare))] {
		q.spare = append(q.spare, entry.data[:0])
	}
	q.entries = slices.Delete(q.entries, 0, n)
}

func (q *queue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// close refuses further datagrams. Those that wait can still be popped.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.signal()
}

func (q *queue) isClosed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed
}

// drainTo writes datagrams to a pipe as they come, and tells report of each and of how many were dropped before it.
// It returns when stop is closed, when a write fails, or once the queue is closed and empty, and closes the pipe.
func (q *queue) drainTo(p pipe, stop <-chan struct{}, report func(now time.Time, written []byte, dropped int)) {
	defer p.abort()
	var buffer []byte
	for {
		wasClosed, now := q.isClosed(), time.Now()
		datagram, dropped, ok := q.pop(now, buffer[:0])
		buffer = datagram
		if ok && p.write(datagram) != nil {
			return
		}
		report(now, datagram, dropped)
		switch {
		case ok:
			continue
		case wasClosed:
			p.finish()
			return
		}
		select {
		case <-q.ready:
		case <-stop:
			return
		}
	}
}
