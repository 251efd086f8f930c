package prototype_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

type Solid struct{}

type Health struct{ Max, Current int }

type Door struct {
	Title  string
	Open   bool
	Delay  time.Duration
	Access []string
}

type Button struct {
	Target ecs.Entity
	Wires  map[ecs.Entity][]ecs.Entity
}

func newWorld(t testing.TB) *ecs.World {
	w := ecs.NewWorld()
	require.NoError(t, ecs.Register[Solid](w, "Solid", ecs.TypeOptions{}))
	require.NoError(t, ecs.Register[Health](w, "Health", ecs.TypeOptions{}))
	require.NoError(t, ecs.Register[Door](w, "Door", ecs.TypeOptions{}))
	require.NoError(t, ecs.Register[Button](w, "Button", ecs.TypeOptions{}))
	require.NoError(t, ecs.Register[Sample](w, "Sample", ecs.TypeOptions{}))
	return w
}

func load(w *ecs.World, text string) (*prototype.Library, error) {
	return prototype.Load(w, fstest.MapFS{"p.yml": {Data: []byte(text)}})
}

func lookup(t testing.TB, library *prototype.Library, name string) *ecs.Prototype {
	p, err := library.Lookup(name)
	require.NoError(t, err)
	return p
}

func frozenLibrary(t testing.TB, w *ecs.World) *prototype.Library {
	library, err := prototype.Load(w, os.DirFS("testdata/v1"), "prototypes")
	require.NoError(t, err)
	return library
}

func readMap(name, text string) (*prototype.Map, error) {
	return prototype.ReadMap(name, strings.NewReader(text))
}

func makeUp(name string) (*ecs.Prototype, error) { return ecs.NewPrototype(name), nil }

// refusal is a faulty input with what its error must say.
type refusal struct {
	name, text, message string
	kind                error // nil if no sentinel applies
}

func (r refusal) check(t *testing.T, err error) {
	require.ErrorContains(t, err, r.message)
	require.ErrorAs(t, err, new(*prototype.Error))
	require.NotContains(t, err.Error(), "\n")
	if r.kind != nil {
		require.ErrorIs(t, err, r.kind)
	}
}
