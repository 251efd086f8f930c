package robust_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// modelPrototype is an entity prototype as the YAML library reads it.
type modelPrototype struct {
	Type, ID   string
	Abstract   bool
	Parent     yaml.Node
	Components []map[string]yaml.Node
}

// model answers what a prototype has by searching its ancestors depth first, and never builds a resolved prototype.
type model map[string]modelPrototype

// find returns every value of a field along every path, the winner first. The field "type" tells whether the component is there.
func (m model) find(id, component, field string) (found []yaml.Node) {
	for _, c := range m[id].Components {
		if value, ok := c[field]; ok && c["type"].Value == component {
			found = append(found, value)
		}
	}
	parent := m[id].Parent
	if parent.Kind == yaml.ScalarNode {
		return append(found, m.find(parent.Value, component, field)...)
	}
	for _, name := range parent.Content {
		found = append(found, m.find(name.Value, component, field)...)
	}
	return found
}

// winner decodes the value that a prototype has for a field, or gives zero.
func winner[T any](t *testing.T, m model, id, component, field string) (value T) {
	if found := m.find(id, component, field); len(found) > 0 {
		require.NoError(t, found[0].Decode(&value))
	}
	return value
}

func (m model) tags(t *testing.T, id string) (all []string) {
	for _, list := range m.find(id, "Tag", "tags") {
		var tags []string
		require.NoError(t, list.Decode(&tags))
		all = append(all, tags...)
	}
	return all
}

func (m model) read(t *testing.T, text []byte) {
	var items []yaml.Node
	require.NoError(t, yaml.Unmarshal(text, &items))
	for _, item := range items {
		var kind struct{ Type string }
		require.NoError(t, item.Decode(&kind))
		if kind.Type == "entity" {
			var p modelPrototype
			require.NoError(t, item.Decode(&p))
			m[p.ID] = p
		}
	}
}

func randomFamily(r *rand.Rand, size int) (text string) {
	maybe := func(format string) string {
		if r.IntN(3) > 0 {
			return ""
		}
		return fmt.Sprintf(format, r.IntN(1000)+1)
	}
	for _, i := range r.Perm(size) {
		parents := ""
		for _, parent := range r.Perm(i)[:min(i, r.IntN(4))] {
			parents += fmt.Sprintf("P%d, ", parent)
		}
		text += fmt.Sprintf("- {type: entity, id: P%d, parent: [%s], components: [{type: Tag%s}, {type: Sample%s%s%s%s}]}\n", i, parents,
			maybe(", tags: [t%d]"), maybe(", number: %d"),
			maybe([]string{", sound: {path: p%d}", ", sound: {collection: c%d}"}[r.IntN(2)]),
			maybe(", cell: {x: %d}"), maybe(", gains: {"+string(rune('a'+r.IntN(3)))+": %d}"))
	}
	return text
}

func TestInheritanceAgreesWithTheModel(t *testing.T) {
	const size = 9
	for seed := range uint64(200) {
		text := randomFamily(rand.New(rand.NewPCG(seed, 0)), size)
		library, _, err := load(newWorld(), text)
		require.NoError(t, err, "seed %d", seed)
		m := model{}
		m.read(t, []byte(text))
		require.Len(t, m, size)
		for id := range m {
			want := Sample{Number: winner[float64](t, m, id, "Sample", "number"), Sound: winner[Sound](t, m, id, "Sample", "sound")}
			want.Cell.X = winner[map[string]int](t, m, id, "Sample", "cell")["x"]
			gains := m.find(id, "Sample", "gains")
			for i := range gains { // the last one decoded wins
				require.NoError(t, gains[len(gains)-1-i].Decode(&want.Gains))
			}
			require.Equal(t, want, provided[Sample](t, library, id), "seed %d, %s", seed, id)
			require.Equal(t, m.tags(t, id), provided[Tag](t, library, id).Tags, "seed %d, %s", seed, id)
		}
	}
}
