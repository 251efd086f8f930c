package prototype_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

func TestVersion1YAMLMap(t *testing.T) {
	w := newWorld(t)
	library := frozenLibrary(t, w)
	m, err := prototype.ReadMapFile("testdata/v1/map.yml")
	require.NoError(t, err)

	// Each spawn of one map is linked to its own entities.
	for range 2 {
		at, err := m.Spawn(w, library.Lookup)
		require.NoError(t, err)
		require.True(t, ecs.StoreOf[ecs.Map](w).Has(at[1]))
		require.True(t, ecs.StoreOf[ecs.Grid](w).Has(at[2]))
		require.Equal(t, at[1], w.Parent(at[2]))
		require.Equal(t, []ecs.Entity{at[4], at[3]}, slices.Collect(w.Children(at[2])))
		require.Equal(t, at[3], ecs.StoreOf[Button](w).Get(at[4]).Target)
		require.Equal(t, ecs.Transform{Pos: ecs.Vec2{X: 5, Y: -1.75}, Angle: 1.5}, w.WorldTransform(at[3]))
		require.Same(t, lookup(t, library, "Door"), w.PrototypeOf(at[3]))
		require.False(t, ecs.StoreOf[Solid](w).Has(at[3]))
		require.Equal(t, &Health{Max: 250, Current: 100}, ecs.StoreOf[Health](w).Get(at[3]))

		door := ecs.StoreOf[Door](w).Get(at[3])
		require.Equal(t, "Bridge", door.Title)
		require.Equal(t, []string{"crew", "guest"}, door.Access)
		door.Access[0] = "must not reach the prototype"
	}
	require.Equal(t, 8, w.Len())
}

func TestReferencesAtDepth(t *testing.T) {
	w := newWorld(t)
	w.Spawn()
	m, err := readMap("m.yaml", "- {uid: 7, components: {Button: {wires: {9: [7, 0]}}}}\n- {uid: 9}")
	require.NoError(t, err)
	at, err := m.Spawn(w, nil)
	require.NoError(t, err)
	require.Equal(t, map[ecs.Entity][]ecs.Entity{at[9]: {at[7], {}}}, ecs.StoreOf[Button](w).Get(at[7]).Wires)
}

func TestHooksSeeOnlyFinalValues(t *testing.T) {
	w := newWorld(t)
	var titles []string
	w.Observe(ecs.Hooks{
		Added: func(e ecs.Entity, c ecs.ComponentID) {
			require.NotEqual(t, ecs.StoreOf[Solid](w).ID(), c)
			if doors := ecs.StoreOf[Door](w); c == doors.ID() {
				require.False(t, w.Parent(e).IsZero())
				titles = append(titles, doors.Get(e).Title)
			}
		},
	})
	m, err := prototype.ReadMapFile("testdata/v1/map.yml")
	require.NoError(t, err)
	_, err = m.Spawn(w, frozenLibrary(t, w).Lookup)
	require.NoError(t, err)
	require.Equal(t, []string{"Bridge"}, titles)
}

func TestFailedSpawnLeavesTheWorldAlone(t *testing.T) {
	for _, r := range []refusal{
		{"prototype", "- {uid: 2, proto: Dor}", `m.yml:2: unknown prototype "Dor"; did you mean "Door"?`, prototype.ErrUnknown},
		{"abstract", "- {uid: 2, proto: Structure}", "abstract", nil},
		{"component", "- {uid: 2, components: {Buton: }}", `did you mean "Button"?`, prototype.ErrUnknown},
		{"reference", "- {uid: 2, components: {Button: {target: 5}}}", "m.yml:2: uid 2: Button: Target: unknown uid 5", prototype.ErrUnknown},
		{"transform", "- {uid: 2, components: {Transform: {angle: 1}}}", "pos and angle", nil},
		{"position", "- {uid: 2, pos: [.inf, 0]}", "m.yml:2: x is +Inf", nil},
		{"one number", "- {uid: 2, pos: 3}", "pos: expected two numbers", nil},
		{"no uid", "- {proto: Door}", "m.yml:2: the entity has no uid", nil},
	} {
		t.Run(r.name, func(t *testing.T) {
			w := newWorld(t)
			w.Observe(ecs.Hooks{Spawned: func(ecs.Entity) { t.Error("an entity was spawned") }})
			m, err := readMap("m.yml", "- {uid: 1, proto: Door}\n"+r.text)
			if err == nil {
				_, err = m.Spawn(w, frozenLibrary(t, w).Lookup)
			}
			r.check(t, err)
		})
	}
}

func TestMapsBuiltInCode(t *testing.T) {
	chain := func(n int) *prototype.Map {
		m := &prototype.Map{}
		for i := n; i > 0; i-- {
			m.Rows = append(m.Rows, prototype.Row{UID: prototype.UID(i), Parent: prototype.UID(i - 1), Proto: "Box"})
		}
		return m
	}
	w := newWorld(t)
	_, err := chain(ecs.MaxDepth+2).Spawn(w, makeUp)
	require.ErrorIs(t, err, prototype.ErrLimit)

	_, err = chain(1).Spawn(w, nil)
	require.ErrorIs(t, err, prototype.ErrUnknown)

	refused := errors.New("refused")
	_, err = chain(1).Spawn(w, func(string) (*ecs.Prototype, error) { return nil, refused })
	require.ErrorIs(t, err, refused)

	m := chain(2)
	m.Rows[1].Pos.Y = math.NaN()
	_, err = m.Spawn(w, makeUp)
	require.EqualError(t, err, "map: row 2: y is NaN, not a finite number")
	require.Zero(t, w.Len())

	at, err := chain(ecs.MaxDepth+1).Spawn(w, makeUp)
	require.NoError(t, err)
	require.Equal(t, at[1], w.Parent(at[2]))
}

func TestMissingMapFile(t *testing.T) {
	_, err := prototype.ReadMapFile("testdata/missing.csv")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzCSVMap(f *testing.F) { fuzzMap(f, "testdata/v1/map.csv") }

func FuzzYAMLMap(f *testing.F) { fuzzMap(f, "testdata/v1/map.yml") }

func fuzzMap(f *testing.F, name string) {
	seed, err := os.ReadFile(name)
	require.NoError(f, err)
	f.Add(string(seed))
	f.Fuzz(func(t *testing.T, text string) {
		w := newWorld(t)
		m, err := readMap(name, text)
		if err == nil {
			_, err = m.Spawn(w, makeUp)
		}
		if err != nil {
			require.ErrorAs(t, err, new(*prototype.Error))
			require.Zero(t, w.Len())
			return
		}
		require.Equal(t, len(m.Rows), w.Len())
	})
}
