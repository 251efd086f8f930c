package mixed

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// This file has the items that characters carry between rooms. Rooms put coins in them, and hand them from one player to another.

const oneOfEach promise = "Travel neither loses nor doubles an item"

const pursesEach = 2

var (
	purseTravelled = expect(0.8, "a purse is found in another room than before, with all its coins")
	purseHandedOn  = expect(0.5, "a purse goes to another player")
)

// An entry is the model of one purse. The match has them by their numbers.
type entry struct {
	holder *client
	coins  int
	// room is where it was last found.
	room *server
}

func (s *server) givePurses(v *visit) {
	for range pursesEach {
		purse := s.spawn(Item, v.client.careful, ecs.Vec3{})
		s.must(s.place(purse, v.avatar, ecs.Vec3{}))
		s.purses.Set(purse, Purse{Number: len(s.ledger)})
		s.ledger = append(s.ledger, &entry{holder: v.client, room: s})
	}
}

// meddleWithPurses adds a coin to one, so that a character which comes from too old a save shows. It may hand the purse on too.
func (s *server) meddleWithPurses() {
	purse := oneOf(s.match, s.all(Item)...)
	if purse.IsZero() {
		return
	}
	s.purses.Mut(purse).Coins++
	noted := s.ledger[s.purses.Get(purse).Number]
	noted.coins++
	if to := s.anyOf(Avatar); !to.IsZero() && !noted.holder.careful && to != s.w.Parent(purse) && s.chance(0.3) {
		s.must(s.place(purse, to, ecs.Vec3{}))
		noted.holder = s.visitWith(to).client
		s.meet(purseHandedOn, true)
	}
}

// checkPurses checks that each purse is with its holder's avatar and has its coins. It may be in neither room only while that avatar is.
func (m *match) checkPurses() {
	copies := make([]int, len(m.ledger))
	for _, s := range m.servers {
		for e, purse := range s.purses.All() {
			noted := m.ledger[purse.Number]
			copies[purse.Number]++
			if purse.Coins != noted.coins || s.w.Parent(e) != s.avatarOf(noted.holder) {
				m.fail(oneOfEach, s, "%+v is under %v, but should be with %v and have %d coins", *purse, s.w.Parent(e), noted.holder, noted.coins)
			}
			m.meet(purseTravelled, noted.room != s)
			noted.room = s
		}
	}
	for number, noted := range m.ledger {
		hasAvatar := slices.ContainsFunc(m.servers, func(s *server) bool { return !s.avatarOf(noted.holder).IsZero() })
		if copies[number] > 1 || copies[number] == 0 && hasAvatar {
			m.fail(oneOfEach, noted.holder, "there are %d of its purse %d", copies[number], number)
		}
	}
}

// avatarOf returns the entity that is attached to a client's session here, or zero.
func (s *server) avatarOf(c *client) ecs.Entity {
	for _, v := range s.present {
		if v.client == c && s.w.Alive(v.session.Entity()) {
			return v.session.Entity()
		}
	}
	return ecs.Entity{}
}

// pursesAtRest complains unless the client itself shows the purses that it should have, under its avatar.
func (c *client) pursesAtRest() error {
	var got, want []Purse
	for number, noted := range c.match.ledger {
		if noted.holder == c {
			want = append(want, Purse{number, noted.coins})
		}
	}
	for e, purse := range c.purses.All() {
		if c.w.Parent(e) == c.Entity() {
			got = append(got, *purse)
		}
	}
	slices.SortFunc(got, func(a, b Purse) int { return a.Number - b.Number })
	if !slices.Equal(got, want) {
		return fmt.Errorf("it has the purses %+v, and not %+v", got, want)
	}
	return nil
}
