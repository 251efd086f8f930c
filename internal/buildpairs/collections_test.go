package buildpairs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/buildpairs/one"
	"github.com/tickwire/tickwire/internal/buildpairs/two"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAnOldClientMergesKeysAndNarrowsToBytes(t *testing.T) {
	sim := second().serve(t, allowing())
	b := first().enter(t, sim, tickwire.ClientConfig{})
	ecs.StoreOf[two.Diary](sim.Server().World()).Set(b.Session().Entity(), two.Diary{
		Visits: map[two.Place]int{{Floor: 1, Room: 7}: 3, {Floor: 2, Room: 7}: 5, {Floor: 2, Room: 8}: 1},
		Scores: []uint16{200, 300}, Best: [2]int32{-1, 9},
	})
	require.NoError(t, sim.Converge())
	want := &one.Diary{Visits: map[one.Place]int{{Room: 7}: 3, {Room: 8}: 1}, Scores: []uint8{200, 255}, Best: [2]uint8{0, 9}}
	assert.Equal(t, want, ecs.StoreOf[one.Diary](b.World()).Get(b.Entity()))
	b.FailOnMisprediction(true)
	wander(t, sim, 30, b)
}

// The client's set has an entry for each floor, and the server's one for them all.
func TestAPartOfAKeyThatTheServerLacksIsNoCorrection(t *testing.T) {
	sim := first().serve(t, allowing())
	b := second().enter(t, sim, tickwire.ClientConfig{})
	w := sim.Server().World()
	ecs.StoreOf[one.Diary](w).Set(b.Session().Entity(), one.Diary{Scores: []uint8{200}, Best: [2]uint8{1, 255}})
	require.NoError(t, sim.Converge())
	want := &two.Diary{Visits: map[two.Place]int{}, Scores: []uint16{200}, Best: [2]int32{1, 255}}
	assert.Equal(t, want, ecs.StoreOf[two.Diary](b.World()).Get(b.Entity()))

	require.NoError(t, w.AddSystem(ecs.System{Name: "visit", Run: func(w *ecs.World) {
		for e, pay := range predict.Commands[one.Pay](w) {
			ecs.StoreOf[one.Diary](w).Mut(e).Visits = map[one.Place]int{{Room: int(pay.Coins)}: 1}
		}
	}}))
	require.NoError(t, b.World().AddSystem(ecs.System{Name: "visit", Run: func(w *ecs.World) {
		for e, pay := range predict.Commands[two.Pay](w) {
			ecs.StoreOf[two.Diary](w).Mut(e).Visits = map[two.Place]int{{Floor: 1, Room: int(pay.Coins)}: 1, {Floor: 2, Room: int(pay.Coins)}: 1}
		}
	}}))
	b.FailOnMisprediction(true)
	require.NoError(t, predict.Issue(b.World(), two.Pay{Coins: 4}))
	wander(t, sim, 30, b)
	assert.Len(t, ecs.StoreOf[one.Diary](w).Get(b.Session().Entity()).Visits, 1)
	require.NoError(t, sim.Converge())
}
