package prototype_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

func TestCSVTakesMemoryForItsRowsAlone(t *testing.T) {
	commas := strings.Repeat(",", 4<<20)
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"an empty row":   {csvHeader + commas + "\n1,,0,0,0", nil},
		"after a row":    {csvHeader + "1,,0,0,0" + commas, nil},
		"after a header": {"uid,proto,parent,x,y" + commas + "\n1,,0,0,0", nil},
		"a title":        {commas + "x\n" + csvHeader + "1,,0,0,0", nil},
		"in quotes":      {"uid,proto,parent,x,y,note\n1,,0,0,0,\"" + commas + "\n\"", nil},
		"before a cell":  {csvHeader + commas + "x", prototype.ErrLimit},
		"over lines":     {csvHeader + strings.Repeat("\"\n\""+commas[:1024], 4096), prototype.ErrLimit},
	} {
		var err error
		cost := allocatedBy(func() { _, err = readMap("m.csv", c.text) })
		require.ErrorIs(t, err, c.want, name)
		require.Less(t, cost, uint64(40*len(c.text)), name)
	}
}

func TestDenseYAMLIsRefusedBeforeItIsParsed(t *testing.T) {
	for name, text := range map[string]string{
		"a list":    "- [" + strings.Repeat("1,", 13<<20) + "]",
		"a mapping": "- {" + strings.Repeat("1,", 7<<20) + "}",
	} {
		var mapErr, loadErr error
		cost := allocatedBy(func() {
			_, mapErr = readMap("m.yml", text)
			_, loadErr = load(newWorld(t), text)
		})
		require.ErrorIs(t, mapErr, prototype.ErrLimit, name)
		require.ErrorIs(t, loadErr, prototype.ErrLimit, name)
		require.Less(t, cost, uint64(20*len(text)), name)
	}
}

func TestASmallFileCannotFillLargeTypes(t *testing.T) {
	type Page struct{ Data [1 << 20]byte }
	type Book struct {
		Pages []Page
		Index map[int]Page
	}
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[Book](w, "Book", ecs.TypeOptions{}))
	var keys, rows strings.Builder
	for i := range 4096 {
		fmt.Fprintf(&keys, "%d: {},", i)
		fmt.Fprintf(&rows, "%d,Book,0,0,0\n", i+1)
	}
	for _, fields := range []string{"pages: [" + strings.Repeat("{},", 4096) + "]", "index: {" + keys.String() + "}"} {
		_, err := load(w, "- {id: A, components: {Book: {"+fields+"}}}")
		require.ErrorIs(t, err, prototype.ErrLimit)

		m, err := readMap("m.yml", "- {uid: 1, components: {Book: {"+fields+"}}}")
		require.NoError(t, err)
		_, err = m.Spawn(w, nil)
		require.ErrorIs(t, err, prototype.ErrLimit)
	}

	library, err := load(w, "- {id: Book, components: {Book: {pages: [{}]}}}")
	require.NoError(t, err)
	m, err := readMap("m.csv", csvHeader+rows.String())
	require.NoError(t, err)
	_, err = m.Spawn(w, library.Lookup)
	require.ErrorIs(t, err, prototype.ErrLimit)
	require.Zero(t, w.Len())
}
