package prototype_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

func TestVersion1Prototypes(t *testing.T) {
	library := frozenLibrary(t, newWorld(t))
	var names []string
	for p := range library.All() {
		names = append(names, p.Name())
	}
	require.Equal(t, []string{"Button", "Curtain", "Door"}, names)

	door, curtain := lookup(t, library, "Door"), lookup(t, library, "Curtain")
	want := &Door{Title: "Front door", Delay: 1500 * time.Millisecond, Access: []string{"crew", "guest"}}
	require.Equal(t, want, ecs.Provided[Door](door))
	require.Equal(t, want, ecs.Provided[Door](curtain))
	require.Equal(t, &Health{Max: 250, Current: 100}, ecs.Provided[Health](door))
	require.NotNil(t, ecs.Provided[Solid](door))
	require.Nil(t, ecs.Provided[Solid](curtain))

	_, err := library.Lookup("Structure")
	require.ErrorContains(t, err, "abstract")
	_, err = library.Lookup("Dorr")
	require.ErrorIs(t, err, prototype.ErrUnknown)
	require.ErrorContains(t, err, `did you mean "Door"?`)
}

func TestInheritance(t *testing.T) {
	library, err := load(newWorld(t), `
- id: Both
  parent: [Left, Right]
  components: {Sample: {spare: {high: 9}, stock: {c: 3}}}
- id: Left
  parent: Base
  components: {Sample: {text: left}}
- id: Right
  parent: Base
  components: {Sample: {text: right, big: 2}}
- id: Base
  components: {Sample: {text: base, big: 1, small: 1, spare: {low: 1, high: 2}, stock: {a: 1}}}
---
- id: Afresh
  parent: Base
  without: Sample
  components: {Sample: {big: 5}}
`)
	require.NoError(t, err)
	sample := func(name string) Sample { return *ecs.Provided[Sample](lookup(t, library, name)) }
	require.Equal(t, Sample{Text: "left", Big: 2, Small: 1, Spare: &Span[int]{1, 9}, Stock: map[string]int{"c": 3}}, sample("Both"))
	require.Equal(t, Sample{Text: "base", Big: 1, Small: 1, Spare: &Span[int]{1, 2}, Stock: map[string]int{"a": 1}}, sample("Base"))
	require.Equal(t, Sample{Big: 5}, sample("Afresh"))
}

func TestSharedAncestorsAreAppliedOnce(t *testing.T) {
	// There are 2^100 paths from the last prototype to the first.
	text := "- {id: A0, components: {Health: {max: 7}}}\n- {id: B0}\n"
	for i := range 100 {
		text += fmt.Sprintf("- {id: A%d, parent: [A%[2]d, B%[2]d]}\n- {id: B%[1]d, parent: [A%[2]d, B%[2]d]}\n", i+1, i)
	}
	library, err := load(newWorld(t), text)
	require.NoError(t, err)
	require.Equal(t, 7, ecs.Provided[Health](lookup(t, library, "B100")).Max)
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	const text = "- id: Door\n\n  components:\n    Door: {title: x}\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for _, variant := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text, utf16} {
		library, err := load(newWorld(t), variant)
		require.NoError(t, err)
		require.Equal(t, "x", ecs.Provided[Door](lookup(t, library, "Door")).Title)
	}
}

func TestBadPrototypes(t *testing.T) {
	bomb := "- &a0 [x, x]\n"
	chain := "- {id: P0}\n"
	for i := range 300 {
		bomb += fmt.Sprintf("- &a%d [*a%[2]d, *a%[2]d]\n", i+1, i)
		chain = fmt.Sprintf("- {id: P%d, parent: P%d}\n", i+1, i) + chain
	}
	for _, r := range []refusal{
		{"component", "- id: A\n  components:\n    Helth: {}", `p.yml:3: prototype "A": unknown component "Helth"; did you mean "Health"?`, prototype.ErrUnknown},
		{"field of an unused base", "- id: A\n  abstract: true\n  components:\n    Health:\n      curent: 1", `p.yml:5: prototype "A": Health: unknown field "curent"; did you mean "Current"?`, prototype.ErrUnknown},
		{"without", "- {id: A, without: Soild}", `did you mean "Solid"?`, prototype.ErrUnknown},
		{"key", "- id: A\n  parents: B", `p.yml:2: unknown key "parents"; did you mean "parent"?`, prototype.ErrUnknown},
		{"parent", "- id: Base\n- id: A\n  parent: Bsae", `p.yml:3: prototype "A": unknown parent "Bsae"; did you mean "Base"?`, prototype.ErrUnknown},
		{"duplicate id", "- id: A\n- id: A", `p.yml:2: duplicate id "A", first at p.yml:1`, prototype.ErrDuplicate},
		{"duplicate component", "- {id: A, components: {Solid: , Solid: }}", "Solid", prototype.ErrDuplicate},
		{"cycle", "- {id: A, parent: B}\n- {id: B, parent: C}\n- {id: C, parent: B}", "B -> C -> B", prototype.ErrCycle},
		{"alias in itself", "- &a [*a]", "p.yml:1:", prototype.ErrCycle},
		{"alias bomb", bomb, "aliases", prototype.ErrLimit},
		{"nesting", strings.Repeat("[", 500) + strings.Repeat("]", 500), "nest", prototype.ErrLimit},
		{"ancestors", chain, "ancestors", prototype.ErrLimit},
		{"long id", "- id: " + strings.Repeat("x", 256), "longer", prototype.ErrLimit},
		{"version", "later: key\nversion: 2", `p.yml:2: unsupported version "2"`, prototype.ErrVersion},
		{"no id", "- abstract: true", "p.yml:1: the prototype has no id", nil},
		{"position", "- {id: A, components: {Transform: {pos: [.nan, 0]}}}", "not a finite number", nil},
		{"syntax", "- id: A\n  parent: a: b", "p.yml:2: invalid YAML", nil},
		{"tab", "- id: A\n\tparent: B", "p.yml:2: invalid YAML: the line is indented with a tab", nil},
		{"no-break space", "version:\u00a01\nprototypes:\n", "p.yml:1: invalid YAML: the line has a no-break space", nil},
		{"encoding", "- id: A\n- id: caf\xe9", "p.yml:2: this is not UTF-8", nil},
		{"empty", "# nothing\n", "no prototypes", nil},
	} {
		t.Run(r.name, func(t *testing.T) {
			_, err := load(newWorld(t), r.text)
			r.check(t, err)
		})
	}
}

func TestLoadChoosesFiles(t *testing.T) {
	files := fstest.MapFS{
		"game/a.yml":          {Data: []byte("- {id: A, parent: B}")},
		"game/deep/B.YAML":    {Data: []byte("- {id: B}")},
		"game/empty.yml":      {},
		"game/notes.txt":      {Data: []byte("{")},
		"game/._a.yml":        {Data: []byte("\x00")},
		"game/.cache/old.yml": {Data: []byte("{")},
		"extra.txt":           {Data: []byte("- {id: C}")},
	}
	library, err := prototype.Load(newWorld(t), files, "./game/", "game/a.yml", "extra.txt")
	require.NoError(t, err)
	for _, name := range []string{"A", "B", "C"} {
		require.Equal(t, name, lookup(t, library, name).Name())
	}
	_, err = prototype.Load(newWorld(t), files, "missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzLoad(f *testing.F) {
	base, err := os.ReadFile("testdata/v1/prototypes/base.yml")
	require.NoError(f, err)
	f.Add(string(base))
	f.Add("- &a {id: A, components: {Sample: {tiles: {[1, 2]: x}, spare: {low: 1}, made: 2024-01-31}}}\n- {<<: *a, id: B, parent: [A]}")
	f.Fuzz(func(t *testing.T, text string) {
		w := newWorld(t)
		library, err := load(w, text)
		if err != nil {
			require.ErrorAs(t, err, new(*prototype.Error))
			return
		}
		for p := range library.All() {
			require.Same(t, p, w.PrototypeOf(w.SpawnFrom(p)))
		}
	})
}
