package game

import (
	"fmt"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
)

// The steps of making a character.
const (
	RollStat    login.State = "roll_stat"
	ChangeClass login.State = "change_class"
)

// Stats are each the sum of three dice. Strength adds to what a player can carry, and agility to their speed.
type Stats [7]int

const (
	strength = 0
	agility  = 1
)

func (s Stats) String() string {
	names := [len(s)]string{"strength", "agility", "stamina", "wits", "wisdom", "will", "charm"}
	parts := make([]string, len(s))
	for i, value := range s {
		parts[i] = fmt.Sprintf("(%d) %s %d", i+1, names[i], value)
	}
	return strings.Join(parts, ", ")
}

// A class comes with one more item.
type class struct{ name, item string }

func classes() []class {
	return []class{{"engineer", "Wrench"}, {"cook", "Ration"}, {"clerk", "Pen"}, {"guard", "Flashlight"}}
}

// A draft is a session's character while it is being made.
type draft struct {
	stats Stats
	class int
}

func (s *Station) creationSteps() []login.Step {
	return []login.Step{{
		State: RollStat,
		Begin: func(session *tickwire.Session) { *tickwire.Data[draft](session) = draft{stats: s.roll()} },
		Text: func(session *tickwire.Session) string {
			return fmt.Sprintf("%v. Roll again (y), swap two (such as 12), keep them (n) or give up (q)?", tickwire.Data[draft](session).stats)
		},
		Reply: s.answerRoll,
	}, {
		State: ChangeClass,
		Text: func(session *tickwire.Session) string {
			c := classes()[tickwire.Data[draft](session).class]
			return fmt.Sprintf("The %s has a spare %s. Take this class (d), see the next (anything else) or give up (q)?", c.name, strings.ToLower(c.item))
		},
		Reply: answerClass,
	}}
}

func (s *Station) roll() Stats {
	var stats Stats
	for i := range stats {
		stats[i] = 3 + s.rand.IntN(6) + s.rand.IntN(6) + s.rand.IntN(6)
	}
	return stats
}

func (s *Station) answerRoll(session *tickwire.Session, text string) login.Outcome {
	stats := &tickwire.Data[draft](session).stats
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	switch {
	case text == "n":
		return login.Advance
	case text == "q":
		return login.Abandon
	case text == "y":
		*stats = s.roll()
	case len(text) == 2:
		// A byte below '1' wraps round, and is out of range too.
		if a, b := int(text[0]-'1'), int(text[1]-'1'); a < len(stats) && b < len(stats) {
			stats[a], stats[b] = stats[b], stats[a]
		}
	}
	return login.Repeat
}

func answerClass(session *tickwire.Session, text string) login.Outcome {
	switch strings.ToLower(text) {
	case "d":
		return login.Advance
	case "q":
		return login.Abandon
	}
	d := tickwire.Data[draft](session)
	d.class = (d.class + 1) % len(classes())
	return login.Repeat
}

func (s *Station) createCharacter(session *tickwire.Session, name string) (ecs.Entity, error) {
	d := tickwire.Data[draft](session)
	chosen := classes()[d.class]
	e := s.SpawnPlayer(name)
	place(s.world, s.world.SpawnFrom(s.prototypes[chosen.item]), e, ecs.Vec2{})
	player := ecs.StoreOf[Player](s.world).Mut(e)
	player.Capacity += d.stats[strength] / 6
	player.Speed += float64(d.stats[agility]-10) / 16
	ecs.StoreOf[Character](s.world).Set(e, Character{
		Class: chosen.name, Stats: d.stats, Grid: s.gridNumber(e), Home: positionOf(s.world, e),
	})
	return e, nil
}
