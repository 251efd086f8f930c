package link

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/netchan/socket"
)

// MaxDelay is the largest Lag or Jitter.
const MaxDelay = time.Minute

// ErrInvalid means that a field of [Conditions] is out of range.
var ErrInvalid = errors.New("invalid link conditions")

// Conditions describes a bad network. The zero value is a perfect one. Each
// field works alone, and all but Lag apply to each direction separately.
type Conditions struct {
	// Lag is added once to the round trip. Like the engine's fakelag, it holds received datagrams.
	Lag time.Duration
	// Jitter delays each datagram by a random time up to this long, and keeps their order.
	Jitter time.Duration
	// Loss is the percentage of datagrams that are lost.
	Loss float64
	// Burst is the mean length of a run of losses. Up to 1, losses are independent.
	Burst float64
	// Reorder is the percentage of datagrams that are held up to 100 ms longer, for others to overtake.
	Reorder float64
	// Duplicate is the percentage of datagrams that arrive twice.
	Duplicate float64
	// Bandwidth caps the bytes per second, IP and UDP headers included; 0 is no cap.
	// A datagram that would queue for more than half a second is lost.
	Bandwidth int
	// Partition loses everything.
	Partition bool
}

// Validate returns an error that matches [ErrInvalid] if a field is out of range.
func (c Conditions) Validate() error {
	percentage := func(p float64) bool { return p >= 0 && p <= 100 }
	switch {
	case c.Lag < 0 || c.Lag > MaxDelay || c.Jitter < 0 || c.Jitter > MaxDelay:
		return fmt.Errorf("%w: lag and jitter must be from 0 to %v", ErrInvalid, MaxDelay)
	case !percentage(c.Loss) || !percentage(c.Reorder) || !percentage(c.Duplicate):
		return fmt.Errorf("%w: loss, reordering and duplication must be from 0 to 100 percent", ErrInvalid)
	case !(c.Burst >= 0) || c.Bandwidth < 0:
		return fmt.Errorf("%w: burst and bandwidth must not be negative", ErrInvalid)
	}
	return nil
}

// Link is a [socket.Socket] that passes another's traffic through [Conditions].
// Held datagrams move on during Receive and Send, so delays are rounded up to
// the interval at which those are called.
type Link struct {
	inner socket.Socket
	// idle is set while the conditions are perfect and nothing is held. Parallel
	// senders then skip the lock.
	idle atomic.Bool

	mu         sync.Mutex
	conditions Conditions
	in, out    lane
	lastSeen   time.Time
}

// New wraps inner, and takes ownership of it. The same seed, calls and times give the same faults. The error matches
// [ErrInvalid].
func New(inner socket.Socket, conditions Conditions, seed uint64) (*Link, error) {
	l := &Link{inner: inner}
	l.in.seed(seed, 1)
	l.out.seed(seed, 2)
	if err := l.Set(conditions); err != nil {
		return nil, err
	}
	return l, nil
}

// Set changes the conditions, from any goroutine. Datagrams already held keep their times. The error matches
// [ErrInvalid].
func (l *Link) Set(conditions Conditions) error {
	if err := conditions.Validate(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conditions = conditions
	l.updateIdle()
	return nil
}

// Conditions returns the current conditions.
func (l *Link) Conditions() Conditions {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conditions
}

func (l *Link) updateIdle() {
	l.idle.Store(l.conditions == Conditions{} && len(l.in.held) == 0 && len(l.out.held) == 0)
}

// Receive implements [socket.Socket].
func (l *Link) Receive(now time.Time) ([]socket.Packet, bool, error) {
	l.prefetch()
	packets, more, err := l.inner.Receive(now)
	if err != nil || l.idle.Load() {
		return packets, more, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.sendDue(now); errors.Is(err, net.ErrClosed) {
		return nil, false, err
	}
	for _, packet := range packets {
		l.in.admit(now, packet, &l.conditions, l.conditions.Lag)
	}
	packets = l.in.release(now)
	l.updateIdle()
	return packets, more, nil
}

// prefetch starts to load the datagram that is due next and the buffer for the next to come, while the inner socket is read.
func (l *Link) prefetch() {
	if l.idle.Load() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	prefetch.All(l)
	prefetch.Start(l.in.released)
	if len(l.in.held) > 0 {
		prefetch.Slice(l.in.held[0].packet.Data)
	}
	if spare := l.in.spare; len(spare) > 0 {
		prefetch.Slice(spare[len(spare)-1])
	}
}

// Send implements [socket.Socket].
func (l *Link) Send(now time.Time, packets []socket.Packet) error {
	if l.idle.Load() {
		return l.inner.Send(now, packets)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(packets) == 1 && l.out.isPrompt(now, &l.conditions) {
		// This is the usual case for a client, and needs no copy.
		l.lastSeen = now
		if l.conditions.Partition || l.out.lose(&l.conditions) {
			return nil
		}
		l.out.lastDue = now
		return l.inner.Send(now, packets)
	}
	for _, packet := range packets {
		l.out.admit(now, packet, &l.conditions, 0)
	}
	return l.sendDue(now)
}

func (l *Link) sendDue(now time.Time) error {
	l.lastSeen = now
	due := l.out.release(now)
	if len(due) == 0 {
		return nil
	}
	return l.inner.Send(now, due)
}

// LocalAddr implements [socket.Socket].
func (l *Link) LocalAddr() netip.AddrPort { return l.inner.LocalAddr() }

// Close sends what is still held, since a real network would deliver it, and closes the inner socket.
func (l *Link) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.out.release(l.lastSeen.Add(2 * MaxDelay)); len(held) > 0 {
		_ = l.inner.Send(l.lastSeen, held) // no different from losing them on the way
	}
	return l.inner.Close()
}
