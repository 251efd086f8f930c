package mixed

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

// This file is what befalls the links and the processes. Each client has a random list of spells, and so has each server.

// A sky is the weather of one spell.
type sky int

const (
	calm      sky = iota // lag and a little jitter
	drizzle              // calm, but one tick's datagrams are lost now and then
	storm                // loss in bursts, jitter, duplication and reordering
	outage               // nothing gets through, for long enough that the session is away
	hitch                // the process misses its ticks
	halfSpeed            // a server manages half of its ticks
)

// A spell lasts until a time.
type spell struct {
	sky   sky
	until time.Time
}

// A forecast has the present spell and those to come. After the last it is calm.
type forecast []spell

// plan puts some skies one after another, each for a random time that suits it.
func (m *match) plan(skies ...sky) forecast {
	f := forecast{{calm, m.Now()}}
	for _, s := range skies {
		length := m.between(1500*time.Millisecond, 3500*time.Millisecond)
		switch s {
		case outage:
			length = m.between(netchan.AwayAfter+4*tickTime, 3*time.Second)
		case hitch:
			length = m.between(200*time.Millisecond, 1200*time.Millisecond)
		}
		f = append(f, spell{s, f[len(f)-1].until.Add(length)})
	}
	return f
}

// advance returns the present spell, and whether that has just begun.
func (f *forecast) advance(m *match) (now spell, began bool) {
	for len(*f) > 0 && (!m.playing() || !m.Now().Before((*f)[0].until)) {
		*f, began = (*f)[1:], true
	}
	if len(*f) > 0 {
		now = (*f)[0]
	}
	return now, began
}

// planWeather gives every match an outage, a storm and a trip, and most of them more.
func (m *match) planWeather() {
	cutOff, traveller := oneOf(m, m.clients...), oneOf(m, m.clients...)
	for _, c := range m.clients {
		skies := []sky{calm, drizzle, storm, oneOf(m, drizzle, drizzle, hitch, outage)}
		m.Rand().Shuffle(len(skies), func(i, j int) { skies[i], skies[j] = skies[j], skies[i] })
		if c == cutOff {
			skies = slices.Insert(skies, oneOf(m, 1, 1, 1, 2), outage)
		}
		c.weather.forecast = m.plan(append(skies, drizzle)...)
		if c == traveller || m.chance(0.3) {
			c.planTrip()
		}
	}
	for _, s := range m.servers {
		s.weather.forecast = m.plan(oneOf(m, []sky{calm}, []sky{calm}, []sky{calm, hitch}, []sky{calm, halfSpeed, halfSpeed})...)
	}
	if m.inRooms() {
		// Rooms freeze together, and a sim can't slow their host down.
		shared := m.plan(oneOf(m, []sky{calm}, []sky{calm, hitch})...)
		m.servers[0].weather.forecast, m.servers[1].weather.forecast = shared, shared
	}
}

type serverWeather struct {
	forecast
	sky sky
	// upset is the last time at which it was frozen, or changed its speed.
	upset time.Time
}

func (s *server) followWeather() {
	w := &s.weather
	now, began := w.advance(s.match)
	if w.sky == hitch || now.sky != w.sky {
		w.upset = s.Now()
	}
	if !began {
		return
	}
	w.sky = now.sky
	freeze := s.rooms.Freeze
	if s.process != nil {
		s.must(s.process.SetSpeed(float64(tickTime) / float64(s.tickTime())))
		freeze = s.process.Freeze
	}
	if w.sky == hitch {
		freeze(now.until.Sub(s.Now()))
	}
}

// tickTime returns the real time between the server's ticks.
func (s *server) tickTime() time.Duration {
	if s.weather.sky == halfSpeed {
		return 2 * tickTime
	}
	return tickTime
}

type clientWeather struct {
	forecast
	sky  sky
	calm link.Conditions
	// upset is the last time at which it had a storm, an outage or a hitch, stormy that of a storm alone, and dropped that of a loss in a drizzle.
	upset, stormy, dropped time.Time
	// tripAt is when it next sets out for the other server, or zero.
	tripAt time.Time
}

// dropSpacing is the least time between two losses of a drizzle.
const dropSpacing = 800 * time.Millisecond

func (c *client) followWeather() {
	m, w := c.match, &c.weather
	now, began := w.advance(m)
	if began {
		c.beginSpell(now)
	}
	switch w.sky {
	case calm:
	case drizzle:
		c.Block(0)
		// A render loop may have two ticks in one step, so blocking that would lose two datagrams.
		if !c.renders && m.since(w.dropped) > dropSpacing && m.chance(0.5) {
			c.Block(oneOf(m, simtest.ToClient, simtest.ToClient, simtest.ToServer))
			w.dropped = m.Now()
		}
	case storm:
		w.upset, w.stormy = m.Now(), m.Now()
	default:
		w.upset = m.Now()
	}
	c.travelIfDue()
}

func (c *client) beginSpell(now spell) {
	m, conditions := c.match, c.weather.calm
	c.weather.sky = now.sky
	c.Block(0)
	c.Freeze(0)
	switch now.sky {
	case storm:
		conditions.Loss, conditions.Burst = oneOf(m, 5, 15, 30.0), oneOf(m, 0, 3.0)
		conditions.Jitter, conditions.Reorder, conditions.Duplicate = m.between(0, 60*time.Millisecond), 10, 10
	case outage:
		c.Block(oneOf(m, simtest.BothWays, simtest.BothWays, simtest.BothWays, simtest.ToServer, simtest.ToClient))
		if m.chance(0.3) {
			m.must(c.ChangeAddress())
		}
	case hitch:
		c.Freeze(now.until.Sub(m.Now()))
	}
	m.must(c.Link.Set(conditions))
}

func (c *client) isFrozen() bool { return c.weather.sky == hitch }

// steadyFor returns for how long the connection has had nothing worse than a drizzle, and neither end a hitch.
func (v *visit) steadyFor() time.Duration {
	if v.ended {
		return 0
	}
	return min(v.since(v.began), v.since(v.client.weather.upset), v.since(v.server.weather.upset))
}

// losslessFor returns for how long it has been steady, and has lost nothing.
func (v *visit) losslessFor() time.Duration {
	return min(v.steadyFor(), v.since(v.client.weather.dropped))
}

// roundTrip returns the longest that a steady link takes there and back. What it holds moves on only in one of the client's ticks.
func (c *client) roundTrip() time.Duration {
	calm := c.weather.calm
	if calm.Jitter > 0 {
		return calm.Lag + calm.Jitter + 2*tickTime
	}
	return calm.Lag + tickTime
}
