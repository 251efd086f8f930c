//go:build !js

package web

import (
	"bytes"
	"errors"
)

// This file keeps from the game whatever a web client could send in clear.

// maxHandshakeLine is twice the length of a sealed connect's line.
const maxHandshakeLine = 200

var errNotSealed = errors.New("only sealed connections are accepted over the web")

// screen reports whether a web client's datagram may reach the game: it must be a channel packet or part of a sealed handshake.
// It fails for a classic handshake. That gets no challenge, so its client never sends the password.
func screen(datagram []byte) (pass bool, err error) {
	if !isConnectionless(datagram) {
		return len(datagram) > 0, nil
	}
	line, ticket, _ := bytes.Cut(datagram[len(connectionlessMarker):], []byte("\n"))
	var sealed bool
	switch command, forms, _ := bytes.Cut(line, []byte(" ")); string(command) {
	case "getchallenge":
		sealed = bytes.Contains(forms, []byte("sealed"))
	case "connect":
		sealed = bytes.HasPrefix(ticket, []byte("TWS2"))
	default:
		return false, nil // rcon, a query, or the game's own
	}
	// The transport would end any other line sooner, and so find another ticket than this one.
	isPlain := len(line) <= maxHandshakeLine && !bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' })
	if !sealed || !isPlain {
		return false, errNotSealed
	}
	return true, nil
}
