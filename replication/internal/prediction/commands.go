package prediction

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/typemap"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A command must reach the server in time for its tick, which a message that is sent again after a round trip would
// not. So a client repeats, on every tick, the newest that the server's reports have not acknowledged.
// The server takes them only in order. When a report shows a gap, all from there on count as new again.
//
//	uvarint  the sequence number of the first
//	then, for each: uvarint type, uvarint tick, block of its MessagePack value
const (
	// MaxCommandBytes bounds one command, encoded, so that it fits a datagram.
	MaxCommandBytes = 1000
	// MaxPendingCommands bounds the commands of one client that have yet to act.
	MaxPendingCommands = 1024

	// commandsBudget ends a message of commands.
	commandsBudget = MaxCommandBytes + 100
	// maxRepeatedBytes bounds what a message repeats, so that a large command does not use up the rate for a round trip.
	maxRepeatedBytes = 160
	// These are the bursts of a type's rate, in seconds' worth. The server's is the
	// larger because a stalled link delivers at once what was issued over a long time.
	clientBurst, serverBurst = 2, 32
)

// A commandHead is what both sides know of a command, besides its value.
type commandHead struct {
	sequence uint32
	kind     int // its type's place in the schema
	// tick is the one that the client first predicted it on.
	tick ecs.Tick
	// spawns counts those that it has made.
	spawns uint32
}

type command struct {
	commandHead
	data []byte
}

// commandTypes is a world's scratch value of each command type.
type commandTypes struct {
	types  []*schema.Command
	values []schema.InputValue
	// kinds holds the place of each type, plus one.
	kinds typemap.Map[int]
}

func newCommandTypes(types *schema.Schema) commandTypes {
	ct := commandTypes{types: types.Commands}
	for kind, c := range types.Commands {
		ct.values = append(ct.values, c.New())
		ct.kinds.Add(typemap.KeyOf(c.GoType), kind+1)
	}
	return ct
}

// kindOf returns a command type's place. It panics if the type is no command.
func (ct *commandTypes) kindOf(t reflect.Type) int {
	kind := ct.kinds.Get(typemap.KeyOf(t)) - 1
	if kind < 0 {
		panic(fmt.Sprintf("predict: %v is not a command: mark it with //tickwire:command, and run go generate", t))
	}
	return kind
}

func (ct *commandTypes) checkSize(kind, size int) error {
	if limit := min(cmp.Or(ct.types[kind].MaxBytes, MaxCommandBytes), MaxCommandBytes); size > limit {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", events.ErrTooLarge, size, limit)
	}
	return nil
}

func (ct *commandTypes) perSecond(kind int) float64 {
	return cmp.Or(ct.types[kind].PerSecond, events.DefaultPerSecond)
}

// decode reads a command into its type's scratch value.
func (ct *commandTypes) decode(r *wire.Reader, kind int, data []byte) error {
	return Inputs(ct.values[kind:kind+1]).decode(r, data)
}

// An allowance is a token bucket that counts what has been used, so that it starts full.
type allowance struct{ used, at float64 }

// spend takes one token at a time in seconds, and reports false if there is none.
func (a *allowance) spend(now, perSecond, burst float64) bool {
	a.used, a.at = max(a.used-max(now-a.at, 0)*perSecond, 0), max(a.at, now)
	if a.used+1 > burst*max(perSecond, 1) {
		return false
	}
	a.used++
	return true
}

// clientCommands is the commands that a client has issued, for as long as it may have to send or replay them.
type clientCommands struct {
	commandTypes
	// These are by kind. Issue has variables of its own, since a system may call it while it acts on a command.
	issuing    []schema.InputValue
	allowances []allowance
	list       []issuedCommand
	// These count the commands that have been issued, have reached the server, and have acted there.
	issued, received, acted uint32
	// sent counts those that have been sent, and are not known to be lost.
	sent uint32
	// undoFrom is the first tick on which a command was predicted that has since proved late, or zero. A replay must undo it.
	undoFrom ecs.Tick
	// latched is set once the step in progress has fixed its commands.
	latched bool
	// acting is the command that a system is acting on.
	acting commandHead
}

type issuedCommand struct {
	command
	// scheduled is the tick that it is predicted on. That is zero until the next step, and moves on for as long as the command is late.
	scheduled ecs.Tick
	// sentOn is the tick on which it last counted as new, and was sent.
	sentOn ecs.Tick
}

func newClientCommands(types *schema.Schema) clientCommands {
	return clientCommands{commandTypes: newCommandTypes(types), issuing: newCommandTypes(types).values, allowances: make([]allowance, len(types.Commands))}
}

func (cs *clientCommands) anyUnconfirmed() bool { return cs.acted != cs.issued }

// issuedBy counts the commands that were first predicted on a tick or before it.
func (cs *clientCommands) issuedBy(tick ecs.Tick) uint32 {
	for _, cmd := range cs.list {
		if cmd.tick == 0 || cmd.tick > tick {
			return cmd.sequence
		}
	}
	return cs.issued
}

func (cs *clientCommands) beginStep() {
	cs.latched = false
	for i := range cs.list {
		cs.list[i].spawns = 0
	}
}

// IssuedValue returns the variable that Issue takes a command of a type from.
func (c *Client) IssuedValue(t reflect.Type) schema.InputValue {
	return c.commands.issuing[c.commands.kindOf(t)]
}

// Issue queues the command in a type's IssuedValue, for the next step. A replay issues nothing.
func (c *Client) Issue(t reflect.Type) error {
	cs := &c.commands
	kind := cs.kindOf(t)
	if c.replaying {
		return nil
	}
	c.writer.Reset()
	cs.issuing[kind].Write(&c.writer)
	if c.writer.Err() != nil {
		return c.writer.Err()
	}
	zeroNonFinite(c.writer.Buf)
	data, err := c.commandForServer(kind, c.writer.Buf)
	if err != nil {
		return err
	}
	if cs.issued-cs.acted >= MaxPendingCommands {
		return fmt.Errorf("%w: %d have yet to act", events.ErrTooFast, MaxPendingCommands)
	}
	allowed := cs.allowances[kind].spend(float64(c.sentAt.UnixMilli())/1e3, cs.perSecond(kind), clientBurst)
	if !allowed {
		return fmt.Errorf("%w: the limit is %v a second", events.ErrTooFast, cs.perSecond(kind))
	}
	cs.add(kind, data)
	return nil
}

// add queues a copy of a command.
func (cs *clientCommands) add(kind int, data []byte) {
	cs.list = append(cs.list, issuedCommand{command: command{commandHead{sequence: cs.issued, kind: kind}, slices.Clone(data)}})
	cs.issued++
}

// latchCommands gives the step in progress the commands that were issued before it, and forgets those that no replay can reach.
// A step that makes up for a hitch is too late for the server, and leaves them for one that is in time.
func (c *Client) latchCommands() {
	cs := &c.commands
	if cs.latched || c.replaying {
		return
	}
	cs.latched = true
	cs.list = slices.DeleteFunc(cs.list, func(cmd issuedCommand) bool { return cmd.sequence < cs.acted && cmd.scheduled <= c.oldestTick() })
	if float64(c.tick) < c.clock.firstTimely {
		return
	}
	for i := len(cs.list) - 1; i >= 0 && cs.list[i].scheduled == 0; i-- {
		cs.list[i].tick, cs.list[i].scheduled = c.tick, c.tick
	}
}

// rescheduleAfter follows a jump of the clock, after which no command may be predicted past the next tick.
func (cs *clientCommands) rescheduleAfter(tick ecs.Tick) {
	cs.list = slices.DeleteFunc(cs.list, func(cmd issuedCommand) bool { return cmd.sequence < cs.acted })
	for i := range cs.list {
		cs.list[i].scheduled = min(cs.list[i].scheduled, tick+1)
	}
}

// onReport takes the server's count of commands. One that should have acted by the report's
// tick, and has not, is predicted on the next instead.
func (cs *clientCommands) onReport(head reportHead) {
	cs.received, cs.acted = max(cs.received, min(head.received, cs.issued)), max(cs.acted, min(head.acted, cs.issued))
	cs.sent = max(cs.sent, cs.received)
	for i := range cs.list {
		cmd := &cs.list[i]
		if cmd.sequence >= cs.acted && cmd.scheduled != 0 && cmd.scheduled <= head.tick {
			cs.undoFrom = min(cmp.Or(cs.undoFrom, cmd.scheduled), cmd.scheduled)
			cmd.scheduled = head.tick + 1
		}
		if cmd.sequence == cs.received && cmd.sentOn <= head.tick {
			cs.sent = cs.received
		}
	}
}

// Commands yields the step's commands of a type, with the entity that they are for.
func (c *Client) Commands(t reflect.Type, yield func(ecs.Entity, schema.InputValue) bool) {
	cs := &c.commands
	kind := cs.kindOf(t)
	if !c.stepping {
		return
	}
	c.latchCommands()
	outer := c.spawns.command
	defer func() { c.spawns.command = outer }()
	for i := range cs.list {
		if cs.list[i].kind != kind || cs.list[i].scheduled != c.tick {
			continue
		}
		player := c.host.Entity()
		if player.IsZero() {
			return
		}
		// The step sees what the server will decode. The head is copied, since the system may issue another command.
		_ = cs.decode(&c.reader, kind, c.ownCommand(&cs.list[i].command)) // this build encoded it
		cs.acting = cs.list[i].commandHead
		c.spawns.command = &cs.acting
		more := yield(player, cs.values[kind])
		cs.list[i].spawns = cs.acting.spawns
		if !more {
			return
		}
	}
}

// AppendCommands appends commands that the server has yet to receive, or nothing if there are none.
func (c *Client) AppendCommands(dst []byte) []byte {
	cs, start := &c.commands, len(dst)
	unreceived := cs.unreceived()
	toSend := unreceived[cs.startOfMessage(unreceived):]
	for i := range countThatFit(toSend) {
		cmd := &toSend[i]
		if len(dst) == start {
			dst = appendUvarint(dst, cmd.sequence)
		}
		dst = appendBlock(appendUvarint(appendUvarint(dst, c.serverKind(cmd.kind)), uint32(cmd.tick)), cmd.data)
		if cmd.sequence >= cs.sent {
			cs.sent, cmd.sentOn = cmd.sequence+1, c.tick
		}
	}
	return dst
}

// unreceived returns the commands that have a tick, and that the server has not acknowledged.
func (cs *clientCommands) unreceived() []issuedCommand {
	list := cs.list
	for len(list) > 0 && list[0].sequence < cs.received {
		list = list[1:]
	}
	for len(list) > 0 && list[len(list)-1].scheduled == 0 {
		list = list[:len(list)-1]
	}
	return list
}

// startOfMessage returns the place of the first command to send: the oldest that leaves room for those that have not been sent.
func (cs *clientCommands) startOfMessage(unreceived []issuedCommand) int {
	from := min(int(cs.sent-cs.received), len(unreceived))
	room := commandsBudget
	for i := from; i < len(unreceived) && room >= 0; i++ {
		room -= unreceived[i].size()
	}
	room = min(room, maxRepeatedBytes)
	for from > 0 && unreceived[from-1].size() <= room {
		from--
		room -= unreceived[from].size()
	}
	return from
}

// countThatFit returns how many of the commands one message holds.
func countThatFit(commands []issuedCommand) int {
	room := commandsBudget
	for i := range commands {
		room -= commands[i].size()
		if room < 0 {
			return i
		}
	}
	return len(commands)
}

// size returns the most bytes that a command takes in a message, while there are under 16,384 types.
func (c *command) size() int { return 2 + binary.MaxVarintLen32 + 2 + len(c.data) }
