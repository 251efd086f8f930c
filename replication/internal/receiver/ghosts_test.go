package receiver

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

type noEvents struct{}

func (noEvents) Entered(ecs.Entity, bool) {}
func (noEvents) Left(ecs.Entity, bool)    {}
func (noEvents) HearsLeft() bool          { return false }
func (noEvents) ViewComplete()            {}

// newReceiverOfOne returns a receiver that holds the entity with index 1, which has no transform and no fields.
func newReceiverOfOne(t *testing.T) *Receiver {
	types, err := schema.New(schema.Types{PositionStep: schema.DefaultPositionStep})
	require.NoError(t, err)
	columns, err := types.Bind(ecs.NewWorld())
	require.NoError(t, err)
	r := New(columns, noEvents{})
	stamp, full := protocol.Stamp{Tick: 1, Width: 1}, protocol.Full{Index: 1, Generation: 1}
	require.NoError(t, r.Apply(full.Append(protocol.Header{Stamp: stamp}.Append(nil), stamp, protocol.NoPlacement)))
	return r
}

func TestGhostFitsACacheLine(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(ghost{})), prefetch.CacheLine)
}

func TestServerCannotKnowHowIndicesAreHashed(t *testing.T) {
	salts := map[uint32]bool{}
	for range 3 {
		salts[newReceiverOfOne(t).ghosts.byIndex.Salt] = true
	}
	assert.Greater(t, len(salts), 1)
}

func TestGhostThatShrinksGivesUpItsMemory(t *testing.T) {
	r := newReceiverOfOne(t)
	g := r.ghosts.at(1)
	for _, size := range []int{protocol.MaxEntityBytes, 1} {
		r.next.Set(schema.Entry{}, make([]byte, size))
		r.ghosts.setValues(g, &r.next)
	}
	assert.Equal(t, 1, r.ghosts.bytes)
	assert.LessOrEqual(t, r.ghosts.valuesOf(g).Cap(), schema.MaxKeptBytes, "MaxBytes doesn't count it")
}

func TestChildThatIsRefusedDoesNotKeepItsParentPastAResync(t *testing.T) {
	r := newReceiverOfOne(t)
	r.maxEntities = 1
	child := fullState{remote: ecs.EntityAt(2, 1), parent: r.ghosts.at(1), prototype: r.prototypes[0], version: 2}
	require.ErrorIs(t, r.takeFull(&child), protocol.ErrMalformed)

	r.startEpoch(1)
	assert.Zero(t, r.ghosts.pool.Len())
}

func TestReparentAloneCopiesNoField(t *testing.T) {
	r := newReceiverOfOne(t)
	g, fields := r.ghosts.at(1), make([]byte, 100_000)
	var large schema.Values
	large.Set(schema.Entry{}, fields)
	r.ghosts.setValues(g, &large)
	reparent := func(tick ecs.Tick, placement protocol.Placement) {
		stamp, record := protocol.Stamp{Tick: tick, Width: 1}, protocol.Reparent{Index: 1, Age: 1, Placement: placement, Pose: protocol.Pose{X: 64}}
		require.NoError(t, r.Apply(record.Append(protocol.Header{Stamp: stamp, Sequence: uint16(tick)}.Append(nil), stamp)))
	}

	reparent(2, protocol.RootPlacement(protocol.Flat))
	assert.Equal(t, ecs.Vec2{X: 1}, r.world.WorldTransform(g.local).Pos)
	assert.Equal(t, fields, r.ghosts.valuesOf(g).At(0))
	assert.Zero(t, r.next.Cap(), "they passed through the scratch space")

	reparent(3, protocol.OrphanPlacement)
	assert.Equal(t, fields, r.orphans[1].values.At(0), "an orphan needs a copy of its own")
}
