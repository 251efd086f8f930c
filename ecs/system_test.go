package ecs_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

func runTicks(t *testing.T, w *ecs.World, ticks int) {
	t.Helper()
	for range ticks {
		require.NoError(t, w.RunSystems(ecs.ServerSide))
		w.EndTick()
	}
}

func TestSystemsRunInOrderOnTheirSide(t *testing.T) {
	w := ecs.NewWorld()
	var ran []string
	for _, s := range []ecs.System{
		{Name: "draw", Side: ecs.ClientSide, After: []string{"move", "not in this game"}},
		{Name: "move"},
		{Name: "damage", Side: ecs.ServerSide},
		{Name: "input", Before: []string{"move"}},
	} {
		s.Run = func(*ecs.World) { ran = append(ran, s.Name) }
		require.NoError(t, w.AddSystem(s))
	}
	for side, want := range map[ecs.Side][]string{
		ecs.Shared:     {"input", "move"},
		ecs.ServerSide: {"input", "move", "damage"},
		ecs.ClientSide: {"input", "move", "draw"},
	} {
		ran = nil
		require.NoError(t, w.RunSystems(side))
		assert.Equal(t, want, ran)
	}
}

func TestBadSystemsAreRefused(t *testing.T) {
	w := ecs.NewWorld()
	run := func(*ecs.World) {}
	require.NoError(t, w.AddSystem(ecs.System{Name: "a", Before: []string{"b"}, Run: run}))
	require.NoError(t, w.AddSystem(ecs.System{Name: "b", Before: []string{"c"}, Run: run}))
	err := w.AddSystem(ecs.System{Name: "c", Before: []string{"a"}, Run: run})
	require.ErrorIs(t, err, ecs.ErrCycle)
	require.ErrorContains(t, err, "a before b before c before a")
	require.NoError(t, w.AddSystem(ecs.System{Name: "c", Run: run}))
	require.ErrorIs(t, w.AddSystem(ecs.System{Name: "c", Run: run}), ecs.ErrDuplicate)
	require.ErrorIs(t, w.AddSystem(ecs.System{Name: "d"}), ecs.ErrInvalid)
	require.ErrorIs(t, w.AddSystem(ecs.System{Run: run}), ecs.ErrInvalid)
}

func TestPanicsAreReportedByName(t *testing.T) {
	w := ecs.NewWorld()
	var log []string
	w.Observe(ecs.Hooks{
		SystemStarting: func(name string) { log = append(log, "start "+name) },
		SystemFinished: func(name string) { log = append(log, "finish "+name) },
	})
	require.NoError(t, w.AddSystem(ecs.System{Name: "faulty", Run: func(*ecs.World) { panic(io.EOF) }}))
	require.NoError(t, w.AddSystem(ecs.System{Name: "sound", Run: func(*ecs.World) {}}))

	var failure *ecs.PanicError
	require.ErrorAs(t, w.RunSystems(ecs.ServerSide), &failure)
	require.ErrorIs(t, failure, io.EOF)
	assert.Contains(t, string(failure.Stack), "system_test.go")
	assert.Equal(t, []string{"start faulty", "finish faulty"}, log)

	log = nil
	w.OnPanic(func(p *ecs.PanicError) { log = append(log, p.Error()) })
	w.StartTimer(ecs.TimerConfig{Name: "fuse", Run: func(*ecs.World) { panic("bang") }})
	w.EndTick()
	runTicks(t, w, 1)
	assert.Equal(t, []string{
		"panic in fuse: bang", "start faulty", "panic in faulty: EOF", "finish faulty", "start sound", "finish sound",
	}, log)
}

func TestTimersCountTicks(t *testing.T) {
	w := ecs.NewWorld()
	var log []string
	start := func(name string, config ecs.TimerConfig) *ecs.Timer {
		config.Run = func(w *ecs.World) { log = append(log, fmt.Sprint(name, w.Tick())) }
		return w.StartTimer(config)
	}
	repeating := start("every", ecs.TimerConfig{Every: 2})
	once := start("once", ecs.TimerConfig{After: 4})
	start("next", ecs.TimerConfig{})
	start("orphan", ecs.TimerConfig{Entity: w.Reserve()})
	assert.True(t, start("stopped", ecs.TimerConfig{}).Stop())
	runTicks(t, w, 6)
	require.NoError(t, w.RunSystems(ecs.Shared))
	assert.False(t, once.Stop())
	assert.True(t, repeating.Stop())
	runTicks(t, w, 6)
	assert.Equal(t, []string{"next2", "every3", "every5", "once5"}, log)
}

func TestTimerFollowsItsEntity(t *testing.T) {
	w := ecs.NewWorld()
	pauses := ecs.StoreOf[ecs.Paused](w)
	level := w.Spawn()
	bomb := spawnUnder(t, w, level)
	var runs []ecs.Tick
	timer := w.StartTimer(ecs.TimerConfig{Every: 3, Entity: bomb, Run: func(w *ecs.World) { runs = append(runs, w.Tick()) }})
	runTicks(t, w, 1)
	pauses.Set(level, ecs.Paused{})
	runTicks(t, w, 10)
	pauses.Remove(level)
	runTicks(t, w, 6)
	w.Delete(level)
	runTicks(t, w, 6)
	assert.Equal(t, []ecs.Tick{14, 17}, runs)
	assert.False(t, timer.Stop())
}
