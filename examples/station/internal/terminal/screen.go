package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/replication/predict"
)

// maxMessages bounds the lines of chat and notices that are kept.
const maxMessages = 100

// A screenClient is the full-screen form of station play. All of it runs in the client's ticks.
type screenClient struct {
	screen  tcell.Screen
	picture tcell.CellBuffer
	now     func() time.Time

	client       *tickwire.Client
	world        *ecs.World
	account      *login.Client
	interpolator *predict.Interpolator

	prompt login.Prompt
	// answered is set from a reply until the next prompt. Keys wait in typed meanwhile.
	answered bool
	typed    []*tcell.EventKey
	chatting bool
	line     string
	walk     walk
	held     int // the selected item, among those carried
	messages []message
	traffic  bandwidth
}

type message struct {
	text  string
	style tcell.Style
}

func playOnScreen(ctx context.Context, cfg Config) error {
	screen, err := tcell.NewScreen()
	if err != nil {
		return fmt.Errorf("can't draw on this terminal, so try -lines: %w", err)
	}
	p := &screenClient{screen: screen, now: time.Now}
	cfg.Client.OnError = p.showError // a log would write over the screen
	client, err := cfg.connect(ctx)
	if err != nil {
		return err
	}
	if err := screen.Init(); err != nil {
		return errors.Join(fmt.Errorf("can't draw on this terminal, so try -lines: %w", err), client.Close())
	}
	defer screen.Fini()
	if err := p.attach(client); err != nil {
		return errors.Join(err, client.Close())
	}
	return ignoreGoodbye(client.Run(ctx))
}

// attach hooks the screen and the keys up to a client. Call it before the client's first tick.
func (p *screenClient) attach(client *tickwire.Client) (err error) {
	p.client, p.world = client, client.World()
	p.interpolator = predict.NewInterpolator(p.world, predict.InterpolatorConfig{})
	// A server without accounts sends no prompt, only a player.
	p.prompt.State = login.Playing
	p.account, err = login.NewClient(client, p.onPrompt)
	if err != nil {
		return err
	}
	events.Receive(client.Bus(), func(_ events.SessionID, r *login.Refusal) {
		p.answered, p.typed = false, nil
		p.showMessage(styleOf(tcell.ColorRed), r.Reason)
	})
	events.Receive(client.Bus(), func(_ events.SessionID, said *game.Said) {
		p.showMessage(tcell.StyleDefault, "<"+said.Name+"> "+said.Text)
	})
	// Systems keep time with the server and may miss a tick, but Ctrl-C and the picture must not.
	p.world.Observe(ecs.Hooks{TickEnding: func() {
		p.readKeys()
		p.draw()
	}})
	return errors.Join(
		p.world.AddSystem(ecs.System{Name: "keys", Side: ecs.ClientSide, Run: func(w *ecs.World) {
			p.readKeys()
			game.SendInput(w, p.steer())
		}}),
		game.Predict(p.world, "keys"),
	)
}

func (p *screenClient) onPrompt(prompt login.Prompt) {
	p.prompt, p.answered, p.chatting, p.line, p.walk = prompt, false, false, "", walk{}
	if prompt.State == login.Playing || prompt.Problem != "" {
		p.typed = nil // a password, typed ahead for a prompt that never came, must not show, walk or speak
	}
	if prompt.State == login.Playing {
		p.showMessage(styleOf(tcell.ColorYellow), promptText(prompt))
	}
}

// atPrompt reports whether the server is waiting for the answer to a prompt.
func (p *screenClient) atPrompt() bool { return p.prompt.State != login.Playing }

func (p *screenClient) showMessage(style tcell.Style, text string) {
	text = printable(text)
	if text != "" {
		p.messages = append(slices.Delete(p.messages, 0, max(len(p.messages)+1-maxMessages, 0)), message{text, style})
	}
}

func (p *screenClient) showError(err error) {
	if err != nil {
		p.showMessage(styleOf(tcell.ColorRed), err.Error())
	}
}

// A bandwidth turns a connection's totals into kilobytes a second.
type bandwidth struct {
	since          time.Time
	received, sent uint64
	in, out        float64
}

func (m *bandwidth) update(now time.Time, received, sent uint64) {
	if seconds := now.Sub(m.since).Seconds(); seconds >= 1 {
		in, out := float64(received-m.received)/seconds/1000, float64(sent-m.sent)/seconds/1000
		*m = bandwidth{now, received, sent, in, out}
	}
}
