package replication

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/pvs"
)

// PeerConfig describes one client of a [Source].
type PeerConfig struct {
	// Session is what filters and per-client states are told.
	Session events.SessionID
	// Send is called once in each tick with that tick's packets, which may be
	// none, and which it must not keep. It runs on the numbered worker, at the
	// same time as the Send of other peers.
	Send func(worker int, packets [][]byte)
	// Overhead is what the transport adds to each packet. It counts against the rate.
	Overhead int
	// Lossless is for a recorder: every packet counts as received, and each
	// tick's packets bring the client fully up to date, whatever their size.
	Lossless bool
}

// A Peer is the server's end of one client's replication.
type Peer struct {
	source *Source
	cfg    PeerConfig
	view   *pvs.View
	window feed.Window
	// The window's lists start out here, where they cost no cache miss of their own.
	runs  [usualRuns]feed.Run
	pokes [usualPokes]uint32

	known        table[known]
	quiet        indexSet // in view, and with no account
	crossings    crossings
	debts        buffer[debt]
	flight       flight
	pace         pace
	stats        PeerStats
	unstreamed   int    // entities with the streaming flag
	owned        uint32 // the last entity that it came to own, as a guess at what will be needed
	jumpedAt     uint32 // the first packet after the last jump of the view
	joining      bool   // the backlog, or what was drawn from it, has yet to be sent
	viewersYield bool
	epoch        uint8
	wantsResync  bool

	// A tick in which nothing crosses the view's border reads nothing from here on.
	backlog      []uint32   // best first; any may have been sent, or have left, since
	prototypes   []delivery // by id
	transfers    transfers
	customs      map[uint32]*detail
	staleCustoms []uint32
	nextResync   ecs.Tick
	number       uint64 // in the order of joining
}

// PeerStats counts a peer's traffic since it joined, and its state now.
type PeerStats struct {
	Packets, LostPackets uint64
	// Bytes is the packets' own, without the overhead.
	Bytes uint64
	// Choked counts the updates that the rate, or the want of acknowledgements, held back or cut short.
	Choked  uint64
	Resyncs uint64
	// Known is the entities that the client sees or may still hold, and Owed those that wait to be sent.
	Known, Owed int
}

const (
	usualRuns  = 12
	usualPokes = 4
	usualDebts = 4
)

// Join adds a client, which sees only what is in range of everyone until its view has a viewer.
func (s *Source) Join(cfg PeerConfig) (*Peer, error) {
	if cfg.Send == nil {
		return nil, fmt.Errorf("%w: PeerConfig.Send is nil", ErrInvalid)
	}
	s.joins++
	p := &Peer{source: s, cfg: cfg, number: s.joins, customs: map[uint32]*detail{}}
	p.window.Runs, p.window.Pokes = p.runs[:0], p.pokes[:0]
	p.forget()
	var err error
	if p.view, err = s.feed.Open(&p.window); err != nil {
		return nil, err
	}
	p.SetRate(0, 1)
	s.peers = append(s.peers, p)
	return p, nil
}

// View returns what the client may see.
func (p *Peer) View() *pvs.View { return p.view }

// Close removes the client, and closes its view.
func (p *Peer) Close() {
	p.source.feed.Close(p.view)
	p.source.peers = slices.DeleteFunc(p.source.peers, func(o *Peer) bool { return o == p })
}

// Stats returns the peer's figures.
func (p *Peer) Stats() PeerStats {
	stats := p.stats
	stats.Known, stats.Owed = int(p.known.len)+p.quiet.len, len(p.debts.items)+p.crossings.len()+len(p.backlog)
	return stats
}

// Owed yields the entities in view that wait to be sent, in order of index.
func (p *Peer) Owed() iter.Seq[ecs.Entity] {
	return func(yield func(ecs.Entity) bool) {
		owed := slices.DeleteFunc(slices.Concat(p.crossings.entering, p.backlog), func(i uint32) bool {
			return p.quiet.has(i) || p.known.find(i) != nil || !p.view.Sees(p.source.feed.Entity(i))
		})
		for i, k := range p.known.all() {
			if k.is(queued) && k.inView() {
				owed = append(owed, i)
			}
		}
		slices.Sort(owed)
		for _, i := range slices.Compact(owed) {
			if !yield(ecs.EntityAt(i, p.source.details[i].generation)) {
				return
			}
		}
	}
}

// Acknowledge takes what the client's [Replica.AppendAck] wrote. Acknowledgements
// may be lost, repeated or reordered. A malformed one is an error, and changes nothing.
func (p *Peer) Acknowledge(payload []byte) error {
	a, ok := parseAck(payload)
	switch {
	case !ok:
		return fmt.Errorf("replication: %w acknowledgement of %d bytes", ErrMalformed, len(payload))
	case a.epoch != p.epoch:
	case a.resync:
		p.wantsResync = true
	case !p.flight.hear(a):
		return fmt.Errorf("replication: %w acknowledgement: packet %d was never sent", ErrMalformed, a.sequence)
	}
	return nil
}

func (p *Peer) forget() {
	p.known, p.quiet = table[known]{}, indexSet{}
	p.crossings = crossings{entering: make([]uint32, 0, burstItems), leaving: make([]uint32, 0, burstItems)}
	p.debts, p.prototypes, p.unstreamed = newBuffer[debt](usualDebts), nil, 0
	p.backlog, p.joining = nil, false
	p.transfers, p.flight = transfers{}, newFlight(p.flight.next)
	clear(p.customs)
}

// resync forgets all that the client was sent. The new epoch tells the client to do the same.
func (p *Peer) resync() {
	p.forget()
	p.epoch = (p.epoch + 1) & epochMask
	p.wantsResync, p.nextResync = false, p.source.now.tick+resyncTicks
	p.stats.Resyncs++
}

// pace is a client's byte budget and update rate.
type pace struct {
	perTick  float64 // infinite if there is no limit
	interval float64
	credit   float64 // may be negative, by less than a packet
	charged  float64 // bytes of others that have yet to come out of the credit
	waited   float64 // ticks towards the next update
}

// SetRate limits the client to an average of bytesPerTick, overhead included,
// and to one update every so many ticks. Zero bytes means no limit, as at first.
func (p *Peer) SetRate(bytesPerTick, ticksPerUpdate float64) {
	p.pace.perTick, p.pace.interval = math.Inf(1), 1
	if bytesPerTick > 0 {
		p.pace.perTick = bytesPerTick
	}
	if ticksPerUpdate > 1 {
		p.pace.interval = ticksPerUpdate
	}
}

// Charge counts against the client's rate bytes that were sent beside the state, such as
// events. They take at most three quarters of the rate, so that state never stops.
func (p *Peer) Charge(bytes int) {
	p.pace.charged = min(p.pace.charged+float64(bytes), maxChargedTicks*p.pace.perTick)
}

const (
	maxChargedShare = 0.75
	maxChargedTicks = 64 // what is owed past this many ticks' worth is forgiven
)

// minUpdateBytes is the least that is worth a packet, past its header. A very low rate saves up for it.
const minUpdateBytes = 32

// budget starts a tick. It returns the bytes that may be sent now, or zero.
func (p *Peer) budget() int {
	c := &p.pace
	least := float64(p.cfg.Overhead + headerLen + minUpdateBytes)
	taken := min(c.charged, maxChargedShare*c.perTick)
	c.charged -= taken
	c.credit = min(c.credit+c.perTick-taken, max(c.perTick*math.Ceil(c.interval), least), math.MaxInt32)
	if c.waited++; c.waited < c.interval {
		return 0
	}
	if c.credit < least {
		c.waited = c.interval
		p.stats.Choked++
		return 0
	}
	c.waited = min(c.waited-c.interval, c.interval-1)
	return int(c.credit)
}
