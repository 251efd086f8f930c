package pvs

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCellTreeAgreesWithAMap(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		coordinate := func() int32 { return int32(r.Uint32()) >> (30 - seed%4*10) }
		random := func() cell { return cell{coordinate(), coordinate(), coordinate()} }
		var tree cellTree
		var cells []cell
		stamps, most := map[cell]uint64{}, 0
		for stamp := uint64(1); stamp < 400; stamp++ {
			c := random()
			if len(cells) > 0 && r.IntN(2) == 0 {
				c = cells[r.IntN(len(cells))]
			}
			if stamps[c] != 0 {
				tree.remove(c)
				delete(stamps, c)
			} else {
				tree.add(c, int32(stamp), stamp)
				stamps[c], cells = stamp, append(cells, c)
			}
			most = max(most, len(stamps))

			corner, since := random(), r.Uint64N(stamp)
			asked := block{c, c}.hull(block{corner, corner})
			want, got, newer := map[cell]int{}, map[cell]int{}, false
			for c, stamp := range stamps {
				if asked.has(c) {
					want[c], newer = int(stamp), newer || stamp > since
				}
			}
			tree.each(asked, func(c cell, number int32) { got[c] += int(number) })
			require.Equal(t, want, got, "seed %d", seed)
			require.Equal(t, newer, tree.hasNewer(asked, since), "seed %d", seed)
		}
		require.LessOrEqual(t, len(tree.nodes), 2*most, "seed %d", seed)
	}
}
