package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// A history is the states that an entity was predicted to have. It has an entry only for each tick on which that changed.
// It is a ring that reuses its memory, and is never empty once it has been reset.
type history struct {
	ring       []datedState // its length is a power of two
	first, len int
}

type datedState struct {
	tick  ecs.Tick
	state state
}

func (h *history) entry(i int) *datedState { return &h.ring[(h.first+i)&(len(h.ring)-1)] }

// reset makes s the state of all ticks so far.
func (h *history) reset(s *state) {
	h.len = 0
	h.push(0, s)
}

// at returns the state at the end of a tick. For a tick that has been trimmed it returns the oldest.
func (h *history) at(tick ecs.Tick) *state {
	i := h.len - 1
	for i > 0 && h.entry(i).tick > tick {
		i--
	}
	return &h.entry(i).state
}

// newest returns the last state, and the tick on which it began.
func (h *history) newest() *datedState { return h.entry(h.len - 1) }

// prefetch starts to load the two oldest entries, the place of the next, and up to so many of the newest.
func (h *history) prefetch(newest int) {
	prefetch.All(h.entry(0))
	prefetch.All(h.entry(1))
	for i := max(h.len-newest, 2); i <= h.len; i++ {
		prefetch.All(h.entry(i))
	}
}

// truncate forgets the changes after a tick.
func (h *history) truncate(after ecs.Tick) {
	for h.len > 1 && h.newest().tick > after {
		h.len--
	}
}

// set makes s the state from a tick on, which must not be before the last change.
func (h *history) set(tick ecs.Tick, s *state) {
	if last := h.newest(); last.tick >= tick {
		last.state.set(s)
	} else {
		h.push(tick, s)
	}
}

func (h *history) push(tick ecs.Tick, s *state) {
	if h.len == len(h.ring) {
		ring := make([]datedState, max(2*len(h.ring), 2))
		for i := range h.len {
			ring[i] = *h.entry(i)
		}
		h.ring, h.first = ring, 0
	}
	h.len++
	h.newest().tick = tick
	h.newest().state.set(s)
}

// trim forgets the states that had ended by a tick.
func (h *history) trim(oldest ecs.Tick) {
	for h.len > 1 && h.entry(1).tick <= oldest {
		h.first, h.len = (h.first+1)&(len(h.ring)-1), h.len-1
	}
}
