package sender

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// Config is replication.PeerConfig, which describes the fields.
type Config struct {
	Session  events.SessionID
	Send     func(worker int, packets [][]byte)
	Overhead int
	Lossless bool
}

// Stats is replication.PeerStats, which describes the fields.
type Stats struct {
	Packets, LostPackets uint64
	Bytes                uint64
	Choked               uint64
	Resyncs              uint64
	Known, Owed          int
}

// A Client is all that the server holds for one client.
type Client struct {
	sender *Sender
	cfg    Config
	view   *pvs.View
	window interest.Window
	// The window's lists start out here, where they cost no cache miss of their own.
	firstRuns       [usualRuns]interest.Run
	firstCandidates [usualCandidates]uint32

	entities entityStates
	sent     sentPackets
	budget   budget
	turn     turn
	stats    Stats

	// firstPacketAfterJump is the first packet after the last jump of the view. The view is not complete before that is acknowledged.
	firstPacketAfterJump uint32
	// viewersYield is set after an update that had room for nothing but the client's viewers.
	viewersYield bool
	// wasAway is set from the tick on which the client goes away until its next update.
	away, wasAway bool

	wantsResync bool
	nextResync  ecs.Tick

	prototypes prototypeStates
	bundles    bundleCache
	far        farBuckets
	// stalePerClient lists the entities whose per-client state the game must be asked for in this tick.
	stalePerClient []uint32
	number         uint64 // in the order of joining
	// transport is what its Send will touch.
	transport prefetch.Footprint
}

const (
	usualRuns       = 12
	usualCandidates = 4

	// ResyncTicks is the least time between two resyncs of one client.
	ResyncTicks = 64
)

// Join makes c, which must be zero, a client of the sender. It must not be copied afterwards.
func (s *Sender) Join(c *Client, cfg Config) (err error) {
	s.joins++
	c.sender, c.cfg, c.number = s, cfg, s.joins
	c.window.Runs, c.window.Candidates = c.firstRuns[:0], c.firstCandidates[:0]
	c.reset()
	c.view, err = s.interest.Open(&c.window)
	if err != nil {
		return err
	}
	c.SetRate(0, 1)
	s.waiting = append(s.waiting, c)
	return nil
}

// Close removes the client, and closes its view.
func (c *Client) Close() {
	c.sender.interest.Close(c.view)
	for _, list := range [...]*[]*Client{&c.sender.clients, &c.sender.waiting} {
		if n, found := slices.BinarySearchFunc(*list, c, inOrderOfJoining); found {
			*list = slices.Delete(*list, n, n+1)
		}
	}
}

func inOrderOfJoining(a, b *Client) int { return cmp.Compare(a.number, b.number) }

// View returns what the client may see.
func (c *Client) View() *pvs.View { return c.view }

// Session returns the session id that is passed to the game's filters and per-client states.
func (c *Client) Session() events.SessionID { return c.cfg.Session }

// SetRate is replication.Peer.SetRate.
func (c *Client) SetRate(bytesPerTick, ticksPerUpdate float64) {
	c.budget.setRate(bytesPerTick)
	c.setInterval(ticksPerUpdate)
}

// Charge is replication.Peer.Charge.
func (c *Client) Charge(bytes int) { c.budget.charge(bytes) }

// Stats returns the client's figures.
func (c *Client) Stats() Stats {
	stats, es := c.stats, &c.entities
	stats.Known = es.marks.Len()
	stats.Owed = es.queue.len() + es.parked.entities + es.border.len() + len(es.join.waiting)
	return stats
}

// QueueWork returns how many times an entity has had its place in the send queue worked out, since the last resync.
func (c *Client) QueueWork() uint64 { return c.entities.queue.scored }

// Pending returns the entities in view that wait to be sent, in order of index.
func (c *Client) Pending() []ecs.Entity {
	es, index := &c.entities, c.sender.interest
	pending := slices.DeleteFunc(slices.Concat(es.border.entering, es.join.waiting), func(i uint32) bool {
		return es.marks.Get(i) != unmarked || !c.view.Sees(index.Entity(i))
	})
	for i, t := range es.tracked.All() {
		if t.is(queued|parked) && t.inView() {
			pending = append(pending, i)
		}
	}
	slices.Sort(pending)
	var entities []ecs.Entity
	for _, i := range slices.Compact(pending) {
		entities = append(entities, ecs.EntityAt(i, c.sender.snapshot.Detail(i).Generation()))
	}
	return entities
}

// Version returns the tick of the last change to entity i that the client may see, and whether it owns the entity.
// It reports false if the entity is not in the client's view. Call it from the client's Send, with any index.
func (c *Client) Version(i uint32) (version ecs.Tick, owns, inView bool) {
	es := &c.entities
	if es.inSync(i) {
		return es.snapshot.Motion(i).Version(), false, true
	}
	t := es.tracked.Find(i)
	if t == nil || !t.inView() {
		return 0, false, false
	}
	// A full state that is on its way counts as a change, since it may be of another kind than the last.
	version = max(es.snapshot.Motion(i).Version(), t.restarted)
	if t.is(owned) {
		version = max(version, es.snapshot.Detail(i).PrivateChanged())
	}
	if state := es.perClient[i]; state != nil {
		version = max(version, state.Changed())
	}
	return version, t.is(owned), true
}

// OnAck takes an acknowledgement. A worker acts on it when the tick ends. A malformed one is an error, and changes nothing.
func (c *Client) OnAck(payload []byte) error {
	ack, err := protocol.ParseAck(payload)
	switch {
	case err != nil:
		return err
	case ack.Epoch != c.sent.epoch:
	case ack.Resync:
		c.wantsResync = true
	case !c.sent.wasSent(ack.Sequence):
		return fmt.Errorf("%w acknowledgement: packet %d was never sent", protocol.ErrMalformed, ack.Sequence)
	default:
		c.sent.onAck(ack)
	}
	return nil
}

// reset forgets all that the client was sent.
func (c *Client) reset() {
	c.entities = newEntityStates(c.sender.snapshot)
	c.prototypes, c.bundles = nil, bundleCache{}
	c.sent = newSentPackets(c.sent.epoch, c.sent.next)
}

// resyncIfAsked forgets what a client was sent, if it asks for a resync and has not had one lately. The new epoch tells it to do the same.
func (c *Client) resyncIfAsked(now ecs.Tick) {
	if !c.wantsResync || now < c.nextResync {
		return
	}
	c.reset()
	c.sent.epoch, c.wantsResync, c.nextResync = c.sent.epoch.Next(), false, now+ResyncTicks
	c.window.RightsChanged, c.window.Jumped = true, true
	c.stats.Resyncs++
}

// streaming reports whether the view has yet to arrive in full. That holds at least
// until the client has heard of the last jump, so that it is told of the end of every one.
func (c *Client) streaming() bool {
	return c.entities.join.active || c.entities.streaming > 0 || c.sent.acked <= c.firstPacketAfterJump
}

// updatePerClientStates asks the game for the per-client states that may have changed, and enqueues those that have.
// It runs on the world's goroutine, between two rounds of the workers.
func (c *Client) updatePerClientStates() {
	snap, es := c.sender.snapshot, &c.entities
	slices.Sort(c.stalePerClient)
	for _, i := range slices.Compact(c.stalePerClient) {
		changed := snap.UpdatePerClient(es.perClientState(i), i, c.cfg.Session)
		if changed {
			es.enqueueDelta(es.tracked.Find(i), snap.Now().Tick-1)
		}
	}
	c.stalePerClient = c.stalePerClient[:0]
}
