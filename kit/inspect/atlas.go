package inspect

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

const (
	// maxLocated bounds the entities that one request finds the places of, and
	// maxMarks those that it is sent. A larger world arrives over several requests.
	maxLocated = 1 << 14
	maxMarks   = 1 << 15
	// maxKinds bounds the legend. The prototypes after that share one entry.
	maxKinds = 1 << 13
)

// An atlas is a copy of where every entity is. Hooks say what to look at again,
// so that once it is made, its cost follows what changes.
type atlas struct {
	world       *ecs.World
	index       *pvs.Index
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	maps        *ecs.Store[ecs.Map]
	grids       *ecs.Store[ecs.Grid]
	look        func(*ecs.Prototype) Look
	// is3D is set once the world has had a Transform3, or if its chunks are not cubes.
	is3D bool

	marks   []mark // by entity index
	queue   []uint32
	version uint64 // counts the changes to marks
	// log lists the changes in order. An entry is stale if its mark has changed again.
	log []change

	kinds  []kind
	byName map[string]uint16
}

// A mark is an entity on the map.
type mark struct {
	spot
	version uint64
	next    ecs.Entity // the newest to have this index
	due     reach
}

// A spot is what the page is told of an entity. It is zero for an index that is not in use.
type spot struct {
	entity  ecs.Entity
	space   uint32 // the index of its map
	parent  uint32
	x, y, z float64
	// A grid has an angle or, with a Transform3, a quaternion. Its chunks turn with it.
	angle float64
	turn  [4]float32
	kind  uint16
	role  role
}

// A role says how the page treats an entity.
type role uint8

const (
	roleGone role = iota
	rolePlaceless
	roleStanding // directly in a space or on a grid
	roleCarried  // the child of some other entity
	roleMap
	roleGrid
)

// A reach is how much of an entity's family must be looked at again.
type reach uint8

const (
	nothing reach = iota
	itself
	subtree
)

type change struct {
	version uint64
	index   uint32
}

// A kind is an entry of the legend: a prototype, or the first component of an entity that has none.
type kind struct {
	Name string `json:"name"`
	Look
}

func newAtlas(w *ecs.World, look func(*ecs.Prototype) Look) *atlas {
	a := &atlas{
		world: w, index: pvs.IndexOf(w), look: look,
		transforms: ecs.StoreOf[ecs.Transform](w), transforms3: ecs.StoreOf[ecs.Transform3](w),
		maps: ecs.StoreOf[ecs.Map](w), grids: ecs.StoreOf[ecs.Grid](w),
		marks: make([]mark, 0, w.Len()+1), queue: make([]uint32, 0, w.Len()), log: make([]change, 0, w.Len()),
		kinds: []kind{{Name: "(other)"}}, byName: map[string]uint16{},
	}
	cfg := a.index.Config()
	a.is3D = cfg.ChunkSize3 != ecs.Vec3{X: cfg.ChunkSize, Y: cfg.ChunkSize, Z: cfg.ChunkSize}
	for e := range w.Entities() {
		a.touch(e, itself)
	}
	return a
}

func (a *atlas) touch(e ecs.Entity, r reach) {
	if missing := int(e.Index()) + 1 - len(a.marks); missing > 0 {
		a.marks = append(a.marks, make([]mark, missing)...)
	}
	m := &a.marks[e.Index()]
	if m.due == nothing {
		a.queue = append(a.queue, e.Index())
	}
	m.next, m.due = e, max(m.due, r)
}

func (a *atlas) recomposed(e ecs.Entity, c ecs.ComponentID) {
	switch c {
	case a.transforms.ID(), a.transforms3.ID(), a.maps.ID(), a.grids.ID():
		a.touch(e, subtree)
	default:
		a.touch(e, itself)
	}
}

func (a *atlas) touchMoved() {
	for e := range a.transforms.Changed() {
		a.touch(e, subtree)
	}
	for e := range a.transforms3.Changed() {
		a.touch(e, subtree)
	}
}

// refresh works through the queue, and reports whether it reached the end.
func (a *atlas) refresh() bool {
	a.is3D = a.is3D || a.transforms3.Len() > 0
	done := 0
	for ; done < min(len(a.queue), maxLocated); done++ {
		i := a.queue[done]
		m := &a.marks[i]
		e, due := m.next, m.due
		m.due = nothing
		if now := a.spotOf(e); now != m.spot {
			a.version++
			m.spot, m.version = now, a.version
			a.log = append(a.log, change{a.version, i})
		}
		if due == subtree {
			for child := range a.world.Children(e) {
				a.touch(child, subtree)
			}
		}
	}
	a.queue = append(a.queue[:0], a.queue[done:]...)
	if len(a.log) > 2*len(a.marks) {
		a.compactLog()
	}
	return len(a.queue) == 0
}

func (a *atlas) compactLog() {
	kept := a.log[:0]
	for _, c := range a.log {
		if a.marks[c.index].version == c.version {
			kept = append(kept, c)
		}
	}
	a.log = kept
}

func (a *atlas) spotOf(e ecs.Entity) spot {
	if !a.world.Alive(e) {
		return spot{}
	}
	s := spot{entity: e, kind: a.kindOf(e), role: rolePlaceless}
	space, pos, ok := a.index.Locate3(e)
	if !ok || !(max(math.Abs(pos.X), math.Abs(pos.Y), math.Abs(pos.Z)) <= pvs.MaxCoordinate) {
		return s
	}
	parent := a.world.Parent(e)
	s.space, s.parent = space.Index(), parent.Index()
	s.x, s.y, s.z = rounded(pos.X), rounded(pos.Y), rounded(pos.Z)
	switch {
	case e == space:
		s.role = roleMap
	case a.grids.Has(e):
		s.role = roleGrid
		if t := a.transforms.Get(e); t != nil {
			s.angle = rounded(1000*t.Angle) / 1000
		} else if t := a.transforms3.Get(e); t != nil {
			s.turn = turnOf(t.Rot)
		}
	case parent == space || a.grids.Has(parent):
		s.role = roleStanding
	default:
		s.role = roleCarried
	}
	return s
}

// turnOf returns a rotation's X, Y, Z and W at a length of 1, or zeros if they are not numbers.
func turnOf(q ecs.Quat) [4]float32 {
	q = q.Unit()
	if math.IsNaN(q.X + q.Y + q.Z + q.W) {
		return [4]float32{}
	}
	return [4]float32{float32(q.X), float32(q.Y), float32(q.Z), float32(q.W)}
}

// rounded keeps a number short in JSON.
func rounded(v float64) float64 { return finite(math.Round(v*1000) / 1000) }

// finite returns zero for a number that JSON has no way to write.
func finite(v float64) float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return 0
	}
	return v
}

func (a *atlas) kindOf(e ecs.Entity) uint16 {
	var name string
	proto := a.world.PrototypeOf(e)
	if proto != nil {
		name = proto.Name()
	} else {
		name = a.firstComponent(e)
	}
	number, known := a.byName[name]
	if known || name == "" || len(a.kinds) == maxKinds {
		return number
	}
	k := kind{Name: name}
	if proto != nil && a.look != nil {
		k.Look = a.look(proto)
		k.Size = rounded(k.Size)
	}
	a.byName[name], a.kinds = uint16(len(a.kinds)), append(a.kinds, k)
	return a.byName[name]
}

func (a *atlas) firstComponent(e ecs.Entity) string {
	for t := range a.world.ComponentsOf(e) {
		if t.ID() != a.transforms.ID() && t.ID() != a.transforms3.ID() {
			return t.Name()
		}
	}
	return ""
}
