package oracle

import (
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// This file has the server send things less often: slow entities, what is far, and every client in turn, as under overload.

var (
	frameOfSlowMover   = situation{"such a frame is of a mover that has an interval", 20}
	frameWithFar       = situation{"such a frame is in a match that slows what is far", 200}
	frameUnderOverload = situation{"such a frame is under overload", 200}
	faithfulTickPaced  = situation{"such a tick is in a match with a lower rate", 4}
)

// A pacing is the lower rates of one match. The zero value has none.
type pacing struct {
	// dice are its own, so that the rest of a match is drawn as it would be without it.
	dice *rand.Rand

	slowEntities bool
	farInterval  int
	farRange     float64
	// load is the server's update interval, which wanders up to maxLoad. It was as high as recentLoad at loadChanged.
	load, maxLoad, recentLoad int
	loadChanged               time.Time
	// tramInterval is the longest that the tram has had.
	tramInterval int
}

func drawPacing(seed uint64) pacing {
	if seed%2 == 0 {
		return pacing{}
	}
	p := pacing{dice: rand.New(rand.NewPCG(seed, 1)), load: 1}
	p.slowEntities, p.maxLoad = p.oneOf(0, 1, 1) == 1, p.oneOf(1, 1, 2, 3, 6)
	p.farInterval, p.farRange = p.oneOf(0, 0, 2, 3, 6), float64(p.oneOf(0, 3))
	return p
}

func (p *pacing) oneOf(choices ...int) int { return choices[p.dice.IntN(len(choices))] }

// changePace changes an entity's interval now and then, and the server's by one tick at a time, as Run does.
func (s *server) changePace() {
	m, p := s.match, &s.match.pacing
	if p.slowEntities && p.dice.IntN(4) == 0 {
		among := append(append(s.having(Toy), s.having(Scenery)...), s.tram, s.stepper)
		s.setInterval(among[p.dice.IntN(len(among))], p.oneOf(0, 2, 3, 5, 10))
	}
	if p.maxLoad > 1 && s.tick%10 == 0 && p.dice.IntN(2) == 0 {
		next := min(max(p.load+p.oneOf(-1, 1, 1), 1), p.maxLoad)
		p.recentLoad, p.loadChanged, p.load = max(p.longestLoad(m.now), next), m.now, next
		m.must(s.host.Source().SetUpdateInterval(next))
	}
}

func (s *server) setInterval(e ecs.Entity, ticks int) {
	if !s.visibility.Has(e) {
		s.visibility.Set(e, pvs.Visibility{})
	}
	s.visibility.Mut(e).Interval = ticks
	if p := &s.match.pacing; e == s.tram {
		p.tramInterval = max(p.tramInterval, ticks)
	}
}

// longestLoad returns the longest update interval that a client may still be allowing for.
func (p *pacing) longestLoad(now time.Time) int {
	if now.Sub(p.loadChanged) > recovery {
		return p.load
	}
	return p.recentLoad
}

// tramWait returns the ticks for which the game has chosen to let the tram's moves wait.
func (p *pacing) tramWait() int { return max(p.tramInterval-1, 0) + max(p.farInterval-1, 0) }

// meetPacedFrame counts a bounded frame of one of the client's entities by the lower rates that it was drawn under.
func (c *client) meetPacedFrame(e ecs.Entity) {
	m := c.match
	if m.pacing.slowEntities && c.motions.Has(e) {
		rule := m.server.visibility.Get(c.remote(e))
		m.meet(&frameOfSlowMover, rule != nil && rule.Interval > 1)
	}
	m.meet(&frameWithFar, m.pacing.farInterval > 1)
	m.meet(&frameUnderOverload, m.pacing.load > 1)
}
