package sender

import (
	"math"
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// A client need not be served on every tick: it may have asked for fewer updates, or the server may be overloaded.
// On the ticks that pass it over, only what enters and leaves its view is followed. On its turn it is sent the merged
// records for the span since its last, which it shares with all the clients that have the same span.

// A turn is where a client stands among its updates.
type turn struct {
	// interval is the ticks between the updates that the client has asked for.
	interval float64
	// wholeTicks is that rounded up.
	wholeTicks int
	// served is the tick of its last update. All that was shared up to then has been sent or enqueued, unless it is far.
	served ecs.Tick
	// passedOver is set on a tick that has no update for it.
	passedOver bool
}

// SetInterval serves each client at most on one of so many ticks, in turn.
func (s *Sender) SetInterval(ticks int) { s.interval = ticks }

// Interval returns what SetInterval has set, or 1.
func (s *Sender) Interval() int { return s.interval }

// setInterval may run on a worker.
func (c *Client) setInterval(ticks float64) {
	c.turn.interval, c.turn.wholeTicks = 1, 1
	if ticks > 1 {
		c.turn.interval, c.turn.wholeTicks = ticks, int(min(math.Ceil(ticks), math.MaxInt32))
		if !c.sender.inTurns.Load() {
			c.sender.inTurns.Store(true)
		}
	}
}

// interval returns the ticks between the client's updates.
func (c *Client) interval() float64 { return max(c.turn.interval, float64(c.sender.interval)) }

// longestGap is interval, rounded up.
func (c *Client) longestGap() int { return max(c.turn.wholeTicks, c.sender.interval) }

// roundOf numbers the stretches of ticks in each of which the client has one turn. Clients that joined one after the other are a tick apart.
func (c *Client) roundOf(tick ecs.Tick, interval float64) uint64 {
	return uint64(float64(uint64(tick)+c.number) / interval)
}

// isDue reports whether a tick after the client's last update has its next. The first does not wait.
func (c *Client) isDue(now ecs.Tick) bool {
	interval, last := c.interval(), c.turn.served
	return last == 0 || c.cfg.Lossless || now-last >= ecs.Tick(c.longestGap()) || c.roundOf(now, interval) != c.roundOf(now-1, interval)
}

// Shed reports whether the sender's interval, and not the client's own, passes the client over on the tick in progress.
func (c *Client) Shed(tick ecs.Tick) bool {
	return c.sender.interval > 1 && c.sender.interval >= c.turn.wholeTicks && !c.away && c.turn.served != tick && !c.isDue(tick)
}

// planTurns decides which clients this tick passes over, and has the changes merged for the spans of the others.
func (s *Sender) planTurns() {
	s.merged = 0
	if s.interval == 1 && s.far.Interval == 1 && !s.inTurns.Load() {
		return
	}
	now, inTurns := s.snapshot.Now().Tick, false
	var plan mergePlan
	for _, c := range s.clients {
		c.turn.passedOver = !c.isDue(now)
		inTurns = inTurns || c.turn.passedOver || c.turn.interval > 1
		if c.turn.passedOver || c.away || c.turn.served == 0 || c.cfg.Lossless && c.turn.served == now-1 {
			continue
		}
		plan.add(now-c.turn.served, c.updateTicks())
		if c.farIsDue(now) {
			plan.add(now-c.far.served, c.longestFarSpan())
		}
	}
	s.inTurns.Store(inTurns)
	s.merged = plan.spans
	for spans := plan.spans; spans != 0; spans &= spans - 1 {
		span := bits.TrailingZeros64(spans)
		s.snapshot.Merge(ecs.Tick(span), plan.spanBefore[span])
	}
}

// A mergePlan is the spans whose changes a tick must merge.
type mergePlan struct {
	spans uint64 // a bit for each
	// spanBefore has, for each, the longest span of its clients' earlier updates.
	spanBefore [snapshot.MaxSpan + 1]ecs.Tick
}

// add plans for a client that is due a span, and whose earlier ones may be as long as spanBefore. The tick's
// own records will do for a span of 1, unless they would have to make up for the loss of a longer one.
func (p *mergePlan) add(span, spanBefore ecs.Tick) {
	if longest := max(span, spanBefore); longest > 1 && span <= snapshot.MaxSpan {
		p.spans |= 1 << span
		p.spanBefore[span] = max(p.spanBefore[span], longest)
	}
}

// The bits of a word must be enough for the spans.
const _ = uint64(1) << snapshot.MaxSpan

// hasSpan reports whether this tick has the shared records for a span.
func (s *Sender) hasSpan(span ecs.Tick) bool { return span == 1 || s.merged>>span&1 != 0 }

// takesMerged reports whether the client's shared records for a span are merged ones, and not the tick's own.
func (c *Client) takesMerged(span ecs.Tick) bool {
	return span > 1 || c.sender.merged&(1<<1) != 0 && c.longestGap() > 1 && !c.cfg.Lossless
}

// waitsForTurn reports whether the client is passed over, and its last update is recent enough for its queues to be left as they are.
func (c *Client) waitsForTurn(now ecs.Tick) bool {
	return c.turn.passedOver && !c.away && now-c.turn.served < snapshot.MaxSpan
}

// passOver takes the place of the update of a client whose turn it is not.
func (w *worker) passOver(c *Client) {
	c.budget.save(c.packetCost(), c.burstTicks())
	if !c.waitsForTurn(w.snapshot.Now().Tick) {
		c.entities.trackBorder()
		c.entities.pruneQueue()
	}
	c.cfg.Send(w.number, nil)
}

// burstTicks returns for how many ticks the client's budget is saved up.
func (c *Client) burstTicks() float64 {
	return float64(max(c.longestGap(), int(c.sender.far.Interval)))
}

// sharedUpTo returns a tick up to which every shared record in the client's view has been sent or enqueued.
func (c *Client) sharedUpTo() ecs.Tick {
	if c.far.active {
		return c.far.served
	}
	return c.turn.served
}

// completeUpTo is sharedUpTo for the changes themselves, which a slow entity shares late.
func (c *Client) completeUpTo() ecs.Tick {
	tick := c.sharedUpTo()
	return tick - min(tick, c.sender.snapshot.LongestHold())
}

// catchUp enqueues all that the client may lack, when no shared records reach back far enough.
func (w *worker) catchUp(c *Client) {
	es, since := &c.entities, c.completeUpTo()
	w.candidates = es.appendAll(w.candidates[:0])
	for _, i := range w.candidates {
		if w.snapshot.Motion(i).Version() > since {
			es.enqueueDelta(es.track(i), since)
		}
	}
	c.turn.served, c.far.active = w.snapshot.Now().Tick-1, false
}
