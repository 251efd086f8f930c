package mixed

import (
	"flag"
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/replication/predict"
)

var (
	seeds     = flag.Int("seeds", defaultSeeds, "how many seeds TestGuarantees plays")
	firstSeed = flag.Int("seed", 0, "the first of those seeds")
)

const defaultSeeds = 64 // one for each choice of the two servers' worlds, builds and far rates

// TestGuarantees plays a match for each seed. See the package's doc comment.
func TestGuarantees(t *testing.T) {
	var total census
	t.Cleanup(func() { total.check(t) })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			total.add(playMatch(t, seed).met)
		})
	}
}

// TestRareMatches plays seeds that once failed, each for a situation that comes up in one match of thousands.
// A change to the game's dice gives a seed another match.
func TestRareMatches(t *testing.T) {
	for name, seed := range map[string]int{
		"a field and an event name a deleted entity whose index is taken": 4204,
		"a traveller shows a used ticket just as the match comes to rest": 9295,
		"the only change in a view is to the client's own avatar":         9437,
	} {
		t.Run(name, func(t *testing.T) { playMatch(t, seed) })
	}
}

// TestSeedReplaysExactly plays a few seeds twice, and compares all that each server and each client went through.
func TestSeedReplaysExactly(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+3; seed++ {
		first, second := playMatch(t, seed), playMatch(t, seed)
		require.Equal(t, first.met, second.met, "seed %d", seed)
		for i, s := range first.servers {
			require.True(t, reflect.DeepEqual(s.history, second.servers[i].history), "seed %d: %v has another history", seed, s)
		}
		for i, c := range first.clients {
			require.Equal(t, c.Transport().Stats(), second.clients[i].Transport().Stats(), "seed %d", seed)
			require.Equal(t, predict.StatsOf(c.World()), predict.StatsOf(second.clients[i].World()), "seed %d", seed)
		}
	}
}
