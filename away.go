package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan"
)

// This file keeps the sessions whose clients have fallen silent; see [ServerConfig.ResumeWindow].

// Away reports whether the client has gone silent and the session is waiting to be resumed. While it is away, the
// server sends it nothing, its inputs are zero, and reliable events queue up.
func (s *Session) Away() bool { return s.away && !s.left }

// OnAway adds a hook that runs when a session's client has been silent for [netchan.AwayAfter], on a server with a
// [ServerConfig.ResumeWindow]. Either the [Server.OnResume] or the [Server.OnLeave] hooks run for that session next.
func (s *Server) OnAway(hook func(*Session)) { s.onAway = append(s.onAway, hook) }

// OnResume adds a hook that runs when a packet arrives for a session that was away. It runs before the handlers of any
// events that the client sent during the outage.
func (s *Server) OnResume(hook func(*Session)) { s.onResume = append(s.onResume, hook) }

// wentAway takes the silence of a connection. The session is nil if the connection has none.
func (s *Server) wentAway(session *Session) {
	if session == nil {
		return
	}
	session.away = true
	seam.Of(s.source).SetAway(session.peer, true)
	session.player.ClearInputs()
	s.stats.Away++
	s.log.Debug("session is away", "session", session.id, "name", session.Name())
	for _, hook := range s.onAway {
		s.protect("OnAway", func() { hook(session) })
	}
}

// resumed takes the first packet of a connection that was silent. The session is nil if the connection has none.
func (s *Server) resumed(session *Session) {
	if session == nil {
		return
	}
	session.away = false
	seam.Of(s.source).SetAway(session.peer, false)
	s.stats.Away--
	s.stats.Resumes++
	s.log.Debug("session has resumed", "session", session.id, "name", session.Name(), "addr", session.Addr())
	for _, hook := range s.onResume {
		s.protect("OnResume", func() { hook(session) })
	}
}

// overflowed takes a reliable event that found the session's backlog full. It ends a session that is away,
// which would otherwise return to a gap in its events that its client could not see.
func (s *Session) overflowed() {
	if s.away {
		s.conn.DisconnectWith(fmt.Errorf("more events came while the client was away than could be kept: %w", netchan.ErrBacklogFull))
	}
}
