package replication_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

// furnishRoom puts one of four kinds of thing on each tile of the chunk that starts at x.
func (r *rig) furnishRoom(x float64) (things []ecs.Entity) {
	for n := range 4 {
		kind := ecs.NewPrototype(fmt.Sprint("kind ", n))
		for tile := n * 16; tile < (n+1)*16; tile++ {
			e := r.world.SpawnFrom(kind)
			r.place(e, x+float64(tile%8)+0.5, float64(tile/8)+0.5)
			things = append(things, e)
		}
	}
	return things
}

// goTo walks an entity there in steps of a chunk, and returns the bytes that the client was sent on the way, but for its moves.
func (r *rig) goTo(c *client, e ecs.Entity, x float64) (bytes int) {
	moveBytes := 10
	if c.replica.Owns(c.replica.Local(e)) {
		moveBytes *= 2 // it is sent the shared record too
	}
	for at := mut[ecs.Transform](r.world, e); at.Pos.X != x; at = mut[ecs.Transform](r.world, e) {
		at.Pos.X += min(max(x-at.Pos.X, -8), 8)
		r.step(1)
		bytes += max(c.payload()-moveBytes, 0)
	}
	require.Equal(r.t, 1, r.converge())
	return bytes
}

func TestAChunkEntersAndLeavesAsAUnit(t *testing.T) {
	r := audited(t)
	things := r.furnishRoom(32)
	c, me := r.player(4, 4)
	r.quiesce()

	assert.Less(t, r.goTo(c, me, 28), 4*len(things), "on the first visit, with the prototypes")
	assert.Len(t, c.log, len(things))
	assert.Less(t, r.goTo(c, me, 4), 5, "on leaving")
	assert.Equal(t, 1, c.world.Len(), "what is cached is in no query")
	assert.Less(t, r.goTo(c, me, 28), 5, "on the second visit")
	assert.Len(t, c.log, 3*len(things))
}

func TestAClientThatReturnsIsSentOnlyWhatChanged(t *testing.T) {
	r := audited(t)
	things := r.furnishRoom(32)
	c, me := r.player(4, 4)
	r.quiesce()
	r.goTo(c, me, 28)
	r.goTo(c, me, 4)

	r.world.Delete(things[0])
	r.place(things[1], 100, 100)
	set(r.world, things[2], pvs.Visibility{Private: true})
	set(r.world, things[3], testgame.Body{Name: "new"})
	assert.Less(t, r.goTo(c, me, 28), 25)
	assert.Equal(t, 1+len(things)-3, c.world.Len())
	assert.Equal(t, "new", seen[testgame.Body](c, things[3]).Name)
}

func TestWhatHasRestedAgainIsBundledAgain(t *testing.T) {
	r := audited(t)
	things := r.furnishRoom(32)
	c, me := r.player(4, 4)
	r.quiesce()
	for _, e := range things {
		mut[ecs.Transform](r.world, e).Angle = 1
	}
	r.goTo(c, me, 28)
	assert.Greater(t, r.goTo(c, me, 4), len(things))
	r.step(300)
	r.goTo(c, me, 28)
	assert.Less(t, r.goTo(c, me, 4), 12)
}

func TestACarrierAndItsItemsCrossTheBorderAsOne(t *testing.T) {
	r := audited(t)
	c, _ := r.player(4, 4)
	porter := r.spawn(36, 4)
	for range 50 {
		r.spawnUnder(porter, 0, 0)
	}
	r.quiesce()

	assert.Less(t, r.goTo(c, porter, 12), 2*50)
	assert.Equal(t, 52, c.world.Len())
	assert.Zero(t, r.goTo(c, porter, 4), "a border within the view")
	assert.Zero(t, r.goTo(c, porter, 36), "leaving costs no more than a move")
	assert.Less(t, r.goTo(c, porter, 12), 15, "coming back")
}

func TestAClientsCacheOfBundlesIsBounded(t *testing.T) {
	const rooms = 700
	r := audited(t)
	for n := range 3 * rooms {
		r.spawn(float64(n/3*8+n%3), 0)
	}
	c, me := r.player(4, 4)
	c.down.loss, c.down.delay, c.up.delay = 0.1, 1, 1
	kinds := map[byte]int{}
	c.onSend = func(packet []byte) {
		for _, m := range c.spied.mentions(packet) {
			require.True(t, !m.full || c.peer.View().Sees(ecs.EntityAt(m.index, m.generation)))
			kinds[m.bundled]++
		}
	}
	r.quiesce()
	for _, way := range []float64{2, -2} {
		clear(kinds)
		for n := range 4 * rooms {
			mut[ecs.Transform](r.world, me).Pos.X += way
			r.step(1)
			if n%100 == 0 {
				r.converge()
			}
		}
	}
	assert.Len(t, c.spied, 512)
	assert.Greater(t, kinds[237], 3*300, "the rooms that it left last were still there")
	assert.Greater(t, kinds[236], 3*(rooms-512), "the first were sent again")
}

func TestALostBundleIsSentAgainAsAUnit(t *testing.T) {
	r := audited(t)
	things := r.furnishRoom(32)
	c, me := r.player(4, 4)
	r.quiesce()
	r.goTo(c, me, 28)
	r.goTo(c, me, 4)

	// It walks there while nothing arrives, and returns the bytes that then bring it up to date.
	afterOutage := func(x float64) (bytes int) {
		c.down.loss = 1
		for at := mut[ecs.Transform](r.world, me); at.Pos.X != x; at = mut[ecs.Transform](r.world, me) {
			at.Pos.X += min(max(x-at.Pos.X, -8), 8)
			r.step(1)
		}
		c.down.loss = 0
		for range 3 {
			r.step(1)
			bytes += c.payload()
		}
		require.NoError(t, r.compare())
		return bytes
	}
	assert.Less(t, afterOutage(28), len(things)/2, "entering")
	assert.Less(t, afterOutage(4), len(things)/2, "leaving")
}
