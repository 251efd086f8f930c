package replication

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
)

// An entity remembers historyLen versions, which lets a move apply after four
// lost in a row. Deltas need only the newest few exactly.
const (
	historyLen    = 6
	exactVersions = 3
)

// motion is all that the server touches when an entity only moves: one cache line.
type motion struct {
	x, y int64
	// versions are the ticks of the last changes that everyone may see, newest first.
	versions [exactVersions]ecs.Tick
	// gaps are the ticks from each older version to the next, up to 255: more than a move can span.
	gaps [historyLen - exactVersions]uint8
	// travels[k] is how far it moved from version k+1 to version k.
	travels [historyLen - 1]uint8
	angle   uint16
	flags   entityFlags

	poseTick, angleTick ecs.Tick
	fieldsTick          ecs.Tick // of the last change to a public field
	// barrier is the tick of the spawn or of the last change of parent. No delta crosses it.
	barrier    ecs.Tick
	noticed    ecs.Tick // of the last time that anything happened to it
	generation uint32   // zero while the slot is free
}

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
	if m.versions[0] != now {
		g, v, t := &m.gaps, &m.versions, &m.travels
		g[0], g[1], g[2] = uint8(min(v[1]-v[2], math.MaxUint8)), g[0], g[1]
		v[0], v[1], v[2] = now, v[0], v[1]
		t[0], t[1], t[2], t[3], t[4] = 0, t[0], t[1], t[2], t[3]
	}
}

// oldestWithin returns the oldest version, from floor on, that is near enough for a move to be valid on it.
// Where the run ends can't be predicted, so it looks at all of them, with no branch.
func (m *motion) oldestWithin(floor ecs.Tick) ecs.Tick {
	base, travelled := m.versions[0], int64(0)
	consider := func(version int64, travel uint8) {
		travelled += int64(travel)
		if (maxTravel-travelled)|(version-int64(floor)) >= 0 {
			base = ecs.Tick(version)
		}
	}
	t, g, last := &m.travels, &m.gaps, int64(m.versions[2])
	consider(int64(m.versions[1]), t[0])
	consider(last, t[1])
	consider(last-int64(g[0]), t[2])
	consider(last-int64(g[0])-int64(g[1]), t[3])
	consider(last-int64(g[0])-int64(g[1])-int64(g[2]), t[4])
	return base
}

// steadyTicks is the longest gap between the changes of an entity that counts as changing steadily.
const steadyTicks = 8

// sharedSince says which changes this tick's delta carries: those after the
// result. A steady entity repeats its previous change, so that one loss doesn't stall it.
func (m *motion) sharedSince(now ecs.Tick) ecs.Tick {
	if previous := m.versions[1]; now-previous > steadyTicks || previous <= m.barrier {
		return previous
	}
	return m.versions[2]
}

// detail is the rest of what the server holds of an entity: two cache lines, of which most wholes need only the first.
type detail struct {
	proto  *prototype
	parent ecs.Entity
	brief  brief

	fields      fields
	born        ecs.Tick
	privateTick ecs.Tick // of the last change to an owner-only field
	rare        *rareDetail
}

// A brief is the entries of an entity's public whole, ready to copy. The zero brief has none.
type brief struct {
	len   uint8 // or tooLong
	bytes [47]byte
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
