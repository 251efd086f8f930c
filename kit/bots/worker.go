package bots

import (
	"container/heap"
	"math"
	"slices"
	"time"
)

const (
	// minSleep batches the bots that fall due close together, which saves a wake-up for each.
	minSleep = time.Millisecond
	// maxCatchUp is how many late ticks a bot makes up after a stall. It gives up the rest.
	maxCatchUp = 5
)

// A worker ticks its share of the bots. The runner reaches its state only through calls.
type worker struct {
	calls   chan func()
	epoch   time.Time
	silence *silenceMeter

	queue   queue
	totals  totals
	playing bool
	// gone holds the bots whose connections have ended, until the runner collects them.
	gone []departure
}

type departure struct {
	bot *Bot
	err error
}

// run returns when it is sent a nil call.
func (w *worker) run() {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		now, wait := time.Now(), time.Hour
		if len(w.queue) > 0 {
			wait = w.nextDue().Sub(now)
		}
		// A worker that is behind never sleeps, but must still hear its calls.
		if wait <= 0 && len(w.calls) == 0 {
			w.tickFirst(now)
			continue
		}
		timer.Reset(max(wait, minSleep))
		select {
		case call := <-w.calls:
			if call == nil {
				return
			}
			call()
		case <-timer.C:
		}
	}
}

// nextDue returns the time of the next tick of any bot. There must be one.
func (w *worker) nextDue() time.Time { return w.epoch.Add(w.queue[0].due) }

// add gives the bot a phase of its own. Multiples of the golden ratio stay
// evenly spread over the interval, however many seats have been filled so far.
func (w *worker) add(b *Bot, now time.Time) {
	interval := b.interval()
	_, phase := math.Modf(float64(b.seat) * math.Phi)
	elapsed := now.Sub(w.epoch)
	offset := time.Duration(phase*float64(interval)) - elapsed%interval
	heap.Push(&w.queue, turn{elapsed + (offset+interval)%interval, b})
}

func (b *Bot) interval() time.Duration { return time.Second / time.Duration(b.client.TickRate()) }

func (w *worker) tickFirst(now time.Time) {
	b := w.queue[0].bot
	err := b.client.Tick(now)
	if err == nil {
		b.observe(now, &w.totals, w.playing)
		err = b.failure
	}
	if err == nil {
		// Once play is over and confirmed, Verify may hold the server up for as long as it likes.
		if w.playing || b.awaitsConfirmation() {
			err = w.silence.check(b, now)
		} else {
			w.silence.noteHeard(b)
		}
	}
	if err != nil {
		w.release(b)
		w.gone = append(w.gone, departure{b, err})
		return
	}

	late, interval := now.Sub(w.nextDue()), b.interval()
	if w.playing {
		w.totals.interval = max(w.totals.interval, interval)
		w.totals.lateness.addDuration(late)
		w.totals.busy += time.Since(now)
		if late > interval {
			w.totals.overdue++
		}
	}
	// Whole ticks are given up after a stall, so the bot keeps its phase.
	skipped := max(0, late/interval-(maxCatchUp-1))
	w.queue[0].due += (1 + skipped) * interval
	heap.Fix(&w.queue, 0)
}

// release closes a bot's client and stops ticking it. It reports false if that was already done.
func (w *worker) release(b *Bot) bool {
	i := slices.IndexFunc(w.queue, func(t turn) bool { return t.bot == b })
	if i < 0 {
		return false
	}
	heap.Remove(&w.queue, i)
	_ = b.client.Close() // if the goodbye is lost, the server times the bot out
	return true
}

// queue is a heap of bots, with the next to tick first.
type queue []turn

// A turn is a bot's next tick. Its time is kept here, so that ordering the queue visits no bot.
type turn struct {
	due time.Duration // since the worker's epoch
	bot *Bot
}

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].due < q[j].due }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(t any)        { *q = append(*q, t.(turn)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return t
}
