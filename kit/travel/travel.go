// Package travel holds the types and errors that are shared by the two ways of moving a player and its character to
// another server or room. docs/travel.md has the states of a trip, and the guarantees.
//
//   - Between servers that share an account database, call Travel on a login.Service.
//   - Between the rooms of one host, with no accounts, call Travel on a local.Service.
//
// Both take a [Destination] and a [Config], and report the errors of this package. A client needs no code for either.
package travel

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/netchan"
)

// MaxGate is the longest [Destination.Gate], in bytes.
const MaxGate = 1024

// A Destination is where a trip leads.
type Destination struct {
	// Addr is the target's "host:port" or "host:port/room", as the client reaches it, or "/room" for a room of the same host.
	// It may name a seat; see [tickwire.SplitAddr].
	Addr string
	// Key is the target's key, for the client to pin. Default: it trusts the key that the target offers.
	Key netchan.PublicKey
	// Gate is passed to the target's [Config.OnArrive], to say where the traveller appears. The client can neither read nor change it.
	Gate string
	// ReturnSeat is a token from the source room's KeepSeat, for a login.Service in a room that is private or may fill or close
	// meanwhile. Default: a traveller who comes back takes any free seat. A local.Service keeps the seat by itself.
	ReturnSeat string
}

// Config configures a server for trips, both as their source and as their target. The zero value works.
type Config struct {
	// OnArrive runs when a traveller's character has been loaded and attached to its new session. It is the place to
	// move it to the gate. To turn the traveller away, kick the session: the player then returns to the source, with
	// the character in its current state.
	OnArrive func(s *tickwire.Session, character ecs.Entity, gate string)
	// OnReturn runs when a character that had left is back, because its trip failed. It is at its old position, but it
	// is a new entity, and the session may be new too. If standing there starts a trip, move it aside.
	OnReturn func(s *tickwire.Session, character ecs.Entity)
	// TicketLifetime is how long a client has to reach the target, or to come back. It is
	// from a second to [tickwire.MaxTripTimeout]. Default 1 minute.
	TicketLifetime time.Duration
}

// The causes of failure, for [errors.Is].
var (
	// ErrInvalid means that a config or a destination can't be used.
	ErrInvalid = errors.New("invalid")
	// ErrNotPlaying means that the session has no character in the world.
	ErrNotPlaying = errors.New("the session has no character in the world")
	// ErrReturned means that the client came back, because the target refused it, did not answer or failed.
	ErrReturned = errors.New("the traveller could not get into the target, and came back")
	// ErrAbandoned means that the client quit, or was not seen to arrive before its tickets expired.
	ErrAbandoned = errors.New("the traveller neither arrived nor came back")
	// ErrOutcomeUnknown means that the source can't learn how the trip ends, for example because it closes first. The
	// trip itself is not affected.
	ErrOutcomeUnknown = errors.New("the outcome of the trip is not known")
	// ErrBadTicket is the reason with which a server drops a client whose ticket it does not accept.
	ErrBadTicket = errors.New("the ticket is unknown, used, expired or for another server")
)

// IsTicket reports whether a token has the form of a ticket. A game that has a [tickwire.ServerConfig.Admit]
// uses it to tell travellers, who bring no token of the game's own, from other clients.
func IsTicket(token []byte) bool {
	_, ok := ticket.Parse(token)
	return ok
}
