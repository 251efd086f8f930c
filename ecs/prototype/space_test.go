package prototype_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

const fleet = `
- {id: Crate, components: {Transform: {angle: 1}}}
- {id: Drone, parent: Crate, components: {Transform3: {pos: [1, 2, 3], rot: [0.6, 0, 0, 0.8]}}}
- {id: Scout, parent: Drone, components: {Transform3: {pos: {z: 9}, rot: {y: 1}}}}
- {id: Wreck, parent: Drone, components: {Transform: {pos: [4, 5]}}}
`

// placesIn spawns a map of the fleet, and returns by uid the transforms of each kind.
func placesIn(t *testing.T, name, text string) (map[prototype.UID]ecs.Transform, map[prototype.UID]ecs.Transform3, error) {
	w := newWorld(t)
	library, err := load(w, fleet)
	require.NoError(t, err)
	m, err := readMap(name, text)
	if err != nil {
		return nil, nil, err
	}
	entities, err := m.Spawn(w, library.Lookup)
	flat, solid := map[prototype.UID]ecs.Transform{}, map[prototype.UID]ecs.Transform3{}
	for uid, e := range entities {
		if place := ecs.StoreOf[ecs.Transform](w).Get(e); place != nil {
			flat[uid] = *place
		}
		if place := ecs.StoreOf[ecs.Transform3](w).Get(e); place != nil {
			solid[uid] = *place
		}
	}
	return flat, solid, err
}

func TestAPrototypesTransformReplacesAnInheritedOneOfEitherKind(t *testing.T) {
	library, err := load(newWorld(t), fleet)
	require.NoError(t, err)
	scout, wreck := lookup(t, library, "Scout"), lookup(t, library, "Wreck")
	assert.Equal(t, &ecs.Transform3{Pos: ecs.Vec3{X: 1, Y: 2, Z: 9}, Rot: ecs.Quat{Y: 1}}, ecs.Provided[ecs.Transform3](scout))
	assert.Nil(t, ecs.Provided[ecs.Transform](scout))
	assert.Equal(t, &ecs.Transform{Pos: ecs.Vec2{X: 4, Y: 5}}, ecs.Provided[ecs.Transform](wreck))
	assert.Nil(t, ecs.Provided[ecs.Transform3](wreck))
}

func TestMapsPlaceEntitiesInSpace(t *testing.T) {
	at := ecs.Vec3{X: 1, Y: 2, Z: 3.5}
	for name, text := range map[string]string{
		"m.yml": `
- {uid: 1, pos: [1, 2, 3.5], rot: [0, 0.6, 0, -0.8]}
- {uid: 2, proto: Crate, parent: 1, pos: {x: 1, y: 2, Z: 3.5}, rot: {axis: [0, 2, 0], angle: 90°}}
- {uid: 3, pos: [1, 2, 3.5], angle: 3.141592653589793}
- {uid: 4, pos: [1, 2, 3.5]}
- {uid: 5, proto: Drone, pos: [1, 2]}
- {uid: 6, proto: Crate, parent: 1, pos: [1, 2]}
`,
		"m.csv": `uid;proto;parent;x;y;Z;qx;qy;qz;qw;Axis X;axisY;axis_z;rotation
1;;0;1;2;3,5;0;0,6;0;-0,8
2;Crate;1;1;2;3,5;;;;;0;2;0;90
3;;0;1;2;3,5;;;;;;;;180
4;;0;1;2;3,5
5;Drone;0;1;2
6;Crate;1;1;2
`,
	} {
		flat, solid, err := placesIn(t, name, text)
		require.NoError(t, err, name)
		assert.Equal(t, map[prototype.UID]ecs.Transform3{
			1: {Pos: at, Rot: ecs.Quat{Y: 0.6, W: -0.8}},
			2: {Pos: at, Rot: ecs.AxisAngle(ecs.Vec3{Y: 1}, math.Pi/2)},
			3: {Pos: at, Rot: ecs.AxisAngle(ecs.Vec3{Z: 1}, math.Pi)},
			4: {Pos: at},
			5: {Pos: ecs.Vec3{X: 1, Y: 2}, Rot: ecs.Quat{W: 1}},
		}, solid, name)
		assert.Equal(t, map[prototype.UID]ecs.Transform{6: {Pos: ecs.Vec2{X: 1, Y: 2}}}, flat, name)
	}
}

func TestMapsReadATransform3Exactly(t *testing.T) {
	for seed := range uint64(20) {
		n := rand.New(rand.NewPCG(seed, 0)).NormFloat64
		p, q := ecs.Vec3{X: n() * 1e8, Y: n(), Z: n() * 1e-9}, ecs.Quat{X: n(), Y: n(), Z: n(), W: n()}.Unit()
		for name, format := range map[string]string{
			"m.yml": "- {uid: 1, pos: [%v, %v, %v], rot: [%v, %v, %v, %v]}",
			"m.csv": "uid,proto,parent,x,y,z,qx,qy,qz,qw\n1,,0,%v,%v,%v,%v,%v,%v,%v",
		} {
			_, solid, err := placesIn(t, name, fmt.Sprintf(format, p.X, p.Y, p.Z, q.X, q.Y, q.Z, q.W))
			require.NoError(t, err, "seed %d", seed)
			require.Equal(t, ecs.Transform3{Pos: p, Rot: q}, solid[1], "%s, seed %d", name, seed)
		}
	}
}

func TestALoneZColumnCountsOnlyForAPrototypeIn3D(t *testing.T) {
	const text = "uid,proto,parent,x,y,z,qx\n1,Crate,0,1.5,2,top,9\n2,Drone,0,1,2,7.5\n3,,0,1,2,\"7,5\"\n"
	flat, solid, err := placesIn(t, "m.csv", text)
	require.NoError(t, err)
	assert.Equal(t, map[prototype.UID]ecs.Transform{1: {Pos: ecs.Vec2{X: 1.5, Y: 2}}, 3: {Pos: ecs.Vec2{X: 1, Y: 2}}}, flat)
	assert.Equal(t, ecs.Vec3{X: 1, Y: 2, Z: 7.5}, solid[2].Pos)

	m, err := readMap("m.csv", text)
	require.NoError(t, err)
	assert.Contains(t, warningsOf(m), `not used: "z", "qx"; "z" counts only where the prototype has a Transform3`)
}

func TestBadPlacesInSpaceAreRefused(t *testing.T) {
	const (
		quats = "uid,proto,parent,x,y,z,qx,qy,qz,qw,rot\n1,,0,0,0,"
		axes  = "uid,proto,parent,x,y,z,axis_x,axis_y,axis_z,angle\n1,,0,0,0,"
		lone  = "uid,proto,parent,x,y,z\n1,Drone,0,0,0,"
	)
	for _, r := range []refusal{
		{"m.yml", "- {uid: 1, pos: [1, 2, 3, 4]}", "three numbers", nil},
		{"m.yml", "- {uid: 1, pos: [1, 2, .nan]}", "m.yml:1: z is NaN", nil},
		{"m.yml", "- {uid: 1, pos: [1, 2, 2e9]}", "z is 2e+09", prototype.ErrLimit},
		{"m.yml", "- {uid: 1, pos: [1, 2, 3], angle: .inf}", "angle is +Inf", nil},
		{"m.yml", "- {uid: 1, rot: [0, 90, 0]}", "four numbers", nil},
		{"m.yml", "- {uid: 1, rot: 90}", "four numbers", nil},
		{"m.yml", "- {uid: 1, rot: [0, 1, 0, 90]}", "from -1 to 1, and 90 is not", nil},
		{"m.yml", "- {uid: 1, rot: {w: .nan}}", "NaN is not", nil},
		{"m.yml", "- {uid: 1, rot: {angle: 1}}", "both its axis and its angle", nil},
		{"m.yml", "- {uid: 1, rot: {axis: [0, 1, 0], angle: 1, w: 1}}", `key "w"`, prototype.ErrUnknown},
		{"m.yml", "- {uid: 1, rot: {axis: [0, 0, 0], angle: 1}}", "the axis is zero", nil},
		{"m.yml", "- {uid: 1, rot: {axis: [0, .inf, 0], angle: 1}}", "axis: y is +Inf", nil},
		{"m.yml", "- {uid: 1, rot: {axis: [0, 1, 0], angle: 90}}", "write 90 deg or 90 rad", nil},
		{"m.yml", "- {uid: 1, rot: {axis: [0, 1, 0], angle: 2 turns}}", "an angle such as", nil},
		{"m.yml", "- {uid: 1, angle: 1, rot: [0, 0, 0, 1]}", "both an angle and a rot", nil},
		{"m.yml", "- {uid: 1, components: {Transform3: }}", "as the entity's pos and rot", nil},
		{"m.csv", quats + ",0,0,0,1", "m.csv:2: z is empty", nil},
		{"m.csv", quats + "up", `z is "up"`, nil},
		{"m.csv", quats + "0,0,0,1", "qw is empty", nil},
		{"m.csv", quats + "0,0,1,0,90", "from -1 to 1", nil},
		{"m.csv", quats + "0,0,0,0,1,2", "two rotations", nil},
		{"m.csv", axes + "0,0,1,0", "an axis but no angle", nil},
		{"m.csv", axes + "0,0,0,0,1", "the axis is zero", nil},
		{"m.csv", "uid,proto,parent,x,y,z,qx,qy,qz,qw,QW\n1,,0,0,0", "column qw", prototype.ErrDuplicate},
		{"m.csv", lone + "top", "m.csv:2: z is not a number", nil},
		{"m.csv", lone + `"1,234"`, "z is not a number", nil},
		{"m.csv", lone + "2e9", "z is 2e+09", prototype.ErrLimit},
	} {
		_, _, err := placesIn(t, r.name, r.text)
		r.check(t, err)
	}
	for _, r := range []refusal{
		{"both", "- {id: A, components: {Transform: , Transform3: }}", "a Transform or a Transform3, and not both", prototype.ErrDuplicate},
		{"far", "- {id: A, components: {Transform3: {pos: [0, 0, .inf]}}}", "Transform3: z is +Inf", nil},
	} {
		_, err := load(newWorld(t), r.text)
		r.check(t, err)
	}
	for message, row := range map[string]prototype.Row{
		"cannot also have a Pos": {UID: 1, Angle: 1, Transform3: &ecs.Transform3{}},
		"rot: w is NaN":          {UID: 1, Transform3: &ecs.Transform3{Rot: ecs.Quat{W: math.NaN()}}},
	} {
		_, err := (&prototype.Map{Rows: []prototype.Row{row}}).Spawn(newWorld(t), nil)
		assert.ErrorContains(t, err, message)
	}
}

func TestAGamesOwnTransform3KeepsItsFiles(t *testing.T) {
	type own struct{ Height float64 }
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[own](w, "Transform3", ecs.TypeOptions{}))
	library, err := load(w, `
- {id: Old, components: {Transform: , Transform3: {height: 2}}}
- {id: New, components: {tickwire.Transform3: }}
`)
	require.NoError(t, err)
	assert.Equal(t, &own{2}, ecs.Provided[own](lookup(t, library, "Old")))
	assert.NotNil(t, ecs.Provided[ecs.Transform3](lookup(t, library, "New")))

	m, err := readMap("m.yml", "- {uid: 1, proto: Old, pos: [1, 2], components: {Transform3: {height: 3}}}")
	require.NoError(t, err)
	entities, err := m.Spawn(w, library.Lookup)
	require.NoError(t, err)
	assert.Equal(t, &own{3}, ecs.StoreOf[own](w).Get(entities[1]))
	assert.Equal(t, &ecs.Transform{Pos: ecs.Vec2{X: 1, Y: 2}}, ecs.StoreOf[ecs.Transform](w).Get(entities[1]))
}
