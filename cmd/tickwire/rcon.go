package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/netchan/rcon"
	"github.com/tickwire/tickwire/netchan/socket"
)

const passwordVariable = "TICKWIRE_RCON_PASSWORD"

func runRcon(ctx context.Context, c *call) error {
	flagged := c.flags.String("password", "",
		"the rcon password, which travels in clear; prefer $"+passwordVariable+", which other users can't see")
	args, err := c.parse()
	if err != nil {
		return err
	}
	if len(args) < 2 {
		return usageError("expected an address and a command")
	}
	password := cmp.Or(*flagged, c.getenv(passwordVariable))
	if password == "" {
		return usageError("no password: set " + passwordVariable + " or give -password")
	}
	addr, err := socket.Resolve(ctx, args[0])
	if err != nil {
		return err
	}
	output, err := rcon.Run(ctx, addr, password, commandLine(args[1:]))
	if errors.Is(err, rcon.ErrInvalid) {
		return usageError(err.Error())
	}
	for line := range strings.Lines(output) {
		fmt.Fprintln(c.stdout, printable(strings.TrimRight(line, "\r\n")))
	}
	return err
}

// commandLine puts back the quotes that the shell took off. A single argument is the whole line.
func commandLine(words []string) string {
	line := words[0]
	for _, word := range words[1:] {
		if word == "" || strings.ContainsAny(word, " \t") && !strings.Contains(word, `"`) {
			word = `"` + word + `"`
		}
		line += " " + word
	}
	return line
}
