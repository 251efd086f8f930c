package mixed

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/simtest"
)

// This file plays one seed.

const (
	tickRate = 20
	tickTime = time.Second / tickRate
	// playTime is how long the players act and the network misbehaves. The match then comes to rest.
	playTime = 10 * time.Second
)

// A promise is what a check holds the library to.
type promise string

// A match is two servers and three clients on a simulated network.
type match struct {
	*simtest.Sim
	t    *testing.T
	seed int

	servers []*server
	clients []*client
	// rooms is the host of both servers, and ledger the model of the purses there. They are nil unless the match is in rooms.
	rooms  *simtest.Host
	ledger []*entry
	tapes  []*tape
	// restAt is when play ends.
	restAt time.Time
	lastID int
	// jolted has the time at which a shared system last moved an entity faster than topSpeed, at any end, by its Tag's ID.
	jolted map[int]time.Time

	met    map[*situation]int
	broken map[promise]bool
}

func playMatch(t *testing.T, seed int) *match {
	m := &match{t: t, seed: seed, jolted: map[int]time.Time{}, met: map[*situation]int{}, broken: map[promise]bool{}}
	m.addServers()
	m.addClients()
	m.restAt = m.Now().Add(playTime)
	m.planWeather()
	m.planRecordings()
	defer m.closeRecordings()

	for m.playing() {
		m.step()
	}
	m.checkConverges()
	m.checkDrawnAtRest()
	for _, c := range m.clients {
		m.await(noTrace, c, 2*time.Second, c.traceAtRest)
		c.checkNoInputVanished()
		m.await(oneOfEach, c, 0, c.pursesAtRest)
		m.await(eventsFind, c, 2*time.Second, c.eventsAwaited)
	}
	m.checkRecordings()
	return m
}

func (m *match) playing() bool { return m.Now().Before(m.restAt) }

func (m *match) rest(d time.Duration) {
	for range d / tickTime {
		m.step()
	}
}

// await plays until a client has no complaint. If it still has one after some time, that breaks a promise.
func (m *match) await(p promise, c *client, patience time.Duration, complaint func() error) {
	for start := m.Now(); complaint() != nil; m.step() {
		if m.since(start) > patience {
			c.fail(p, "%v", complaint())
			return
		}
	}
}

// step plays for the length of a tick, and makes the checks that need no hook.
func (m *match) step() {
	for _, s := range m.servers {
		s.followWeather()
	}
	for _, c := range m.clients {
		c.followWeather()
		c.excuseValuesOnTheirWay()
		c.play()
	}
	m.must(m.Step())
	for _, c := range m.clients {
		m.must(c.Err())
		if c.visit != nil && c.visit.session != nil {
			c.check()
		}
	}
	m.checkPurses()
	m.startRecordings()
}

// fail reports the first time that a promise is broken. The match goes on, to show which others break with it.
func (m *match) fail(p promise, who fmt.Stringer, format string, args ...any) {
	m.t.Helper()
	if !m.broken[p] {
		m.broken[p] = true
		m.t.Errorf("seed %d breaks %q: %v: %s\n%s", m.seed, p, who, fmt.Sprintf(format, args...), m.howToReplay())
	}
}

func (m *match) must(err error) {
	if err != nil {
		m.t.Helper()
		require.NoError(m.t, err, m.howToReplay())
	}
}

func (m *match) howToReplay() string {
	return fmt.Sprintf("go test ./internal/mixed -run TestGuarantees -seeds 1 -seed %d", m.seed)
}

func (m *match) newID() int {
	m.lastID++
	return m.lastID
}

func (m *match) since(then time.Time) time.Duration { return m.Now().Sub(then) }

func (m *match) chance(p float64) bool { return m.Rand().Float64() < p }

// between returns a random time from lo up to hi.
func (m *match) between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(m.Rand().Int64N(int64(hi-lo)))
}

// oneOf returns a random choice, or zero if there is none.
func oneOf[T any](m *match, choices ...T) (choice T) {
	if len(choices) > 0 {
		choice = choices[m.Rand().IntN(len(choices))]
	}
	return choice
}
