package tickwire

import (
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// A Session is one connected client, on the server. After it has left, its methods do nothing.
type Session struct {
	server  *Server
	id      events.SessionID
	conn    *netchan.Peer
	peer    *replication.Peer
	player  driver.Player
	entity  ecs.Entity
	playing bool
	left    bool
	away    bool
	held    []heldEvent
	// isHolding is set while it is on the server's list of sessions with held events, which can outlast them by a tick.
	isHolding bool
	// token is the one that its client connected with, and arrived is set once that has ended its trip.
	token   []byte
	arrived bool
	// joinedAt is the time of the tick in which it began.
	joinedAt time.Time
	// mentioned is the entities that this tick's reliable events name to it.
	mentioned []ecs.Entity
	build     Build
	// lacks has a bit for each of the server's types and fields that the client's build lacks.
	lacks []byte

	downlink
	gameData
}

// OnJoin adds a hook for each new session. Hooks of every kind run in the order in which they were added.
// It is the place to spawn and attach a player.
func (s *Server) OnJoin(hook func(*Session)) { s.onJoin = append(s.onJoin, hook) }

// OnLeave adds a hook for each session that ends, also when the server closes.
// The reason is a [netchan.DisconnectError]. The session is no longer listed, but
// still has its entity and data; the entity stays in the world unless the hook deletes it.
func (s *Server) OnLeave(hook func(session *Session, reason error)) {
	s.onLeave = append(s.onLeave, hook)
}

// Sessions yields the sessions in the order in which they joined.
func (s *Server) Sessions() iter.Seq[*Session] {
	return func(yield func(*Session) bool) {
		for _, session := range s.sessions {
			if !session.left && !yield(session) {
				return
			}
		}
	}
}

// Session returns the session with this id, or nil if it has left or has yet to join; see [Client.Connected].
func (s *Server) Session(id events.SessionID) *Session { return s.byID[id] }

// joinedAt returns when a session began. One that has left counts as new.
func (s *Server) joinedAt(id events.SessionID) time.Time {
	if session := s.byID[id]; session != nil {
		return session.joinedAt
	}
	return s.now
}

func (s *Server) join(conn *netchan.Peer, applicant *Applicant) {
	session := &Session{server: s, id: events.SessionID(conn.ID()), conn: conn, playing: true, joinedAt: s.now, gameData: applicant.gameData}
	session.build, session.lacks = applicant.Build, applicant.lacks
	var err error
	session.peer, err = s.source.Join(replication.PeerConfig{
		Session:  session.id,
		Send:     session.sendState,
		Overhead: conn.Overhead() + netchan.MessageOverhead + netchan.UDPOverhead,
	})
	if err != nil {
		conn.Disconnect("the server is full")
		return
	}
	session.followRate()
	session.player = s.inputs.Join(session.View(), session.sendReceipt)
	session.listFootprints()
	session.passOverLacking()
	s.sessions, s.byID[session.id] = append(s.sessions, session), session
	session.token = applicant.Token
	s.stats.Joins++
	s.log.Debug("session joined", "session", session.id, "name", conn.Name(), "addr", conn.Addr())
	for _, hook := range s.onJoin {
		s.protect("OnJoin", func() { hook(session) })
	}
}

func (s *Server) leave(session *Session, reason error) {
	session.raiseLastHeld(reason)
	session.left = true
	s.sessions = slices.DeleteFunc(slices.Clone(s.sessions), func(o *Session) bool { return o == session }) // a loop may be on the old list
	delete(s.byID, session.id)
	s.stats.Leaves++
	if session.away {
		s.stats.Away--
	}
	s.log.Debug("session left", "session", session.id, "name", session.Name(), "reason", reason)
	for _, hook := range s.onLeave {
		s.protect("OnLeave", func() { hook(session, reason) })
	}
	session.stopDriving()
	session.player.Leave()
	session.peer.Close()
	s.endRequests(session.id, reason)
}

// ID returns the session's id, which event handlers receive as the sender, and which [events.Send] takes as an
// audience.
func (s *Session) ID() events.SessionID { return s.id }

// Name returns the player's name: printable, and unique on this server. The client chose it.
func (s *Session) Name() string { return s.conn.Name() }

// Addr returns the client's address, which can change.
func (s *Session) Addr() netip.AddrPort { return s.conn.Addr() }

// Conn returns the low-level connection, for raw messages, files, the console, rates and round-trip time.
func (s *Session) Conn() *netchan.Peer { return s.conn }

// Peer returns the session's replication state: its statistics, and the entities that are waiting to be sent.
func (s *Session) Peer() *replication.Peer { return s.peer }

// View returns what the client may see: its viewers, layers, overrides and what it owns.
func (s *Session) View() *pvs.View { return s.peer.View() }

// Entity returns the attached entity, or zero if there is none or it was deleted.
func (s *Session) Entity() ecs.Entity {
	if !s.server.world.Alive(s.entity) {
		return ecs.Entity{}
	}
	return s.entity
}

// Attach makes e the session's entity, in place of any other: the client owns it, sees [ServerConfig.ViewRange] around
// it, and finds it at [Client.Entity]. The zero entity detaches. In a game with inputs or commands, the client's inputs
// and commands apply to e, and the client predicts e. If e is attached to another session, that one is detached.
//
// It panics if e is neither zero nor alive.
func (s *Session) Attach(e ecs.Entity) {
	if !e.IsZero() && !s.server.world.Alive(e) {
		panic(fmt.Sprintf("tickwire: can't attach entity %v to session %d: it is not alive", e, s.id))
	}
	if s.left {
		return
	}
	view := s.View()
	if e != s.entity {
		view.RemoveViewer(s.entity)
		view.Own(s.entity, false)
		s.stopDriving()
		if former := s.server.drivers[e]; former != nil {
			former.giveUp()
		}
	}
	s.entity = e
	if !e.IsZero() {
		_ = view.AddViewer3(e, s.server.cfg.ViewRange3) // the entity and the range have been checked
		view.Own(e, true)
		s.server.drivers[e] = s
	}
	s.player.Attach(e)
	if err := s.sendAttach(); err != nil {
		s.Kick("the server could not send to you: " + err.Error())
	}
}

// giveUp detaches the session's entity for another session's sake. That may be in its own leave hook.
func (s *Session) giveUp() {
	if s.left {
		s.player.Attach(ecs.Entity{})
	} else {
		s.Attach(ecs.Entity{})
	}
}

func (s *Session) stopDriving() {
	if s.server.drivers[s.entity] == s {
		delete(s.server.drivers, s.entity)
	}
}

// Playing reports whether the session is in the game. A new session is playing; see [Session.SetPlaying].
func (s *Session) Playing() bool { return s.playing && !s.left }

// SetPlaying takes the session out of the game, or puts it back. While it is out it
// sees no entity, is not among [events.Everyone], and may send only the events
// named by [events.AllowEarly]. A join hook can take it out before anything is sent.
func (s *Session) SetPlaying(playing bool) {
	s.playing = playing
	s.player.SetPlaying(playing)
	s.View().Suspend(!playing)
}

// Kick ends the session. The client receives the reliable events that were already queued, and then the reason. The
// leave hooks run by the next tick.
func (s *Session) Kick(reason string) {
	s.held = nil
	s.server.sendResponses()
	s.conn.Disconnect(reason)
}

// KickWith is like [Session.Kick], with the text of cause as the reason. In sealed mode, the client's error matches
// cause and the errors that it wraps, instead of [netchan.ErrKicked]; see [netchan.DisconnectError.Is].
func (s *Session) KickWith(cause error) {
	s.held = nil
	s.server.sendResponses()
	s.conn.DisconnectWith(cause)
}

// Compare checks that a client in this process holds exactly this session's view of the world; see
// [replication.Peer.Compare]. The error matches [replication.ErrDiffers].
func (s *Session) Compare(c *Client) error { return s.peer.Compare(c.replica) }
