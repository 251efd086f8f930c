package prediction

import (
	"cmp"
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
func (p *Player) pickCommands() bool {
	cs, now := &p.commands, p.server.world.Tick()
	cs.waiting = slices.Delete(cs.waiting, 0, cs.due)
	ripe := 0
	for ripe < len(cs.waiting) && cs.waiting[ripe].at <= now {
		ripe++
	}
	cs.due = p.server.readOrder.orderedPrefix(cs.waiting[:ripe])
	cs.acted += uint32(cs.due)
	return cs.due > 0
}

// A readOrder is the order in which the systems read the command types. They take one type at a time, so late commands
// from several of a client's ticks can share a tick only if that order is theirs. The last tick's stands for the next.
type readOrder struct {
	// These are by kind.
	previous, current []reads
	count             int
	earlier           []int // scratch space
}

// reads numbers the first and the last time that a type was read in a tick, from 1. Both are zero if it was not.
type reads struct{ first, last int }

func (o *readOrder) beginTick(kinds int) {
	o.previous, o.current, o.count = o.current, append(o.previous[:0], make([]reads, kinds)...), 0
}

func (o *readOrder) note(kind int) {
	o.count++
	if kind < len(o.current) {
		o.current[kind] = reads{cmp.Or(o.current[kind].first, o.count), o.count}
	}
}

// keepsOrder reports whether a command of one kind acts before a later one of another, if they share a tick.
func (o *readOrder) keepsOrder(kind, later int) bool {
	return kind == later || len(o.previous) > 0 && o.previous[kind].last != 0 && o.previous[kind].last < o.previous[later].first
}

// orderedPrefix returns how many of the commands can act in one tick, in the order in which their client predicted them.
func (o *readOrder) orderedPrefix(commands []waitingCommand) int {
	o.earlier = o.earlier[:0] // the kinds of the commands before done, which are of earlier ticks
	done := 0
	for i, cmd := range commands {
		for ; commands[done].tick != cmd.tick; done++ {
			if kind := commands[done].kind; !slices.Contains(o.earlier, kind) {
				o.earlier = append(o.earlier, kind)
			}
		}
		if slices.ContainsFunc(o.earlier, func(kind int) bool { return !o.keepsOrder(kind, cmd.kind) }) {
			return i
		}
	}
	return len(commands)
}

// CommandsActed counts the client's commands that have acted.
func (p *Player) CommandsActed() uint32 { return p.commands.acted }

// Commands yields this tick's commands of a type, each with its player's entity.
func (s *Server) Commands(t reflect.Type, yield func(ecs.Entity, schema.InputValue) bool) {
	kind := s.commands.kindOf(t)
	s.readOrder.note(kind)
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
