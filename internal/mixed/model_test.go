package mixed

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

// This file is the model: a plain copy of each of a server's entities, for every tick.

// These are how far the wire may round a position and a rotation.
const (
	positionStep  = 1.0 / 64
	rotationError = 0.25 * math.Pi / 180
)

// A portrait is all that is replicated of one entity. It names other entities as the server does.
type portrait struct {
	tag      Tag
	parent   ecs.Entity
	at       ecs.Transform
	at3      ecs.Transform3
	note     Note
	door     Door
	motion   Motion
	purse    Purse
	pages    Pages
	collider tiles.Collider
	wear     wear
	chunk    chunkPortrait
}

type chunkPortrait struct {
	layer  string
	corner tiles.Cell
	// rock and glass have a bit for each cell that holds one.
	rock, glass uint64
}

// portray reads an entity. Remote translates one of this world's handles to the server's.
func (w *world) portray(e ecs.Entity, remote func(ecs.Entity) ecs.Entity) portrait {
	p := portrait{
		tag: valueOf(w.tags, e), parent: remote(w.w.Parent(e)), at: valueOf(w.transforms, e), at3: valueOf(w.transforms3, e),
		note: valueOf(w.notes, e), door: valueOf(w.doors, e), motion: valueOf(w.motions, e), collider: valueOf(w.colliders, e),
		purse: valueOf(w.purses, e), pages: valueOf(w.pages, e), wear: w.wear.read(e),
	}
	p.note.About = remote(p.note.About)
	if chunk := w.chunks.Get(e); chunk != nil {
		p.chunk = portrayChunk(chunk)
	}
	return p
}

func portrayChunk(chunk *Terrain) chunkPortrait {
	p, cells := chunkPortrait{layer: chunk.Layer, corner: chunk.Corner}, chunk.Filled
	for _, tile := range chunk.Tiles {
		lowest := cells & -cells
		cells &^= lowest
		if tile == Rock {
			p.rock |= lowest
		} else {
			p.glass |= lowest
		}
	}
	return p
}

func (p portrait) String() string {
	return fmt.Sprintf("%+v under %v at %.3f, with %v, %+v, motion %.3v, %+v, %+v, edition %d of text %x and chunk %x",
		p.tag, p.parent, p.pos(), p.note, p.door, p.motion, p.wear, p.purse, p.pages.Edition, crc32.ChecksumIEEE([]byte(p.pages.Text)), p.chunk)
}

// pos returns the position in the parent, of whichever kind of transform.
func (p *portrait) pos() ecs.Vec3 { return p.at3.Pos.Add(ecs.Vec3{X: p.at.Pos.X, Y: p.at.Pos.Y}) }

// An audience is what decides how much of a portrait reaches a world.
type audience struct{ owner, otherBuild bool }

// shows reports whether a portrait is the server's truth, as far as that reaches an audience.
func (p *portrait) shows(truth portrait, to audience) bool {
	if !to.owner {
		truth.note.Secret = ""
	}
	if to.otherBuild {
		truth.wear = wear{uses: truth.wear.uses}
	}
	off := p.pos().Sub(truth.pos())
	near := max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)) <= positionStep &&
		math.Abs(p.at.Angle-truth.at.Angle) <= rotationError &&
		(p.at3.Rot == truth.at3.Rot || p.at3.Rot.AngleTo(truth.at3.Rot) <= rotationError)
	truth.at, truth.at3 = p.at, p.at3
	return near && *p == truth
}

// A life is all that one of a server's entities has been.
type life struct {
	entity ecs.Entity
	// It became each of the portraits on the tick at the same index, and last existed after the tick in until.
	changes   []ecs.Tick
	portraits []portrait
	until     ecs.Tick
	// slowUntil is the last tick on which it had an Interval.
	slowUntil ecs.Tick
}

// indexAt returns the index of the last change up to a tick, or -1.
func (l *life) indexAt(tick ecs.Tick) int {
	after, _ := slices.BinarySearch(l.changes, tick+1)
	return after - 1
}

// at returns the entity as it was after a tick, or nil if it did not exist. The life may be nil.
func (l *life) at(tick ecs.Tick) *portrait {
	if l == nil || tick < l.changes[0] || tick > l.until {
		return nil
	}
	return &l.portraits[l.indexAt(tick)]
}

func (l *life) latest() *portrait { return &l.portraits[len(l.portraits)-1] }

// A history is a server's world, as logged after each tick.
type history struct {
	lives  map[ecs.Entity]*life
	byID   map[int]*life
	living []*life
	// times and sizes have the time of each tick, and how many entities there were after it.
	times []time.Time
	sizes []int
	// mostIndexes is how many indexes its entities have used.
	mostIndexes int
}

func newHistory() history {
	return history{lives: map[ecs.Entity]*life{}, byID: map[int]*life{}, times: make([]time.Time, 1), sizes: make([]int, 1)}
}

func (h *history) newest() ecs.Tick { return ecs.Tick(len(h.times) - 1) }

func (h *history) log(w *world, now time.Time) {
	h.times, h.sizes, h.living = append(h.times, now), append(h.sizes, w.w.Len()), h.living[:0]
	tick, visibility := h.newest(), ecs.StoreOf[pvs.Visibility](w.w)
	for e := range w.w.Entities() {
		l, p := h.lives[e], w.portray(e, func(e ecs.Entity) ecs.Entity { return e })
		if l == nil {
			l = &life{entity: e}
			h.lives[e], h.byID[p.tag.ID] = l, l
			h.mostIndexes = max(h.mostIndexes, int(e.Index())+1)
		}
		if len(l.changes) == 0 || *l.latest() != p {
			l.changes, l.portraits = append(l.changes, tick), append(l.portraits, p)
		}
		if valueOf(visibility, e).Interval > 1 {
			l.slowUntil = tick
		}
		l.until, h.living = tick, append(h.living, l)
	}
}

// A copyOf is a world that follows one of the servers: a client's, or a replay's.
type copyOf struct {
	*world
	replica *replication.Replica
	server  *server
	// visit is nil for a server's recording, which owns nothing.
	visit *visit
}

// remote returns the server's name for one of the copy's handles. A replay's checkpoint makes one up for a
// deleted parent that waits for its children, if another entity has taken its index. That one is known by its Tag.
func (c copyOf) remote(e ecs.Entity) ecs.Entity {
	const madeUpFrom = 1 << 23
	remote := c.replica.Remote(e)
	if remote.Index() >= madeUpFrom {
		return c.server.history.byID[c.tags.Get(e).ID].entity
	}
	return remote
}

// compare checks one of the copy's entities against the server's, as that was after a tick.
func (c copyOf) compare(e ecs.Entity, tick ecs.Tick) error {
	remote := c.remote(e)
	got, truth := c.portray(e, c.remote), c.server.history.lives[remote].at(tick)
	if truth == nil {
		return fmt.Errorf("it has the server's %v, which did not exist after tick %d, as\n%+v", remote, tick, got)
	}
	if c.build != c.server.build && predict.IsPredicted(c.w, e) {
		// What only the client's build has is dropped only when it takes the server's state.
		got.wear = wear{uses: got.wear.uses}
	}
	if !got.shows(*truth, audience{c.visit.owns(c.server.history.lives[remote]), c.build != c.server.build}) {
		return fmt.Errorf("it has the server's %v as\n%+v, but after tick %d that was\n%+v", remote, got, tick, *truth)
	}
	return nil
}

// owns reports whether an entity is the visit's avatar, or one of its shots. The visit may be nil.
func (v *visit) owns(l *life) bool {
	born := &l.portraits[0]
	return v != nil && (l.entity == v.avatar || born.tag.Kind == Shot && born.note.About == v.avatar)
}
