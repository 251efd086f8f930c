package replication_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/replication"
)

// TestGuaranteesWithAbsences is TestGuarantees with clients that go away and resume at random, with packets in flight.
func TestGuaranteesWithAbsences(t *testing.T) {
	for seed := range *seeds / 5 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, uint64(seed))
			toggleChance := pick(g.rand, []float64{0.01, 0.05, 0.3})
			away := map[*player]bool{}
			for range 150 {
				g.act()
				for _, p := range g.players {
					if g.chance(toggleChance) {
						away[p] = !away[p]
						seam.Of(g.source).SetAway(p.peer, away[p])
					}
					p.sent = nil
				}
				g.remember()
				g.step(1)
				for _, p := range g.players {
					require.False(t, away[p] && len(p.sent) > 0, "a client that is away was sent a packet")
				}
			}
			for _, p := range g.players {
				seam.Of(g.source).SetAway(p.peer, false)
			}
			g.settle()
		})
	}
}

func TestAClientThatWasAwayIsSentOnlyWhatChanged(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	var crowd []ecs.Entity
	for i := range 1000 {
		e := r.spawn(float64(i%10), float64(i/100))
		set(r.world, e, testgame.Body{Name: "one of a crowd"})
		crowd = append(crowd, e)
	}
	r.quiesce()
	joined := c.peer.Stats().Bytes

	seam.Of(r.source).SetAway(c.peer, true)
	c.sent = nil
	for tick := range 500 {
		mut[testgame.Body](r.world, crowd[tick%10]).Health++
		r.step(1)
	}
	require.Equal(t, joined, c.peer.Stats().Bytes)
	seam.Of(r.source).SetAway(c.peer, false)

	assert.Equal(t, 1, r.converge())
	assert.Empty(t, c.log, "nothing left or entered")
	assert.Less(t, c.peer.Stats().Bytes-joined, joined/100)
}

// A packet's number has 16 bits. A client that hears nothing goes on acknowledging its last
// packet, which must never be taken for one that was sent 65,536 packets later.
func TestSilenceOutlastsTheSequenceNumbers(t *testing.T) {
	for _, acksArrive := range []bool{true, false} {
		r := newRig(t, replication.SourceConfig{Workers: 1})
		c, _ := r.player(0, 0)
		e := r.spawn(1, 1)
		set(r.world, e, testgame.Body{})
		r.quiesce()

		c.down.loss = 1
		if !acksArrive {
			c.up.loss = 1
		}
		r.step(1<<16 - 5)
		mut[testgame.Body](r.world, e).Health = 7
		r.step(10)
		c.down.loss, c.up.loss = 0, 0

		assert.LessOrEqual(t, r.converge(), 3)
		assert.Equal(t, 7, seen[testgame.Body](c, e).Health)
	}
}
