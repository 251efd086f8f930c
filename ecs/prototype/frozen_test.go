package prototype_test

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// frozenThruster is the component in the second release's samples. Like them, it is never changed.
type frozenThruster struct {
	Offset ecs.Vec3
	Aim    ecs.Quat
}

// assertPlaced compares a position and a rotation with x, y and z, followed by the quaternion's x, y, z and w.
func assertPlaced(t *testing.T, want []float64, pos ecs.Vec3, rot ecs.Quat) {
	t.Helper()
	if rot == (ecs.Quat{}) {
		rot.W = 1 // both stand for no rotation
	}
	assert.InDeltaSlice(t, want, []float64{pos.X, pos.Y, pos.Z, rot.X, rot.Y, rot.Z, rot.W}, 1e-9)
}

// The three map files describe the same entities. If this fails, so would users' files: mend the change, and not the sample.
func TestVersion1InThreeDimensions(t *testing.T) {
	const folder, half = "testdata/v1-release2", math.Sqrt2 / 2
	thrusters := map[string][]float64{
		"Ship": {1, 2, 3, 0, 0, 0.6, 0.8}, "Tug": {-1, 0.5, 0, 1, 0, 0, 0}, "Crate": {0, 0, 0, 0.5, -0.5, 0.5, 0.5},
	}
	for _, name := range []string{"map.yml", "quaternions.csv", "axes.csv"} {
		t.Run(name, func(t *testing.T) {
			w := ecs.NewWorld()
			require.NoError(t, ecs.Register[frozenThruster](w, "Thruster", ecs.TypeOptions{}))
			library, err := prototype.Load(w, os.DirFS(folder), "prototypes")
			require.NoError(t, err)
			m, err := prototype.ReadMapFile(folder + "/" + name)
			require.NoError(t, err)
			at, err := m.Spawn(w, library.Lookup)
			require.NoError(t, err)
			require.Equal(t, 6, w.Len())

			for _, want := range []struct {
				e, parent ecs.Entity
				kind      string
				place     []float64 // nil in 2D
			}{
				{e: at[1], kind: "Ship", place: []float64{0, 40, 12.5, 0, half, 0, half}},
				{e: at[2], kind: "Crate", place: []float64{2, 0, -1, 0, 0, 0.6, 0.8}, parent: at[1]},
				{e: at[3], kind: "Tug", place: []float64{3, 4, 0, 0, 0, math.Sin(0.75), math.Cos(0.75)}},
				{e: at[4], kind: "Crate"},
				{e: at[5], kind: "Crate", place: []float64{7, 8, 9, 0, 0, 0, 1}},
				{e: at[6], place: []float64{0, 0, 0, 1, 0, 0, 0}},
				{e: w.SpawnFrom(lookup(t, library, "Tug")), kind: "Tug", place: []float64{0, 0, 5, 0, 1, 0, 0}},
			} {
				assert.Equal(t, want.parent, w.Parent(want.e))
				place, thruster := ecs.StoreOf[ecs.Transform3](w).Get(want.e), ecs.StoreOf[frozenThruster](w).Get(want.e)
				require.Equal(t, want.place != nil, place != nil, want.e)
				require.Equal(t, want.kind != "", thruster != nil, want.e)
				if place != nil {
					assertPlaced(t, want.place, place.Pos, place.Rot)
				}
				if thruster != nil {
					assert.Same(t, lookup(t, library, want.kind), w.PrototypeOf(want.e))
					assertPlaced(t, thrusters[want.kind], thruster.Offset, thruster.Aim)
				}
			}
			assert.Equal(t, &ecs.Transform{Pos: ecs.Vec2{X: 5, Y: 6}, Angle: 0.25}, ecs.StoreOf[ecs.Transform](w).Get(at[4]))
		})
	}
}
