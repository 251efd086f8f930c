package pvs

import (
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/seam"
)

type indexSeam = seam.Seam[interest.Index[*View]]

// An Index tracks a world's transforms and hierarchy, and sorts its entities into chunks.
type Index struct {
	indexSeam

	cfg         Config
	world       *ecs.World
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	maps        *ecs.Store[ecs.Map]
	grids       *ecs.Store[ecs.Grid]
	rules       *ecs.Store[Visibility]

	// side is the size of a chunk, except that a space's chunks are endless along the axes on which unbounded is infinite, and not zero.
	side, unbounded ecs.Vec3
	hasUnbounded    bool
	is3D            bool // see volume.go

	movedCursor, moved3Cursor, rulesCursor ecs.Cursor

	nodes []node // by entity index
	// These are by entity index too.
	memberChains, leaderChains chains

	pending []uint32
	reowned []ecs.Entity // their owners have changed since the last refresh
	moves   []interest.Move
	moves3  []interest.Move3
	touches []interest.Touch

	space      *frame // the default one
	frames     map[uint32]*frame
	strips     []*strip // strip 0 has no frame, and holds Everywhere
	idleStrips []stripID
	freeStrips []stripID
	// In 3D, these count the times that a strip has gained its first member, and lost its last.
	filled, vacated uint64

	views    []*View // by slot; slot 0 is everyone
	everyone *View   // holds the overrides for all views, and is no view itself
	grants   map[uint32]*grants
	guards   guardIndex
	hiders   hiders
	// beforeSend are the game's functions that start each Update.
	beforeSend []func()
	// beforeSees are those that start each call of [View.Why].
	beforeSees []func(*View, ecs.Entity)
	// staleOverrides lists the overrides whose ancestors may have changed.
	staleOverrides []overrideKey
	// firstFreeSlot is no higher than the lowest free slot of a view.
	firstFreeSlot int
	// ownerCandidates holds, by a view's slot, a link to the first of its own entities that changed
	// in this tick. Most views have only one, and noting it here avoids a cache miss on the view.
	ownerCandidates []uint32

	updatedAt ecs.Tick // when replication last called Update; zero if the index only serves queries
	made      uint64   // counts the frames and views

	// Scratch space.
	spans       []span
	lineage     []ecs.Entity
	hits        []hit
	foundStrips []stripID
	foundGrids  []*frame
}

// node is what the index knows of one entity. It is read for every move, so it is kept to half a cache line.
type node struct {
	entity ecs.Entity      // zero while the slot is free
	cell   cell            // of home
	home   interest.Bucket // a descendant's is its filed ancestor's
	layers Layers          // its own and its ancestors'
	flags  nodeFlags
	owner  uint16 // a view's slot, or 0
}

type nodeFlags uint16

const (
	filed      nodeFlags = 1 << iota // a direct member of home
	anchor                           // filed in a chunk, by its position
	isFrame                          // a map or a grid
	serverOnly                       // itself or by an ancestor
	guarded                          // private, or below something private or a container
	container
	private
	weighted
	hasHadChild // has had children, so that a leaf need not be looked up in the world
	granted     // has an entry in Index.grants
	global      // overridden for everyone
	dying       // it is being deleted, and the loss of its components means nothing
	pending     // must be refreshed, with its subtree
	touched     // listed in this tick's touches
	carried     // touched only because an ancestor has crossed a border
	listedGuard // has an entry in Index.guards
)

func (n *node) is(f nodeFlags) bool { return n.flags&f != 0 }

// bucket returns the bucket in which n's changes are announced.
func (n *node) bucket() interest.Bucket {
	if n.is(global) {
		return interest.Everywhere
	}
	return n.home
}

type indexSlot struct{ index *Index }

// NewIndex gives a world its index. A server does this for its own world. The error matches [ErrInvalid], for a bad
// setting or a world that already has an index.
func NewIndex(w *ecs.World, cfg Config) (*Index, error) {
	slot := ecs.Singleton[indexSlot](w)
	if slot.index != nil {
		return nil, fmt.Errorf("%w: the world already has an index", ErrInvalid)
	}
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	slot.index = newIndex(w, cfg)
	return slot.index, nil
}

// IndexOf returns a world's index, and makes one with the default [Config] if
// there is none. So a client pays for an index only if it asks for one.
func IndexOf(w *ecs.World) *Index {
	slot := ecs.Singleton[indexSlot](w)
	if slot.index == nil {
		cfg, _ := Config{}.resolved() // the defaults are valid
		slot.index = newIndex(w, cfg)
	}
	return slot.index
}

func newIndex(w *ecs.World, cfg Config) *Index {
	ix := &Index{
		cfg:         cfg,
		world:       w,
		transforms:  ecs.StoreOf[ecs.Transform](w),
		transforms3: ecs.StoreOf[ecs.Transform3](w),
		maps:        ecs.StoreOf[ecs.Map](w),
		grids:       ecs.StoreOf[ecs.Grid](w),
		rules:       ecs.StoreOf[Visibility](w),
		frames:      map[uint32]*frame{},
		grants:      map[uint32]*grants{},
		guards:      guardIndex{map[ecs.Entity][]ecs.Entity{}, map[ecs.Entity]*entityMap[struct{}]{}},
		strips:      []*strip{{refs: 1}},
	}
	ix.side, ix.unbounded = cfg.sides()
	ix.hasUnbounded = ix.unbounded != ecs.Vec3{}
	ix.is3D = ix.hasUnbounded || ix.side != cube(ix.side.X)
	ix.space = ix.newFrame(ecs.Entity{})
	ix.everyone = &View{index: ix}
	ix.indexSeam = seam.New[interest.Index[*View]](interestIndex{ix})
	ix.views, ix.ownerCandidates = []*View{ix.everyone}, []uint32{0}
	for e := range w.Entities() {
		ix.spawned(e)
	}
	w.Observe(ecs.Hooks{
		Spawned:    ix.spawned,
		Deleting:   ix.deleting,
		Deleted:    ix.deleted,
		Added:      ix.componentAddedOrRemoved,
		Removing:   ix.componentAddedOrRemoved,
		Reparented: func(e, _, _ ecs.Entity) { ix.markPending(e) },
		TickEnding: ix.tickEnding,
	})
	return ix
}

// Config returns the index's settings, with the defaults filled in.
func (ix *Index) Config() Config { return ix.cfg }

// nodeOf returns an entity's node, or nil if the handle is not alive.
func (ix *Index) nodeOf(e ecs.Entity) *node {
	if i := e.Index(); !e.IsZero() && int64(i) < int64(len(ix.nodes)) && ix.nodes[i].entity == e {
		return &ix.nodes[i]
	}
	return nil
}

func (ix *Index) spawned(e ecs.Entity) {
	for int(e.Index()) >= len(ix.nodes) {
		ix.nodes = append(ix.nodes, node{home: interest.Nowhere})
		ix.memberChains, ix.leaderChains = append(ix.memberChains, unchained), append(ix.leaderChains, unchained)
	}
	ix.nodes[e.Index()].entity = e
	ix.markPending(e)
}

// deleting freezes e's visibility, so that handlers of its deletion can still send events to those who see it.
func (ix *Index) deleting(e ecs.Entity) {
	if n := ix.nodeOf(e); n != nil {
		n.flags |= dying
	}
}

func (ix *Index) deleted(e ecs.Entity) {
	n := ix.nodeOf(e)
	if n == nil {
		return
	}
	i := e.Index()
	ix.touch(i)
	ix.unfile(i)
	ix.dropHiders(n)
	ix.dropFrame(i)
	ix.dropGrants(i)
	if n.is(listedGuard) {
		ix.guards.set(e, nil)
	}
	if n.owner != 0 {
		delete(ix.views[n.owner].owned, e)
	}
	*n = node{home: interest.Nowhere, flags: touched}
}

func (ix *Index) componentAddedOrRemoved(e ecs.Entity, c ecs.ComponentID) {
	if c == ix.transforms.ID() || c == ix.transforms3.ID() || c == ix.maps.ID() || c == ix.grids.ID() || c == ix.rules.ID() && !ix.onlySlows(e) {
		ix.markPending(e)
	}
}

// onlySlows reports whether e's rules, and those that it has in force, hold nothing but an interval, which is no concern of the index.
func (ix *Index) onlySlows(e ecs.Entity) bool {
	n, rule := ix.nodeOf(e), ix.rules.Get(e)
	return n != nil && rule != nil && *rule == Visibility{Interval: rule.Interval} && !ix.rulesDiffer(n)
}

func (ix *Index) markPending(e ecs.Entity) {
	if n := ix.nodeOf(e); n != nil && !n.is(pending|dying) {
		n.flags |= pending
		ix.pending = append(ix.pending, e.Index())
	}
}

// touch lists entity i for replication, as one whose viewers may be about to change.
func (ix *Index) touch(i uint32) {
	ix.listTouch(i)
	ix.notifyOverriders(i)
}

// listTouch is touch without a word to the views that override the entity.
func (ix *Index) listTouch(i uint32) {
	n := &ix.nodes[i]
	n.flags &^= carried
	if !n.is(touched) {
		n.flags |= touched
		ix.touches = append(ix.touches, interest.Touch{Index: i, From: n.bucket()})
	}
}

// touchCarried is touch for an entity that any view sees after this tick as it did before, unless that changes for its carrier.
func (ix *Index) touchCarried(i uint32) {
	if n := &ix.nodes[i]; !n.is(touched) {
		ix.touch(i)
		n.flags |= carried
	}
}

// touchDescendants touches all that an entity carries.
func (ix *Index) touchDescendants(e ecs.Entity) {
	for child := range ix.world.Children(e) {
		if ix.nodeOf(child) != nil {
			ix.touch(child.Index())
			ix.touchDescendants(child)
		}
	}
}

// tickEnding reads the tick's changes before the world forgets them.
func (ix *Index) tickEnding() {
	if ix.updatedAt == ix.world.Tick() {
		return // replication has read them, and nothing has changed since
	}
	ix.syncTick()
	if ix.updatedAt == 0 {
		ix.forgetTouches()
	}
}

func (ix *Index) forgetTouches() {
	for _, t := range ix.touches {
		ix.nodes[t.Index].flags &^= touched | carried
	}
	ix.touches = ix.touches[:0]
	ix.freeIdleStrips()
}
