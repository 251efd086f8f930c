package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALossIsRepairedOnlyWhereTheNextPacketDidNotRepeatIt(t *testing.T) {
	const walkers, moveBytes = 50, 3
	for name, test := range map[string]struct{ lost, walkOn, repairs int }{
		"all walk on":           {1, walkers, 0},
		"ten stop at the loss":  {1, walkers - 10, 10},
		"two packets are lost":  {2, walkers, walkers},
		"all stop after a loss": {1, 0, walkers},
	} {
		t.Run(name, func(t *testing.T) {
			r := audited(t)
			c, _ := r.player(4, 4)
			crowd := r.crowdAt(walkers, 5, 5)
			r.quiesce()
			r.traffic(c, 10, r.walk(crowd...))
			c.down.loss = 1
			r.traffic(c, test.lost, r.walk(crowd...))
			c.down.loss = 0
			r.traffic(c, 1, r.walk(crowd[:test.walkOn]...))

			// The server has now heard of the loss, and nothing else changes.
			r.step(1)
			assert.InDelta(t, test.repairs*moveBytes, c.payload(), float64(test.repairs))
			require.NoError(t, r.compare())
		})
	}
}
