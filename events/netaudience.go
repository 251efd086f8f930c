package events

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A SessionID names one connection to a server. A server never reuses one.
type SessionID uint32

// Server is the sender of every event that a client receives. No session has this id.
const Server SessionID = 0

// An Audience chooses the recipients of an event. A [SessionID] is one, and so are
// [Everyone], [Seeing] and [Except]. For any other choice, list the [Sessions].
type Audience interface {
	appendTo(dst []SessionID, link *Link) []SessionID
}

func (id SessionID) appendTo(dst []SessionID, _ *Link) []SessionID { return append(dst, id) }

// Sessions is the audience of the listed sessions. One that is listed twice is sent the event once.
type Sessions []SessionID

func (s Sessions) appendTo(dst []SessionID, _ *Link) []SessionID { return append(dst, s...) }

// Everyone is the audience of all sessions that are in the game.
func Everyone() Audience { return everyone{} }

type everyone struct{}

func (everyone) appendTo(dst []SessionID, link *Link) []SessionID { return link.AppendPlaying(dst) }

// Seeing is the audience of the sessions that can see e, even if it was spawned in this tick.
func Seeing(e ecs.Entity) Audience { return seeing{e} }

type seeing struct{ entity ecs.Entity }

func (s seeing) appendTo(dst []SessionID, link *Link) []SessionID {
	return link.AppendSeeing(dst, s.entity)
}

// Except returns the audience a without one session, such as the session that caused the event.
func Except(a Audience, id SessionID) Audience { return except{a, id} }

type except struct {
	audience Audience
	id       SessionID
}

func (x except) appendTo(dst []SessionID, link *Link) []SessionID {
	start := len(dst)
	dst = x.audience.appendTo(dst, link)
	kept := slices.DeleteFunc(dst[start:], func(id SessionID) bool { return id == x.id })
	return dst[:start+len(kept)]
}
