package login

import (
	"fmt"

	"github.com/tickwire/tickwire"
)

// BotConfig says how a [Bot] answers.
type BotConfig struct {
	// Name and Password are not needed for an account that the server's game vouches for.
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
	inWorld  bool // it has been playing since it last began to log in
	err      error
}

// NewBot makes c log in as it ticks. If the login is refused, it closes c. The errors are those of [NewClient].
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
	c.OnConnect(func() { b.lastStep, b.inWorld = "", false })
	return b, nil
}

// Err returns why the bot gave up, or nil. For a refusal by the server it matches [ErrRefused].
func (b *Bot) Err() error { return b.err }

func (b *Bot) answer(p Prompt) error {
	switch p.State {
	case Playing:
		b.inWorld = true
		return nil
	case GetName:
		// A name that was taken meanwhile may have been taken by this same bot, elsewhere.
		if p.Problem != "" && p.Problem != NameTaken {
			return fmt.Errorf("%w for %q: %q", ErrRefused, b.cfg.Name, p.Notice)
		}
		b.lastStep = ""
		return b.Reply(b.cfg.Name)
	case PlayAgain:
		// This is where the failed login of an outside account ends.
		if p.Problem != "" && !b.inWorld {
			return fmt.Errorf("%w for %q: %q", ErrRefused, b.cfg.Name, p.Notice)
		}
		b.lastStep, b.inWorld = "", false
		return b.Reply("a")
	case ConfirmQuit:
		return b.Reply("y")
	}
	if p.Secret {
		return b.Reply(b.cfg.Password)
	}
	if p.State == ConfirmDelete {
		return b.Reply(deleteWord)
	}
	reply, ok := b.cfg.Steps[p.State]
	if !ok || p.State == b.lastStep {
		return fmt.Errorf("%w for %q: BotConfig.Steps has no reply that ends the step %q", ErrRefused, b.cfg.Name, p.State)
	}
	b.lastStep = p.State
	return b.Reply(reply)
}
