package replication_test

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// traffic runs some ticks, and returns the client's mean payload and its greatest.
// It requires that nothing waits in the client's send queue, as it would if it were off the shared records.
func (r *rig) traffic(c *client, ticks int, change func()) (mean float64, most int) {
	r.t.Helper()
	for range ticks {
		change()
		r.step(1)
		mean, most = mean+float64(c.payload())/float64(ticks), max(most, c.payload())
		require.Zero(r.t, c.peer.Stats().Owed)
	}
	return mean, most
}

// walk returns a function that moves some entities to and fro, by a step on each call.
func (r *rig) walk(entities ...ecs.Entity) func() {
	return func() {
		for _, e := range entities {
			mut[ecs.Transform](r.world, e).Pos.X += []float64{1, -1}[r.world.Tick()/16%2] / 32
		}
	}
}

func (r *rig) crowdAt(n int, x, y float64) (crowd []ecs.Entity) {
	for range n {
		crowd = append(crowd, r.spawn(x, y))
	}
	return crowd
}

func TestAnIntervalDividesTheCostOfGasAndSpreadsIt(t *testing.T) {
	const tiles = 971
	cost := func(interval int) (mean float64, most int) {
		r := newRig(t, replication.SourceConfig{})
		c, _ := r.player(0, 0)
		for i := range tiles {
			e := r.spawn(float64(i%32)/2-8, float64(i/32)/2-8)
			set(r.world, e, testgame.Body{})
			set(r.world, e, pvs.Visibility{Interval: interval})
		}
		r.quiesce()
		flow := func() {
			for e := range ecs.StoreOf[testgame.Body](r.world).All() {
				mut[testgame.Body](r.world, e).Health = int(r.world.Tick()+ecs.Tick(e.Index())) % 100
			}
		}
		r.traffic(c, 20, flow)
		mean, most = r.traffic(c, 30, flow)
		assert.LessOrEqual(t, r.converge(), max(interval, 1), "the last change waits for no more than its turn")
		return mean, most
	}
	full, _ := cost(0)
	slow, most := cost(10)
	t.Logf("%d tiles cost %.0f bytes a tick, and %.0f at an interval of 10, with at most %d", tiles, full, slow, most)
	assert.InEpsilon(t, full/10, slow, 0.02)
	assert.InEpsilon(t, slow, most, 0.02)
}

func TestWhatAnIntervalDoesNotHoldBack(t *testing.T) {
	r := audited(t)
	owner, e := r.player(0, 0)
	other, carrier := r.player(1, 0)
	recorder := r.joinWith(replication.PeerConfig{Lossless: true})
	recorder.peer.View().SeeAll(true)
	set(r.world, e, testgame.Body{})
	set(r.world, e, pvs.Visibility{Interval: pvs.MaxInterval})
	r.step(1)
	require.True(t, other.holds(e), "a spawn")

	r.step(2)
	mut[testgame.Body](r.world, e).Health = 1
	r.step(1)
	require.Zero(t, seen[testgame.Body](other, e).Health)
	assert.Equal(t, 1, seen[testgame.Body](owner, e).Health, "its owner")
	assert.Equal(t, 1, seen[testgame.Body](recorder, e).Health, "a recorder")

	require.NoError(t, r.world.SetParent(e, carrier))
	r.step(1)
	assert.NoError(t, r.compare(), "a change of parent")

	mut[testgame.Body](r.world, e).Health = 2
	r.step(1)
	ecs.StoreOf[pvs.Visibility](r.world).Remove(e)
	r.step(1)
	assert.NoError(t, r.compare(), "the end of the interval")

	set(r.world, e, pvs.Visibility{Interval: pvs.MaxInterval})
	r.step(2)
	r.world.Delete(e)
	r.step(1)
	assert.False(t, other.holds(e), "a deletion")
}

func TestWhatIsFarIsSentLessOftenUntilAViewerComesNear(t *testing.T) {
	const interval, crowd = 20, 100
	r := newRig(t, replication.SourceConfig{FarInterval: interval, FarRange: 2})
	c, viewer := r.player(4, 4)
	require.NoError(t, c.peer.View().AddViewer(viewer, 30))
	near, far := r.crowdAt(crowd, 4, 4), r.crowdAt(crowd, 20, 4)
	r.quiesce()
	nearCost, _ := r.traffic(c, 2*interval, r.walk(near...))
	farCost, _ := r.traffic(c, 2*interval, r.walk(far...))
	t.Logf("%d walkers cost %.0f bytes a tick when near, and %.0f when far", crowd, nearCost, farCost)
	assert.Less(t, farCost, 8.0*crowd/interval, "each has one record of under 8 bytes on a far turn")

	for r.traffic(c, 1, r.walk(far...)); c.payload() == 0; { // until just after a far turn
		r.traffic(c, 1, r.walk(far...))
	}
	r.traffic(c, 3, r.walk(far...))
	require.Error(t, r.compare())
	r.place(viewer, 19, 4)
	for range interval {
		r.walk(far...)()
		r.step(1)
		require.NoError(t, r.compare())
	}
}

func TestAClientWithFewUpdatesStaysOnSharedRecords(t *testing.T) {
	r := audited(t)
	crowd := r.crowdAt(200, 4, 4)
	everyThird, _ := r.player(0, 0)
	everyThird.peer.SetRate(0, 3)
	r.quiesce()
	r.traffic(everyThird, 6, r.walk(crowd...))

	packets := everyThird.peer.Stats().Packets
	third, _ := r.traffic(everyThird, 30, r.walk(crowd...))
	assert.InDelta(t, 3.5, 3*third/float64(len(crowd)), 0.5, "each has one move of 3 or 4 bytes in an update")
	assert.EqualValues(t, 10, everyThird.peer.Stats().Packets-packets)
	assert.LessOrEqual(t, r.converge(), 3)
}

func TestAnUpdateIntervalServesClientsInTurn(t *testing.T) {
	const interval, clients = 4, 12
	r := audited(t)
	walk := r.walk(r.crowdAt(20, 4, 4)...)
	for range clients {
		r.player(0, 0)
	}
	r.quiesce()
	require.NoError(t, r.source.SetUpdateInterval(interval))
	updates := map[*client]int{}
	for range 5 * interval {
		r.traffic(r.clients[0], 1, walk)
		served := 0
		for _, c := range r.clients {
			if len(c.sent) > 0 {
				served++
				updates[c]++
				require.NoError(t, c.peer.Compare(c.replica))
			}
		}
		require.Equal(t, clients/interval, served)
	}
	for _, c := range r.clients {
		assert.Equal(t, 5, updates[c])
	}
}

func TestManyJoinsAtOnceArePacedInOrderAndAllFinish(t *testing.T) {
	const joins, inView = 500, 1000
	r := newRig(t, replication.SourceConfig{})
	r.crowdAt(inView, 4, 4)
	playing, viewer := r.player(0, 0)
	r.quiesce()

	// Only the last has a world, to save time.
	started := 0
	var peers []*replication.Peer
	for range joins - 1 {
		peer, err := r.source.Join(replication.PeerConfig{Send: func(int, [][]byte) {}})
		require.NoError(t, err)
		require.NoError(t, peer.View().AddViewer(viewer, 10))
		peers = append(peers, peer)
	}
	last, _ := r.player(0, 0)
	peers = append(peers, last.peer)

	ticks := 0
	for ; started < joins; ticks++ {
		r.walk(viewer)()
		r.step(1)
		require.NoError(t, playing.peer.Compare(playing.replica), "who plays already does not wait")
		before := started
		for started < joins && peers[started].Stats().Packets > 0 {
			started++
		}
		require.Greater(t, started, before)
		require.LessOrEqual(t, started-before, 33, "a tick's budget is 32,768 entities")
		for _, peer := range peers[started:] {
			require.Zero(t, peer.Stats().Packets, "it has jumped the queue")
		}
	}
	assert.LessOrEqual(t, ticks, 20)
	r.converge()
	for _, peer := range peers {
		assert.Equal(t, inView+2, peer.Stats().Known)
		assert.Zero(t, peer.Stats().Owed)
	}
}

func TestBadIntervalsAreRefused(t *testing.T) {
	r := audited(t)
	for _, ticks := range []int{-1, 0, pvs.MaxInterval + 1} {
		assert.ErrorIs(t, r.source.SetUpdateInterval(ticks), replication.ErrInvalid)
	}
	for _, cfg := range []replication.SourceConfig{{FarInterval: -1}, {FarInterval: pvs.MaxInterval + 1}, {FarRange: -1}, {FarRange: math.NaN()}} {
		_, err := replication.NewSource(ecs.NewWorld(), r.schema, cfg)
		assert.ErrorIs(t, err, replication.ErrInvalid)
	}
}

func TestAVisibilityThatWasSavedWithoutAnIntervalLoads(t *testing.T) {
	type oldVisibility struct {
		Layers                         uint32
		ServerOnly, Container, Private bool
		Weight                         float64
	}
	old := ecs.NewWorld()
	require.NoError(t, ecs.Register[oldVisibility](old, "Visibility", ecs.TypeOptions{Save: true}))
	set(old, old.Spawn(), oldVisibility{Layers: 2, Container: true, Weight: 3})
	data, err := save.World(old)
	require.NoError(t, err)

	w := audited(t).world
	loaded, err := save.Load(w, data, save.Options{Strict: true})
	require.NoError(t, err)
	assert.Equal(t, pvs.Visibility{Layers: 2, Container: true, Weight: 3}, *ecs.StoreOf[pvs.Visibility](w).Get(loaded.Roots[0]))
}

func TestAPrototypeMayGiveAnIntervalOrNone(t *testing.T) {
	w := audited(t).world
	library, err := prototype.Load(w, fstest.MapFS{"things.yml": {Data: []byte(`
prototypes:
  - {id: Locker, components: {Visibility: {container: true, weight: 3}}}
  - {id: Gas, components: {Visibility: {interval: 10}}}
`)}})
	require.NoError(t, err)
	for name, want := range map[string]pvs.Visibility{"Locker": {Container: true, Weight: 3}, "Gas": {Interval: 10}} {
		p, err := library.Lookup(name)
		require.NoError(t, err)
		assert.Equal(t, want, *ecs.StoreOf[pvs.Visibility](w).Get(w.SpawnFrom(p)))
	}
}
