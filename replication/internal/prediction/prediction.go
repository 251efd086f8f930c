// Package prediction carries inputs from clients to their server, and keeps each
// client ahead of it. Package tickwire drives it, and package
// predict is its face. It reads no clock and knows no socket.
//
// An input belongs to one server tick. A client runs far enough ahead for each to
// arrive just before its tick, so the server's state of a tick can be compared
// with the client's of the same number, and needs no acknowledgement beside it.
//
//	pace.go, clock.go   when a client takes a step
//	inputs.go           what its player does on each tick
//	commands.go         what its player does once
//	journal.go          which entities its shared systems touch
//	track.go            the history of each of those, and the server's word on it
//	report.go           how the client learns, for each, up to which tick that word holds
//	round.go            how both ends come to the same values, with residual.go and rotation.go
//	compare.go          what counts as a disagreement
//	rollback.go         going back, replaying, and letting go
//	spawn.go            predicted spawns
//	standin.go          those of them that are not the client's own
//	suspend.go          predicted deletions
//	prefetch.go         what a tick will read is loaded ahead
//	builds.go           a server of another build than the client's
//	reset.go            forgetting a server, to connect again
//	server.go           the server's end
package prediction

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// Limits.
const (
	// MaxInputBytes bounds one tick's inputs, encoded.
	MaxInputBytes = 512
	// MaxLead is how far ahead of the server's state a client remembers, and a server takes inputs.
	MaxLead = 2 * time.Second
	// MaxRepeat is how long the server repeats an input in place of missing ones.
	MaxRepeat = 250 * time.Millisecond

	minWindow = 64
)

// A Role says which end of prediction a world is. Both are nil in a world that has no network.
// The world keeps it, since a system that calls package predict has nothing but the world to pass.
type Role struct {
	Server *Server
	Client *Client
}

// Of returns a world's role.
func Of(w *ecs.World) *Role { return ecs.Singleton[Role](w) }

// Ticks converts a duration to ticks.
func Ticks(d time.Duration, tickRate int) float64 {
	return float64(d) / float64(time.Second/time.Duration(tickRate))
}

// durationOf converts ticks to a duration.
func durationOf(ticks float64, tickRate int) time.Duration {
	return time.Duration(math.Round(ticks * float64(time.Second/time.Duration(tickRate))))
}

// repeatTicks is MaxRepeat in ticks.
func repeatTicks(tickRate int) ecs.Tick { return ecs.Tick(math.Ceil(Ticks(MaxRepeat, tickRate))) }

// windowOf returns the length of every ring that is indexed by tick.
func windowOf(tickRate int) ecs.Tick { return ecs.Tick(max(Ticks(MaxLead, tickRate), minWindow)) }
