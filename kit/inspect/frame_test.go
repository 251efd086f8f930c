package inspect

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

func TestClientSeesAndIsOwed(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		crate := ecs.NewPrototype("Crate")
		near, far, secret := r.spawn(crate, 3, 0), r.spawn(crate, 500, 0), r.spawn(crate, 4, 0)
		ecs.StoreOf[pvs.Visibility](r.world).Set(secret, pvs.Visibility{ServerOnly: true})
		session := r.join("ada").Session()
		me := session.Entity()
		ask := func(e ecs.Entity) frame { return r.frame(fmt.Sprintf("roster&client=%d&entity=%v", session.ID(), e)) }

		f := ask(me)
		require.Len(t, f.Roster.Clients, 1)
		assert.Equal(t, "ada", f.Roster.Clients[0].Name)
		assert.Equal(t, []uint32{near.Index(), me.Index()}, f.Client.Seen)
		assert.Equal(t, []viewer{{me.Index(), [3]float64{16, 16, 16}}}, f.Client.Viewers)
		assert.Empty(t, f.Client.Owed)
		assert.Equal(t, session.ID(), f.Entity.Owner)

		for e, why := range map[ecs.Entity]pvs.Reason{near: pvs.InRange, far: pvs.OutOfRange, secret: pvs.ServerOnly} {
			detail := ask(e).Entity
			assert.Equal(t, why.String(), detail.Why)
			assert.Equal(t, why.Visible(), detail.Visible)
			assert.Equal(t, why.Visible(), detail.SeenBy == 1)
		}

		// This takes many ticks of the client's rate.
		ecs.StoreOf[testgame.Blob](r.world).Set(near, testgame.Blob{Data: make([]byte, 500_000)})
		r.step(1)
		assert.Equal(t, []uint32{near.Index()}, ask(me).Client.Owed)

		session.Kick("enough")
		r.world.Delete(near)
		r.step(1)
		f = ask(near)
		assert.Nil(t, f.Client)
		assert.Nil(t, f.Entity)
	})
}

func TestASelectionFromAnotherRunSelectsNothing(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		session := r.join("ada").Session()
		selection := fmt.Sprintf("client=%d&entity=%v&run=", session.ID(), session.Entity())
		f := r.frame(selection + r.frame("").Run)
		require.NotNil(t, f.Client)
		assert.Equal(t, f.Entity.ID, f.Client.Entity)

		f = r.frame(selection + newRig(t, Config{}).frame("").Run)
		assert.Nil(t, f.Client)
		assert.Nil(t, f.Entity)
	})
}

func TestTheRosterCountsWhatWasSentToClientsThatHaveLeft(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		assert.Zero(t, r.frame("roster").Roster.Sent)
		session := r.join("ada").Session()
		sent := session.Conn().Stats().BytesSent
		require.NotZero(t, sent)
		assert.Equal(t, sent, r.frame("roster").Roster.Sent)
		session.Kick("enough")
		r.step(2)
		roster := r.frame("roster").Roster
		assert.Empty(t, roster.Clients)
		assert.GreaterOrEqual(t, roster.Sent, sent)
	})
}

func TestSamplesMeasureTimeAndBytes(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		srv, e := r.sim.Server(), r.spawn(ecs.NewPrototype("Crate"), 0, 0)
		body := ecs.StoreOf[testgame.Body](r.world)
		body.Set(e, testgame.Body{})
		r.join("ada")
		r.join("bob")
		require.NoError(t, r.world.AddSystem(ecs.System{Name: "slow", Side: ecs.ServerSide, Run: func(*ecs.World) {
			time.Sleep(2 * time.Millisecond) // of the bubble's clock, which nothing else moves
			body.Mut(e).Health ^= 1
			assert.NoError(t, events.Send(srv.Bus(), events.Everyone(), testgame.Ping{N: 1}))
		}}))
		r.step(5)
		first := r.frame("")
		r.step(srv.TickRate())

		samples := r.frame("after=1&spell=" + first.Spell).Samples
		require.Len(t, samples, 1)
		s, perSecond := samples[0], float64(2*srv.TickRate())
		assert.InDeltaMapValues(t, series{"receive": 0, "simulate": 2, "send": 0, "inspector": 0}, s.Phases, 1e-6)
		assert.InDeltaMapValues(t, series{"slow": 2}, s.Systems, 1e-6)
		assert.Equal(t, 2.0, s.Slowest)
		assert.Equal(t, series{"Ping out": 3 * perSecond}, s.Events, "a type, an array and a number")
		assert.Equal(t, 2*perSecond, s.Components["Body"], "a field's id and a number")
		assert.Len(t, s.Components, 2)
	})
}

type inner struct{ Shown int }

type tangle struct {
	inner
	Label  string `net:"sync"`
	Wait   time.Duration
	When   time.Time
	Odd    float64
	At     ecs.Vec2
	Friend ecs.Entity
	Data   []byte
	Counts map[int]bool
	Tiles  map[inner]string
	Next   *tangle
	Call   func()
	hidden string
}

func textOf(v value, indent string) string {
	text := strings.TrimRight(indent+v.Name+" "+v.Text, " ") + "\n"
	for _, part := range v.Parts {
		text += textOf(part, indent+" ")
	}
	return text
}

func TestValuesBecomeText(t *testing.T) {
	w := ecs.NewWorld()
	r := reader{world: w, left: maxValues}
	v := r.read("tangle", reflect.ValueOf(tangle{
		inner: inner{7}, Label: "a\x1b<b>", Wait: time.Second, When: time.Unix(0, 0).UTC(), Odd: math.NaN(), At: ecs.Vec2{X: 1.5},
		Friend: w.Spawn(), Data: []byte{1, 255}, Counts: map[int]bool{10: true, 9: false}, Tiles: map[inner]string{{3}: "x"}, hidden: "no",
	}), 0)
	assert.Equal(t, `tangle
 Shown 7
 Label "a\x1b<b>"
 Wait 1s
 When 1970-01-01 00:00:00 +0000 UTC
 Odd NaN
 At 1.5, 0
 Friend 1v1
 Data [2] 01 ff
 Counts [2]
  9 false
  10 true
 Tiles [1]
  {3} "x"
 Next nil
 Call func()
`, textOf(v, ""))
	assert.Equal(t, "sync", v.Parts[1].Net)
	assert.True(t, v.Parts[6].Link)
}

func TestHugeAndCircularValuesAreCutShort(t *testing.T) {
	loop := &tangle{Label: strings.Repeat("é", 1<<20), Data: make([]byte, 1<<20)}
	loop.Next = loop
	wide := make([][][]int, 100)
	for i := range wide {
		wide[i] = make([][]int, 100)
	}
	for _, v := range []reflect.Value{reflect.ValueOf(loop), reflect.ValueOf(wide)} {
		r := reader{world: ecs.NewWorld(), left: maxValues}
		text := textOf(r.read("v", v, 0), "")
		assert.Less(t, len(text), 20_000)
		assert.Contains(t, text, "first 64]")
	}
}

func TestAFrameSaysHowOftenClientsAreServed(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		assert.Equal(t, 1, r.frame("").UpdateInterval)
		require.NoError(t, r.sim.Server().Source().SetUpdateInterval(3))
		assert.Equal(t, 3, r.frame("").UpdateInterval)
	})
}
