package prototype_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs/prototype"
)

func warningsOf(m *prototype.Map) string {
	var lines []string
	for _, warning := range m.Warnings {
		lines = append(lines, warning.Error())
	}
	return strings.Join(lines, "\n")
}

func TestCSVAngleSpellingsAndUnits(t *testing.T) {
	for _, c := range []struct {
		name, cell string
		want       float64
		warning    string
	}{
		{"rot", "1.5", 1.5, ""},
		{"Rotation", "-6.2832", -6.2832, ""},
		{"orientation", "3", 3, ""},
		{"rot_z", "1.5", 1.5, ""},
		{"angle (rad)", "90", 90, ""},
		{"Angle [radians]", "1.5", 1.5, ""},
		{"angle (deg)", "90", math.Pi / 2, ""},
		{"rotation_in_degrees", "1", math.Pi / 180, ""},
		{"RotationDeg", "-180", -math.Pi, ""},
		{"angle/°", "45", math.Pi / 4, ""},
		{"angle", "90°", math.Pi / 2, ""},
		{"rot", "180 deg", math.Pi, ""},
		{"rot (deg)", "1.5 rad", 1.5, ""},
		{"rotation", "270", 1.5 * math.Pi, `m.csv:1: the column "rotation" has no unit and is read as degrees`},
		{"rot", "7.854", 7.854, "read as radians"},
		{"angle", "90", 90, "read as radians"},
		{"rotation", "north", 0, `m.csv:3: the column "rotation" is not read as the angle: angle is "north"`},
		{"rot", "1e12", 0, "is not read as the angle"},
		{"angle (turns)", "0.5", 0, `columns that are not used: "angle (turns)"`},
		{"rotten", "1", 0, `columns that are not used: "rotten"`},
	} {
		m, err := readMap("m.csv", "uid,proto,parent,x,y,"+c.name+"\n1,,0,0,0,\n2,,0,0,0,"+c.cell+"\n")
		require.NoError(t, err, c)
		require.Zero(t, m.Rows[0].Angle, c)
		require.InDelta(t, c.want, m.Rows[1].Angle, 1e-12, c)
		require.Contains(t, warningsOf(m), c.warning, c)
		require.Equal(t, c.warning == "", len(m.Warnings) == 0, c)
	}
}

func TestCSVReportsUnusedColumns(t *testing.T) {
	m, err := readMap("m.csv", "Deck 1\n,uid,proto,rot,parent,x,y,angle,\x1bnote,,\n0,1,,2,0,0,0,1,hello\n")
	require.NoError(t, err)
	require.Equal(t, 1.0, m.Rows[0].Angle)
	require.Equal(t, `m.csv:2: columns that are not used: number 1, which has no name, "rot", "\x1bnote"`, warningsOf(m))

	m, err = readMap("m.csv", "uid,proto,parent,x,y"+strings.Repeat(",note", 25)+"\n1,,0,0,0\n")
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(warningsOf(m), `"note" and 5 more`), warningsOf(m))
}
