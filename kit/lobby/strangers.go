package lobby

import (
	"maps"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// Each time that a host does not know an asker, that asker's address gains
	// strangerCost of penalty, which runs down with time. Above strangerCredit it may not ask.
	strangerCost   = time.Second
	strangerCredit = 10 * time.Second
	// maxStrangerPenalty bounds the wait of a member who shares the address, and how long an entry is kept.
	maxStrangerPenalty = time.Minute
)

// strangers keeps those who are not in a game from using up the questions that its
// host may be asked. It holds when each penalty ends. Penalties go by address, since a new
// connection costs nothing, and by game, so that a host can slow only its own players.
type strangers map[strangerKey]time.Time

type strangerKey struct {
	game   netchan.PublicKey
	source string
}

func strangerKeyOf(c *client) strangerKey {
	return strangerKey{c.seat.game, source(c.peer.Addr().Addr())}
}

func (s strangers) penalty(now time.Time, d strangerKey) time.Duration { return max(s[d].Sub(now), 0) }

func (s strangers) mayAsk(now time.Time, c *client) bool {
	return s.penalty(now, strangerKeyOf(c)) < strangerCredit
}

func (s strangers) charge(now time.Time, c *client) {
	d := strangerKeyOf(c)
	s[d] = now.Add(min(s.penalty(now, d)+strangerCost, maxStrangerPenalty))
}

func (s strangers) expire(now time.Time) {
	maps.DeleteFunc(s, func(_ strangerKey, ends time.Time) bool { return ends.Before(now) })
}
