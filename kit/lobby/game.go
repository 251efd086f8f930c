package lobby

import (
	"fmt"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickwire/tickwire/netchan"
)

// MaxText bounds, in bytes, each text of a [Game] or a [Filter].
const MaxText = 128

// AnySchema is the [Game.Schema] of a server that allows other builds. Whether a client can map its types is known only
// when it connects.
const AnySchema uint64 = 1<<64 - 1

// Game is one entry of a list. Its texts are the host's own, and hold no control characters.
type Game struct {
	// Name is what the host calls this game. It need not be unique.
	Name string
	// User is the host's name. Nobody has checked it.
	User string
	Map  string

	Players, MaxPlayers int
	// Password is set if the server asks for one.
	Password bool
	// Schema is the schema hash that a client must have, or [AnySchema]. It is zero for a host of rooms that does not allow other builds.
	Schema uint64
	// Key identifies the entry. Its host has proved to the lobby that it holds this key.
	Key netchan.PublicKey
	// Addr is the host's address as the lobby sees it, or from [Browse], on the LAN.
	Addr netip.AddrPort
}

// Filter selects games. A zero field selects all.
type Filter struct {
	// Name, User and Map must match exactly.
	Name, User, Map string
	// Search must be part of the name, the user or the map, in any case.
	Search string
	// Schema is a client's schema hash. It selects the games that have that one, or [AnySchema].
	Schema uint64
	Key    netchan.PublicKey
	// Open leaves out games that are full or have a password.
	Open bool
}

// matcher is a filter that is ready for many games.
type matcher struct {
	Filter
	search string
}

func (f Filter) matcher() matcher { return matcher{f, strings.ToLower(f.Search)} }

// searchText is what a search looks in. No search can span its line breaks.
func (g *Game) searchText() string { return strings.ToLower(g.Name + "\n" + g.User + "\n" + g.Map) }

func (m *matcher) matches(g *Game, searchText string) bool {
	return allows(m.Name, g.Name) && allows(m.User, g.User) && allows(m.Map, g.Map) &&
		(g.Schema == AnySchema || allows(m.Schema, g.Schema)) && allows(m.Key, g.Key) &&
		(!m.Open || !g.Password && g.Players < g.MaxPlayers) &&
		strings.Contains(searchText, m.search)
}

func allows[T comparable](want, got T) bool {
	var all T
	return want == all || want == got
}

func (f Filter) check() error { return checkTexts(f.Name, f.User, f.Map, f.Search) }

// String names what the filter asks for.
func (f Filter) String() string {
	var terms []string
	add := func(set bool, term string) {
		if set {
			terms = append(terms, term)
		}
	}
	add(f.Name != "", fmt.Sprintf("name %q", f.Name))
	add(f.User != "", fmt.Sprintf("user %q", f.User))
	add(f.Map != "", fmt.Sprintf("map %q", f.Map))
	add(f.Search != "", fmt.Sprintf("search %q", f.Search))
	add(f.Schema != 0, fmt.Sprintf("schema %016x", f.Schema))
	add(f.Key != netchan.PublicKey{}, "key "+f.Key.String())
	add(f.Open, "open")
	add(len(terms) == 0, "any game")
	return strings.Join(terms, ", ")
}

func checkTexts(texts ...string) error {
	for _, text := range texts {
		if !validText(text) {
			return fmt.Errorf("%w: %q must be at most %d bytes of UTF-8, without control characters",
				ErrInvalid, text, MaxText)
		}
	}
	return nil
}

func validText(text string) bool {
	return len(text) <= MaxText && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
}
