package web

import (
	"context"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// maxReceiveDelay is how long a datagram waits for the client's tick. A hidden tab may tick only once a second.
	maxReceiveDelay = 2 * time.Second
	// deadAfter is how long a session's packets may go unanswered before their carrier is given up for a new one.
	deadAfter = 3 * time.Second
	// The wait before another carrier is opened doubles from minRedialWait to maxRedialWait, while none brings a session's packet.
	minRedialWait = 125 * time.Millisecond
	maxRedialWait = 2 * time.Second
	// closeTimeout is how long a closed socket has for its last datagrams.
	closeTimeout = time.Second
	// maxFlushWait is how much of that Close waits for.
	maxFlushWait = 100 * time.Millisecond
)

// placeholderAddr is the address by which a client knows a server that it was given no address for.
func placeholderAddr() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), socket.DefaultPort)
}

// A clientSocket leads to one server, over whichever carrier it can open. It opens one only when
// there is something to send, so a page that is not running does not keep a connection alive.
type clientSocket struct {
	target target
	// open is a pipeDialer's dial, except in tests. Only the goroutine that runs the carrier calls it.
	open        func(ctx context.Context, lastFellSilent bool) (pipe, Carrier, error)
	onFirstSend func()
	in, out     *queue
	ctx         context.Context
	cancel      context.CancelFunc

	// flushed is signalled when the socket is closed, and the carrier has taken all that was sent.
	flushed chan struct{}

	// These belong to Receive.
	bytes   []byte
	packets []socket.Packet

	mu      sync.Mutex
	running bool // a goroutine is opening a carrier, running one, or waiting after one
	pipe    pipe
	carrier Carrier
	// unansweredSince is when the first of the session's packets was sent that nothing has come after, or zero.
	unansweredSince time.Time
	sentAt          time.Time
	fellSilent      bool
	// dialErr is why the last carrier could not be opened, or nil.
	dialErr error
	// wait is the pause after the present carrier or attempt.
	wait time.Duration
}

func newClientSocket(d Dialer, to target) *clientSocket {
	s := &clientSocket{target: to, in: newQueue(maxReceiveDelay), out: newQueue(maxSendDelay), flushed: make(chan struct{}, 1)}
	s.open = (&pipeDialer{Dialer: d, target: to}).dial
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *clientSocket) Receive(time.Time) ([]socket.Packet, bool, error) {
	if s.out.isClosed() {
		return nil, false, net.ErrClosed
	}
	now := time.Now()
	s.bytes, s.packets = s.bytes[:0], s.packets[:0]
	for range maxQueued {
		// If append moves the bytes, earlier packets keep the old array alive.
		bytes, _, ok := s.in.pop(now, s.bytes)
		if !ok {
			break
		}
		s.packets = append(s.packets, socket.Packet{Addr: placeholderAddr(), Data: slices.Clip(bytes[len(s.bytes):])})
		s.bytes = bytes
	}
	return s.packets, false, nil
}

// Send reports a carrier that can't be opened only during a handshake, whose timeout then names the cause.
// An error at any other time would make the client replace the socket, and with it the wait between attempts.
func (s *clientSocket) Send(_ time.Time, packets []socket.Packet) (err error) {
	if s.out.isClosed() {
		return net.ErrClosed
	}
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onFirstSend != nil {
		s.onFirstSend()
		s.onFirstSend = nil
	}
	if now.Sub(s.sentAt) > deadAfter/2 {
		s.unansweredSince = time.Time{} // the client was not running, which is no fault of the carrier's
	}
	s.sentAt = now
	for _, packet := range packets {
		if len(packet.Data) <= maxDatagram {
			s.out.push(now, packet.Data)
		}
		if isConnectionless(packet.Data) {
			err = s.dialErr
		} else if s.unansweredSince.IsZero() {
			s.unansweredSince = now
		}
	}
	switch {
	case !s.running:
		s.running = true
		go s.run(s.fellSilent)
	case s.pipe != nil && !s.fellSilent && !s.unansweredSince.IsZero() && now.Sub(s.unansweredSince) > deadAfter:
		s.fellSilent = true
		go s.pipe.abort()
	}
	return err
}

// run opens one carrier, runs it to its end, and waits before it allows another.
func (s *clientSocket) run(lastFellSilent bool) {
	p, carrier, err := s.open(s.ctx, lastFellSilent)
	s.mu.Lock()
	s.pipe, s.carrier, s.dialErr = p, carrier, err
	s.unansweredSince, s.fellSilent = time.Time{}, false
	s.mu.Unlock()
	if err == nil {
		s.exchange(p)
	}

	s.mu.Lock()
	s.pipe, s.carrier = nil, ""
	wait := s.wait
	s.wait = min(max(2*wait, minRedialWait), maxRedialWait)
	s.mu.Unlock()
	select {
	case <-time.After(jitter(wait)):
	case <-s.ctx.Done():
	}
	s.mu.Lock()
	s.running = false
	s.mu.Unlock()
}

func (s *clientSocket) exchange(p pipe) {
	defer context.AfterFunc(s.ctx, p.abort)()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		s.out.drainTo(flushingPipe{p, s.flushed}, stop, func(time.Time, []byte, int) {})
	}()
	for {
		datagram, err := p.read()
		if err != nil {
			break
		}
		s.in.push(time.Now(), datagram)
		s.mu.Lock()
		s.unansweredSince = time.Time{}
		if !isConnectionless(datagram) {
			s.wait = 0
		}
		s.mu.Unlock()
	}
	close(stop)
	p.abort()
	<-stopped
}

func (s *clientSocket) openCarrier() Carrier {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.carrier
}

func (s *clientSocket) LocalAddr() netip.AddrPort { return netip.AddrPort{} }

// Close has an open carrier write what has been sent. A program may exit as soon as this returns, so it waits
// for that, which takes microseconds unless the carrier is stuck. A page can't wait, and has no need to.
func (s *clientSocket) Close() error {
	wasClosed, carrier := s.out.isClosed(), s.openCarrier()
	s.out.close()
	s.in.close()
	if carrier == "" {
		s.cancel()
		return nil
	}
	time.AfterFunc(closeTimeout, s.cancel)
	if wasClosed || runtime.GOOS == "js" {
		return nil
	}
	select {
	case <-s.flushed:
	case <-time.After(maxFlushWait):
	}
	if carrier == WebTransport {
		time.Sleep(time.Millisecond) // QUIC sends on a goroutine of its own, and doesn't say when it has
	}
	return nil
}

// A flushingPipe signals when its last datagram has been written.
type flushingPipe struct {
	pipe
	flushed chan<- struct{}
}

func (p flushingPipe) finish() {
	select {
	case p.flushed <- struct{}{}:
	default:
	}
	p.pipe.finish()
}
