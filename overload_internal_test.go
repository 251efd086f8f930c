package tickwire

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A cost is what a tick takes, in shares of its time: some is fixed, and some sending is divided by the interval.
type cost struct{ simulate, fixedSend, send float64 }

// govern feeds a governor some seconds of ticks at 30 a second, each up to 10% off, and returns every interval that it has had.
func govern(g *governor, c cost, seconds int) (intervals []int) {
	dice := rand.New(rand.NewPCG(1, 2))
	intervals = []int{g.interval}
	for range 30 * seconds {
		scale := float64(g.tickTime) * (0.9 + 0.2*dice.Float64())
		send := time.Duration(scale * (c.fixedSend + c.send/float64(g.interval)))
		if g.observe(time.Duration(scale*c.simulate)+send, send) {
			intervals = append(intervals, g.interval)
		}
	}
	return intervals
}

func TestTheGovernorRisesSettlesAndRecovers(t *testing.T) {
	g := newGovernor(30)
	assert.Equal(t, []int{1}, govern(&g, cost{simulate: 0.2, send: 0.65}, 60))
	assert.Equal(t, []int{1, 2, 3}, govern(&g, cost{simulate: 0.2, send: 1.8}, 1))
	assert.Equal(t, []int{3}, govern(&g, cost{simulate: 0.2, send: 1.8}, 600))
	assert.Equal(t, []int{3, 2, 1}, govern(&g, cost{simulate: 0.2, send: 0.4}, 3))
}

func TestTheGovernorDoesNotOscillateUnderAnySteadyLoad(t *testing.T) {
	for _, fixed := range []float64{0, 0.3} {
		for send := 0.1; send < 5; send += 0.05 {
			g := newGovernor(30)
			intervals, falls := govern(&g, cost{0.2, fixed, send}, 240), 0
			for n := 1; n < len(intervals); n++ {
				falls += max(intervals[n-1]-intervals[n], 0)
			}
			assert.LessOrEqual(t, falls, 1, "it may try a shorter interval once; sending takes %.1f and %.2f of a tick: %v", fixed, send, intervals)
		}
	}
}

func TestTheGovernorRecoversThoughSendingHasAFixedCost(t *testing.T) {
	g := newGovernor(30)
	assert.Equal(t, []int{1, 2, 1, 2}, govern(&g, cost{fixedSend: 0.45, send: 0.6}, 60))
	assert.Equal(t, []int{2, 1}, govern(&g, cost{fixedSend: 0.45, send: 0.1}, 11))
}

func TestTheGovernorKeepsFiveUpdatesASecond(t *testing.T) {
	for tickRate, want := range map[int]int{4: 1, 30: 6, MaxTickRate: 60} {
		g := newGovernor(tickRate)
		govern(&g, cost{send: 1000}, 800)
		assert.Equal(t, want, g.interval)
	}
}

func TestTheGovernorIgnoresAStallAndWhatSheddingCannotHelp(t *testing.T) {
	g := newGovernor(30)
	g.observe(5*time.Second, 5*time.Second)
	assert.Equal(t, []int{1}, govern(&g, cost{simulate: 0.2, send: 0.4}, 5))
	assert.Equal(t, []int{1}, govern(&g, cost{simulate: 2, send: 0.05}, 5))
}
