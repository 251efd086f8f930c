package replication

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func newBareReplica(t *testing.T) *Replica {
	schema, err := NewSchema()
	require.NoError(t, err)
	r, err := NewReplica(ecs.NewWorld(), schema)
	require.NoError(t, err)
	return r
}

// applyBareWhole applies a packet with one entity that has no transform and no fields.
func applyBareWhole(r *Replica, index uint32) error {
	at := stamp{r.tick + 1, maxIndexWidth}
	packet := binary.LittleEndian.AppendUint32([]byte{maxIndexWidth - 1, 0, 0}, uint32(at.tick))
	const generation, proto, placement = 1, 0, 0
	return r.Apply(append(at.appendHead(packet, kindWhole, index), generation, proto, placement))
}

func TestServerCannotChooseIndicesThatCollide(t *testing.T) {
	const entities = 4000
	r := newBareReplica(t)
	unsalted := table[copyID]{shift: 32 - 8}
	for index := uint32(1); r.copies.records.len() < entities; index++ {
		if unsalted.home(index+1) == 0 {
			require.NoError(t, applyBareWhole(r, index))
		}
	}
	longest, run := 0, 0
	for _, s := range r.copies.byIndex.slots {
		if run++; s.tag == 0 {
			run = 0
		}
		longest = max(longest, run)
	}
	assert.Less(t, longest, entities/4)
}

func TestCopyThatShrinksGivesUpItsMemory(t *testing.T) {
	r := newBareReplica(t)
	require.NoError(t, applyBareWhole(r, 1))
	c := r.copies.at(1)
	for _, size := range []int{MaxEntityBytes, 1} {
		r.next.set(entry{}, make([]byte, size))
		r.copies.setFields(c, &r.next)
	}
	assert.Equal(t, 1, r.copies.bytes)
	assert.LessOrEqual(t, cap(r.copies.fieldsOf(c).data), maxKeptBytes, "MaxReplicaBytes doesn't count it")
}

func TestChildThatIsRefusedDoesNotKeepItsParentPastAResync(t *testing.T) {
	r := newBareReplica(t)
	require.NoError(t, applyBareWhole(r, 1))
	child := wholeRecord{remote: ecs.EntityAt(2, 1), parent: r.copies.at(1), proto: r.prototypes[0], version: 2}
	r.copies.records.last += MaxReplicaEntities // as if it held that many
	require.ErrorIs(t, r.takeWhole(&child), ErrMalformed)
	r.copies.records.last -= MaxReplicaEntities

	r.startEpoch(1)
	assert.Zero(t, r.copies.records.len())
}
