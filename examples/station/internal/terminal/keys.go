package terminal

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	// maxChat is the limit in the tag of game.Say.Text.
	maxChat = 256
	// maxReply is above what the login takes, so that a long password is refused, and never cut short.
	maxReply = 2 * login.MaxReply
	// maxTypedAhead bounds the keys that wait for a prompt.
	maxTypedAhead = 4 * maxReply
)

func (p *screenClient) readKeys() {
	for p.screen.HasPendingEvent() {
		switch event := p.screen.PollEvent().(type) {
		case *tcell.EventResize:
			p.screen.Sync()
		case *tcell.EventError: // the terminal has gone
			p.leave()
			return
		case *tcell.EventKey:
			if event.Key() == tcell.KeyCtrlC {
				p.leave()
			} else if len(p.typed) < maxTypedAhead {
				p.typed = append(p.typed, event)
			}
		}
	}
	for len(p.typed) > 0 && !p.answered {
		key := p.typed[0]
		p.typed = p.typed[1:]
		if p.atPrompt() || p.chatting {
			p.edit(key)
		} else {
			p.act(key)
		}
	}
}

func (p *screenClient) leave() { _ = p.client.Close() } // Run reports how that goes

// edit handles a key while a line is being typed.
func (p *screenClient) edit(key *tcell.EventKey) {
	switch key.Key() {
	case tcell.KeyEnter, tcell.KeyLF:
		line := p.line
		p.line, p.chatting = "", false
		if p.atPrompt() {
			err := p.account.Reply(line)
			p.answered = err == nil
			p.showError(err)
		} else {
			p.showError(p.say(strings.TrimSpace(line)))
		}
	case tcell.KeyEscape:
		p.line, p.chatting = "", false
	case tcell.KeyCtrlU:
		p.line = ""
	case tcell.KeyBackspace, tcell.KeyBackspace2:
		_, size := utf8.DecodeLastRuneInString(p.line)
		p.line = p.line[:len(p.line)-size]
	case tcell.KeyRune:
		if longer := p.line + string(key.Rune()); len(longer) <= maxChat || p.atPrompt() && len(longer) <= maxReply {
			p.line = longer
		} else {
			_ = p.screen.Beep() // the line is seen not to grow
		}
	}
}

func (p *screenClient) say(line string) error {
	switch {
	case line == "":
		return nil
	case line == "/quit":
		return p.quit()
	case line == "/password":
		return p.request(login.ChangePassword)
	case line == "/delete":
		return p.request(login.DeleteCharacter)
	case strings.HasPrefix(line, "/"):
		return errors.New("the commands are /quit, /password and /delete, with nothing after them")
	}
	return events.SendToServer(p.client.Bus(), game.Say{Text: line})
}

func (p *screenClient) quit() error {
	if p.account.State() == login.Connected {
		return p.client.Close()
	}
	return p.request(login.Quit)
}

func (p *screenClient) request(action login.Action) error {
	if p.account.State() == login.Connected {
		return errors.New("this server has no accounts")
	}
	err := p.account.Request(action)
	p.answered = err == nil
	return err
}

// act handles a key while the player is walking about.
func (p *screenClient) act(key *tcell.EventKey) {
	letter := unicode.ToLower(key.Rune())
	if key.Key() != tcell.KeyRune {
		letter = map[tcell.Key]rune{
			tcell.KeyUp: 'w', tcell.KeyLeft: 'a', tcell.KeyDown: 's', tcell.KeyRight: 'd', tcell.KeyEnter: 't', tcell.KeyTab: 'c',
		}[key.Key()]
	}
	switch letter {
	case 'w':
		p.step(ecs.Vec2{Y: 1})
	case 'a':
		p.step(ecs.Vec2{X: -1})
	case 's':
		p.step(ecs.Vec2{Y: -1})
	case 'd':
		p.step(ecs.Vec2{X: 1})
	case 'e':
		p.use(p.nearestFitting())
	case 'g':
		p.pickUp()
	case 'c':
		p.held = (p.held + 1) % max(len(p.carried()), 1)
	case 'x':
		if items := p.carried(); len(items) > 0 {
			p.showErrorUnlessTooFast(predict.Issue(p.world, game.Drop{Item: items[min(p.held, len(items)-1)]}))
		}
	case 't':
		p.chatting = true
	case '/':
		p.chatting, p.line = true, "/"
	case 'q':
		p.showError(p.quit())
	}
}

// carried returns what the player carries. It sorts by name, since a client's children are in the order in which they happened to arrive.
func (p *screenClient) carried() []ecs.Entity {
	byName := func(a, b ecs.Entity) int { return strings.Compare(p.nameOf(a), p.nameOf(b)) }
	return slices.SortedStableFunc(p.world.Children(p.client.Entity()), byName)
}

func (p *screenClient) pickUp() {
	if me := ecs.StoreOf[game.Player](p.world).Get(p.client.Entity()); me != nil && len(p.carried()) >= me.Capacity {
		p.showMessage(styleOf(tcell.ColorYellow), "You can't carry any more.")
		return
	}
	p.use(p.nearestItem())
}

func (p *screenClient) use(target ecs.Entity) {
	if door := ecs.StoreOf[game.Door](p.world).Get(target); door != nil && door.Bolted {
		p.showMessage(styleOf(tcell.ColorYellow), "The door is bolted.")
	} else if !target.IsZero() {
		p.showErrorUnlessTooFast(predict.Issue(p.world, game.Use{Target: target}))
	}
}

// showErrorUnlessTooFast shows why a command was refused. A held key can pass a command's rate, which is not worth a message.
func (p *screenClient) showErrorUnlessTooFast(err error) {
	if !errors.Is(err, events.ErrTooFast) {
		p.showError(err)
	}
}

func (p *screenClient) nearestItem() ecs.Entity {
	return p.nearest(ecs.StoreOf[game.Item](p.world).Has)
}

// nearestFitting returns the nearest thing that the player can use.
// It offers a guest only doors, since beds and machines act on an account.
func (p *screenClient) nearestFitting() ecs.Entity {
	w, guest := p.world, p.account.State() == login.Connected
	return p.nearest(func(e ecs.Entity) bool {
		return ecs.StoreOf[game.Door](w).Has(e) || !guest && (ecs.StoreOf[game.Bed](w).Has(e) || ecs.StoreOf[game.Machine](w).Has(e))
	})
}

// nearest returns the nearest entity within reach that suits, or zero if there is none.
func (p *screenClient) nearest(suits func(ecs.Entity) bool) (best ecs.Entity) {
	w, me, least := p.world, p.client.Entity(), math.Inf(1)
	for e := range ecs.StoreOf[game.Appearance](w).All() {
		if gap := localPos(w, e).Sub(localPos(w, me)).Len(); gap < least && game.InReach(w, me, e) && suits(e) {
			best, least = e, gap
		}
	}
	return best
}
