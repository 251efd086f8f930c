package replication_test

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// The oracle works out by brute force what each client may see and must see.
// It reads the world and the test's own record of each session, and calls nothing of pvs.

func newOracle(w *ecs.World, chunk ecs.Vec3, margin float64) oracle {
	return oracle{stores: storesOf(w), chunk: chunk, margin: margin, owners: map[ecs.Entity]events.SessionID{}, overrides: map[ecs.Entity]bool{}}
}

func newWishes() wishes {
	return wishes{viewers: map[ecs.Entity]ecs.Vec3{}, overrides: map[ecs.Entity]bool{}, opened: map[ecs.Entity]bool{}, hidden: map[ecs.Entity]bool{}}
}

// wishes is what the test has asked of one session's view.
type wishes struct {
	viewers   map[ecs.Entity]ecs.Vec3
	layers    pvs.Layers
	overrides map[ecs.Entity]bool
	opened    map[ecs.Entity]bool
	hidden    map[ecs.Entity]bool
	all       bool
	suspended bool
}

type oracle struct {
	stores
	chunk     ecs.Vec3
	margin    float64
	owners    map[ecs.Entity]events.SessionID
	overrides map[ecs.Entity]bool // for everyone
}

// A sighting is how sure it is that a client sees an entity. Chunks and hysteresis leave a band of doubt.
type sighting uint8

const (
	hidden sighting = iota
	maySee
	mustSee
)

// lineage is e and then its ancestors.
func (o *oracle) lineage(e ecs.Entity) []ecs.Entity {
	var line []ecs.Entity
	for ; !e.IsZero(); e = o.world.Parent(e) {
		line = append(line, e)
	}
	return line
}

func (o *oracle) rule(e ecs.Entity) pvs.Visibility {
	if r := o.rules.Get(e); r != nil {
		return *r
	}
	return pvs.Visibility{}
}

// place is where an entity is: its map, and the ancestor-or-self whose position decides for it.
type place struct {
	line        []ecs.Entity
	placeless   bool
	space, grid ecs.Entity
	anchor      ecs.Entity // zero for a map or a grid itself
}

func (o *oracle) placeOf(e ecs.Entity) place {
	p := place{line: o.lineage(e)}
	down := slices.Clone(p.line)
	slices.Reverse(down)
	p.placeless = !o.transforms.Has(down[0]) && !o.transforms3.Has(down[0]) && !o.maps.Has(down[0]) && !o.grids.Has(down[0])
	if o.maps.Has(down[0]) {
		p.space, down = down[0], down[1:]
	}
	if len(down) > 0 && o.grids.Has(down[0]) {
		p.grid, down = down[0], down[1:]
	}
	if len(down) > 0 {
		p.anchor = down[0]
	}
	return p
}

// A vector and a matrix are the oracle's own, so that it shares no arithmetic with what it judges.
type (
	vector [3]float64
	matrix [3]vector // by rows
)

func vectorOf(v ecs.Vec3) vector { return vector{v.X, v.Y, v.Z} }

// frameOf returns the origin and the axes of e's own frame, in that of its parent.
func (o *oracle) frameOf(e ecs.Entity) (origin vector, turn matrix) {
	if t := o.transforms.Get(e); t != nil {
		sin, cos := math.Sincos(t.Angle)
		return vector{t.Pos.X, t.Pos.Y}, matrix{{cos, -sin, 0}, {sin, cos, 0}, {0, 0, 1}}
	}
	var t ecs.Transform3
	if has := o.transforms3.Get(e); has != nil {
		t = *has
	}
	x, y, z, w := t.Rot.X, t.Rot.Y, t.Rot.Z, t.Rot.W
	k := 2 / cmp.Or(x*x+y*y+z*z+w*w, 1)
	return vectorOf(t.Pos), matrix{
		{1 - k*(y*y+z*z), k * (x*y - z*w), k * (x*z + y*w)},
		{k * (x*y + z*w), 1 - k*(x*x+z*z), k * (y*z - x*w)},
		{k * (x*z - y*w), k * (y*z + x*w), 1 - k*(x*x+y*y)},
	}
}

// position is in the coordinates of e's map.
func (o *oracle) position(e, space ecs.Entity) (p vector) {
	for ; e != space; e = o.world.Parent(e) {
		outer, turn := o.frameOf(e)
		for i, row := range turn {
			outer[i] += row[0]*p[0] + row[1]*p[1] + row[2]*p[2]
		}
		p = outer
	}
	return p
}

// within reports whether a point is inside the box around a centre. An unbounded axis does not count.
func (o *oracle) within(p, centre, reach vector) bool {
	for i, side := range vectorOf(o.chunk) {
		if !math.IsInf(side, 1) && math.Abs(p[i]-centre[i]) >= reach[i] {
			return false
		}
	}
	return true
}

// nearly reports whether a point is at most a chunk and some margins outside that box, as the chunks of a grid, or of no grid, lie.
func (o *oracle) nearly(p, centre, reach vector, grid ecs.Entity, margins float64) bool {
	_, turn := o.frameOf(grid)
	sides := vectorOf(o.chunk)
	for i, side := range sides {
		along, extent := 0.0, side+margins*o.margin
		for j := range sides {
			along, extent = along+turn[j][i]*(p[j]-centre[j]), extent+math.Abs(turn[j][i])*reach[j]
			if math.IsInf(sides[j], 1) && turn[j][i] != 0 {
				extent = math.Inf(1)
			}
		}
		if math.Abs(along) > extent {
			return false
		}
	}
	return true
}

func (o *oracle) sightings(id events.SessionID, w *wishes, places map[ecs.Entity]place) map[ecs.Entity]sighting {
	result := map[ecs.Entity]sighting{}
	if w.suspended {
		return result
	}
	layers := w.layers
	for viewer := range w.viewers {
		for _, a := range places[viewer].line {
			layers |= o.rule(a).Layers
		}
	}
	for e, p := range places {
		if !o.forbidden(id, w, layers, p.line, places) {
			result[e] = o.inRange(w, e, places)
		}
	}
	// A grid that has anything in sight is in sight.
	for e, p := range places {
		if result[e] == mustSee && !p.grid.IsZero() {
			result[p.grid] = mustSee
		}
	}
	return result
}

func (o *oracle) forbidden(id events.SessionID, w *wishes, layers pvs.Layers, line []ecs.Entity, places map[ecs.Entity]place) bool {
	for depth, a := range line {
		rule := o.rule(a)
		if w.hidden[a] || rule.ServerOnly || rule.Layers&^layers != 0 {
			return true
		}
		if !rule.Private && (!rule.Container || depth == 0) {
			continue
		}
		access := w.opened[a]
		if i := slices.IndexFunc(line[depth:], func(e ecs.Entity) bool { return o.owners[e] != 0 }); i >= 0 {
			access = access || o.owners[line[depth+i]] == id
		}
		for viewer := range w.viewers {
			inside := slices.Index(places[viewer].line, a)
			access = access || inside > 0 || inside == 0 && rule.Private
		}
		if !access {
			return true
		}
	}
	return false
}

func (o *oracle) inRange(w *wishes, e ecs.Entity, places map[ecs.Entity]place) sighting {
	p := places[e]
	if p.placeless || w.all {
		return mustSee
	}
	for _, overrides := range []map[ecs.Entity]bool{o.overrides, w.overrides} {
		for pinned := range overrides {
			if slices.Contains(p.line, pinned) || slices.Contains(places[pinned].line, e) {
				return mustSee
			}
		}
	}
	best := hidden
	for viewer, reach := range w.viewers {
		at := places[viewer]
		switch {
		case at.line == nil || at.placeless || at.space != p.space:
		case e == p.space || slices.Contains(at.line, e):
			return mustSee
		case p.anchor.IsZero():
			best = maySee // a grid: that depends on the chunks that it has ever used
		default:
			where, eye := o.position(p.anchor, p.space), o.position(viewer, p.space)
			if o.within(where, eye, vectorOf(reach)) {
				return mustSee
			}
			near := o.nearly(where, eye, vectorOf(reach), p.grid, 3)
			if !near && !at.anchor.IsZero() && at.grid == p.grid {
				// A viewer far from its root also sees its root's chunk.
				near = o.nearly(where, o.position(at.anchor, p.space), vector{}, p.grid, 2)
			}
			if near {
				best = maySee
			}
		}
	}
	return best
}

// stores reads one world.
type stores struct {
	world       *ecs.World
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	maps        *ecs.Store[ecs.Map]
	grids       *ecs.Store[ecs.Grid]
	rules       *ecs.Store[pvs.Visibility]
	bodies      *ecs.Store[testgame.Body]
	links       *ecs.Store[testgame.Links]
	bags        *ecs.Store[testgame.Bag]
	blobs       *ecs.Store[testgame.Blob]
	diaries     *ecs.Store[testgame.Diary]
	orders      *ecs.Store[testgame.Orders]
	glows       *ecs.Store[testgame.Glowing]
	whispers    *ecs.Store[testgame.Whisper]
}

func storesOf(w *ecs.World) stores {
	return stores{
		w, ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Transform3](w),
		ecs.StoreOf[ecs.Map](w), ecs.StoreOf[ecs.Grid](w), ecs.StoreOf[pvs.Visibility](w),
		ecs.StoreOf[testgame.Body](w), ecs.StoreOf[testgame.Links](w), ecs.StoreOf[testgame.Bag](w), ecs.StoreOf[testgame.Blob](w),
		ecs.StoreOf[testgame.Diary](w), ecs.StoreOf[testgame.Orders](w), ecs.StoreOf[testgame.Glowing](w), ecs.StoreOf[testgame.Whisper](w),
	}
}

// A portrait is all that is replicated of an entity, read straight from its components.
type portrait struct {
	Prototype               string
	Parent, Target          ecs.Entity
	X, Y, Z, Angle          int64
	Rot                     ecs.Quat // zero unless the transform is a 3D one
	Placed, Map, Grid, Glow bool
	HasBody, HasLinks       bool
	Name, Secret, Diary     string
	Health, Whisper         int
	Orders                  testgame.Orders
	List, Bag, Blob         uint64 // hashes
}

var hashSeed = maphash.MakeSeed()

func (s *stores) portrait(e ecs.Entity, remote func(ecs.Entity) ecs.Entity) portrait {
	p := portrait{Parent: remote(s.world.Parent(e)), Map: s.maps.Has(e), Grid: s.grids.Has(e), Glow: s.glows.Has(e)}
	if proto := s.world.PrototypeOf(e); proto != nil {
		p.Prototype = proto.Name()
	}
	if t := s.transforms.Get(e); t != nil {
		p.Placed, p.X, p.Y = true, int64(math.Floor(t.Pos.X*64+0.5)), int64(math.Floor(t.Pos.Y*64+0.5))
		p.Angle = int64(math.Round(t.Angle/(2*math.Pi)*65536)) & 0xFFFF
	}
	if t := s.transforms3.Get(e); t != nil {
		p.Placed, p.X, p.Y, p.Z = true, int64(math.Floor(t.Pos.X*64+0.5)), int64(math.Floor(t.Pos.Y*64+0.5)), int64(math.Floor(t.Pos.Z*64+0.5))
		p.Rot = t.Rot.Unit()
	}
	if b := s.bodies.Get(e); b != nil {
		p.HasBody, p.Name, p.Health, p.Secret = true, b.Name, b.Health, b.Secret
	}
	if l := s.links.Get(e); l != nil {
		p.HasLinks, p.Target = true, remote(l.Target)
		for _, item := range l.List {
			p.List = p.List*31 + maphash.Comparable(hashSeed, remote(item))
		}
	}
	if b := s.bags.Get(e); b != nil {
		p.Bag = 1
		for _, item := range b.Items {
			p.Bag = p.Bag*1000003 + uint64(item)
		}
		for key, n := range b.Counts {
			p.Bag += maphash.String(hashSeed, key) * uint64(2*n+1)
		}
	}
	if b := s.blobs.Get(e); b != nil {
		p.Blob = maphash.Bytes(hashSeed, b.Data) | 1
	}
	if d := s.diaries.Get(e); d != nil {
		p.Diary = d.Text
	}
	if o := s.orders.Get(e); o != nil {
		p.Orders = *o
	}
	if w := s.whispers.Get(e); w != nil {
		p.Whisper = w.Volume
	}
	return p
}

// rounded is a portrait of the server's with the rotation that clients are to have. That is rounded only here, since it may
// not survive a second rounding. It reports false if that is over a quarter of a degree out.
func (p portrait) rounded() (portrait, bool) {
	if p.Rot == (ecs.Quat{}) {
		return p, true
	}
	exact := p.Rot
	pose, _ := protocol.Quantise3(&ecs.Transform3{Rot: exact}, 1)
	p.Rot = pose.Transform3(1).Rot
	return p, exact.AngleTo(p.Rot) <= math.Pi/720
}

func takesOrders(id events.SessionID, o *testgame.Orders) bool { return int(id)%2 == o.Side }

// as is the portrait that one session is entitled to.
func (p portrait) as(id events.SessionID, owner bool) portrait {
	if !owner {
		p.Secret, p.Diary = "", ""
	}
	if !takesOrders(id, &p.Orders) {
		p.Orders = testgame.Orders{}
	}
	if p.Whisper != 0 {
		p.Whisper += int(id)
	}
	return p
}
