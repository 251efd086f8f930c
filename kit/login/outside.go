package login

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/travel"
)

// This file logs in the outside accounts: those that the game vouches for in place of a password.

// MaxID is the longest [Identity.ID], in bytes.
const MaxID = 8 << 10

// An Identity is an account that the game has checked by its own means, such as a signed token. See [Config.Identify].
type Identity struct {
	// ID alone decides which account it is. It is any 1 to [MaxID] bytes, compared exactly. If
	// several providers issue ids, start each with its provider's name, as in "steam:76561198000000000".
	ID string
	// Name is what [Config.Create] is given. It need not be unique or a valid name, but unprintable characters are
	// removed, and it is cut to [MaxName] characters. Default: the session's name.
	Name string
}

// outsidePrefix starts an outside account's name and its key. A password account's can hold no colon, so the two never meet.
const outsidePrefix = "id:"

// outsideKey returns an account's key in the database, so it must never change. A hash suits any database, whatever the id's length and bytes.
func outsideKey(id string) string {
	sum := sha256.Sum256([]byte(id))
	return outsidePrefix + hex.EncodeToString(sum[:])
}

// With no password to ask for, a word confirms the deletion of a character.
const (
	deleteWord           = "delete"
	confirmOutsideDelete = "Type " + deleteWord + " to delete this character for good, or nothing to keep it."
)

func (p *player) isOutside() bool { return p.outside.ID != "" }

// shownName returns the name that other players would know p by.
func (p *player) shownName() string {
	if p.isOutside() {
		return p.outside.Name
	}
	return p.name
}

// begin starts a login: as the account that the game vouches for, or else by asking for a name.
func (s *Service) begin(p *player) {
	who, vouched := p.cameAs, p.cameAs.ID != ""
	// The game's Admit has seen no token of a traveller's, so Identify has nothing to go by.
	if s.cfg.Identify != nil && !travel.IsTicket(p.session.Token()) {
		who, vouched = s.cfg.Identify(p.session)
	}
	if !vouched {
		s.ask(p, GetName, "", "")
		return
	}
	if who.ID == "" || len(who.ID) > MaxID {
		err := fmt.Errorf("%w id of %d bytes: want 1 to %d", ErrInvalid, len(who.ID), MaxID)
		s.cfg.Logger.Error("Identify vouched for an account that can't be used", "session", p.session.ID(), "error", err)
		s.drop(p, "the server could not identify your account")
		return
	}
	who.Name = cmp.Or(printableName(who.Name), printableName(p.session.Name()))
	p.outside, p.name, p.key = who, outsidePrefix+who.ID, outsideKey(who.ID)
	if !s.dropIfBanned(p) {
		s.findOutside(p)
	}
}

// findOutside asks for p's account, or starts to make it if there is none.
func (s *Service) findOutside(p *player) {
	key := p.key
	s.waitFor(p, func(ctx context.Context) func() {
		var c credentials
		err := query(ctx, func(ctx context.Context) (err error) {
			c.Account, err = s.db.Lookup(ctx, key)
			return err
		})
		return func() {
			switch {
			case errors.Is(err, store.ErrUnknown):
				s.noteDatabase(nil)
				s.beginStep(p, 0)
			case err != nil:
				s.unavailable(p, err)
			default:
				s.contend(p, c)
			}
		}
	})
}

// printableName returns the first MaxName printable characters of a name, with no space around them.
func printableName(name string) string {
	var kept []rune
	for _, r := range strings.TrimSpace(name) {
		if len(kept) < MaxName && unicode.IsGraphic(r) && r != unicode.ReplacementChar {
			kept = append(kept, r)
		}
	}
	return strings.TrimSpace(string(kept))
}
