package oracle

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/testsize"
)

var seeds = flag.Int("seeds", testsize.Choose(30, 200), "how many seeds TestGuarantees plays")

const (
	tickRate      = 30
	tickTime      = time.Second / tickRate
	framesPerTick = 2
	frameTime     = tickTime / framesPerTick
	rounds        = 2
	// patience is how long the clients have to converge.
	patience = 30 * time.Second
)

// A guarantee names what a check is for.
type guarantee string

const (
	noTrace           guarantee = "guarantee 8, prediction leaves no trace"
	stableHandles     guarantee = "guarantee 9, a handle is stable"
	noIdleCorrection  guarantee = "guarantee 10, no correction without a cause"
	noLostInput       guarantee = "guarantee 11, no input vanishes"
	continuousDrawing guarantee = "guarantee 12, drawing is continuous"
	shortDelay        guarantee = "guarantee 13, delay stays near the round trip"
	eventsFind        guarantee = "guarantee 14, an event finds its entities"
	trueRecording     guarantee = "a recording plays back what its client had"
)

// A situation is one in which a check applies. Each is counted, so that no check passes for want of its preconditions.
type situation struct {
	name string
	// least is how often the mean seed must meet it.
	least float64
}

var situations = []*situation{
	&unpredictedCompared, &entityLeft, &deletionUndone, &faithfulTick, &faithfulTickAfterLoss, &faithfulTickChoked, &faithfulTickPaced, &corrected,
	&inputInTime, &commandActed, &commandLate, &frameChecked, &restDrawn, &frameAfterReparenting, &frameAfterCorrection,
	&frameOfSlowMover, &frameWithFar, &frameUnderOverload,
	&delayMeasured, &delayAfterStall, &delayOnSlowServer, &noticeOfKnown, &noticeOfLeft, &noticeOfDeleted, &tickPlayedBack,
}

// TestGuarantees plays random matches, and checks guarantees 8 to 14 on every tick and frame.
func TestGuarantees(t *testing.T) {
	var (
		mu     sync.Mutex
		played = map[worldKind]float64{}
		met    = map[*situation]int{}
	)
	t.Cleanup(func() {
		checkMeans(t, situations, met, played[flatWorld]+played[spatialWorld]+played[mixedWorld], 100)
		for _, kind := range worldKinds {
			checkMeans(t, situationsOfOneWorld[kind], met, played[kind], 60)
		}
	})
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			m := newMatch(t, uint64(seed))
			require.NotPanics(t, m.play, "seed %d breaks %s", seed, noTrace)
			mu.Lock()
			defer mu.Unlock()
			played[m.geometry.kind]++
			for s, n := range m.met {
				met[s] += n
			}
		})
	}
}

// In this match a rollback goes back to before an entity and its child were spawned. The server's state of
// the child is of an earlier tick than that of its parent, and the child has to come back with the parent.
func TestAChildComesBackWhenALaterStateBringsBackItsParent(t *testing.T) {
	const seed = 4535
	require.NotPanics(t, newMatch(t, seed).play)
}

// checkMeans checks that some situations were met often enough in so many seeds, unless those are too few to tell.
func checkMeans(t *testing.T, situations []*situation, met map[*situation]int, seeds, enough float64) {
	for _, s := range situations {
		mean := float64(met[s]) / max(seeds, 1)
		t.Logf("%8.2f a seed: %s", mean, s.name)
		if seeds >= enough {
			assert.GreaterOrEqual(t, mean, s.least, "too rare: %s", s.name)
		}
	}
}

// A match is one seed's server, clients and clock.
type match struct {
	t       *testing.T
	seed    uint64
	rand    *rand.Rand
	entropy *rand.ChaCha8 // for the transport's keys

	server   *server
	clients  []*client
	round    *round
	paces    paces
	pacing   pacing
	geometry geometry

	now        time.Time
	frames     int
	serverWait int // the frames since the server's last tick

	met    map[*situation]int
	broken map[guarantee]bool
}

func newMatch(t *testing.T, seed uint64) *match {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	m := &match{
		t: t, seed: seed, rand: rand.New(rand.NewPCG(seed, 0)), entropy: rand.NewChaCha8(key),
		now: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC), round: &round{serverFrames: framesPerTick},
		paces: paces{}, pacing: drawPacing(seed), geometry: drawGeometry(t, seed),
		met: map[*situation]int{}, broken: map[guarantee]bool{},
	}
	t.Logf("a %s world; slow entities %t, far interval %d past %v, overload up to %d",
		m.geometry.kind, m.pacing.slowEntities, m.pacing.farInterval, m.pacing.farRange, m.pacing.maxLoad)
	m.server = newServer(m)
	for i := range oneOf(m, 1, 1, 2, 2, 3) {
		m.clients = append(m.clients, newClient(m, i))
	}
	return m
}

func (m *match) play() {
	for slices.ContainsFunc(m.clients, func(c *client) bool { return c.session == nil }) {
		require.Less(m.t, m.frames, int(patience/frameTime), "the clients must connect")
		m.frame()
	}
	m.server.upset = m.now // the clients have yet to learn its clock
	oneOf(m, m.clients...).planRecording()
	for range rounds {
		next := m.drawRound()
		m.server.prepare(next)
		m.rest()
		m.playRound(next)
		m.server.endHiding()
		m.rest()
	}
	for _, c := range m.clients {
		c.checkPlayback()
	}
	if m.chance(0.15) { // it takes as long as a round
		m.round.stalls = nil
		for range 5 * time.Second / frameTime {
			m.frame()
		}
		for _, c := range m.clients {
			c.checkPictureAtRest()
		}
	}
}

func (m *match) playRound(r *round) {
	// The round starts on a tick that no end has run.
	r.from = m.server.tick + 1
	for _, c := range m.clients {
		r.from = max(r.from, c.newest+1)
		c.route.faults = r.faults
		c.corrections.causeless = r.kind == faithful && c.index == r.star
	}
	r.to, r.started = r.from+r.ticks, m.now
	if r.serverFrames != m.round.serverFrames {
		m.server.upset = m.now
	}
	m.round = r
	m.t.Log(r)
	for m.server.tick < r.to {
		m.frame()
	}
}

// rest plays on, with no input and on the same network, until every client has converged.
func (m *match) rest() {
	deadline := m.now.Add(patience)
	for calm := 0; calm < 2*framesPerTick; calm++ {
		m.frame()
		for _, c := range m.clients {
			g, err := c.unsettled()
			if err == nil {
				continue
			}
			calm = 0
			if m.now.After(deadline) {
				c.fail(g, "after a rest of %v, %v", patience, err)
				m.t.FailNow()
			}
			break
		}
	}
	for _, c := range m.clients {
		c.corrections.causeless = false
		clear(c.handles.doomed)
		c.handles.rearranged = false
	}
}

// frame moves the clock on, and runs each end that is due and not stalled.
func (m *match) frame() {
	m.now = m.now.Add(frameTime)
	m.frames++
	m.serverWait++
	if m.round.stops(serverLoop, 0, m.now) {
		m.server.upset = m.now
	} else if m.serverWait >= m.round.serverFrames {
		m.serverWait = 0
		m.server.step()
	}
	for _, c := range m.clients {
		c.route.cut = m.round.stops(clientRoute, c.index, m.now)
		frozen := m.round.stops(clientLoop, c.index, m.now)
		if frozen || c.route.cut {
			c.upset = m.now
		}
		if !frozen {
			c.frame()
		}
	}
}

// fail reports the first breach of each guarantee. The match goes on, to show which others break with it.
func (m *match) fail(g guarantee, format string, args ...any) {
	m.t.Helper()
	if !m.broken[g] {
		m.broken[g] = true
		m.t.Errorf("seed %d breaks %s: tick %d: %s", m.seed, g, m.server.tick, fmt.Sprintf(format, args...))
	}
}

func (m *match) must(err error) {
	if err != nil {
		m.t.Fatalf("seed %d breaks %s: %v", m.seed, noTrace, err)
	}
}

// meet counts a situation if it holds.
func (m *match) meet(s *situation, holds bool) {
	if holds {
		m.met[s]++
	}
}
