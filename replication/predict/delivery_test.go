package predict_test

import (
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

	r.client.Freeze(2 * time.Second) // so it acknowledges the first event late
	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{Text: "first"}))
	r.steps(1)
	require.NoError(t, events.Send(r.Server().Bus(), events.Everyone(), duel.Notice{About: barrel}))
	r.server.Delete(barrel)
	r.server.Delete(bystander)
	require.NoError(t, r.Await(func() bool { return heard }))
	assert.False(t, r.world.Alive(local), "it goes once the handler has run")
}
