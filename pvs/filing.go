package pvs

import (
	"iter"
	"math"

	"github.com/tickwire/tickwire/internal/interest"
)

// The entities that are filed in one bucket are chained, so that crossing a border allocates nothing. A bucket has two chains.
// Queries walk that of all its members, whose order nothing but the game's own changes decides. Replication walks that of
// its leaders, which leaves out the followers: the entities that it judges together with another.

// chains holds each entity's links in one kind of chain. A link is an entity's index plus 1, or 0 at either end.
type chains []links

type links struct{ next, previous uint32 }

// unchained is the links of an entity that is in no chain.
var unchained = links{previous: math.MaxUint32}

func (c chains) push(head *uint32, i uint32) {
	if c[i] != unchained {
		return
	}
	c[i] = links{next: *head}
	if *head != 0 {
		c[*head-1].previous = i + 1
	}
	*head = i + 1
}

func (c chains) remove(head *uint32, i uint32) {
	l := c[i]
	if l == unchained {
		return
	}
	if l.previous != 0 {
		c[l.previous-1].next = l.next
	} else {
		*head = l.next
	}
	if l.next != 0 {
		c[l.next-1].previous = l.previous
	}
	c[i] = unchained
}

func (c chains) from(head uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for at := head; at != 0 && yield(at-1); {
			at = c[at-1].next
		}
	}
}

func (ix *Index) firstMember(b interest.Bucket) *uint32 {
	return &ix.strips[stripOf(b)].members[b%interest.StripLen]
}

func (ix *Index) firstLeader(b interest.Bucket) *uint32 {
	return &ix.strips[stripOf(b)].leaders[b%interest.StripLen]
}

// members yields the entities that are filed in b directly.
func (ix *Index) members(b interest.Bucket) iter.Seq[uint32] {
	return ix.memberChains.from(*ix.firstMember(b))
}

// file makes entity i a direct member of bucket b.
func (ix *Index) file(i uint32, b interest.Bucket) {
	n := &ix.nodes[i]
	if n.is(filed) && n.home == b {
		return
	}
	// The new strip is counted first, so that a move within one strip does not leave it empty for a moment.
	s := ix.strips[stripOf(b)]
	s.refs++
	s.occupants++
	if s.occupants == 1 && ix.is3D {
		ix.noteOccupied(stripOf(b))
	}
	ix.unfile(i)
	n.home = b
	n.flags |= filed
	ix.memberChains.push(ix.firstMember(b), i)
	ix.leaderChains.push(ix.firstLeader(b), i)
}

func (ix *Index) unfile(i uint32) {
	n := &ix.nodes[i]
	if !n.is(filed) {
		return
	}
	ix.memberChains.remove(ix.firstMember(n.home), i)
	ix.leaderChains.remove(ix.firstLeader(n.home), i)
	n.flags &^= filed
	s := ix.strips[stripOf(n.home)]
	s.occupants--
	if s.occupants == 0 && ix.is3D {
		ix.noteVacated(stripOf(n.home))
	}
	ix.release(stripOf(n.home))
}
