package web

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestQueueKeepsTheNewestFreshDatagrams(t *testing.T) {
	type entry struct {
		at   time.Time
		text string
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		q, now := newQueue(maxSendDelay), time.Unix(0, 0)
		var model []entry
		pushed, left := 0, 0
		for step := range 2000 {
			now = now.Add(time.Duration(random.Uint64N(1+seed)) * time.Millisecond / 2)
			model = slices.DeleteFunc(model, func(e entry) bool { return now.Sub(e.at) > maxSendDelay })
			if random.IntN(3) > 0 {
				text := fmt.Sprint(step)
				pushed++
				left += q.push(now, []byte(text))
				model = append(model, entry{now, text})
				model = model[max(0, len(model)-maxQueued):]
			} else {
				got, dropped, ok := q.pop(now, nil)
				left += dropped
				require.Equal(t, len(model) > 0, ok, "seed %d", seed)
				if ok {
					require.Equal(t, model[0].text, string(got), "seed %d", seed)
					model = model[1:]
					left++
				}
			}
			require.Equal(t, len(model), pushed-left, "seed %d: each drop is counted", seed)
			require.LessOrEqual(t, len(q.spare), maxSpare)
		}
	}
}
