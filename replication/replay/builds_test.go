package replay_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/replay"
	"github.com/tickwire/tickwire/replication/replay/internal/sequel"
)

// The build that recorded them plays beside it, and says what each tick should hold.
func TestTheFrozenSamplesPlayInABuildThatHasGainedAFieldAndLostAComponent(t *testing.T) {
	for _, path := range []string{samplePath, clientSamplePath} {
		file := readFile(t, path)
		old := open(t, file)
		later, err := replay.Open(bytes.NewReader(file), sequel.Register)
		require.NoError(t, err)
		wantHeard, heard := notices(old), []string(nil)
		events.Receive(later.Bus(), func(_ events.SessionID, n *sequel.Notice) { heard = append(heard, n.Text) })
		bullets := 0
		for old.Tick() < old.Info().Last {
			require.NoError(t, old.Step())
			require.NoError(t, later.Step())
			compareWithSequel(t, old, later)
			bullets += ecs.StoreOf[duel.Bullet](old.World()).Len()
		}
		assert.Equal(t, *wantHeard, heard)
		assert.NotZero(t, bullets)
		assert.ErrorIs(t, events.Send(later.Bus(), events.Everyone(), sequel.Notice{}), events.ErrDirection)

		for _, tick := range []ecs.Tick{old.Info().First + 20, old.Info().Last - 2} {
			require.NoError(t, old.Seek(tick))
			require.NoError(t, later.Seek(tick))
			compareWithSequel(t, old, later)
		}
	}
}

func compareWithSequel(t *testing.T, old, later *replay.Player) {
	was, is := old.World(), later.World()
	require.Equal(t, was.Len(), is.Len())
	for e := range was.Entities() {
		var wantShip *sequel.Ship
		if s := ecs.StoreOf[duel.Ship](was).Get(e); s != nil {
			wantShip = &sequel.Ship{Health: int32(s.Health), Velocity: s.Velocity, ReadyAt: s.ReadyAt}
		}
		var wantGauge *sequel.Gauge
		if g := ecs.StoreOf[duel.Gauge](was).Get(e); g != nil {
			wantGauge = &sequel.Gauge{Log: g.Log, Level: g.Level}
		}
		local := later.Replica().Local(old.Replica().Remote(e))
		require.Equal(t, wantShip, ecs.StoreOf[sequel.Ship](is).Get(local))
		require.Equal(t, wantGauge, ecs.StoreOf[sequel.Gauge](is).Get(local))
		require.Equal(t, ecs.StoreOf[duel.Shielded](was).Has(e), ecs.StoreOf[sequel.Shielded](is).Has(local))
		require.Equal(t, ecs.StoreOf[ecs.Transform](was).Get(e), ecs.StoreOf[ecs.Transform](is).Get(local))
	}
}

func TestAFilePlaysInABuildThatHasLostItsEvents(t *testing.T) {
	p, err := replay.Open(bytes.NewReader(sample(t)))
	require.NoError(t, err)
	assert.Len(t, playAll(t, p), 330)
	assert.NotZero(t, ecs.StoreOf[ecs.Transform](p.World()).Len())
	assert.ErrorIs(t, events.SendToServer(open(t, sample(t)).Bus(), duel.Say{}), events.ErrNoNetwork)
}
