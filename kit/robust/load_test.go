package robust_test

import (
	"fmt"
	"image/color"
	"math"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/robust"
	"github.com/tickwire/tickwire/kit/tiles"
)

func TestLoad(t *testing.T) {
	library, skipped, err := robust.Load(newWorld(), os.DirFS("testdata"), "Prototypes")
	require.NoError(t, err)
	assert.Equal(t, Door{1500 * time.Millisecond, math.Pi / 2, &Sound{Class: "SoundPathSpecifier", Path: "/Audio/door.ogg"}}, provided[Door](t, library, "Airlock"))
	assert.Equal(t, []string{"Door", "Structure"}, provided[Tag](t, library, "Airlock").Tags)
	assert.Equal(t, MetaData{"airlock", "It opens, and it closes."}, provided[MetaData](t, library, "Airlock"))
	assert.True(t, provided[TransformFlags](t, library, "Button").Anchored)
	assert.Equal(t, []string{"Prototypes/doors.yml:13: Clickable", "Prototypes/doors.yml:24: Door.bumpOpen"}, texts(skipped))

	_, err = library.Lookup("BaseStructure")
	require.ErrorContains(t, err, "abstract")
	_, err = library.Lookup("FloorSteel")
	require.ErrorIs(t, err, prototype.ErrUnknown)
}

func withSample(fields string) string {
	return "- type: entity\n  id: A\n  components:\n  - type: Sample\n    " + fields + "\n"
}

func TestValues(t *testing.T) {
	for fields, want := range map[string]Sample{
		"vec: 0, -0.12":                  {Vec: ecs.Vec2{Y: -0.12}},
		"vec: 1x2":                       {Vec: ecs.Vec2{X: 1, Y: 2}},
		"cell: 0x2":                      {Cell: tiles.Cell{Y: 2}},
		`box: "-.5,-0.25,0.5,1"`:         {Box: [4]float32{-0.5, -0.25, 0.5, 1}},
		"arcs: [180, 1.5 rad, -2rad]":    {Arcs: []float64{math.Pi, 1.5, -2}},
		"number: 90":                     {Number: 90},
		"number: -Infinity":              {Number: math.Inf(-1)},
		"number: null":                   {},
		"span: 0.3":                      {Span: 300 * time.Millisecond},
		"span: 1.5h":                     {Span: 90 * time.Minute},
		"colour: DarkOrange":             {Colour: color.NRGBA{255, 140, 0, 255}},
		`colour: "#10203040"`:            {Colour: color.NRGBA{16, 32, 48, 64}},
		`colour: "#F0a"`:                 {Colour: color.NRGBA{255, 0, 170, 255}},
		`tint: "#ff000080"`:              {Tint: color.RGBA{128, 0, 0, 128}},
		"slots: BACK":                    {Slots: 2},
		"slots: [Head, belt]":            {Slots: 5},
		"byKey: {enum.Slot.Belt: 3}":     {ByKey: map[Slot]int{4: 3}},
		`byCell: {"1,-2": 3}`:            {ByCell: map[tiles.Cell]int{{X: 1, Y: -2}: 3}},
		"sound: !type:Quiet":             {Sound: Sound{Class: "Quiet"}},
		"sound: {path: a, volume: loud}": {Sound: Sound{Path: "a"}},
		"who: invalid":                   {},
	} {
		library, _, err := load(newWorld(), withSample(fields))
		require.NoError(t, err, fields)
		assert.Equal(t, want, provided[Sample](t, library, "A"), fields)
	}
}

func TestNestedFieldsAreListedByTheirPath(t *testing.T) {
	_, skipped, err := load(newWorld(), withSample("sound:\n      params: {volume: 3}"))
	require.NoError(t, err)
	assert.Equal(t, []string{"p.yml:6: Sample.sound.params"}, texts(skipped))
}

func TestAFaultInAnInheritedValueNamesItsOwnFile(t *testing.T) {
	_, _, err := robust.Load(newWorld(), fstest.MapFS{
		"a.yml": {Data: []byte("- {type: entity, id: B, parent: A, components: [{type: Sample, span: 1}]}")},
		"b.yml": {Data: []byte(withSample("number: many"))},
	})
	requireFault(t, err, `b.yml:5: prototype "B": Sample: Number: expected a number`, nil)
}

func TestLoadRefuses(t *testing.T) {
	var chain, doubling strings.Builder
	for i := range 300 {
		fmt.Fprintf(&chain, "- {type: entity, id: P%d, parent: P%d}\n", i+1, i)
		fmt.Fprintf(&doubling, "- {type: entity, id: P%d, parent: [P%d, P%[2]d]}\n", i+1, i)
	}
	const first = "- {type: entity, id: P0, components: [{type: Tag, tags: [a]}]}\n"
	for _, c := range []struct {
		text, message string
		kind          error
	}{
		{withSample("vec: 1,5,2,5"), "p.yml:5: prototype \"A\": Sample: Vec: expected 2 numbers", nil},
		{withSample("cell: 1.5,2"), "a whole number", nil},
		{withSample("arcs: [90 deg]"), "expected an angle", nil},
		{withSample("number: 1.5 rad"), `tag the field robust:"angle"`, nil},
		{withSample("span: 5ms"), "expected a time span", nil},
		{withSample("span: 1e30"), "expected a time span", nil},
		{withSample("colour: blurple"), "expected a colour", nil},
		{withSample("slots: [head, tail]"), "no slot is called", nil},
		{withSample("who: 4"), "a prototype cannot refer to an entity", nil},
		{withSample("wrong: 4"), "only a slice or a map", nil},
		{withSample("span: 1\n    Span: 2"), `p.yml:6: Sample: duplicate field "Span"`, prototype.ErrDuplicate},
		{withSample("arcs: !Clear"), `tag "!Clear"`, prototype.ErrUnknown},
		{withSample("span: 1\n  - type: Sample"), `p.yml:6: duplicate component "Sample"`, prototype.ErrDuplicate},
		{withSample("span: 1\n" + aliasBomb("    ")), "aliases stand for more", prototype.ErrLimit},
		{first + first, "first at p.yml:1", prototype.ErrDuplicate},
		{first + chain.String(), "generations", prototype.ErrLimit},
		{chain.String() + first, "generations", prototype.ErrLimit},
		{first + doubling.String(), "inherits more than", prototype.ErrLimit},
		{"- {type: entity, id: A, parent: B}", `unknown parent "B"`, prototype.ErrUnknown},
		{"- {type: entity, id: A, parent: B}\n- {type: entity, id: B, parent: A}", "A -> B -> A", prototype.ErrCycle},
		{"- {type: entity, id: A, parents: B}", `key "parents"`, prototype.ErrUnknown},
		{"- {type: entity, id: !type:CreateVariants {values: [A, B]}}", "!type:CreateVariants", nil},
		{"- {type: tile, id: A}", "found no entity prototypes", nil},
		{"- {id: A, components: {Door: }}", "package ecs/prototype", nil},
		{sample(t, "outpost.yml"), "ReadMap of package kit/robust", prototype.ErrRobust},
	} {
		_, _, err := load(newWorld(), c.text)
		requireFault(t, err, c.message, c.kind)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample(f, "Prototypes/doors.yml"))
	f.Add(withSample("vec: 1x2"))
	f.Add(`[{type: entity, id: A, components: [{type: Sample, box: "1,2,3,4", arcs: [1 rad], tint: "#123", slots: [head], byKey: {enum.a.back: 1}, gains: &g {a: 1}}]},
{type: entity, id: B, parent: [A], components: [{type: Transform, pos: "1,2", rot: 3}, {type: Sample, gains: *g}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		w := newWorld()
		library, _, err := load(w, text)
		if err != nil {
			require.ErrorAs(t, err, new(*prototype.Error))
			return
		}
		for p := range library.All() {
			require.True(t, w.Alive(w.SpawnFrom(p)))
		}
	})
}
