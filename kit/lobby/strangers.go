package lobby

import (
	"maps"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

const (
	// Each time that a host does not know an asker, that asker's address runs up
	// strangerCost of debt, which time pays off. Above strangerCredit it may not ask.
	strangerCost   = time.Second
	strangerCredit = 10 * time.Second
	// maxStrangerDebt bounds the wait of a member who shares the address, and how long an entry is kept.
	maxStrangerDebt = time.Minute
)

// strangers keeps those who are not in a game from using up the questions that its
// host may be asked. It holds when each debt ends. Debts go by address, since a new
// connection costs nothing, and by game, so that a host can slow only its own players.
type strangers map[debtor]time.Time

type debtor struct {
	game   netchan.PublicKey
	source string
}

func debtorOf(c *client) debtor { return debtor{c.seat.game, source(c.peer.Addr().Addr())} }

func (s strangers) debt(now time.Time, d debtor) time.Duration { return max(s[d].Sub(now), 0) }

func (s strangers) mayAsk(now time.Time, c *client) bool {
	return s.debt(now, debtorOf(c)) < strangerCredit
}

func (s strangers) charge(now time.Time, c *client) {
	d := debtorOf(c)
	s[d] = now.Add(min(s.debt(now, d)+strangerCost, maxStrangerDebt))
}

func (s strangers) expire(now time.Time) {
	maps.DeleteFunc(s, func(_ debtor, paid time.Time) bool { return paid.Before(now) })
}
