package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/netchan/link"
)

// maxEcho bounds the text of the console's echo command.
const maxEcho = 8 << 10

// Console returns the server's commands and variables, for the game to add its own. Rcon can run all of them, and
// clients can run the public ones. Commands run before the tick's systems.
func (s *Server) Console() *console.Console { return &s.console }

// command queues a line from rcon or from a client.
func (s *Server) command(event netchan.Event) {
	line := console.Line{Text: string(event.Data)}
	peer, addr := event.Peer, event.Addr
	if event.Kind == netchan.EventRcon {
		s.log.Info("rcon", "addr", addr, "command", firstWord(line.Text))
		line.Operator, line.Reply = true, func(output string) { s.net.ReplyRcon(addr, output) }
	} else {
		line.Sender, line.Reply = peer.ID(), func(output string) { printTo(peer, output) }
	}
	if err := s.console.Post(line); err != nil {
		line.Reply(err.Error() + "\n")
	}
}

// firstWord keeps arguments, which may be secret, out of the log.
func firstWord(line string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return word
}

func printTo(peer *netchan.Peer, output string) {
	output = strings.ReplaceAll(output, "\x00", "")
	for len(output) > 0 {
		n := min(len(output), netchan.MaxReliable)
		if errors.Is(peer.Print(output[:n]), netchan.ErrBacklogFull) {
			peer.Disconnect("you asked for more console output than your connection can take")
			return
		}
		output = output[n:]
	}
}

func (s *Server) addBuiltins() {
	for _, command := range []console.Command{
		{Name: "status", Help: "list the clients", Run: s.status},
		{Name: "kick", Usage: "NAME|#ID [REASON]", Help: "disconnect a client", Run: s.kick},
		{Name: "echo", Usage: "TEXT", Help: "answer with the text", Public: true, Run: echo},
	} {
		s.console.Add(command)
	}
	console.AddVariable(&s.console, console.Variable[string]{
		Name: "hostname", Help: "the name that server browsers show", Public: true,
		Get: func() string { return s.cfg.Name },
		Set: func(name string) error { s.cfg.Name = name; return nil },
	})
	console.AddVariable(&s.console, console.Variable[string]{
		Name: "mapname", Help: "the map that server browsers show", Public: true,
		Get: func() string { return s.cfg.Map },
		Set: func(name string) error { s.cfg.Map = name; return nil },
	})
	console.AddVariable(&s.console, console.Variable[int]{Name: "tickrate", Help: "ticks a second", Public: true, Get: s.TickRate})
	console.AddVariable(&s.console, console.Variable[int]{
		Name: "fakelag", Help: "milliseconds added to every round trip",
		Get: func() int { return int(s.link.Conditions().Lag.Milliseconds()) },
		Set: func(ms int) error {
			if limit := link.MaxDelay.Milliseconds(); ms < 0 || int64(ms) > limit {
				return fmt.Errorf("want 0 to %d", limit)
			}
			return s.changeLink(func(c *link.Conditions) { c.Lag = time.Duration(ms) * time.Millisecond })
		},
	})
	console.AddVariable(&s.console, console.Variable[float64]{
		Name: "fakeloss", Help: "percentage of datagrams lost each way",
		Get: func() float64 { return s.link.Conditions().Loss },
		Set: func(loss float64) error { return s.changeLink(func(c *link.Conditions) { c.Loss = loss }) },
	})
}

func (s *Server) changeLink(change func(*link.Conditions)) error {
	conditions := s.link.Conditions()
	change(&conditions)
	return s.link.Set(conditions)
}

func echo(call *console.Call) error {
	if len(call.Text) > maxEcho {
		return fmt.Errorf("the text is %d bytes, and the limit is %d", len(call.Text), maxEcho)
	}
	fmt.Fprintln(call, call.Text)
	return nil
}

func (s *Server) status(call *console.Call) error {
	peers := s.net.Peers()
	fmt.Fprintf(call, "hostname: %s\nmap: %s\naddress: %v\ntick: %d\nentities: %d\nplayers: %d of %d\n",
		s.cfg.Name, s.cfg.Map, s.Addr(), s.world.Tick(), s.world.Len(), len(peers), s.maxPeers())
	if s.Draining() {
		fmt.Fprintln(call, "draining: no new client is let in")
	}
	table := tabwriter.NewWriter(call, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "id\tname\taddress\tmode\ttime\tping\tloss")
	for _, p := range peers {
		mode, stats := "classic", p.Stats()
		if p.Sealed() {
			mode = "sealed"
		}
		fmt.Fprintf(table, "#%d\t%q\t%v\t%s\t%v\t%d\t%.0f%%",
			p.ID(), p.Name(), p.Addr(), mode, s.now.Sub(p.Accepted()).Round(time.Second), stats.RTT.Milliseconds(), stats.Loss)
		if p.Away() {
			fmt.Fprintf(table, "\taway for %v", s.now.Sub(stats.LastHeard).Round(time.Second))
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

// findPeer takes "#ID" as an id before it tries it as a name, so that no name can shield its bearer.
func (s *Server) findPeer(who string) (*netchan.Peer, error) {
	peers := s.net.Peers()
	i := slices.IndexFunc(peers, func(p *netchan.Peer) bool { return who == "#"+strconv.Itoa(p.ID()) })
	if i < 0 {
		i = slices.IndexFunc(peers, func(p *netchan.Peer) bool { return who == p.Name() })
	}
	if i < 0 {
		return nil, fmt.Errorf("no client is %q", who)
	}
	return peers[i], nil
}

func (s *Server) kick(call *console.Call) error {
	if len(call.Args) == 0 {
		return console.ErrUsage
	}
	peer, err := s.findPeer(call.Args[0])
	if err != nil {
		return err
	}
	peer.Disconnect(cmp.Or(strings.Join(call.Args[1:], " "), "kicked"))
	fmt.Fprintf(call, "kicked %q\n", peer.Name())
	return nil
}
