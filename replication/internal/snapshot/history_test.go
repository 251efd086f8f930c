package snapshot

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A plainHistory is the changes themselves, newest last.
type plainHistory []plainChange

type plainChange struct {
	elapsed ecs.Tick
	steps   int64
}

func (h plainHistory) oldestBase(maxSteps int64, maxAge ecs.Tick) (age ecs.Tick) {
	var travel int64
	for back := 1; back <= min(7, len(h)); back++ {
		change := h[len(h)-back]
		travel += change.steps
		if travel > maxSteps || age+change.elapsed > maxAge {
			break
		}
		age += change.elapsed
	}
	return age
}

func (h plainHistory) newestBase(minAge ecs.Tick) (age ecs.Tick) {
	for back := 1; back <= min(8, len(h)); back++ {
		age += h[len(h)-back].elapsed
		if age >= minAge {
			return min(age, laneMax+1)
		}
	}
	return laneMax + 1
}

func TestHistoryAgreesWithAPlainOne(t *testing.T) {
	for seed := range uint64(200) {
		dice := rand.New(rand.NewPCG(seed, 0))
		longest, furthest := []int{2, 20, 300}[seed%3], []int64{1, 20, 130, 1 << 40}[seed%4]
		var got history
		var want plainHistory
		for range 100 {
			change := plainChange{elapsed: ecs.Tick(1 + dice.IntN(longest))}
			got.addVersion(change.elapsed)
			for range dice.IntN(3) {
				steps := dice.Int64N(furthest + 1)
				got.addTravel(steps)
				change.steps += steps
			}
			want = append(want, change)
			for maxAge := range ecs.Tick(laneMax + 1) {
				steps := []uint32{protocol.MaxMoveSteps, protocol.MaxShortSteps}[maxAge%2]
				plain := [2]ecs.Tick{want.oldestBase(int64(steps), maxAge), want.newestBase(maxAge + 1)}
				if packed := [2]ecs.Tick{got.oldestBase(steps, maxAge), min(got.newestBase(maxAge+1), laneMax+1)}; packed != plain {
					require.Equal(t, plain, packed, "seed %d, maxAge %d, after %v", seed, maxAge, want)
				}
			}
		}
	}
}

func TestTheWorkedExampleOfAHistory(t *testing.T) {
	var h history
	for _, change := range (plainHistory{{10, 1000}, {2, 100}, {1, 20}, {3, 15}}) {
		h.addVersion(change.elapsed)
		h.addTravel(change.steps)
	}
	assert.EqualValues(t, 6<<16|4<<8|3, h.ages&0xFFFFFF)
	assert.EqualValues(t, 135<<16|35<<8|15, h.travels&0xFFFFFF)
	assert.EqualValues(t, 4, h.oldestBase(protocol.MaxMoveSteps, protocol.MaxMoveAge))
}

func TestEntitiesFitTheirCacheLines(t *testing.T) {
	assert.EqualValues(t, prefetch.CacheLine, unsafe.Sizeof(Motion{}))
	assert.LessOrEqual(t, int(unsafe.Offsetof(Detail{}.identity)+unsafe.Sizeof(identity{})), prefetch.CacheLine)
	assert.LessOrEqual(t, int(unsafe.Sizeof(Detail{})), 2*prefetch.CacheLine)
}
