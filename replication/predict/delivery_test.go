package predict_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestInputsGetThroughAtARateThatIsTooLowForThem(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	thin := r.join(tickwire.ClientConfig{Net: netchan.ClientConfig{Rate: 1500}})
	require.NoError(t, predict.SetInput(thin.World(), duel.Control{Shield: true}))
	r.steps(300)
	for range 100 {
		r.steps(1)
		require.True(t, ecs.StoreOf[duel.Shielded](r.server).Has(thin.Session().Entity()))
	}
}

func TestAnEventThatWaitsBehindAnotherFindsWhatItsTickDeleted(t *testing.T) {
	t.Run("for a round trip", func(t *testing.T) { delayLastEvent(t, func(*rig) {}) })
	t.Run("for a hitch of the client", func(t *testing.T) { delayLastEvent(t, func(r *rig) { r.client.Freeze(2 * time.Second) }) })
	t.Run("for a hitch of the server", func(t *testing.T) { delayLastEvent(t, func(r *rig) { r.Servers()[0].Freeze(2 * time.Second) }) })
}

// longText returns enough for an event to take several ticks at the default rate.
func longText() string { return strings.Repeat("x", 15_000) }

// delayLastEvent sends two events, of which the second names an entity that its tick deletes, and then causes a hitch.
func delayLastEvent(t *testing.T, hitch func(*rig)) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	barrel, bystander := r.place(ecs.Entity{}, at(1, 0)), r.place(ecs.Entity{}, at(2, 0))
	r.steps(30)
	local, other := r.local(barrel), r.local(bystander)
	heard := false
	events.Receive(r.client.Bus(), func(_ events.SessionID, n *duel.Notice) {
		if n.About == local {
			heard = true
			assert.True(t, r.world.Alive(local))
			assert.False(t, r.world.Alive(other), "what no event names is not kept")
		}
	})

	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{Text: longText()}))
	r.steps(1)
	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{About: barrel}))
	r.server.Delete(barrel)
	r.server.Delete(bystander)
	r.steps(1)
	hitch(r)
	require.NoError(t, r.Await(func() bool { return heard }))
	assert.False(t, r.world.Alive(local), "it goes once the handler has run")
}

func TestAnEntityThatIsKeptForAnEventOutlivesItsIndex(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	barrel := r.place(ecs.Entity{}, at(1, 0))
	r.steps(30)
	var local ecs.Entity
	for e := range r.world.Entities() { // Replica.Local would pin the handle
		if r.client.Replica().Remote(e) == barrel {
			local = e
		}
	}
	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{Text: longText()}))
	r.steps(1)
	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{About: barrel}))
	r.server.Delete(barrel)
	r.steps(1)
	heir := r.place(ecs.Entity{}, at(2, 0))
	require.Equal(t, barrel.Index(), heir.Index())
	require.NoError(t, r.Await(func() bool { return r.world.Alive(r.local(heir)) }))
	require.True(t, r.world.Alive(local))
	assert.Equal(t, local, r.local(barrel))
}
