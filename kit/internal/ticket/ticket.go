// Package ticket makes and reads the tokens on which a traveller enters a server.
//
//	"TWticket", u8 direction, 32 random bytes
//
// A ticket says nothing about its trip. Whoever keeps the trip files it under the ticket's [Ticket.ID].
package ticket

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

const (
	magic     = "TWticket"
	secretLen = 32
	length    = len(magic) + 1 + secretLen

	outward  = 'o'
	homeward = 'r'
)

// A Ticket is a secret that lets its holder into one server, once.
type Ticket []byte

// NewPair returns the two tickets of a trip: one for the target, and one for coming back.
func NewPair() (out, back Ticket) { return generate(outward), generate(homeward) }

func generate(direction byte) Ticket {
	secret := make([]byte, secretLen)
	_, _ = rand.Read(secret) // it never fails
	return append(append(Ticket(magic), direction), secret...)
}

// Parse reports whether a token has the form of a ticket.
func Parse(token []byte) (Ticket, bool) {
	if len(token) != length || !bytes.HasPrefix(token, []byte(magic)) {
		return nil, false
	}
	return token, true
}

// IsReturn reports whether the ticket is for coming back.
func (t Ticket) IsReturn() bool { return t[len(magic)] == homeward }

// ID returns a hash of the ticket, which is of no use to someone who reads it in a database or a log.
func (t Ticket) ID() string {
	sum := sha256.Sum256(t)
	return hex.EncodeToString(sum[:])
}
