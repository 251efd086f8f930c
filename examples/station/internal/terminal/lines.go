package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
)

// chatTimeout is how many ticks a line of chat is waited for. A server with chat off never sends it back.
const chatTimeout = 2 * game.TickRate

// A lineClient plays from lines of text. It reads one only when the last has
// been answered, so a script can be given all at once.
type lineClient struct {
	stdout, stderr io.Writer
	client         *tickwire.Client
	account        *login.Client

	prompt login.Prompt
	shown  bool // the prompt has been printed
	// wantLine is set while the next line is wanted, and chatLeft while a line of chat is on its way.
	wantLine bool
	chatLeft int
	input    *lineReader
	err      error
}

func playByLines(ctx context.Context, client *tickwire.Client, cfg Config) (err error) {
	// A server without accounts sends no prompt, only a player.
	p := &lineClient{stdout: cfg.Stdout, stderr: cfg.Stderr, client: client, prompt: login.Prompt{State: login.Playing}, input: newLineReader(cfg.Stdin)}
	defer p.input.close()
	p.account, err = login.NewClient(client, p.onPrompt)
	if err != nil {
		return err
	}
	events.Receive(client.Bus(), func(_ events.SessionID, r *login.Refusal) {
		fmt.Fprintln(p.stderr, "station:", printable(r.Reason))
	})
	events.Receive(client.Bus(), func(_ events.SessionID, said *game.Said) {
		fmt.Fprintf(p.stdout, "<%s> %s\n", printable(said.Name), printable(said.Text))
		if said.Speaker == client.Entity() {
			p.chatLeft = 0
		}
	})
	if err := client.World().AddSystem(ecs.System{Name: "lines", Side: ecs.ClientSide, Run: p.tick}); err != nil {
		return err
	}
	return cmp.Or(client.Run(ctx), p.err)
}

func (p *lineClient) onPrompt(prompt login.Prompt) {
	p.prompt, p.shown, p.wantLine, p.chatLeft = prompt, false, false, 0
}

func (p *lineClient) tick(*ecs.World) {
	arrived := !p.client.Entity().IsZero() && p.client.Replica().Complete()
	if !p.shown && (p.prompt.State != login.Playing || arrived) {
		fmt.Fprintln(p.stdout, strings.TrimSpace("["+printable(string(p.prompt.State))+"] "+promptText(p.prompt)))
		p.shown, p.wantLine = true, true
	}
	p.chatLeft = max(p.chatLeft-1, 0)
	if !p.wantLine || p.chatLeft > 0 {
		return
	}
	line, ok, err := p.input.poll(p.prompt.Secret)
	switch {
	case !ok:
	case err == nil && p.prompt.State == login.Playing:
		if err := p.command(line); err != nil {
			fmt.Fprintln(p.stderr, "station:", err)
		}
	case err == nil:
		p.wantLine, err = false, p.account.Reply(line)
	}
	if err != nil {
		if !errors.Is(err, io.EOF) {
			p.err = err
		}
		_ = p.client.Close() // Run reports how that goes
	}
}

// command carries out one line. It never repeats a line that it does not know, which may be a password that a script sent one time too many.
func (p *lineClient) command(line string) error {
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch strings.ToLower(verb) {
	case "":
		return nil
	case "say":
		p.chatLeft = chatTimeout
		return events.SendToServer(p.client.Bus(), game.Say{Text: rest})
	case "sleep":
		return p.withAccount(p.sleep)
	case "quit":
		if p.account.State() == login.Connected {
			return p.client.Close()
		}
		return p.request(login.Quit)
	case "password":
		return p.request(login.ChangePassword)
	case "delete":
		return p.request(login.DeleteCharacter)
	}
	return errors.New("unknown command; there are say TEXT, sleep, quit, password and delete")
}

func (p *lineClient) request(action login.Action) error {
	return p.withAccount(func() error { return p.account.Request(action) })
}

// withAccount sends something that a server with accounts answers with a prompt.
func (p *lineClient) withAccount(send func() error) error {
	if p.account.State() == login.Connected {
		return errors.New("this server has no accounts")
	}
	err := send()
	p.wantLine = err != nil
	return err
}

func (p *lineClient) sleep() error {
	w := p.client.World()
	for bed := range ecs.StoreOf[game.Bed](w).All() {
		if game.InReach(w, p.client.Entity(), bed) {
			return events.SendToServer(p.client.Bus(), game.Use{Target: bed})
		}
	}
	return errors.New("no bed is within reach")
}

// A lineReader reads without holding up the tick.
type lineReader struct {
	scanner *bufio.Scanner
	pending chan lineResult // nil while no read is under way
	// terminal is nil unless the input is one.
	terminal *term.State
	fd       int
}

type lineResult struct {
	text string
	err  error
}

func newLineReader(in io.Reader) *lineReader {
	r := &lineReader{scanner: bufio.NewScanner(in)}
	if file, ok := in.(*os.File); ok {
		r.fd = int(file.Fd())
		r.terminal, _ = term.GetState(r.fd)
	}
	return r
}

// poll starts to read a line if none is on its way, and returns it once it has come.
func (r *lineReader) poll(secret bool) (line string, ok bool, err error) {
	if r.pending == nil {
		result := make(chan lineResult, 1)
		r.pending = result
		go func() { result <- r.read(secret) }()
	}
	select {
	case result := <-r.pending:
		r.pending = nil
		return result.text, true, result.err
	default:
		return "", false, nil
	}
}

func (r *lineReader) read(secret bool) lineResult {
	if secret && r.terminal != nil {
		text, err := term.ReadPassword(r.fd)
		return lineResult{string(text), err}
	}
	if !r.scanner.Scan() {
		return lineResult{err: cmp.Or(r.scanner.Err(), io.EOF)}
	}
	return lineResult{text: strings.TrimPrefix(r.scanner.Text(), "\uFEFF")}
}

// close turns echo back on, in case a password was being read.
func (r *lineReader) close() {
	if r.terminal != nil {
		_ = term.Restore(r.fd, r.terminal) // there is nothing else to try
	}
}
