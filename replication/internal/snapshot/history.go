package snapshot

import (
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A history says how old an entity's last versions are, and how far it has come since each. A move is valid
// on any version that is near enough, so a steady mover names a base several changes back, and outlasts losses.
//
// Each of the two words is eight counts of a byte each, called lanes, so that one instruction works on all.
// Lane k, from the lowest, is about the version k+1 before the newest. For example, an entity has versions
// at ticks 10, 12, 13 and 16, and moved 100, 20 and 15 steps to reach the last three:
//
//	lane      2    1    0
//	version   10   12   13
//	ages      6    4    3
//	travels   135  35   15
//
// 135 is past the 127 steps that a move can span, and so has its top bit set. The lowest lane with a top
// bit is 2, so lane 1 is the oldest that will do: the base is 16 − 4 = 12.
type history struct{ travels, ages lanes }

// lanes are eight counts of a byte each. A count that has passed 127 keeps its top bit for good, and its other bits mean nothing.
type lanes uint64

const (
	laneMax        = 127
	laneOnes lanes = 0x0101010101010101
	laneTops       = laneOnes << 7
)

// A lane must be able to count as far, and as long, as a move can span.
const _ uint = laneMax - max(protocol.MaxMoveSteps, protocol.MaxSmallTurnSteps, protocol.MaxMoveAge)

// plus adds n, which is at most laneMax+1, to each lane. The top bits are set aside first, so that no lane carries into the next.
func (l lanes) plus(n uint32) lanes { return (l&^laneTops + lanes(n)*laneOnes) | l&laneTops }

// addVersion starts a version, some ticks after the last.
func (h *history) addVersion(elapsed ecs.Tick) {
	h.travels, h.ages = h.travels<<8, (h.ages << 8).plus(uint32(min(elapsed, laneMax+1)))
}

// addTravel adds the steps of a move in the newest version.
func (h *history) addTravel(steps int64) { h.travels = h.travels.plus(uint32(min(steps, laneMax+1))) }

// oldestBase returns the age of the oldest of the last seven versions that is at most so many steps from the
// newest, and so many ticks before it. It returns 0 if only the newest will do. Both limits are at most laneMax.
func (h history) oldestBase(maxSteps uint32, maxAge ecs.Tick) ecs.Tick {
	// Adding laneMax less a limit sets the top bit of each count that is past that limit. The last lane always counts as unusable.
	unusable := (h.travels.plus(laneMax-maxSteps)|h.ages.plus(laneMax-uint32(maxAge)))&laneTops | 1<<63
	firstUnusable := bits.TrailingZeros64(uint64(unusable)) &^ 7 // in bits
	return ecs.Tick(byte(h.ages << 8 >> (firstUnusable & 63)))
}

// newestBase returns the age of the newest version that is at least minAge ticks before the newest of all.
// MinAge is at least 1. The result is past laneMax if there is no such version, or if it is that old.
func (h history) newestBase(minAge ecs.Tick) ecs.Tick {
	oldEnough := h.ages.plus(laneMax+1-uint32(min(minAge, laneMax+1))) & laneTops
	if oldEnough == 0 {
		return laneMax + 1
	}
	return ecs.Tick(byte(h.ages >> (bits.TrailingZeros64(uint64(oldEnough)) & 56)))
}
