package events

import "github.com/tickwire/tickwire/ecs"

// A SessionID names one connection to a server. A server never reuses one.
type SessionID uint32

// Server is the sender of whatever a client receives. No session has this id.
const Server SessionID = 0

// A Roster knows a server's sessions. The root package supplies it.
type Roster interface {
	// AppendPlaying appends every session that is in the game.
	AppendPlaying(dst []SessionID) []SessionID
	// AppendSeeing appends those that can see e.
	AppendSeeing(dst []SessionID, e ecs.Entity) []SessionID
}

// An Audience chooses the recipients of an event. A [SessionID] is one, and so
// are [Sessions], [Everyone], [Seeing] and [Except].
type Audience interface {
	AppendTo(dst []SessionID, r Roster) []SessionID
}

// AppendTo makes one session an [Audience].
func (id SessionID) AppendTo(dst []SessionID, _ Roster) []SessionID { return append(dst, id) }

// Sessions is the audience of the listed sessions. One that is listed twice is sent the event once.
type Sessions []SessionID

// AppendTo implements [Audience].
func (s Sessions) AppendTo(dst []SessionID, _ Roster) []SessionID { return append(dst, s...) }

// Everyone is the audience of all sessions that are in the game.
func Everyone() Audience { return everyone{} }

type everyone struct{}

func (everyone) AppendTo(dst []SessionID, r Roster) []SessionID { return r.AppendPlaying(dst) }

// Seeing is the audience of the sessions that can see e, even if it was spawned in this tick.
func Seeing(e ecs.Entity) Audience { return seeing{e} }

type seeing struct{ entity ecs.Entity }

func (s seeing) AppendTo(dst []SessionID, r Roster) []SessionID { return r.AppendSeeing(dst, s.entity) }

// Except is an audience less one session, such as the one that caused the event.
func Except(a Audience, id SessionID) Audience { return except{a, id} }

type except struct {
	audience Audience
	id       SessionID
}

func (x except) AppendTo(dst []SessionID, r Roster) []SessionID {
	kept := dst
	dst = x.audience.AppendTo(dst, r)
	kept = dst[:len(kept)]
	for _, id := range dst[len(kept):] {
		if id != x.id {
			kept = append(kept, id)
		}
	}
	return kept
}
