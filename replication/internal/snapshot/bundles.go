package snapshot

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A Bundle is up to 64 entities that rest in one chunk, or that one carrier holds. Every view sees all of them or none,
// so they are judged as one, and their full states are packed once for all clients.
//
// A bundle never gains a member. One to which anything happens is dropped from it, and is loose until it has rested
// long enough for another. So a client that has been sent a bundle has, for as long as it likes, the true state of all who are left in it.
type Bundle struct {
	// ID is used again after the bundle has gone, and Serial never is.
	ID     uint32
	Serial uint64
	// Members are those that it began with, and Left has a bit for each that is still in it.
	Members []uint32
	Left    uint64
	// Resting lists those that are still in it, as of the last commit.
	Resting []uint32
	// Parent is that of all its members.
	Parent ecs.Entity
	// Packed holds the states of those that are left, and Prototypes lists what they are relative to.
	Packed     []byte
	Prototypes []*Prototype

	stale bool // a member has been dropped in this tick
}

// firstLeft returns the first member that is left. It stands for the others among the members of a bucket.
func (b *Bundle) firstLeft() uint32 { return b.Members[bits.TrailingZeros64(b.Left)] }

// A Seat is an entity's place in a bundle. It is zero for an entity that is in none.
type Seat uint32

// BundleID returns the ID of the bundle, or zero.
func (s Seat) BundleID() uint32 { return uint32(s) / protocol.MaxBundleMembers }

// Bit returns the entity's bit in a mask of the bundle's members.
func (s Seat) Bit() uint64 { return 1 << (s % protocol.MaxBundleMembers) }

const (
	// minBundleMembers is the fewest that are worth a slot in a client's cache.
	minBundleMembers = 3
	// restTicks is how long an entity that has ever changed must have been still, before it is bundled.
	restTicks = 300
	// gatherTicks is the least time between two searches of one bucket for entities to bundle.
	gatherTicks = 64
)

// bundles holds a snapshot's bundles. They are made only where a view arrives, so a world that nobody walks in has none.
type bundles struct {
	seats []Seat // by entity index; it may be shorter than the world
	// cargo has, for each carrier whose children are all in one bundle, the first of them plus 1. It is as long as seats.
	cargo  []uint32
	byID   []*Bundle // from 1; nil where there is none
	free   []uint32
	made   uint64
	stale  []*Bundle
	gather []ecs.Tick // by bucket: when it may next be searched
	// carriers lists the entities that have carried a loose child across a border in this tick.
	carriers []uint32

	// Scratch space.
	found  []uint32
	states []protocol.Full
}

// HasBundles reports whether there is any bundle.
func (s *Snapshot) HasBundles() bool { return len(s.bundles.byID) > len(s.bundles.free)+1 }

// Seat returns entity i's place in a bundle.
func (s *Snapshot) Seat(i uint32) Seat {
	if int(i) < len(s.bundles.seats) {
		return s.bundles.seats[i]
	}
	return 0
}

// BundleIDs returns a number that is above the ID of every bundle.
func (s *Snapshot) BundleIDs() int { return len(s.bundles.byID) }

// AppendCarried appends the children that go wherever entity i does, or one of them if they are all in one bundle.
func (s *Snapshot) AppendCarried(dst []uint32, i uint32) []uint32 {
	if cargo := s.bundles.cargo; int(i) < len(cargo) && cargo[i] != 0 {
		return append(dst, cargo[i]-1)
	}
	return s.interest.AppendCarried(dst, i)
}

// forgetCargo notes that an entity's children may no longer be all in one bundle.
func (bs *bundles) forgetCargo(parent ecs.Entity) {
	if !parent.IsZero() && int(parent.Index()) < len(bs.cargo) {
		bs.cargo[parent.Index()] = 0
	}
}

// Bundle returns the bundle with an ID.
func (s *Snapshot) Bundle(id uint32) *Bundle { return s.bundles.byID[id] }

// BundleBuckets bundles what rests in the buckets that a view has gained. It must not run at the same time as any reader.
func (s *Snapshot) BundleBuckets(runs []interest.Run) {
	bs := &s.bundles
	for _, run := range runs {
		bs.gather = grown(bs.gather, max(int(run.End), len(bs.gather)))
		for b := run.First; b < run.End; b++ {
			if bs.gather[b] <= s.now.Tick {
				bs.gather[b] = s.now.Tick + gatherTicks
				bs.found = s.interest.AppendFiled(bs.found[:0], b)
				s.bundleFound(0)
			}
		}
	}
}

// bundleFound bundles those that rest among some siblings, which are the list of the found from a place on. It does the same for their children.
func (s *Snapshot) bundleFound(from int) {
	bs := &s.bundles
	end, resting := len(bs.found), from
	for n := from; n < end; n++ {
		switch i := bs.found[n]; {
		case s.Seat(i) != 0:
		case s.motions[i].is(hasHadChild):
			s.bundleCarried(i, end)
		case s.mayBundle(i):
			bs.found[resting] = i
			resting++
		}
	}
	// The members of a bundle have one kind of transform.
	members, flat := bs.found[from:resting], 0
	for n, i := range members {
		if !s.motions[i].is(spatial) {
			members[n], members[flat] = members[flat], i
			flat++
		}
	}
	s.bundleAlike(members[:flat])
	s.bundleAlike(members[flat:])
}

// bundleAlike bundles some entities that rest, and have one placement.
func (s *Snapshot) bundleAlike(members []uint32) {
	slices.SortFunc(members, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(s.details[a].prototype.ID, s.details[b].prototype.ID), cmp.Compare(a, b))
	})
	for len(members) >= minBundleMembers {
		// They are shared out evenly, so that the last few are not left loose.
		count := (len(members) + protocol.MaxBundleMembers - 1) / protocol.MaxBundleMembers
		members = members[s.newBundle(members[:(len(members)+count-1)/count]):]
	}
}

// bundleCarried is bundleFound for the children of a carrier, which it lists from a place on.
func (s *Snapshot) bundleCarried(carrier uint32, from int) {
	bs := &s.bundles
	bs.found = s.interest.AppendCarried(bs.found[:from], carrier)
	children := len(bs.found) - from
	if children == 0 {
		return
	}
	child := bs.found[from]
	s.bundleFound(from)
	if id := s.Seat(child).BundleID(); id != 0 && bits.OnesCount64(bs.byID[id].Left) == children {
		bs.cargo[carrier] = child + 1
	}
}

func (s *Snapshot) mayBundle(i uint32) bool {
	m, now := &s.motions[i], s.now.Tick
	rests := m.touched != now && (m.version == m.oldestBase || now-m.version >= restTicks)
	return rests && m.is(hasTransform) && !m.NeedsTracking() && s.details[i].cached.len != notCached && s.interest.IsSimple(i)
}

// newBundle makes a bundle of as many of the first members as fit one, and returns how many that is.
func (s *Snapshot) newBundle(members []uint32) int {
	bs := &s.bundles
	bs.made++
	b := &Bundle{Serial: bs.made, Members: slices.Clone(members), Parent: s.details[members[0]].parent}
	for {
		b.Left = 1<<len(b.Members) - 1
		s.pack(b)
		if len(b.Packed) <= protocol.MaxBundleBytes {
			break
		}
		b.Members = b.Members[:len(b.Members)*3/4]
	}

	if last := len(bs.free) - 1; last >= 0 {
		b.ID, bs.free = bs.free[last], bs.free[:last]
	} else {
		b.ID = uint32(max(len(bs.byID), 1))
		bs.byID = grown(bs.byID, int(b.ID)+1)
	}
	bs.byID[b.ID], bs.seats, bs.cargo = b, grown(bs.seats, len(s.motions)), grown(bs.cargo, len(s.motions))
	for n, i := range b.Members {
		bs.seats[i] = Seat(b.ID*protocol.MaxBundleMembers + uint32(n))
		s.motions[i].flags |= bundled
		s.interest.SetFollower(i, n > 0)
	}
	return len(b.Members)
}

// pack encodes the members that are left in a bundle.
func (s *Snapshot) pack(b *Bundle) {
	states := s.bundles.states[:0]
	b.Prototypes, b.Resting = b.Prototypes[:0], make([]uint32, 0, bits.OnesCount64(b.Left))
	for left := b.Left; left != 0; left &= left - 1 {
		i := b.Members[bits.TrailingZeros64(left)]
		d := &s.details[i]
		b.Resting = append(b.Resting, i)
		states = append(states, protocol.Full{
			Index: i, Generation: d.generation, Prototype: d.prototype.ID, Placement: s.Placement(i),
			Pose: s.pose(i), Entries: d.cached.bytes[:d.cached.len],
		})
		if last := len(b.Prototypes) - 1; d.prototype.ID != 0 && (last < 0 || b.Prototypes[last] != d.prototype) {
			b.Prototypes = append(b.Prototypes, d.prototype)
		}
	}
	b.Packed, s.bundles.states = protocol.AppendMembers(b.Packed[:0], states), states
}

// unbundle drops an entity from its bundle, which is packed again when the commit ends.
func (s *Snapshot) unbundle(i uint32) {
	bs := &s.bundles
	seat := bs.seats[i]
	b := bs.byID[seat.BundleID()]
	bs.seats[i], b.Left = 0, b.Left&^seat.Bit()
	s.motions[i].flags &^= bundled
	bs.forgetCargo(b.Parent)
	s.interest.SetFollower(i, false)
	if b.Left != 0 {
		s.interest.SetFollower(b.firstLeft(), false)
	}
	if !b.stale {
		b.stale, bs.stale = true, append(bs.stale, b)
	}
}

// noteCarried has a loose child bundled with its siblings, if it may be, before its carrier enters more views.
func (s *Snapshot) noteCarried(i uint32) {
	if bs := &s.bundles; s.Seat(i) == 0 && s.mayBundle(i) {
		if carrier, last := s.details[i].parent.Index(), len(bs.carriers)-1; last < 0 || bs.carriers[last] != carrier {
			bs.carriers = append(bs.carriers, carrier)
		}
	}
}

// commitBundles brings the bundles up to this tick.
func (s *Snapshot) commitBundles() {
	bs := &s.bundles
	for _, b := range bs.stale {
		worthKeeping := bits.OnesCount64(b.Left) >= minBundleMembers
		if worthKeeping {
			s.pack(b)
		}
		// With fewer members the lattice may be another, on which the rest take more room.
		if !worthKeeping || len(b.Packed) > protocol.MaxBundleBytes {
			s.disband(b)
		}
		b.stale = false
	}
	clear(bs.stale)
	bs.stale = bs.stale[:0]

	for _, carrier := range bs.carriers {
		s.bundleCarried(carrier, 0)
	}
	bs.carriers = bs.carriers[:0]
}

// disband ends a stale bundle.
func (s *Snapshot) disband(b *Bundle) {
	for b.Left != 0 {
		s.unbundle(b.firstLeft())
	}
	s.bundles.byID[b.ID], s.bundles.free = nil, append(s.bundles.free, b.ID)
}
