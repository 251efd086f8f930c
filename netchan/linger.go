package netchan

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// This file has the server's ways to end connections, and keeps those whose goodbye is under way.

// lingerer is a connection that the application has lost, and whose client has yet to learn so.
type lingerer struct {
	goodbye
	// peer is a copy of the application's Peer, with the same channel. It has no slot or name, and raises no events.
	peer    Peer
	started time.Time
	expires time.Time // by when its client has timed out by itself
}

// lingerers holds at most MaxPeers connections, and MaxPerAddress of one address.
type lingerers struct {
	list      []*lingerer // oldest first; ended ones are removed by the next pump
	count     int         // of those that have not ended
	perSource map[netip.Prefix]int
}

// lingerIndex is the index of a lingerer's peer, which is not among the server's peers.
const lingerIndex = -1

func (p *Peer) lingers() bool { return p.index == lingerIndex }

// Disconnect frees the peer's slot at once, and the pump then reports [ErrClosed] with the reason. A sealed client
// first gets the reliable messages and files that were sent before, for up to [ServerConfig.GoodbyeTimeout], and then
// the reason with [ErrKicked]. A classic client's queued messages are sent in one last packet, and may be lost. It does
// nothing for a peer that has gone.
func (p *Peer) Disconnect(reason string) { p.disconnect(reason, "") }

// DisconnectWith is [Peer.Disconnect] with the text of cause as the reason. In place of [ErrKicked], a sealed client's
// error matches cause and what it wraps; see [DisconnectError.Is]. This peer's [Conn.Err] matches them too.
func (p *Peer) DisconnectWith(cause error) {
	cause = cmp.Or(cause, ErrKicked)
	p.disconnect(cause.Error(), causesOf(cause))
}

func (p *Peer) disconnect(reason string, named causes) {
	if p.open() {
		p.muted = true
		p.server.dismiss(p, &DisconnectError{Cause: ErrClosed, Reason: cleanReason(reason), causes: named})
		p.server.sendNow()
	}
}

// StartDrain refuses the clients that wait to be admitted, and all later ones, with [ErrDraining]. Peers stay, and may still resume.
func (s *Server) StartDrain() {
	s.draining = true
	for _, request := range s.admission.queue {
		request.Reject(reasonDraining)
	}
}

// Draining reports whether [Server.StartDrain] or [Server.Shutdown] has been called.
func (s *Server) Draining() bool { return s.draining }

// Shutdown is the graceful way to close. It drains the server, and disconnects every peer with the reason and
// [ErrShutdown]. Keep calling Pump and Flush until [Server.Lingering] is zero, and then call Close.
func (s *Server) Shutdown(reason string) {
	s.shutDown(reason, s.dismiss)
	s.sendNow()
}

// Lingering returns the number of disconnected peers whose last messages are still being delivered. Each takes a few
// round trips. A peer stops counting after [ServerConfig.GoodbyeTimeout] plus half a second, or once its client has
// been silent for that long.
func (s *Server) Lingering() (goodbyes int) {
	patience := s.config.GoodbyeTimeout + confirmTimeout
	for _, l := range s.lingering.list {
		overdue := max(s.now.Sub(l.started), s.now.Sub(l.peer.channel.LastHeard)) >= patience
		nothingToLose := l.peer.Away() && l.peer.delivered()
		if l.peer.open() && l.pending(s.now) && !overdue && !nothingToLose {
			goodbyes++
		}
	}
	return goodbyes
}

// Close tells every peer and waiting client the reason, with [ErrShutdown], and closes the socket. Queued messages are sent
// once, in a short burst; to be sure of them, use [Server.Shutdown] first. One more Pump reports the
// disconnections, and returns [net.ErrClosed].
func (s *Server) Close(reason string) error {
	if s.closed {
		return nil
	}
	s.shutDown(reason, func(peer *Peer, err *DisconnectError) {
		s.sayLastWords(peer, peer.goodbyeFor(err))
		s.removeWith(peer, err)
	})
	for _, l := range s.lingering.list {
		if l.peer.open() {
			s.sayLastWords(&l.peer, l.message)
			s.forget(&l.peer)
		}
	}
	s.out.send()
	s.closed = true
	return s.socket.Close()
}

func (s *Server) shutDown(reason string, end func(*Peer, *DisconnectError)) {
	reason = cleanReason(cmp.Or(reason, reasonShutdown))
	named := causesOf(ErrShutdown)
	s.draining = true
	for _, request := range s.admission.queue {
		request.reject(reason, named)
	}
	for _, peer := range s.Peers() {
		peer.muted = true
		end(peer, &DisconnectError{Cause: ErrClosed, Reason: reason, causes: named})
	}
}

// goodbyeFor returns the message that tells the client of err.
func (p *Peer) goodbyeFor(err *DisconnectError) []byte {
	text := cmp.Or(err.Reason, err.Cause.Error())
	if errors.Is(err.Cause, ErrBanned) {
		text = strings.TrimSpace(reasonBanned)
	}
	if p.modern() {
		text = err.causes.with(err.Cause).explain(text)
	}
	return appendText(nil, opDisconnect, text)
}

// sayLastWords sends a goodbye that nothing will repeat. An absent peer gets the goodbye
// alone, and not even that if its address is known to be another's.
func (s *Server) sayLastWords(peer *Peer, message []byte) {
	if s.absent[peer] == present {
		peer.sendLastData(s.now, &s.out)
	} else if holder := s.byAddr[peer.addr]; holder != nil && holder != peer {
		return
	}
	peer.sendCopies(s.now, &s.out, message, goodbyeCopies)
}

// kick removes a peer whose connection cannot go on, and tells it so unless it is away.
func (s *Server) kick(peer *Peer, cause error, reason string) {
	err := &DisconnectError{Cause: cause, Reason: reason}
	if !peer.Away() {
		s.sayLastWords(peer, peer.goodbyeFor(err))
	}
	s.removeWith(peer, err)
}

// dismiss removes a peer whose connection still works, and lets that linger if it is sealed and there is room.
func (s *Server) dismiss(peer *Peer, err *DisconnectError) {
	message := peer.goodbyeFor(err)
	crowded := s.lingering.perSource[peer.source] >= s.config.MaxPerAddress && !s.exempt(peer.addr.Addr())
	if !peer.modern() || crowded {
		s.sayLastWords(peer, message)
		s.removeWith(peer, err)
		return
	}
	s.makeRoomToLinger()
	l := &lingerer{peer: *peer, started: s.now, expires: s.now.Add(s.silenceLimit(peer) + s.config.GoodbyeTimeout)}
	l.peer.index, l.peer.muted = lingerIndex, true
	l.message, l.deadline = message, s.now.Add(s.config.GoodbyeTimeout)
	if state := s.absent[peer]; state != present {
		s.absent[&l.peer] = state
	}
	if peer.route != nil {
		peer.route.lingers = true
	}
	s.removeWith(peer, err)
	s.byID[peer.channel.Keys.ID] = &l.peer
	s.lingering.list = append(s.lingering.list, l)
	s.lingering.count++
	s.lingering.perSource[peer.source]++
	s.advanceGoodbye(l)
}

// makeRoomToLinger cuts the oldest goodbye short if the limit has been reached.
func (s *Server) makeRoomToLinger() {
	for s.lingering.count >= s.config.MaxPeers {
		oldest := s.lingering.list[0]
		s.lingering.list[0], s.lingering.list = nil, s.lingering.list[1:]
		if oldest.peer.open() {
			s.sayLastWords(&oldest.peer, oldest.message)
			s.forget(&oldest.peer)
		}
	}
}

// advanceGoodbyes is the lingerers' share of a pump.
func (s *Server) advanceGoodbyes() {
	for _, l := range s.lingering.list {
		switch {
		case !l.peer.open():
		case s.now.After(l.expires):
			s.forget(&l.peer)
		default:
			s.advanceGoodbye(l)
		}
	}
	s.lingering.list = slices.DeleteFunc(s.lingering.list, func(l *lingerer) bool { return !l.peer.open() })
}

func (s *Server) advanceGoodbye(l *lingerer) {
	if s.leaving(&l.peer) {
		s.absent[&l.peer] = away
	}
	switch s.absent[&l.peer] {
	case present:
		// A control message, such as a redirect, is small and goes first. So a client that lacks one hears nothing, though it may be heard.
		if !l.peer.channel.Window.Streams().ControlDelivered() {
			l.restartWait(s.now, s.config.GoodbyeTimeout)
		}
		l.advance(s.now, &l.peer.Conn, &s.out)
	case away:
		l.restartWait(s.now, s.config.GoodbyeTimeout)
	case relocating:
	}
}

// restartWait has the wait for earlier data start anew when the client returns. It leaves time for the goodbye.
func (l *lingerer) restartWait(now time.Time, timeout time.Duration) {
	l.deadline = now.Add(min(timeout, l.expires.Sub(now)-confirmTimeout))
}

// forget ends a lingering connection. Its client's further packets get a reset.
func (s *Server) forget(peer *Peer) {
	peer.err = &DisconnectError{Cause: ErrClosed}
	delete(s.byID, peer.channel.Keys.ID)
	delete(s.absent, peer)
	if peer.route != nil {
		peer.route.release()
	}
	s.lingering.count--
	release(s.lingering.perSource, peer.source)
}

// forgetLingerersAt stops sending to an address that a new client has taken.
func (s *Server) forgetLingerersAt(addr netip.AddrPort) {
	for _, l := range s.lingering.list {
		if l.peer.addr == addr && l.peer.open() && !l.peer.Away() {
			s.forget(&l.peer)
		}
	}
}
