package prototype_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

const csvHeader = "uid,proto,parent,x,y\n"

func TestVersion1CSV(t *testing.T) {
	m, err := prototype.ReadMapFile("testdata/v1/map.csv")
	require.NoError(t, err)
	require.Equal(t, []prototype.Row{
		{UID: 3, Proto: "Door", Parent: 2, Pos: ecs.Vec2{X: -9.5, Y: 36.5}, Line: 2},
		{UID: 1, Line: 3},
		{UID: 2, Parent: 1, Pos: ecs.Vec2{X: 0.5, Y: 1250.25}, Line: 4},
		{UID: 1205, Proto: "Button", Parent: 2, Pos: ecs.Vec2{X: 1047.125, Y: 3}, Line: 5},
	}, m.Rows)
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"mark and CRLF":         "\ufeffuid,proto,parent,x,y\r\n1,,0,0,0\r\n2,Door,1,-1.125,2.5\r\n",
		"CR":                    "uid,proto,parent,x,y\r1,,0,0,0\r2,Door,1,-1.125,2.5",
		"decimal commas":        "uid;proto;parent;x;y\n1;;0;0;0\n2;Door;1;-1,125;2,5\n",
		"quoted decimal commas": csvHeader + "1,,0,0,0\n2,Door,1,\"-1,125\",\"2,5\"\n",
		"semicolons and points": "sep=;\nuid;proto;parent;x;y\n1;;0;0;0\n2;Door;1;-1.125;2.5\n",
		"tabs":                  "uid\tproto\tparent\tx\ty\n1\t\t\t0\t0\n2\tDoor\t1\t-1.125\t2.5\n",
		"order and case":        "Y,X,Note,Parent,PROTO,UID\n0,0,,0,,1\n2.5,-1.125,\"a, b\",1,Door,2\n",
		"title":                 "Station \"Box\", deck 1\n,,,,\n" + csvHeader + "1,,0,0,0\n2,Door,1,-1.125,2.5\n",
		"empty rows":            csvHeader + "1,,0,0,0,\n\n  \n# doors\n2,Door,1,-1.125,2.5,\n,,,,\n",
		"spaces":                "uid , proto, parent, x, y\n1, , 0, 0, 0\n2, \"Door\", 1 , -1.125, 2.5\n",
		"spellings":             csvHeader + "1.0,,0.0,0,0\n2,Door,1.0,\u22121.125,2.5E+00\n",
	} {
		t.Run(name, func(t *testing.T) {
			m, err := readMap("m.csv", text)
			require.NoError(t, err)
			for i := range m.Rows {
				m.Rows[i].Line = 0
			}
			require.Equal(t, []prototype.Row{{UID: 1}, {UID: 2, Proto: "Door", Parent: 1, Pos: ecs.Vec2{X: -1.125, Y: 2.5}}}, m.Rows)
		})
	}
}

func TestCSVAngle(t *testing.T) {
	m, err := readMap("m.csv", "uid,proto,parent,x,y,angle\n1,,0,0,0,1.5\n2,,0,0,0,\n")
	require.NoError(t, err)
	require.Equal(t, []prototype.Row{{UID: 1, Angle: 1.5, Line: 2}, {UID: 2, Line: 3}}, m.Rows)
}

func TestBadCSV(t *testing.T) {
	for _, r := range []refusal{
		{"empty", "\n", "m.csv: the file is empty", nil},
		{"no rows", csvHeader, "m.csv: the map has no entities", nil},
		{"no header", "1,Door,0,1,2\n", "found no header", nil},
		{"missing column", "Title\nuid,proto,x,y\n1,,0,0\n", "m.csv:2: the header lacks parent", nil},
		{"repeated column", "uid,proto,parent,x,y,X\n", "column x", prototype.ErrDuplicate},
		{"short row", csvHeader + "1,Door,0,1", "m.csv:2: y is empty", nil},
		{"unquoted commas", csvHeader + "1,Door,0,1,5,2,5", "7 cells", nil},
		{"open quote", csvHeader + "\n1,\"Door,0,1,2\n2,,0,0,0", "m.csv:3:", nil},
		{"NaN", csvHeader + "1,,0,NaN,0", `x is "NaN"`, nil},
		{"infinite", csvHeader + "1,,0,0,1e999", `y is "1e999"`, nil},
		{"far", csvHeader + "1,,0,0,-1000000001", "m.csv:2:", prototype.ErrLimit},
		{"spreadsheet error", csvHeader + "#REF!,,0,0,0", `uid is "#REF!"`, nil},
		{"grouped uid", "uid;proto;parent;x;y\n1.000;;0;0;0", `uid is "1.000"`, nil},
		{"two marks", "uid;proto;parent;x;y\n1;;0;2,5;0\n2;;0;1.234;0", `m.csv:3: x is "1.234" but line 2 has "2,5"`, nil},
		{"ambiguous comma", csvHeader + "1,,0,\"1,234\",0", "m.csv:2: \"1,234\" could be a fraction or thousands", nil},
		{"ambiguous point", "uid;proto;parent;x;y\n1;;0;-1.234;0", "write it as -1.2340 or as -1234", nil},
		{"uid 0", csvHeader + "0,,0,0,0", "uid 0", nil},
		{"duplicate uid", csvHeader + "1,,0,0,0\n1,,0,0,0", "m.csv:3: duplicate uid 1, first on line 2", prototype.ErrDuplicate},
		{"missing parent", csvHeader + "1,,7,0,0", "m.csv:2: unknown parent 7", prototype.ErrUnknown},
		{"cycle", csvHeader + "1,,2,0,0\n2,,3,0,0\n3,,2,0,0", "m.csv:3: cycle: uid 2", prototype.ErrCycle},
		{"escape code", csvHeader + "1,\x1b[31mDoor,0,0,0", `"\x1b[31mDoor" holds a control character`, nil},
	} {
		t.Run(r.name, func(t *testing.T) {
			_, err := readMap("m.csv", r.text)
			r.check(t, err)
		})
	}
}

func TestBoxStation(t *testing.T) {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder that holds ss14-box.csv")
	}
	m, err := prototype.ReadMapFile(filepath.Join(dir, "ss14-box.csv"))
	require.NoError(t, err)
	w := ecs.NewWorld()
	asked := 0
	entities, err := m.Spawn(w, func(name string) (*ecs.Prototype, error) {
		asked++
		return makeUp(name)
	})
	require.NoError(t, err)
	require.Equal(t, 27713, w.Len())
	require.Equal(t, 1259, asked)
	for _, row := range m.Rows {
		e := entities[row.UID]
		require.Equal(t, entities[row.Parent], w.Parent(e))
		require.Equal(t, row.Pos, ecs.StoreOf[ecs.Transform](w).Get(e).Pos)
		require.Equal(t, row.Proto == "", w.PrototypeOf(e) == nil)
	}
}

func TestCSVCommentsMayHoldSeparatorsAndQuotes(t *testing.T) {
	m, err := readMap("m.csv", "uid,proto,parent,x,y,note\n# walls, north side\n1,,0,0,0,\"two\n# lines\"\n"+
		"# the 6\" doors\n# 9,Door,1,0,0\n2,Door,1,0,0\n")
	require.NoError(t, err)
	require.Equal(t, []prototype.Row{{UID: 1, Line: 3}, {UID: 2, Proto: "Door", Parent: 1, Line: 7}}, m.Rows)

	// Where the first cell may be text, such a line is a row.
	m, err = readMap("m.csv", "note,uid,proto,parent,x,y\n# 1,1,,0,0,0\n")
	require.NoError(t, err)
	require.Len(t, m.Rows, 1)
}
