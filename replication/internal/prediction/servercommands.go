package prediction

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

var errMalformedCommands = errors.New("malformed message of commands")

// playerCommands is one client's commands, from their arrival until they act.
type playerCommands struct {
	allowances []allowance // by kind; made on first use
	waiting    []waitingCommand
	// due is how many at the front of waiting act in this tick.
	due int
	// These count the commands that have arrived, and that have acted or act in this tick.
	received, acted uint32
	// behind counts the ticks for which late commands have been left over, since fewest were.
	behind, fewestLeft int
}

type waitingCommand struct {
	command
	// at is the tick that it is to act on: its own, unless that is further ahead than a client can be.
	at ecs.Tick
}

// ReceiveCommands takes a client's message. Commands past their rate, or past
// [MaxPendingCommands], are not acknowledged, so the client sends them again.
func (p *Player) ReceiveCommands(message []byte) error {
	s, cs := p.server, &p.commands
	r := messageReader{rest: message}
	for sequence := r.uvarint(); len(r.rest) > 0 && sequence <= cs.received; sequence++ {
		kind, tick, data := r.uvarint(), ecs.Tick(r.uvarint()), r.block()
		if r.failed || uint64(kind) >= uint64(len(s.commands.types)) || tick == 0 {
			return errMalformedCommands
		}
		if sequence < cs.received {
			continue
		}
		cmd := command{commandHead{sequence: sequence, kind: int(kind), tick: tick}, data}
		admitted := p.admitCommand(cmd.kind)
		if !admitted {
			return nil
		}
		if err := s.checkCommand(&cmd); err != nil {
			return fmt.Errorf("the command %s: %w", s.commands.types[kind].Name, err)
		}
		cmd.data = slices.Clone(data)
		cs.waiting = append(cs.waiting, waitingCommand{cmd, min(tick, s.world.Tick()+s.window)})
		cs.received++
	}
	if r.failed {
		return errMalformedCommands
	}
	return nil
}

// admitCommand spends the allowance for one more command, and reports false if there is no room for it.
func (p *Player) admitCommand(kind int) bool {
	s, cs := p.server, &p.commands
	if cs.allowances == nil {
		cs.allowances = make([]allowance, len(s.commands.types))
	}
	seconds := float64(s.world.Tick()) / float64(s.TickRate)
	return len(cs.waiting) < MaxPendingCommands && cs.allowances[kind].spend(seconds, s.commands.perSecond(kind), serverBurst)
}

func (s *Server) checkCommand(cmd *command) error {
	if err := s.commands.checkSize(cmd.kind, len(cmd.data)); err != nil {
		return err
	}
	return s.checkValues(s.commands.values[cmd.kind:cmd.kind+1], cmd.data)
}

// pickCommands chooses the player's commands for this tick, and reports whether there are any.
//
// Systems take commands one type at a time, so a tick keeps their order only within a type. Late commands
// from several of the client's ticks therefore share a tick only if they are of one type. If the client
// goes on issuing them as fast as that drains them, they all act at once, or they would stay late for ever.
func (p *Player) pickCommands() bool {
	cs, now := &p.commands, p.server.world.Tick()
	cs.waiting = slices.Delete(cs.waiting, 0, cs.due)
	ripe := 0
	for ripe < len(cs.waiting) && cs.waiting[ripe].at <= now {
		ripe++
	}
	cs.due = orderedPrefix(cs.waiting[:ripe])
	cs.behind++
	if left := ripe - cs.due; left == 0 || cs.behind == 1 || left < cs.fewestLeft {
		cs.behind, cs.fewestLeft = min(left, 1), left
	}
	if cs.behind > int(p.server.window) {
		cs.due, cs.behind = ripe, 0
	}
	cs.acted += uint32(cs.due)
	return cs.due > 0
}

// orderedPrefix returns how many of the commands can act in one tick, in the order in which their client predicted them.
func orderedPrefix(commands []waitingCommand) int {
	oneTick, oneKind := true, true
	prefix := 0
	for i, cmd := range commands {
		oneTick, oneKind = oneTick && cmd.tick == commands[0].tick, oneKind && cmd.kind == commands[0].kind
		if !oneTick && !oneKind {
			break
		}
		prefix = i + 1
	}
	return prefix
}

// Commands yields this tick's commands of a type, each with its player's entity.
func (s *Server) Commands(t reflect.Type, yield func(ecs.Entity, schema.InputValue) bool) {
	kind := s.commands.kindOf(t)
	for _, p := range s.commanding {
		more := p.yieldCommands(kind, yield)
		if !more {
			return
		}
	}
}

func (p *Player) yieldCommands(kind int, yield func(ecs.Entity, schema.InputValue) bool) bool {
	s, outer := p.server, p.spawns.command
	defer func() { p.spawns.command = outer }()
	for i := range p.commands.due {
		cmd := &p.commands.waiting[i]
		if cmd.kind != kind || p.out || !s.world.Alive(p.entity) {
			continue
		}
		// It is decoded only now, since it may name what the command before it has spawned.
		_ = s.commands.decode(&p.reader, kind, cmd.data) // it was checked when it came
		p.spawns.command = &cmd.commandHead
		if !yield(p.entity, s.commands.values[kind]) {
			return false
		}
	}
	return true
}
