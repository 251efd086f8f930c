package rooms

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
)

// inCommand is the word by which rcon reaches a room's own console.
const inCommand = "in"

// Console returns the commands that rcon reaches, for the game to add its own before the host runs. They run on the goroutine
// that reads the socket, so they must not block. The rcon line "in ROOM LINE" goes to that room's console instead.
func (h *Host) Console() *console.Console { return &h.console }

func (h *Host) addCommands() {
	for _, command := range []console.Command{
		{Name: "status", Help: "list the rooms", Run: h.status},
		{Name: inCommand, Usage: "ROOM LINE", Help: "run a line in a room's console, over rcon", Run: h.explainIn},
		{Name: "close", Usage: "ROOM [REASON]", Help: "close a room", Run: h.closeRoom},
	} {
		h.console.Add(command)
	}
}

// postCommand queues a line from rcon, at the host's console or at a room's. Each answers from its own goroutine.
func (h *Host) postCommand(event netchan.Event) {
	to, transport, text := &h.console, h.trunk, string(event.Data)
	command, rest := firstWord(text)
	h.log.Info("rcon", "addr", event.Addr, "command", command)
	name, line := firstWord(rest)
	if r := h.Room(name); strings.EqualFold(command, inCommand) && r != nil && !r.Info().Opening && line != "" {
		to, transport, text = r.Server().Console(), r.Server().Transport(), line
	}
	reply := func(output string) { transport.ReplyRcon(event.Addr, output) }
	if err := to.Post(console.Line{Text: text, Operator: true, Reply: reply}); err != nil {
		h.trunk.ReplyRcon(event.Addr, err.Error()+"\n")
	}
}

func firstWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(text), " ")
	return word, strings.TrimSpace(rest)
}

// explainIn runs for a line that postCommand could not pass to a room.
func (h *Host) explainIn(call *console.Call) error {
	if len(call.Args) < 2 {
		return console.ErrUsage
	}
	return fmt.Errorf("%w is open to rcon: %.64q", ErrNoRoom, call.Args[0])
}

func (h *Host) status(call *console.Call) error {
	load := h.Load()
	fmt.Fprintf(call, "address: %v\nrooms: %d of %d\nplayers: %d\nbusy: %.0f%%\n", h.Addr(), load.Rooms, load.MaxRooms, load.Taken-load.Reserved, 100*load.Busy)
	if load.Draining {
		fmt.Fprintln(call, "draining: no new client is let in")
	}
	table := tabwriter.NewWriter(call, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "room\tsessions\treserved\tseats\tentities\tticks")
	for _, room := range h.Rooms() {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", room.Name, room.Stats.Sessions, room.Reserved, room.Seats, room.Stats.Entities, room.Stats.Ticks)
	}
	return table.Flush()
}

func (h *Host) closeRoom(call *console.Call) error {
	if len(call.Args) == 0 {
		return console.ErrUsage
	}
	r := h.Room(call.Args[0])
	if r == nil {
		return fmt.Errorf("%w: %.64q", ErrNoRoom, call.Args[0])
	}
	r.Close(cmp.Or(strings.Join(call.Args[1:], " "), "the room was closed"))
	fmt.Fprintf(call, "closing %s\n", r.name)
	return nil
}
