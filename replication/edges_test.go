package replication_test

import (
	"encoding/binary"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

var page = strings.Repeat("dear diary, ", 30)

func forbid(t *testing.T, c *client, text string) {
	c.onSend = func(packet []byte) { assert.NotContains(t, string(packet), text) }
}

func TestNewOwnerIsNotSentWhatTheLastOneErased(t *testing.T) {
	r := audited(t)
	_, e := r.player(0, 0)
	heir, _ := r.player(1, 1)
	forbid(t, heir, "PIN 4711")
	for _, text := range []string{page, page + "PIN 4711", page} {
		set(r.world, e, testgame.Diary{Text: text})
		r.step(2)
	}
	heir.peer.View().Own(e, true)
	r.converge()
	r.place(e, 1, 0)
	r.converge()
}

func TestWhatIsErasedAsAnEntityIsRevealedIsNotSent(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	forbid(t, c, "the traitor")
	e := r.spawn(1, 1)
	for _, state := range []struct {
		text   string
		hidden bool
	}{{page, true}, {page + ".", true}, {page + "the traitor", true}, {page, false}} {
		set(r.world, e, testgame.Orders{Text: state.text})
		set(r.world, e, pvs.Visibility{ServerOnly: state.hidden})
		r.step(1)
	}
	require.NoError(t, r.compare())
}

func TestViewerWithNoPositionLosesAGridThatLeavesItsMap(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	c, me := r.player(0, 0)
	grid, elsewhere := r.spawn(1, 1), r.world.Spawn()
	set(r.world, grid, ecs.Grid{})
	set(r.world, elsewhere, ecs.Map{})
	r.converge()
	r.place(me, math.NaN(), 0)
	require.ErrorIs(t, r.tryStep(), replication.ErrBadTransform)
	require.NoError(t, r.world.SetParent(grid, elsewhere))
	r.step(2)
	assert.False(t, c.holds(grid))
}

func TestEntityIsStillSeenWhileItIsBeingDeleted(t *testing.T) {
	r := audited(t)
	near, _ := r.player(0, 0)
	far, _ := r.player(100, 0)
	e := r.spawn(1, 1)
	set(r.world, e, testgame.Body{})
	r.converge()
	var sightings []bool
	look := func(e ecs.Entity) { sightings = append(sightings, near.peer.View().Sees(e), far.peer.View().Sees(e)) }
	r.world.Observe(ecs.Hooks{Deleting: look, Removing: func(e ecs.Entity, _ ecs.ComponentID) { look(e) }})
	r.world.Delete(e)
	assert.Equal(t, []bool{true, false, true, false, true, false}, sightings)
	assert.Equal(t, 1, r.converge())
}

func TestAuditFindsAnUndirtiedVisibility(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn(1, 1)
	set(r.world, e, pvs.Visibility{})
	r.converge()
	ecs.StoreOf[pvs.Visibility](r.world).Get(e).ServerOnly = true
	assert.ErrorContains(t, r.tryStep(), "Visibility: changed without Dirty")
	assert.False(t, c.holds(e))
}

func TestBulkMayMoveBetweenComponentsInOneTick(t *testing.T) {
	r := newRig(t, replication.SourceConfig{})
	_, e := r.player(0, 0)
	set(r.world, e, testgame.Orders{Text: strings.Repeat("x", 600_000)})
	r.converge()
	set(r.world, e, testgame.Orders{})
	set(r.world, e, testgame.Blob{Data: make([]byte, 600_000)})
	r.converge()
}

func TestNeitherTheViewerNorEventsStarveTheRest(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	r.converge()
	c.peer.SetRate(170, 1)
	neighbour := r.spawn(1, 1)
	for tick := 0; !c.holds(neighbour); tick++ {
		require.Less(t, tick, 30)
		data := make([]byte, 200)
		for i := range data {
			data[i] = byte(r.rand.Uint32())
		}
		set(r.world, me, testgame.Blob{Data: data})
		c.peer.Charge(1000)
		r.step(1)
	}
}

func TestEntityThatBecomesAViewerGoesToTheHeadOfTheQueue(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	c.peer.SetRate(200, 1)
	for range 1000 {
		r.spawn(1, 1)
	}
	next := r.spawn(9, 9)
	r.step(2)
	require.NoError(t, c.peer.View().AddViewer(next, 10))
	r.step(1)
	assert.True(t, c.holds(next))
}

func TestTeleportToNothingIsCompleteToo(t *testing.T) {
	r := audited(t)
	c, me := r.player(0, 0)
	r.quiesce()
	completions := 0
	events.Subscribe(events.BusOf(c.world), func(*replication.ViewComplete) { completions++ })
	r.place(me, 5000, 0)
	r.step(5)
	assert.Equal(t, 1, completions)
}

func TestPiecesCostWhatCameAndNotWhatTheyPromise(t *testing.T) {
	const size = 3000*1160 + 1
	packet := []byte{0, 0, 0, 1, 0, 0, 0}
	for serial := range uint64(100) {
		packet = binary.AppendUvarint(binary.AppendUvarint(append(packet, 232), 8+serial), size)
		packet = append(binary.AppendUvarint(packet, 3000), 0)
	}
	c := audited(t).join()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, c.replica.Apply(packet))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestMovesThatArriveOutOfOrderMayPassMaxDepthForAWhile(t *testing.T) {
	for _, loss := range []float64{0, 0.5} {
		r := audited(t)
		c, _ := r.player(0, 0)
		chain := func() []ecs.Entity {
			links := []ecs.Entity{r.spawn(0, 0)}
			for len(links) < ecs.MaxDepth-10 {
				links = append(links, r.spawnUnder(links[len(links)-1], 0, 0))
			}
			return links
		}
		a, b := chain(), chain()
		r.quiesce()
		c.down.loss = loss
		r.world.Delete(a[1])
		require.NoError(t, r.world.SetParent(a[0], b[len(b)-1]))
		r.converge()
		assert.Len(t, c.log, len(a)-1, "only the deleted ones have left")
	}
}
