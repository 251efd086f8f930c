package prediction

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func TestTheBytesOfAReceipt(t *testing.T) {
	want := receipt{tick: 0x102, behind: 3, time: 0x405, rate: rateUnit / 2, answers: true, stamp: 6, readAt: 7}
	b := want.append(nil)
	require.Equal(t, []byte{2, 1, 0, 0, 3, 5, 4, 0, 0, 0, 8, 6, 0, 7, 0}, b)
	got, ok := parseReceipt(b)
	assert.True(t, ok)
	assert.Equal(t, want, got)
	for n := range b {
		_, ok := parseReceipt(b[:n])
		assert.Equal(t, n == bareReceiptLen, ok, "cut to %d bytes", n)
	}
	_, ok = parseReceipt((&receipt{tick: 1}).append(nil))
	assert.False(t, ok, "a rate of zero")
}

func TestAFrameMayHaveNoInputs(t *testing.T) {
	b := []byte{9, 0, 0, 0}
	f := &frame{viewDelay: 5}
	b = f.append(f.append(b, nil), f)
	frames, err := parseFrames(nil, b)
	require.NoError(t, err)
	assert.Equal(t, []frame{{tick: 9, viewDelay: 5}, {tick: 8, viewDelay: 5}}, frames)
}

func TestASilentClientGetsReceiptsOnlyFromASlowServer(t *testing.T) {
	k, sent := newTimekeeper(30), 0
	k.join(func([]byte) { sent++ }, func(ecs.Tick) bool { return false })
	now, tick := time.Unix(1e9, 0), ecs.Tick(0)
	random := rand.New(rand.NewPCG(1, 0))
	run := func(ticks int, interval time.Duration) int {
		sent = 0
		for range ticks {
			now, tick = now.Add(interval), tick+1
			k.beginTick(tick, now.Add(time.Duration(random.Int64N(int64(2*time.Millisecond)))))
		}
		return sent
	}
	assert.Zero(t, run(1000, time.Second/30))
	assert.Zero(t, run(1, time.Second)+run(4, 0)+run(100, time.Second/30), "a hitch, and the ticks that make up for it")
	assert.InDelta(t, 50, run(100, time.Second/15), 3)
	assert.InDelta(t, lingerTicks/receiptTicks, run(1000, time.Second/30), 3)
}

// Whatever a server claims, the clock takes a bounded number of steps forwards, and asks for a sane interval.
func FuzzReceipts(f *testing.F) {
	f.Add((&receipt{tick: 1<<32 - 1, rate: rateUnit, answers: true}).append((&receipt{tick: 9, time: 1 << 31, rate: rateUnit, answers: true}).append(nil)))
	f.Fuzz(func(t *testing.T, b []byte) {
		c, last := newClock(time.Time{}, 30), ecs.Tick(0)
		for now := 1.0; len(b) >= receiptLen; now, b = now+1, b[receiptLen:] {
			if r, ok := parseReceipt(b[:receiptLen]); ok {
				c.takeReceipt(r, now)
			}
			after, steps := c.plan(now, now, last)
			require.GreaterOrEqual(t, after+ecs.Tick(steps), last)
			require.LessOrEqual(t, steps, maxSteps)
			require.True(t, c.stretch() > 0.01 && c.stretch() <= maxStretch, "an interval of %v", c.stretch())
			last = after + ecs.Tick(steps)
		}
	})
}
