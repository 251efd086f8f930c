package login

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
)

// A Client is the player's side of the life cycle. For an [InfoRequest], an
// [Info] or a [Refusal], use package events as for any other.
type Client struct {
	client *tickwire.Client
	prompt Prompt
	open   bool // the prompt awaits a reply
}

// NewClient sends a [Join] request each time that c connects, and calls onPrompt with each prompt. The game may reply
// then or in a later tick. A server that has no login sends no prompt. If c was not given [Register], the error matches
// [events.ErrUndeclared].
func NewClient(c *tickwire.Client, onPrompt func(Prompt)) (*Client, error) {
	// Without a connection an event goes nowhere, but one that is not registered fails in its own way.
	if !c.Connected() {
		if err := events.SendToServer(c.Bus(), Request{}); errors.Is(err, events.ErrUndeclared) {
			return nil, fmt.Errorf("login: pass login.Register to NewClient: %w", err)
		}
	}
	l := &Client{client: c, prompt: Prompt{State: Connected}}
	events.Receive(c.Bus(), func(_ events.SessionID, p *Prompt) {
		l.prompt, l.open = *p, p.State != Playing
		if onPrompt != nil {
			onPrompt(*p)
		}
	})
	c.OnConnect(func() {
		l.prompt, l.open = Prompt{State: Connected}, false
		_ = l.Request(Join) // the first message of a connection always has room
	})
	if c.Connected() {
		return l, l.Request(Join)
	}
	return l, nil
}

// State returns the state of the latest prompt.
func (l *Client) State() State { return l.prompt.State }

// Reply answers the open prompt. It fails with [ErrNoPrompt] if there is none,
// and with [ErrNotSealed] rather than send a password in clear.
func (l *Client) Reply(text string) error {
	switch {
	case !l.open:
		return ErrNoPrompt
	case l.prompt.Secret && !l.client.Transport().Sealed():
		return ErrNotSealed
	case len(text) > MaxReply:
		return fmt.Errorf("the reply is %w: the limit is %d bytes", events.ErrTooLarge, MaxReply)
	}
	err := events.SendToServer(l.client.Bus(), Reply{Serial: l.prompt.Serial, Text: text})
	l.open = err != nil
	return err
}

// Request asks to quit, to change the password or to delete the character. The server answers with a [Prompt] or a
// [Refusal]. The errors are those of [events.SendToServer].
func (l *Client) Request(action Action) error {
	return events.SendToServer(l.client.Bus(), Request{action})
}
