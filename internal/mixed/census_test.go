package mixed

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// This file counts what the matches really did, so that no check passes for want of anything to check.

// A situation is something that must happen, on average, at least so often in a match. Each is declared beside the code that meets it.
type situation struct {
	text     string
	perMatch float64
}

// situations lists them all. It does not change once the tests have started.
var situations []*situation

func expect(perMatch float64, text string) *situation {
	s := &situation{text, perMatch}
	situations = append(situations, s)
	return s
}

// meet counts a situation if it has happened.
func (m *match) meet(s *situation, happened bool) {
	if happened {
		m.met[s]++
	}
}

// A census sums the counts of matches that run in parallel.
type census struct {
	mu      sync.Mutex
	matches int
	met     map[*situation]int
}

func (c *census) add(met map[*situation]int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.met == nil {
		c.met = map[*situation]int{}
	}
	c.matches++
	for s, n := range met {
		c.met[s] += n
	}
}

// check fails for each situation that was too rare. Fewer matches than the default say too little, and are only logged.
func (c *census) check(t *testing.T) {
	for _, s := range situations {
		mean := float64(c.met[s]) / float64(c.matches)
		if testing.Verbose() {
			t.Logf("%9.2f times in a match, %s", mean, s.text)
		}
		if c.matches >= defaultSeeds {
			assert.GreaterOrEqual(t, mean, s.perMatch, "this is too rare: %s", s.text)
		}
	}
}
