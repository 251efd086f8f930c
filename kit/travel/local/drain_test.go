package local_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
	"github.com/tickwire/tickwire/netchan"
)

func TestADrainAtEveryStepOfATripDisconnectsNobody(t *testing.T) {
	drainHost := func(g *rig) { g.host.StartDrain() }
	drainRooms := func(g *rig) {
		for _, r := range g.rooms {
			r.server.StartDrain()
		}
	}
	thenCloseSource := func(drain func(*rig)) func(*rig) {
		return func(g *rig) {
			drain(g)
			g.rooms["red"].Close("the match is over")
		}
	}
	for name, c := range map[string]struct {
		drain      func(*rig)
		turnedAway bool
	}{
		"the host":                           {drain: drainHost},
		"both rooms":                         {drain: drainRooms},
		"the host, and the source closes":    {drain: thenCloseSource(drainHost)},
		"both rooms, and the source closes":  {drain: thenCloseSource(drainRooms)},
		"the host, and the target refuses":   {drain: drainHost, turnedAway: true},
		"both rooms, and the target refuses": {drain: drainRooms, turnedAway: true},
	} {
		t.Run(name, func(t *testing.T) {
			for step := range 26 {
				g := newRig(t, 1, rooms.Config{Seats: 1})
				ada, end := g.enter("/red"), "blue"
				if c.turnedAway {
					g.setup, end = func(r *room, _ *local.Config) error { r.skip = true; return nil }, "red"
				}
				who, trip := ada.hero().Name, ada.travel(toBlue)
				g.pass(time.Duration(step) * interval)
				c.drain(g)
				g.pass(3 * time.Second)

				require.True(t, ada.playsIn(end)(), "step %d: %v", step, ada.ends)
				require.True(t, trip.isKnown(), "step %d", step)
				assert.Equal(t, g.ledger.Items(who), ada.items(), "step %d", step)
				assert.Empty(t, g.gone, "step %d", step)

				require.NoError(t, ada.Close())
				g.host.StartDrain()
				g.pass(time.Second)
				assert.Zero(t, g.host.Load().Rooms, "step %d: no room waits for a trip that is over", step)
			}
		})
	}
}

func TestADrainWaitsForATravellerUntilItsTicketsExpire(t *testing.T) {
	g := newRig(t, 1, rooms.Config{})
	ada := g.enter("/red")
	who, trip := ada.hero().Name, ada.travel(toBlue)
	ada.frozen = true
	g.host.StartDrain()
	strangers := []*player{g.dial("/red", nil), g.dial("/blue", nil), g.dial("/green", nil)}
	g.pass(lifetime - time.Second)
	for _, stranger := range strangers {
		require.ErrorIs(t, stranger.err, netchan.ErrDraining)
	}
	assert.False(t, trip.isKnown())
	g.pass(3 * time.Second)
	assert.Zero(t, g.host.Load().Rooms)
	require.ErrorIs(t, trip.err, travel.ErrAbandoned)
	assert.Equal(t, map[string][]int{who: {1}}, g.gone)
}
