package replication_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

func TestAHiddenMoverCostsOneClientNothingAndTheOthersNoMore(t *testing.T) {
	r := audited(t)
	blind, _ := r.player(0, 0)
	other, _ := r.player(0, 0)
	before, mover, after := r.spawn(1, 1), r.spawn(2, 2), r.spawn(3, 3)
	held := r.spawnUnder(mover, 0, 0)
	walk := func(entities ...ecs.Entity) {
		for range 20 {
			for _, e := range entities {
				mut[ecs.Transform](r.world, e).Pos.X += 0.05
			}
			r.step(1)
		}
	}
	walk(before, mover, after)
	usual := other.payload()
	r.quiesce()

	blind.peer.View().Hide(mover, true)
	assert.Equal(t, pvs.Hidden, blind.peer.View().Why(held))
	walk(before, mover, after)
	assert.ElementsMatch(t, []passage{{"leave", mover}, {"leave", held}}, blind.log)
	assert.Equal(t, usual, other.payload())
	assert.Equal(t, usual*2/3, blind.payload())

	walk(mover)
	assert.Zero(t, blind.payload())

	blind.peer.View().Hide(mover, false)
	r.step(1)
	assert.NoError(t, r.compare())
	assert.True(t, blind.holds(held))
}

func TestWhatWasWrittenAndErasedWhileHiddenIsNeverSent(t *testing.T) {
	for _, interval := range []float64{1, 3} {
		for phase := range 3 {
			t.Run(fmt.Sprint("interval=", interval, ",phase=", phase), func(t *testing.T) {
				r := audited(t)
				c, _ := r.player(0, 0)
				c.peer.SetRate(0, interval)
				e, secret := r.spawn(1, 1), []byte("the secret")
				set(r.world, e, testgame.Blob{Data: make([]byte, 300)})
				r.quiesce()
				r.step(phase)
				c.onSend = func(packet []byte) { require.NotContains(t, string(packet), string(secret)) }

				c.peer.View().Hide(e, true)
				r.step(1)
				copy(mut[testgame.Blob](r.world, e).Data[100:], secret)
				r.step(1)
				c.peer.View().Hide(e, false)
				for n := range byte(10) {
					copy(mut[testgame.Blob](r.world, e).Data[100:], bytes.Repeat([]byte{n}, len(secret)))
					r.step(1)
				}
				r.converge()
			})
		}
	}
}

func TestAGridTakesWhatIsOnItToAndFromAHiddenMap(t *testing.T) {
	r := audited(t)
	c := r.join()
	c.peer.View().SeeAll(true)
	open, hidden := r.world.Spawn(), r.world.Spawn()
	set(r.world, open, ecs.Map{})
	set(r.world, hidden, ecs.Map{})
	ship := r.spawnUnder(open, 0, 0)
	set(r.world, ship, ecs.Grid{})
	crate := r.spawnUnder(ship, 1, 1)
	c.peer.View().Hide(hidden, true)
	r.quiesce()

	for _, to := range []ecs.Entity{hidden, open, hidden} {
		require.NoError(t, r.world.SetParent(ship, to))
		r.converge()
		assert.Equal(t, to == open, c.holds(crate))
	}
	require.NoError(t, r.world.SetParent(ship, open))
	r.world.Delete(hidden)
	r.converge()
	assert.True(t, c.holds(crate))
}

func TestHidingEndsWithTheEntityAndWithTheView(t *testing.T) {
	r := audited(t)
	first, _ := r.player(0, 0)
	deleted, kept := r.spawn(1, 1), r.spawn(1, 1)
	first.peer.View().Hide(deleted, true)
	first.peer.View().Hide(kept, true)
	r.world.Delete(deleted)
	r.step(3)
	heir := r.spawn(1, 1)
	require.Equal(t, deleted.Index(), heir.Index())
	first.peer.View().Hide(deleted, true)
	r.converge()
	assert.True(t, first.holds(heir))

	first.peer.Close()
	r.clients = nil
	second, _ := r.player(0, 0)
	second.peer.View().Hide(heir, true)
	r.converge()
	assert.True(t, second.holds(kept))
}

func TestBeforeSendHidesInTheTickOfASpawn(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	r.quiesce()
	pvs.IndexOf(r.world).BeforeSend(func() {
		for e := range ecs.StoreOf[testgame.Glowing](r.world).Changed() {
			c.peer.View().Hide(e, true)
		}
	})
	plain, glowing := r.spawn(1, 1), r.spawn(1, 1)
	set(r.world, glowing, testgame.Glowing{})
	r.step(3)
	assert.Equal(t, []passage{{"spawn", plain}}, c.log)
}
