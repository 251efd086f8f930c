package replication

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

// tides are the sizes that a model test swells and ebbs to, so that it changes arrays in every way.
var tides = []int{3, 7, 0, 100, 2, 200, 1, 5000, 150, 3000, 0, 6, 190, 3}

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		dice := rand.New(rand.NewPCG(seed, 0))
		got, want := table[int]{salt: uint32(seed) * dice.Uint32()}, map[uint32]int{}
		var keys []uint32
		for _, size := range tides {
			for len(keys) != size {
				key := dice.Uint32N([]uint32{1 << 15, ecs.MaxEntities}[seed%2])
				_, had := want[key]
				require.Equal(t, had, got.find(key) != nil, "seed %d", seed)
				if len(keys) > size || had {
					at := dice.IntN(len(keys))
					got.remove(keys[at])
					delete(want, keys[at])
					keys = slices.Delete(keys, at, at+1)
				} else {
					want[key], keys = dice.Int(), append(keys, key)
					require.Equal(t, want[key], *got.add(key, want[key]), "seed %d", seed)
				}
				got.trim()
			}
			listed := map[uint32]int{}
			for key, value := range got.all() {
				require.Same(t, value, got.find(key), "seed %d", seed)
				listed[key] = *value
			}
			require.Equal(t, want, listed, "seed %d", seed)
			require.EqualValues(t, size, got.len, "seed %d", seed)
			require.LessOrEqual(t, len(got.slots), max(16*size, burstSlots), "seed %d", seed)
		}
		assert.Len(t, got.slots, minTableSlots)
	}
}

func TestIndexSetAgreesWithAMap(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	got, want := indexSet{}, map[uint32]bool{}
	for _, size := range tides {
		for len(want) != size {
			i := ecs.MaxEntities - 1 - dice.Uint32N(8000)
			if got.has(i) != want[i] {
				require.Fail(t, "has is wrong", "index %d", i)
			}
			if len(want) > size {
				require.Equal(t, want[i], got.remove(i))
				delete(want, i)
			} else if !want[i] {
				got.add(i)
				want[i] = true
			}
		}
		got.words.trim()
		require.Equal(t, size, got.len)
		require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(slices.Values(got.appendAll(nil))))
	}
}

func TestFifoAgreesWithASlice(t *testing.T) {
	const usual = 8
	dice := rand.New(rand.NewPCG(1, 0))
	got, want := fifo[int]{buffer: newBuffer[int](usual)}, []int{}
	for _, size := range tides {
		for len(want) != size {
			if len(want) < size && dice.IntN(8) > 0 {
				want = append(want, dice.Int())
				got.push(want[len(want)-1])
				continue
			}
			n := min(dice.IntN(4), len(want))
			require.Equal(t, want[:n], got.take(n))
			want = want[n:]
			got.tidy()
		}
		require.Equal(t, want, got.waiting())
		require.Equal(t, size, got.len())
	}
	got.take(got.len())
	got.tidy()
	assert.Equal(t, usual, cap(got.items))
	assert.LessOrEqual(t, cap(got.spare), keptItems)
}
