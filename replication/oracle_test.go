package replication_test

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

// The oracle works out by brute force what each client may see and must see.
// It reads the world and the test's own record of each session, and calls nothing of pvs.

// wishes is what the test has asked of one session's view.
type wishes struct {
	viewers   map[ecs.Entity]float64
	layers    pvs.Layers
	overrides map[ecs.Entity]bool
	opened    map[ecs.Entity]bool
	all       bool
	suspended bool
}

type oracle struct {
	stores
	chunk, margin float64
	owners        map[ecs.Entity]events.SessionID
	overrides     map[ecs.Entity]bool // for everyone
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
	p.placeless = !o.transforms.Has(down[0]) && !o.maps.Has(down[0]) && !o.grids.Has(down[0])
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

// position is in the coordinates of e's map.
func (o *oracle) position(e, space ecs.Entity) (x, y float64) {
	for ; e != space; e = o.world.Parent(e) {
		if t := o.transforms.Get(e); t != nil {
			sin, cos := math.Sincos(t.Angle)
			x, y = t.Pos.X+x*cos-y*sin, t.Pos.Y+x*sin+y*cos
		}
	}
	return x, y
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
		if rule.ServerOnly || rule.Layers&^layers != 0 {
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
			x, y := o.position(p.anchor, p.space)
			vx, vy := o.position(viewer, p.space)
			distance := max(math.Abs(x-vx), math.Abs(y-vy))
			if distance < reach {
				return mustSee
			}
			turn := 1.0
			if !p.grid.IsZero() {
				turn = math.Sqrt2
			}
			near := distance <= (reach*turn+o.chunk+3*o.margin)*turn
			if !near && !at.anchor.IsZero() && at.grid == p.grid {
				// A viewer far from its root also sees its root's chunk.
				ax, ay := o.position(at.anchor, p.space)
				near = max(math.Abs(x-ax), math.Abs(y-ay)) <= (o.chunk+2*o.margin)*turn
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
	world      *ecs.World
	transforms *ecs.Store[ecs.Transform]
	maps       *ecs.Store[ecs.Map]
	grids      *ecs.Store[ecs.Grid]
	rules      *ecs.Store[pvs.Visibility]
	bodies     *ecs.Store[testgame.Body]
	links      *ecs.Store[testgame.Links]
	bags       *ecs.Store[testgame.Bag]
	blobs      *ecs.Store[testgame.Blob]
	diaries    *ecs.Store[testgame.Diary]
	orders     *ecs.Store[testgame.Orders]
	glows      *ecs.Store[testgame.Glowing]
	whispers   *ecs.Store[testgame.Whisper]
}

func storesOf(w *ecs.World) stores {
	return stores{
		w, ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[ecs.Map](w), ecs.StoreOf[ecs.Grid](w), ecs.StoreOf[pvs.Visibility](w),
		ecs.StoreOf[testgame.Body](w), ecs.StoreOf[testgame.Links](w), ecs.StoreOf[testgame.Bag](w), ecs.StoreOf[testgame.Blob](w),
		ecs.StoreOf[testgame.Diary](w), ecs.StoreOf[testgame.Orders](w), ecs.StoreOf[testgame.Glowing](w), ecs.StoreOf[testgame.Whisper](w),
	}
}

// A portrait is all that is replicated of an entity, read straight from its components.
type portrait struct {
	Prototype               string
	Parent, Target          ecs.Entity
	X, Y, Angle             int64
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
