package replication

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/sender"
)

// PeerConfig describes one client of a [Source].
type PeerConfig struct {
	// Session is the id that is passed to filters and per-client states.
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
	client sender.Client
	source *Source
}

// PeerStats counts a peer's traffic since it joined, and its state now.
type PeerStats struct {
	Packets, LostPackets uint64
	// Bytes is the total size of the packets, without the transport's overhead.
	Bytes uint64
	// Choked counts the updates that were delayed or cut short by the rate limit, or by missing acknowledgements.
	Choked  uint64
	Resyncs uint64
	// Known is the number of entities that the client sees or may still hold. Owed is the number that are waiting to be
	// sent.
	Known, Owed int
}

// Join adds a client. Until its view has a viewer, the client sees only the entities that are in range of every view.
// When many clients join at once, some wait a few ticks for their first packets. The error matches [ErrInvalid] if
// cfg.Send is nil.
func (s *Source) Join(cfg PeerConfig) (*Peer, error) {
	if cfg.Send == nil {
		return nil, fmt.Errorf("%w: PeerConfig.Send is nil", ErrInvalid)
	}
	p := &Peer{source: s}
	if err := s.sender.Join(&p.client, sender.Config(cfg)); err != nil {
		return nil, err
	}
	return p, nil
}

// View returns what the client may see.
func (p *Peer) View() *pvs.View { return p.client.View() }

// Close removes the client, and closes its view.
func (p *Peer) Close() { p.client.Close() }

// Stats returns the peer's figures.
func (p *Peer) Stats() PeerStats { return PeerStats(p.client.Stats()) }

// Owed yields the entities in view that wait to be sent, in order of index.
func (p *Peer) Owed() iter.Seq[ecs.Entity] {
	return func(yield func(ecs.Entity) bool) { slices.Values(p.client.Pending())(yield) }
}

// Acknowledge takes what the client's [Replica.AppendAck] wrote. Acknowledgements may be lost, repeated or reordered. A
// malformed one fails with [ErrMalformed], and changes nothing.
func (p *Peer) Acknowledge(payload []byte) error {
	if err := p.client.OnAck(payload); err != nil {
		return fmt.Errorf("replication: %w", err)
	}
	return nil
}

// SetRate limits the client to an average of bytesPerTick, including overhead, and to one update every ticksPerUpdate
// ticks. A bytesPerTick of zero, the default, means no limit.
func (p *Peer) SetRate(bytesPerTick, ticksPerUpdate float64) {
	p.client.SetRate(bytesPerTick, ticksPerUpdate)
}

// Charge deducts other traffic, such as events, from the client's budget. Such bytes take at most three quarters of the
// rate, so that state never stops.
func (p *Peer) Charge(bytes int) { p.client.Charge(bytes) }
