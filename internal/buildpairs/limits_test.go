package buildpairs

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

type shout struct{ text string }

func shouting(maxBytes int, perSecond float64) func(*replication.Registry) {
	return func(r *replication.Registry) {
		replication.RegisterEvent(r, events.Codec[shout]{
			Name: "Shout", Shape: "string", ToServer: true, MaxBytes: maxBytes, PerSecond: perSecond,
			Write: func(s *shout, w *wire.Writer) { w.String(s.text) }, Read: func(s *shout, r *wire.Reader) { wire.ReadString(r, &s.text) },
		})
	}
}

func TestAReleaseThatOnlyLowersALimitKeepsItsOldClients(t *testing.T) {
	fullToken := tickwire.ClientConfig{Token: bytes.Repeat([]byte{1}, tickwire.MaxClassicToken), Schema: schemaOf(t, shouting(500, 100))}
	fullToken.Net.Classic = true
	for name, cfg := range map[string]tickwire.ClientConfig{
		"higher limits":       {Schema: schemaOf(t, shouting(500, 100)), BuildNumber: 3, Token: []byte("token")},
		"the default limits":  {Schema: schemaOf(t, shouting(0, 0))},
		"no room to say them": fullToken,
	} {
		t.Run(name, func(t *testing.T) {
			sim := newSim(t, allowing(), shouting(16, 1))
			require.Equal(t, sim.Server().Schema().Hash(), cfg.Schema.Hash())
			c, err := sim.Join(cfg)
			require.NoError(t, err)
			require.NoError(t, sim.Await(func() bool { return c.Session() != nil }))
			assert.Equal(t, string(cfg.Token), string(c.Session().Token()))

			assert.ErrorIs(t, events.SendToServer(c.Bus(), shout{"this is longer than the limit"}), events.ErrTooLarge)
			for range 300 {
				if err := events.SendToServer(c.Bus(), shout{}); err != nil {
					require.ErrorIs(t, err, events.ErrTooFast)
				}
				require.NoError(t, sim.Step())
			}
			assert.NoError(t, c.Err())
		})
	}
}

func TestByDefaultOtherLimitsAreNoReasonToRefuse(t *testing.T) {
	sim := newSim(t, tickwire.ServerConfig{}, shouting(16, 1))
	c, err := sim.Join(tickwire.ClientConfig{Schema: schemaOf(t, shouting(500, 100))})
	require.NoError(t, err)
	assert.NoError(t, sim.Await(func() bool { return c.Session() != nil }))
}
