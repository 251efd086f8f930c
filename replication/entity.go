package replication

import (
	"math"
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// motion is all that the server touches when an entity only moves: one cache line.
type motion struct {
	x, y int64
	// Lane k of these is how far it has moved, and how many ticks have passed,
	// from the version k+1 before the newest up to the newest.
	travels, ages lanes
	// versions are the ticks of the last two changes that everyone may see, newest first.
	versions [2]ecs.Tick
	angle    uint16
	flags    entityFlags

	poseTick, angleTick ecs.Tick
	fieldsTick          ecs.Tick // of the last change to a public field
	// barrier is the tick of the spawn or of the last change of parent. No delta crosses it.
	barrier ecs.Tick
	noticed ecs.Tick // of the last time that anything happened to it
}

// lanes are eight counts of a byte each, lowest first, so that one instruction
// works on all. A count that has passed 127 has its top bit set for good.
type lanes uint64

const (
	laneOnes lanes = 0x0101010101010101
	laneTops       = laneOnes << 7
)

// plus adds up to 128 to each.
func (l lanes) plus(n uint32) lanes { return (l&^laneTops + lanes(n)*laneOnes) | l&laneTops }

type entityFlags uint16

const (
	networked  entityFlags = 1 << iota // it has had a transform or a networked component
	placed                             // it has a transform
	hasPrivate                         // detail.privateTick is in use
	hasCustom                          // it has had a component that differs by client
	hasLogs                            // a field of it has had an edit log
	parental                           // it has had a child
	wasPublic                          // all who covered its bucket saw its last version

	// These describe the tick that noticed names.
	published // it has been announced
	noted     // those who cover its bucket must look at it
	newParent // it has had its first child
	shared    // its change is among the shared records

	tickFlags = published | noted | newParent | shared
	// An intricate entity needs an account with each client that sees it.
	intricate = hasCustom | hasLogs
)

func (m *motion) is(f entityFlags) bool { return m.flags&f != 0 }
func (m *motion) pose() pose            { return pose{m.x, m.y, m.angle} }

// advance makes now a version.
func (m *motion) advance(now ecs.Tick) {
	if last := m.versions[0]; last != now {
		m.versions, m.travels, m.ages = [2]ecs.Tick{now, last}, m.travels<<8, (m.ages << 8).plus(uint32(min(now-last, 128)))
	}
}

// moveTo follows advance.
func (m *motion) moveTo(p pose, now ecs.Tick) {
	dx, dy := p.x-m.x, p.y-m.y
	m.travels = m.travels.plus(uint32(min(max(dx, -dx, dy, -dy), maxTravel+1)))
	if p.angle != m.angle {
		m.angleTick = now
	}
	m.x, m.y, m.angle, m.poseTick = p.x, p.y, p.angle, now
}

// oldestWithin returns the oldest of the last eight versions that a move is valid on: near
// enough, and at most span ticks before the newest. Span is at most 127.
func (m *motion) oldestWithin(span ecs.Tick) ecs.Tick {
	beyond := (m.travels|m.ages.plus(127-uint32(span)))&laneTops | 1<<63
	// The first lane that is beyond has its top bit here, and the age that is wanted is in the lane below.
	return m.versions[0] - ecs.Tick(byte(m.ages<<8>>(bits.TrailingZeros64(uint64(beyond))&56)))
}

// steadyTicks is the longest gap between the changes of an entity that counts as changing steadily.
const steadyTicks = 8

// sharedSince says which changes this tick's delta carries: those after the
// result. A steady entity repeats its previous change, so that one loss doesn't stall it.
func (m *motion) sharedSince(now ecs.Tick) ecs.Tick {
	previous := m.versions[1]
	if now-previous <= steadyTicks && previous > m.barrier {
		previous--
	}
	return previous
}

// detail is the rest of what the server holds of an entity: two cache lines, of which most wholes need only the first.
type detail struct {
	proto      *prototype
	parent     ecs.Entity
	generation uint32 // zero while the slot is free
	brief      brief

	fields      fields
	born        ecs.Tick
	privateTick ecs.Tick // of the last change to an owner-only field
	rare        *rareDetail
}

// A brief is the entries of an entity's public whole, ready to copy. The zero brief has none.
type brief struct {
	len   uint8 // or tooLong
	bytes [43]byte
}

const tooLong = math.MaxUint8

type rareDetail struct {
	logs    []editLog
	customs []*componentType // those that differ by client, and that it has or had
}

func (d *detail) rarities() *rareDetail {
	if d.rare == nil {
		d.rare = &rareDetail{}
	}
	return d.rare
}
