package replication

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// known is the account of one entity with one client: an entity that it sees, or
// may still hold. Most need none. They are quiet: public, not intricate, and owed
// nothing, so that one bit says all.
//
// A client takes packets only in order, so each is either received or lost for
// good. Whatever it lacks is therefore either in a packet in flight or owed here,
// and a loss moves the first to the second.
type known struct {
	index uint32
	// since, unless it is paidUp, says that the changes after this tick are owed.
	since ecs.Tick
	// reset is when the entity last became owed whole, or left. Older packets no longer matter.
	reset ecs.Tick
	delivery
	flags knownFlags
}

// A delivery is how far an entity or a prototype has got to a client.
type delivery struct {
	sequence uint16 // of the packet with its last whole
	stage    stage
}

const paidUp ecs.Tick = math.MaxUint32

type stage uint8

const (
	owedWhole stage = iota
	sentWhole
	settled // a whole has been acknowledged
	owedLeave
	sentLeave
)

type knownFlags uint8

const (
	queued       knownFlags = 1 << iota // it is among the peer's debts
	mayHold                             // the client has been sent something under this index
	sentThis                            // and that was this entity, in this stay in view
	wasDeleted                          // its leave says so
	ownersCopy                          // the client gets private records, and ignores shared ones
	bornInView                          // its whole says so
	streaming                           // the view is not complete without it
	transferring                        // a record of it is going in pieces
)

func (k *known) is(f knownFlags) bool { return k.flags&f != 0 }
func (k *known) inView() bool         { return k.stage < owedLeave }

func (k *known) set(f knownFlags, on bool) {
	if k.flags &^= f; on {
		k.flags |= f
	}
}

// dispensable is the flags that a quiet entity can do without.
const dispensable = mayHold | sentThis | wasDeleted | bornInView

// addAccount is for an entity that has none, and is not among the quiet.
func (p *Peer) addAccount(i uint32) *known { return p.known.add(i, known{index: i, since: paidUp}) }

// account returns an entity's known, which it makes for a quiet one, or nil.
func (p *Peer) account(i uint32) *known {
	k := p.known.find(i)
	if k == nil && p.quiet.remove(i) {
		k = p.addAccount(i)
		k.stage, k.flags = settled, mayHold|sentThis
	}
	return k
}

// closeAccount makes an entity quiet again, if nothing about it needs remembering. That ends k.
func (p *Peer) closeAccount(k *known) {
	if i := k.index; k.stage == settled && k.flags&^dispensable == 0 && k.since == paidUp && !p.source.motions[i].is(intricate) {
		p.known.remove(i)
		p.quiet.add(i)
	}
}
