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

// Drain calls [Server.StartDrain] and waits, so do not call it on the tick's goroutine. It returns nil when the last
// session has left or the server has closed, and the context's error if ctx ends first. Drain does not close the
// server, which keeps ticking and refusing new sessions.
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

// StartDrain makes the server refuse new sessions with [netchan.ErrDraining] from its next tick on, and look full to
// server browsers. Existing sessions continue and can still resume. Clients that the server expects are still admitted;
// see [Server.Expect].
//
// The channel is closed when every session has left, its last messages are delivered and no client is expected, or when
// the server closes. StartDrain never blocks, and any goroutine may call it, any number of times.
func (s *Server) StartDrain() (drained <-chan struct{}) {
	s.drain.requested.Store(true)
	return s.drain.done
}

// Draining reports whether a drain has been started. Any goroutine may call it.
func (s *Server) Draining() bool { return s.drain.requested.Load() }

// drainRefuses reports whether a drain keeps an applicant out. The transport can't decide that, since it does not know of tokens.
func (s *Server) drainRefuses(applicant *Applicant) bool {
	return s.Draining() && !s.drain.expected.has(applicant.tokens)
}

// stopExpecting ends the wait for a client that joins. A token lets in one client, so a drain will turn away the others that it has accepted by it.
func (s *Server) stopExpecting(joining *Applicant) {
	expected := &s.drain.expected
	if !expected.has(joining.tokens) {
		return
	}
	for _, token := range joining.tokens {
		expected.set(token, 0)
	}
	if !s.Draining() {
		return
	}
	for _, other := range s.admission.accepted {
		if other != joining && other.acceptedInDrain && other.tokens.overlap(joining.tokens) && !expected.has(other.tokens) {
			other.usedUp = true
		}
	}
}

// applyDrain starts a tick. During a drain it turns away the clients that wait for Admit.
func (s *Server) applyDrain() {
	s.drain.expected.advance(s.now)
	if !s.Draining() {
		return
	}
	s.drain.begun = true
	for _, v := range s.admission.awaited {
		if v.request.Pending() && !s.drain.expected.has(v.tokens) {
			v.request.RejectWith(netchan.ErrDraining)
		}
	}
}

// dropVanished keeps the clients that fell silent in mid-handshake from holding up a drain.
// It runs after the socket has been read, so that a hitch of the server's does not count as their silence.
func (s *Server) dropVanished() {
	if !s.drain.begun || len(s.admission.accepted) == 0 {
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

// Close disconnects every client with the reason, runs the leave hooks, and closes the socket. Queued reliable events
// are sent once more, and may be lost. Called from game code, Close takes effect at the end of the tick. Under
// [Server.Run], it acts as [Server.Shutdown], which delivers those events. To stop Run from another goroutine, end its
// context.
func (s *Server) Close(reason string) error {
	if s.running {
		return s.Shutdown(reason)
	}
	return s.requestClose(closeAtOnce, reason)
}

// Shutdown is like [Server.Close], but first delivers the queued reliable events. It is for a program with its own
// loop: keep calling Tick until the error is [ErrClosed]. Those ticks run no game code. It usually takes one round
// trip, and at most about [netchan.ServerConfig.GoodbyeTimeout].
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
