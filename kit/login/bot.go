package login

import (
	"fmt"

	"github.com/tickwire/tickwire"
)

// BotConfig says how a [Bot] answers.
type BotConfig struct {
	Name, Password string
	// Steps has the reply to each of the game's creation steps, such as "n" for "roll_stat".
	Steps map[State]string
}

// A Bot logs a client in. It makes the account if there is none, and logs in
// again whenever the character has left the world.
type Bot struct {
	*Client
	cfg      BotConfig
	lastStep State
	err      error
}

// NewBot has c log in as it ticks. If the login is refused, it closes c.
func NewBot(c *tickwire.Client, cfg BotConfig) (*Bot, error) {
	b := &Bot{cfg: cfg}
	var err error
	b.Client, err = NewClient(c, func(p Prompt) {
		b.err = b.answer(p)
		if b.err != nil {
			_ = c.Close() // within a tick it is only put off to the tick's end
		}
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Err returns why the bot gave up, or nil. For a refusal by the server it matches [ErrRefused].
func (b *Bot) Err() error { return b.err }

func (b *Bot) answer(p Prompt) error {
	switch p.State {
	case Playing:
		return nil
	case GetName:
		// A name that was taken meanwhile may have been taken by this same bot, elsewhere.
		if p.Problem != "" && p.Problem != NameTaken {
			return fmt.Errorf("%w for %q: %q", ErrRefused, b.cfg.Name, p.Notice)
		}
		b.lastStep = ""
		return b.Reply(b.cfg.Name)
	case PlayAgain:
		return b.Reply("a")
	case ConfirmQuit:
		return b.Reply("y")
	}
	if p.Secret {
		return b.Reply(b.cfg.Password)
	}
	reply, ok := b.cfg.Steps[p.State]
	if !ok || p.State == b.lastStep {
		return fmt.Errorf("%w for %q: BotConfig.Steps has no reply that ends the step %q", ErrRefused, b.cfg.Name, p.State)
	}
	b.lastStep = p.State
	return b.Reply(reply)
}
