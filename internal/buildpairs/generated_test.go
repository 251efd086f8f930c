package buildpairs

import (
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	v1 "github.com/tickwire/tickwire/codegen/testdata/v1"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/buildpairs/heir"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestTypesThatMarshalThemselves(t *testing.T) {
	sim := second().serve(t, allowing())
	w, addr := sim.Server().World(), netip.MustParseAddr("10.0.0.1")
	e, posts := w.Spawn(), ecs.StoreOf[two.Post](w)
	posts.Set(e, two.Post{})
	b := first().enter(t, sim, tickwire.ClientConfig{})
	got := func() *one.Post { return ecs.StoreOf[one.Post](b.World()).Get(b.Replica().Local(e)) }
	assert.Equal(t, &one.Post{}, got())

	var changed []bool
	events.SubscribeOn(b.Bus(), func(_ ecs.Entity, _ *one.Post, applied *replication.StateApplied[one.Post]) {
		changed = append(changed, applied.Changed(one.PostThreadField))
	})
	posts.Mut(e).Relays[31], posts.Mut(e).Thread.Likes = addr, *big.NewInt(5)
	require.NoError(t, sim.Run(time.Second))
	assert.Empty(t, changed, "nothing that this build has has changed")
	posts.Mut(e).Thread.Replies = []two.Note{{Text: "a", From: addr, Replies: []two.Note{{Text: "b"}}}}
	require.NoError(t, sim.Converge())
	assert.Equal(t, []one.Note{{Text: "a", From: addr, Replies: []one.Note{{Text: "b"}}}}, got().Thread.Replies)
	assert.Equal(t, []bool{true}, changed)

	var said []two.Say
	events.Receive(sim.Server().Bus(), func(_ events.SessionID, s *two.Say) { said = append(said, *s) })
	require.NoError(t, events.SendToServer(b.Bus(), one.Say{Text: "hi"}))
	require.NoError(t, sim.Run(time.Second))
	assert.Equal(t, []two.Say{{Text: "hi"}}, said)
}

func TestANewClientOfAnOldServer(t *testing.T) {
	sim := first().serve(t, allowing())
	w := sim.Server().World()
	e := w.Spawn()
	ecs.StoreOf[one.Post](w).Set(e, one.Post{Thread: one.Note{Replies: []one.Note{{Text: "a"}}}})
	ecs.StoreOf[one.Radar](w).Set(e, one.Radar{})
	events.SubscribeOn(sim.Server().Bus(), func(_ ecs.Entity, _ *one.Radar, get *replication.ComponentGetState[one.Blips]) { get.State.Count = 4 })
	b := second().join(t, sim.Servers()[0], tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond}})
	var blips two.Blips
	events.SubscribeOn(b.Bus(), func(_ ecs.Entity, _ *two.Radar, handle *replication.ComponentHandleState[two.Blips]) {
		blips = *handle.State
	})
	awaitPlaying(t, sim, sim.Servers()[0], []bot{b})
	assert.Equal(t, two.Blips{Count: 4}, blips)
	assert.Equal(t, &two.Post{Thread: two.Note{Replies: []two.Note{{Text: "a"}}}}, ecs.StoreOf[two.Post](b.World()).Get(b.Replica().Local(e)))

	// It sprints, counts its steps and glows, and the server knows of none of those.
	require.NoError(t, b.World().AddSystem(ecs.System{Name: "glow", Run: func(w *ecs.World) {
		for e, in := range predict.Inputs[two.Walk](w) {
			ecs.StoreOf[two.Aura](w).Set(e, two.Aura{Glow: float32(in.Dir.X)})
		}
	}}))
	replayed := predict.StatsOf(b.World()).ReplayedTicks
	b.FailOnMisprediction(true)
	wander(t, sim, 90, b)
	assert.Equal(t, replayed, predict.StatsOf(b.World()).ReplayedTicks)
	assert.Greater(t, ecs.StoreOf[two.Hero](b.World()).Get(b.Entity()).Steps, 60)
	require.NoError(t, sim.Converge())

	// A real correction is still made, and brings the server's zeros with it.
	b.FailOnMisprediction(false)
	ecs.StoreOf[one.Walker](w).Mut(b.Session().Entity()).Coins = 9
	assert.ErrorIs(t, sim.Compare(), replication.ErrDiffers)
	require.NoError(t, sim.Converge())
	assert.Equal(t, &two.Hero{Gold: 9, PIN: 1234}, ecs.StoreOf[two.Hero](b.World()).Get(b.Entity()))

	assert.ErrorIs(t, events.SendToServer(b.Bus(), two.Cheer{}), events.ErrOtherBuild)
	assert.ErrorIs(t, predict.Issue(b.World(), two.Pay{Coins: 256}), events.ErrTooLarge)
}

func TestWhatDoesNotFitAnOldClientIsMadeTo(t *testing.T) {
	sim := second().serve(t, allowing())
	b := first().enter(t, sim, tickwire.ClientConfig{})
	hero := ecs.StoreOf[two.Hero](sim.Server().World()).Mut(b.Session().Entity())
	hero.Gold, hero.Motto = 70_000, "déjà vu, toujours"
	require.NoError(t, sim.Converge())
	assert.Equal(t, &one.Walker{Coins: 255, Motto: "déjà v", PIN: 1234}, ecs.StoreOf[one.Walker](b.World()).Get(b.Entity()))
	b.FailOnMisprediction(true)
	wander(t, sim, 30, b)
	assert.Zero(t, b.Session().Peer().Stats().Resyncs)
}

func TestTheServersLimitsHold(t *testing.T) {
	sim := second().serve(t, allowing())
	b := first().enter(t, sim, tickwire.ClientConfig{})
	assert.ErrorIs(t, events.SendToServer(b.Bus(), one.Say{Text: strings.Repeat("a", 40)}), events.ErrTooLarge)
	accepted := 0
	for range 600 {
		if err := events.SendToServer(b.Bus(), one.Say{}); err == nil {
			accepted++
		} else {
			require.ErrorIs(t, err, events.ErrTooFast)
		}
		require.NoError(t, sim.Step())
	}
	assert.InDelta(t, 2*20+4, accepted, 2, "it is the server's rate, and not the 50 of the client's build")
	require.NoError(t, b.Err())

	// Say is the server's second event. A client that ignores the limit is dropped, as one of the server's own build is.
	require.NoError(t, b.Transport().Send(67, append([]byte("\x01\x92\xc0\xd9\x28"), strings.Repeat("a", 40)...)))
	assert.ErrorContains(t, awaitEnd(t, sim, b.Client), "too large")
}

// The frozen package has an input, and its heir has none. So only one of the builds predicts.
func TestCodeOfTheFirstGeneratorTakesPart(t *testing.T) {
	addr, when := netip.MustParseAddr("127.0.0.1"), time.Unix(1e9, 9).UTC()
	older := v1.Values{
		Bool: true, Uint: 300, Float: 1.5, Quant: 2.75, Complex: complex(1, 0.1), String: "é", Bytes: []byte{1}, Digest: [2]byte{2, 3},
		Array: [2]int8{4, -5}, Map: map[string][]int{"b": {6}, "a": {7}}, Pointer: new(new(8)), Time: when, Binary: addr,
		Big: *big.NewInt(12), Tree: v1.Tree{Branches: []v1.Tree{{}}},
	}
	newer := heir.Values{
		Bool: true, Uint: 300, Float: 1.5, Quant: 2.75, Complex: complex(1, 0.1), Text: "é", Bytes: []byte{1}, Digest: [2]byte{2, 3},
		Array: [2]int64{4, -5}, Map: map[string][]int32{"b": {6}, "a": {7}}, Pointer: new(new(int16(8))), Time: when, Binary: addr,
		Big: *big.NewInt(12), Tree: heir.Tree{Branches: []heir.Tree{{}}},
	}
	t.Run("as the server", func(t *testing.T) {
		exchange(t, v1.Register, heir.Register, v1.Crate{Values: older}, heir.Crate{Values: newer}, v1.Parcel{Values: older}, heir.Parcel{Values: newer})
	})
	t.Run("as the client", func(t *testing.T) {
		exchange(t, heir.Register, v1.Register, heir.Crate{Values: newer}, v1.Crate{Values: older}, heir.Parcel{Values: newer}, v1.Parcel{Values: older})
	})
}

// exchange checks that a server's component and event arrive as a client's, and the client's event as the server's.
func exchange[SC, CC, SE, CE any](t *testing.T, server, client func(*replication.Registry), serverC SC, clientC CC, serverE SE, clientE CE) {
	sim := newSim(t, allowing(), server)
	w := sim.Server().World()
	e := w.Spawn()
	ecs.StoreOf[SC](w).Set(e, serverC)
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(e) })
	c, err := sim.Join(tickwire.ClientConfig{Schema: schemaOf(t, client)})
	require.NoError(t, err)
	var onServer []SE
	var onClient []CE
	events.Receive(sim.Server().Bus(), func(_ events.SessionID, e *SE) { onServer = append(onServer, *e) })
	events.Receive(c.Bus(), func(_ events.SessionID, e *CE) { onClient = append(onClient, *e) })
	require.NoError(t, sim.Converge())
	require.NoError(t, events.Send(sim.Server().Bus(), c.ID(), serverE))
	require.NoError(t, events.SendToServer(c.Bus(), clientE))
	require.NoError(t, sim.Run(3*time.Second))
	require.NoError(t, c.Err())
	assert.Equal(t, &clientC, ecs.StoreOf[CC](c.World()).Get(c.Entity()))
	assert.Equal(t, []SE{serverE}, onServer)
	assert.Equal(t, []CE{clientE}, onClient)
}

func TestAClientPredictsNothingForAServerWithoutInputs(t *testing.T) {
	sim := newSim(t, allowing(), heir.Register)
	w := sim.Server().World()
	e := w.Spawn()
	ecs.StoreOf[heir.Crate](w).Set(e, heir.Crate{})
	c, err := sim.Join(tickwire.ClientConfig{Schema: schemaOf(t, v1.Register)})
	require.NoError(t, err)
	require.NoError(t, sim.Converge())
	local, runs := c.Replica().Local(e), 0
	require.NoError(t, c.World().AddSystem(ecs.System{Name: "shared", Run: func(w *ecs.World) {
		runs++
		ecs.StoreOf[v1.Crate](w).Mut(local).Level++
		predict.Spawn(w, local)
	}}))
	assert.ErrorIs(t, predict.SetInput(c.World(), v1.Move{}), events.ErrOtherBuild)
	require.NoError(t, sim.Run(time.Second))
	ecs.StoreOf[heir.Crate](w).Mut(e).Values.Uint = 5
	require.NoError(t, sim.Converge())
	assert.Greater(t, runs, 25)
	assert.Equal(t, 1, c.World().Len())
	assert.False(t, predict.IsPredicted(c.World(), local))
}
