package console

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

const (
	// maxLine is the longest line, in bytes.
	maxLine = 16 << 10
	// maxQueuedPerSender bounds the waiting lines of one client, and those of all operators together.
	maxQueuedPerSender = 256
	// maxQueued bounds the waiting lines of all clients. Operators are not counted, so they cannot be crowded out.
	maxQueued = 4096

	// maxEchoedName keeps the answer to an unknown command short.
	maxEchoedName = 32
)

var (
	// ErrUsage is for a command to return when its arguments are wrong. The caller is shown its usage.
	ErrUsage = errors.New("wrong arguments")
	// ErrQueueFull means that Post dropped a line because too many are waiting.
	ErrQueueFull = errors.New("too many console lines are waiting")
	// ErrTooLarge means that Post dropped a line of more than 16 KiB.
	ErrTooLarge = errors.New("console line too long")
)

// Command is something that a line can run.
type Command struct {
	// Name is one word, matched without regard to case.
	Name string
	// Usage names the arguments, such as "PLAYER [REASON]".
	Usage string
	// Help is one line about what it does.
	Help string
	// Public lets any client run it. To clients, other commands don't exist.
	Public bool
	// Run does the work. An error is added to the output.
	Run func(call *Call) error
}

// Line is one command line and where it came from.
type Line struct {
	Text string
	// Operator gives access to everything. Without it, the line is a client's.
	Operator bool
	// Sender identifies the client, such as by its user id.
	Sender int
	// Reply, if set, is called once with the whole output, even if that is empty.
	Reply func(output string)
}

// Call is one run of a command, and an [io.Writer] for its output. It is valid until Run returns.
type Call struct {
	// Args are the words after the name, without their quotes.
	Args []string
	// Text is everything after the name, as typed but for the space around it.
	Text string
	// Operator and Sender are those of the [Line].
	Operator bool
	Sender   int

	output strings.Builder
}

// Write adds to the output. It never fails.
func (c *Call) Write(p []byte) (int, error) { return c.output.Write(p) }

// Console holds commands, variables and the lines that wait to be run. The zero
// value is ready. Post is safe from any goroutine; the rest belongs to the one that ticks.
type Console struct {
	commands map[string]Command       // by name in lower case
	rules    map[string]func() string // the public variables, by name

	mu      sync.Mutex
	queue   []Line
	waiting map[origin]int
	clients int // lines in queue that are not an operator's
}

type origin struct {
	operator bool
	sender   int
}

// Add registers a command. It panics if the name is taken or is not one word, or if Run is nil.
func (c *Console) Add(command Command) {
	key := strings.ToLower(command.Name)
	notInWord := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '"' }
	if key == "" || strings.ContainsFunc(key, notInWord) || command.Run == nil {
		panic(fmt.Sprintf("console: command %q needs a one-word name and a Run function", command.Name))
	}
	if _, taken := c.table()[key]; taken {
		panic(fmt.Sprintf("console: the name %q is already taken", command.Name))
	}
	c.commands[key] = command
}

func (c *Console) table() map[string]Command {
	if c.commands == nil {
		help := Command{Name: "help", Help: "List commands and variables.", Public: true, Run: c.help}
		c.commands = map[string]Command{help.Name: help}
	}
	return c.commands
}

// Post queues a line for RunQueued. It fails with [ErrTooLarge] or [ErrQueueFull], and Reply is then never called.
func (c *Console) Post(line Line) error {
	if len(line.Text) > maxLine {
		return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, maxLine)
	}
	from := origin{operator: true}
	if !line.Operator {
		from = origin{sender: line.Sender}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting[from] >= maxQueuedPerSender || !line.Operator && c.clients >= maxQueued {
		return ErrQueueFull
	}
	if c.waiting == nil {
		c.waiting = make(map[origin]int)
	}
	c.waiting[from]++
	if !line.Operator {
		c.clients++
	}
	c.queue = append(c.queue, line)
	return nil
}

// RunQueued runs the waiting lines in order. Lines that they post wait for the next call.
func (c *Console) RunQueued() {
	c.mu.Lock()
	lines := c.queue
	c.queue, c.waiting, c.clients = nil, nil, 0
	c.mu.Unlock()
	for _, line := range lines {
		output := c.run(line)
		if line.Reply != nil {
			line.Reply(output)
		}
	}
}

func (c *Console) run(line Line) string {
	name, rest, ok := oob.Token([]byte(strings.TrimPrefix(line.Text, "\ufeff")))
	if !ok {
		return ""
	}
	command, found := c.table()[strings.ToLower(string(name))]
	if !found || !command.Public && !line.Operator {
		return fmt.Sprintf("Unknown command %q\n", oob.Truncate(string(name), maxEchoedName))
	}
	call := &Call{Text: strings.Trim(string(rest), " \t\r\n"), Operator: line.Operator, Sender: line.Sender}
	for word, rest, ok := oob.Token(rest); ok; word, rest, ok = oob.Token(rest) {
		call.Args = append(call.Args, string(word))
	}
	if err := command.Run(call); errors.Is(err, ErrUsage) {
		fmt.Fprintf(call, "Usage: %s\n", command.synopsis())
	} else if err != nil {
		fmt.Fprintf(call, "%s: %v\n", command.Name, err)
	}
	return call.output.String()
}

func (c Command) synopsis() string { return strings.TrimSpace(c.Name + " " + c.Usage) }

func (c *Console) help(call *Call) error {
	table := tabwriter.NewWriter(call, 0, 0, 2, ' ', 0)
	for _, key := range slices.Sorted(maps.Keys(c.commands)) {
		if command := c.commands[key]; command.Public || call.Operator {
			fmt.Fprintf(table, "%s\t%s\n", command.synopsis(), command.Help)
		}
	}
	return table.Flush()
}
