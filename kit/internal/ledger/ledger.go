// Package ledger is the model that the tests of travel check a game against. It knows nothing of tickets,
// holds or databases: it is told what each character carries, and says whether one that enters a world may carry what it does.
package ledger

import (
	"fmt"
	"slices"
)

// How is the way in which a character enters a world.
type How string

// The ways.
const (
	Login  How = "login"
	Arrive How = "arrive"
	Return How = "return"
)

// A Ledger follows characters by name. The zero value is empty.
type Ledger struct {
	characters map[string]*record
}

type record struct {
	// place has the character, or had it last. Whatever another place does to a copy does not count.
	place   string
	present bool
	// history is the inventories that it has had, from the last one that is known to be safe.
	history [][]int
	// departure is the place in history of the last trip's start, or -1.
	departure int
	// disturbed is set if the place has failed since the character entered it, so that it may have lost unsaved changes.
	disturbed bool
}

// Enter checks a character that has entered a place. Items are sorted.
func (l *Ledger) Enter(name, place string, how How, items []int) error {
	r := l.characters[name]
	if r == nil {
		if l.characters == nil {
			l.characters = map[string]*record{}
		}
		l.characters[name] = &record{place: place, present: true, history: [][]int{items}, departure: -1}
		return nil
	}
	last, version := len(r.history)-1, -1
	for i, had := range r.history {
		if slices.Equal(had, items) {
			version = i
		}
	}
	fail := func(what string) error {
		return fmt.Errorf("%s enters %s by %s with %v, %s; at %s it had %v", name, place, how, items, what, r.place, r.history)
	}
	switch {
	case r.present && !r.disturbed:
		return fail("and is in two places")
	case version < 0:
		return fail("which it never had, or has been saved without")
	case how == Arrive && (version != r.departure || version != last):
		return fail("which is not what it left with")
	case version != last && !r.disturbed:
		return fail("and has gone back in time for no reason")
	}
	r.history = r.history[:version+1]
	// One that returns may have come from its server's memory, and so is no safer than it was.
	if how != Return {
		r.history = r.history[version:]
	}
	r.place, r.present, r.departure, r.disturbed = place, true, -1, false
	return nil
}

func (l *Ledger) at(name, place string) *record {
	if r := l.characters[name]; r != nil && r.place == place && r.present {
		return r
	}
	return nil
}

// Change notes a character's new inventory.
func (l *Ledger) Change(name, place string, items []int) {
	if r := l.at(name, place); r != nil {
		r.history = append(r.history, items)
	}
}

// Exit notes that a character has left a place with this inventory, on a trip or for any other reason.
func (l *Ledger) Exit(name, place string, items []int) {
	if r := l.at(name, place); r != nil {
		r.history = append(r.history, items)
		r.present, r.departure = false, len(r.history)-1
	}
}

// Redirected notes that a character's client has been sent on from a place, so what it left there with must be safe.
func (l *Ledger) Redirected(name, place string) {
	if r := l.characters[name]; r.place == place && r.departure >= 0 {
		r.history, r.departure = r.history[r.departure:], 0
	}
}

// Disturb notes that a place has crashed, or is frozen or cut off from its database.
func (l *Ledger) Disturb(place string) {
	for _, r := range l.characters {
		r.disturbed = r.disturbed || r.place == place
	}
}

// Items returns what a character carries now.
func (l *Ledger) Items(name string) []int {
	history := l.characters[name].history
	return history[len(history)-1]
}
