// Package terminal is the station's client for a terminal, which is the command station play.
//
// On a real terminal it fills the screen. screen.go ties that form together, keys.go and walk.go turn keys
// into input and commands, and draw.go and tiles.go draw the world. Anywhere else it plays line by line,
// which suits a script; that form is in lines.go.
package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/netchan"
)

// Config describes a client and the terminal that it runs on.
type Config struct {
	Client tickwire.ClientConfig
	// FindServer puts the server's address in the client's configuration.
	FindServer func(context.Context, *tickwire.ClientConfig) error
	// Lines plays line by line even on a real terminal.
	Lines          bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Play connects to the server, and plays until the player leaves, the connection ends or ctx does.
func Play(ctx context.Context, cfg Config) error {
	if !cfg.Lines && cfg.onTerminal() {
		return playOnScreen(ctx, cfg)
	}
	client, err := cfg.connect(ctx)
	if err != nil {
		return err
	}
	return errors.Join(ignoreGoodbye(playByLines(ctx, client, cfg)), client.Close())
}

func (c Config) onTerminal() bool {
	in, inIsFile := c.Stdin.(*os.File)
	out, outIsFile := c.Stdout.(*os.File)
	return inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
}

// connect returns a client that has yet to tick.
func (c Config) connect(ctx context.Context) (*tickwire.Client, error) {
	if err := c.FindServer(ctx, &c.Client); err != nil {
		return nil, err
	}
	return tickwire.NewClient(c.Client, game.Register)
}

// ignoreGoodbye drops the error of a connection that ended because the player chose not to play again.
func ignoreGoodbye(err error) error {
	if ended, ok := errors.AsType[*netchan.DisconnectError](err); ok && ended.Reason == login.Goodbye {
		return nil
	}
	return err
}

// promptText is what a prompt has for people, on one line.
func promptText(p login.Prompt) string { return printable(p.Notice + " " + p.Text) }

// printable keeps a server's text from driving the terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
}
