package tickwire

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// This file ends a server: by waiting for its sessions to leave, with a goodbye that is delivered, or at once.

// handshakeSilence is how long a draining server waits for an admitted client that says nothing. One that
// quits before it has heard that it was admitted sends no goodbye, and one that is alive repeats itself several times a second.
const handshakeSilence = 3 * time.Second

// drain is the state of a server's drain.
type drain struct {
	requested atomic.Bool
	// begun is set by the first tick after the request.
	begun    bool
	expected expectedClients
	// done is closed, by the tick's goroutine, when the last session has left.
	done   chan struct{}
	isDone bool
}

// Drain is [Server.StartDrain] for a goroutine other than the tick's, and waits. It returns nil when
// the last session has left or the server has closed, and the context's error if that ends first.
// Either way the server ticks on, and refuses new sessions, until its owner closes it.
func (s *Server) Drain(ctx context.Context) error {
	done := s.StartDrain()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if isDone(done) {
		return nil
	}
	return ctx.Err()
}

// StartDrain has the server refuse new sessions from its next tick on, with [netchan.ErrDraining], and look full to
// server browsers. Those that it has play on, and may resume, and it still lets in the travellers that it expects; see [Server.Expect].
// The channel is closed when the last has left, nobody is expected and every goodbye is over, or the server has closed. It never blocks, and any goroutine may call it, any number of times.
func (s *Server) StartDrain() (drained <-chan struct{}) {
	s.drain.requested.Store(true)
	return s.drain.done
}

// Draining reports whether a drain has been started. Any goroutine may call it.
func (s *Server) Draining() bool { return s.drain.requested.Load() }

// drainRefuses reports whether a drain keeps an applicant out. The transport can't decide that, since it does not know of tokens.
func (s *Server) drainRefuses(applicant *Applicant) bool {
	return s.Draining() && !s.drain.expected.has(applicant.Token, applicant.seat)
}

// applyDrain starts a tick. During a drain it turns away the clients that wait for Admit, and those that have vanished in mid-handshake.
func (s *Server) applyDrain() {
	s.drain.expected.advance(s.now)
	if !s.Draining() {
		return
	}
	s.drain.begun = true
	for _, v := range s.admission.awaited {
		if v.request.Pending() && !s.drain.expected.has(v.token, v.seat) {
			v.request.RejectWith(netchan.ErrDraining)
		}
	}
	if len(s.admission.accepted) == 0 {
		return
	}
	for _, peer := range s.net.Peers() {
		applicant := s.admission.accepted[peer]
		if applicant != nil && !applicant.ConsoleOnly && s.now.Sub(peer.Stats().LastHeard) > handshakeSilence {
			peer.DisconnectWith(netchan.ErrDraining)
		}
	}
}

// checkDrained ends the drain if nobody is left or expected. A client that has been admitted counts if it will get a session.
func (s *Server) checkDrained() {
	if !s.drain.begun && !s.net.Draining() || len(s.sessions) > 0 || s.net.Lingering() > 0 || !s.drain.expected.isEmpty() {
		return
	}
	for _, applicant := range s.admission.accepted {
		if !applicant.ConsoleOnly {
			return
		}
	}
	s.net.StartDrain()
	s.drain.finish()
}

func (d *drain) finish() {
	if !d.isDone {
		d.isDone = true
		close(d.done)
	}
}

// Close tells every client the reason, runs the leave hooks, and closes the socket. What they have been sent gets one
// more chance to arrive. Called from game code, it takes effect at the end of the tick, and under [Server.Run] it is
// [Server.Shutdown]. To stop Run from another goroutine, end its context.
func (s *Server) Close(reason string) error {
	if s.running {
		return s.Shutdown(reason)
	}
	return s.requestClose(closeAtOnce, reason)
}

// Shutdown is [Server.Close] for a host with a loop of its own that wants the reliable events which it has sent
// delivered. Go on calling Tick until the error is [ErrClosed]. It only finishes the goodbyes, which takes a
// round trip as a rule, and at most about [netchan.ServerConfig.GoodbyeTimeout].
func (s *Server) Shutdown(reason string) error { return s.requestClose(closeGracefully, reason) }

func (s *Server) requestClose(mode closeMode, reason string) error {
	s.closing, s.closeReason = max(s.closing, mode), reason
	if s.ticking {
		return nil
	}
	return s.stop()
}

// stop ends every session, and the server's ticks. It closes the socket, unless a graceful goodbye still needs it.
func (s *Server) stop() error {
	var panicked error
	if !s.isClosed() {
		s.closed.close()
		s.ticking, s.panicked, s.lingering = true, nil, true // a hook may call Close
		s.sendResponses()
		s.net.Shutdown(s.closeReason)
		_ = s.net.Pump(s.now, s.handler) // it reports the disconnections before it reads the socket
		s.admission.close()
		s.ticking, panicked = false, s.panicked
	}
	if s.closing == closeGracefully && s.net.Lingering() > 0 {
		return panicked
	}
	return cmp.Or(panicked, s.closeTransport())
}

// linger is the tick of a server that has stopped. It delivers the goodbyes, and returns [ErrClosed] once they are over.
func (s *Server) linger() error {
	if s.lingering {
		err := cmp.Or(s.net.Pump(s.now, ignoreEvent), s.net.Flush(s.now))
		if err == nil && s.net.Lingering() > 0 {
			return nil
		}
	}
	return cmp.Or(s.closeTransport(), ErrClosed)
}

func (s *Server) closeTransport() error {
	if !s.lingering {
		return nil
	}
	s.lingering = false
	defer s.drain.finish()
	return s.net.Close(s.closeReason)
}
