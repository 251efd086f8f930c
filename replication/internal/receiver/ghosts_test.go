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
