// Package driver declares how package tickwire drives prediction, which is inside package replication.
// The root package gets each of these through a seam, when it makes a server or a client.
package driver

import (
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/pvs"
)

// An InputServer gives each player one input on each of a server's ticks.
type InputServer interface {
	// Join adds a client. Send carries a receipt to it, and must not keep its argument.
	Join(view *pvs.View, send func(receipt []byte)) Player
	// BeginTick picks each player's input, before the systems run. It measures the server's real rate by now.
	BeginTick(now time.Time)
	// EndTick rounds the predicted entities, after the systems have run.
	EndTick()
	// AllowOtherBuilds has the server take what a client sends in place of a value that its build lacks. Call it before any joins.
	AllowOtherBuilds()
}

// A Player is the server's end of one client's inputs.
type Player interface {
	// Receive takes a message of inputs. No client of this build causes an error.
	Receive(message []byte) error
	// ReceiveCommands and ReceiveQuery are as Receive, for a client's commands, and for its list of what it predicts.
	ReceiveCommands(message []byte) error
	ReceiveQuery(message []byte) error
	// AppendReport appends the answer to the last query, if there is one of at most limit bytes.
	// Call it from the peer's Send, and send it before the state.
	AppendReport(dst []byte, limit int) []byte
	// Resolve returns the entity that one in the client's event stands for, which may be a spawn that it has only predicted.
	Resolve(e ecs.Entity) ecs.Entity
	// CommandsActed counts the client's commands that have acted.
	CommandsActed() uint32
	// Attach names the entity that the inputs are for, in place of any other.
	Attach(e ecs.Entity)
	// SetPlaying says whether the inputs count.
	SetPlaying(playing bool)
	// ClearInputs makes the inputs zero until the next message.
	ClearInputs()
	// AddTo adds the player's memory to its client's footprints.
	AddTo(footprints *prefetch.Duplex)
	// Leave removes the player.
	Leave()
}

// An EventWait is what must happen on the server before it raises a client's event: a tick must end, and a number of the client's commands must have acted.
type EventWait struct {
	Tick     ecs.Tick
	Commands uint32
}

// A Host is what a [Predictor] needs of the client that it belongs to.
type Host struct {
	// Run runs the systems of a side, and whatever they queue.
	// RunAlone leaves out the shared ones.
	Run, RunAlone func(ecs.Side)
	// Entity returns the attached entity, or zero.
	Entity func() ecs.Entity
	// Shift returns how far the times that the predictor is given are ahead of the game's clock, which may have been set back.
	Shift func() time.Duration
	Log   *slog.Logger
}

// A Predictor runs a client's systems in step with the server's clock.
type Predictor interface {
	// Connected starts the clock.
	Connected(now time.Time, tickRate int)
	// Reset forgets the server: its entities leave the world, and the replica and the clock start afresh.
	Reset()
	// OnReceipt takes a receipt from the server, and reports whether it is well formed.
	OnReceipt(receipt []byte, now time.Time) bool
	// OnState is called after the replica has taken a state packet.
	OnState(now time.Time)
	// Run corrects what was mispredicted, and takes the steps that are due.
	// Due is when the tick was scheduled for by Stretch, or zero if the game chose its moment.
	Run(now, due time.Time)
	// AppendMessage appends the inputs to send on this tick. It appends nothing in a game without inputs.
	AppendMessage(dst []byte) []byte
	// AppendCommands and AppendQuery append the messages for the player's methods of those names, or nothing.
	AppendCommands(dst []byte) []byte
	AppendQuery(dst []byte) []byte
	// OnReport takes the answer to a query, and reports whether it is well formed.
	OnReport(report []byte) bool
	// RemoteInEvent maps an entity that an event names to the server.
	RemoteInEvent(local ecs.Entity) ecs.Entity
	// EventWaitsFor returns when the server has the predicted spawns that have been mapped since the last call. It is zero if there are none.
	EventWaitsFor() EventWait
	// RequestWaitsFor returns when the server has caught up with all that the player has done. It is zero if no player is predicted.
	RequestWaitsFor() EventWait
	// Stretch returns the factor by which the client's loop should change its next interval.
	Stretch() float64
	// Prefetch starts to load what the next tick will read. It changes nothing.
	Prefetch()
}
