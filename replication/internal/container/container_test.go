package container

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
		got, want := Table[int]{Salt: uint32(seed) * dice.Uint32()}, map[uint32]int{}
		var keys []uint32
		for _, size := range tides {
			for len(keys) != size {
				key := dice.Uint32N([]uint32{1 << 15, ecs.MaxEntities}[seed%2])
				_, had := want[key]
				require.Equal(t, had, got.Find(key) != nil, "seed %d", seed)
				if len(keys) > size || had {
					at := dice.IntN(len(keys))
					got.Remove(keys[at])
					delete(want, keys[at])
					keys = slices.Delete(keys, at, at+1)
				} else {
					want[key], keys = dice.Int(), append(keys, key)
					require.Equal(t, want[key], *got.Add(key, want[key]), "seed %d", seed)
				}
				got.Trim()
			}
			listed := map[uint32]int{}
			for key, value := range got.All() {
				require.Same(t, value, got.Find(key), "seed %d", seed)
				listed[key] = *value
			}
			require.Equal(t, want, listed, "seed %d", seed)
			require.EqualValues(t, size, got.Len(), "seed %d", seed)
			require.LessOrEqual(t, len(got.slots), max(16*size, burstSlots), "seed %d", seed)
		}
		assert.Len(t, got.slots, minSlots)
	}
}

func TestMarksAgreeWithAMap(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	got, want := Marks{}, map[uint32]Mark{}
	// The indices lie at the start of the array, on both sides of its end, and at the end of the table.
	firsts := []uint32{0, denseWords*marksPerWord - 1500, ecs.MaxEntities - 3000}
	for _, size := range tides {
		for len(want) != size {
			i := firsts[dice.IntN(len(firsts))] + dice.Uint32N(3000)
			if got.Get(i) != want[i] {
				require.Fail(t, "a mark is wrong", "index %d", i)
			}
			mark := Mark(1 + dice.IntN(3))
			if len(want) > size {
				mark = 0
			}
			if mark != want[i] {
				got.Change(i, want[i], mark)
			}
			if want[i] = mark; mark == 0 {
				delete(want, i)
			}
		}
		got.Trim()
		require.Equal(t, size, got.Len())
		all := slices.Sorted(maps.Keys(want))
		require.Equal(t, all, slices.Sorted(slices.Values(got.AppendAll(nil))))

		ones := slices.DeleteFunc(slices.Clone(all), func(i uint32) bool { return want[i] != 1 })
		require.True(t, got.AllAre(ones, 1))
		require.Equal(t, len(ones) == len(all), got.AllAre(all, 1))
		got.ChangeAll(ones, 1, 0)
		require.True(t, got.AllAre(ones, 0))
		require.Equal(t, size-len(ones), got.Len())
		got.ChangeAll(ones, 0, 1)
	}
}

func TestQueueAgreesWithASlice(t *testing.T) {
	const usual = 8
	dice := rand.New(rand.NewPCG(1, 0))
	got, want := NewQueue[int](usual), []int{}
	for _, size := range tides {
		for len(want) != size {
			if len(want) < size && dice.IntN(8) > 0 {
				want = append(want, dice.Int())
				got.Push(want[len(want)-1])
				continue
			}
			n := min(dice.IntN(4), len(want))
			require.Equal(t, want[:n], got.Take(n))
			want = want[n:]
			got.Compact()
		}
		require.Equal(t, want, got.Items())
		require.Equal(t, size, got.Len())
	}
	got.Take(got.Len())
	got.Compact()
	assert.Equal(t, usual, cap(got.buffer.Items))
	assert.LessOrEqual(t, cap(got.buffer.spare), keptItems)
}

func TestSaltSpreadsKeysThatWereChosenToCollide(t *testing.T) {
	const entries = 4000
	unsalted, salted := Table[int]{shift: 32 - 8}, Table[int]{Salt: 0x5bd1e995}
	for key := uint32(0); salted.Len() < entries; key++ {
		if unsalted.home(key+1) == 0 {
			salted.Add(key, 0)
		}
	}
	longest, run := 0, 0
	for _, s := range salted.slots {
		run++
		if s.tag == 0 {
			run = 0
		}
		longest = max(longest, run)
	}
	assert.Less(t, longest, entries/4)
}
