package inspect

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/simtest"
)

func TestTheRosterSaysWhoIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim, err := simtest.New(simtest.Config{Server: tickwire.ServerConfig{ResumeWindow: time.Minute}})
		require.NoError(t, err)
		r := &rig{t: t, sim: sim, world: sim.Server().World()}
		r.inspector, err = New(sim.Server(), Config{})
		require.NoError(t, err)
		r.join("ada")
		r.join("bob").Freeze(time.Minute)
		r.step(90)

		clients := r.frame("roster=1").Roster.Clients
		require.Len(t, clients, 2)
		assert.False(t, clients[0].Away)
		assert.True(t, clients[1].Away)
	})
}
