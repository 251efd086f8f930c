package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/manifest"
)

type M = manifest.Manifest

func game() M {
	return M{
		Protocol: 1, PositionStep: 1,
		Components: []manifest.Component{{Name: "Door", Fields: []manifest.Field{
			{Name: "Open", Shape: "bool"}, {Name: "Code", Shape: "int8"}, {Name: "Keys", Shape: "[]{Id uint8; At float32(quant=0.5)}(max=4)"},
		}}},
		Events: []manifest.Event{
			{Name: "Bang", Shape: "{}", ToClient: true},
			{Name: "Knock", Shape: "#0={Next *#0; Who binary(a.B)}", ToServer: true, Reply: "{Heard bool}"},
		},
		Inputs:   []manifest.Input{{Name: "Move", Shape: "{By [2]int8}"}},
		Commands: []manifest.Input{{Name: "Use", Shape: "{Uses map[int8]string}"}},
	}
}

func field(i int, shape string) func(*M) {
	return func(m *M) { m.Components[0].Fields[i].Shape = shape }
}

func TestEachChangeIsNamedAndJudged(t *testing.T) {
	const refused = "refused: "
	for want, change := range map[string]func(*M){
		`the position step was 1 and is 2`:                                         func(m *M) { m.PositionStep = 2 },
		`component "Door" was removed`:                                             func(m *M) { m.Components = nil },
		`component "Door" has gained owner`:                                        func(m *M) { m.Components[0].OwnerOnly = true },
		`component "Door" has its fields in another order`:                         func(m *M) { slices.Reverse(m.Components[0].Fields) },
		`component "Door" field "Keys" was removed`:                                func(m *M) { m.Components[0].Fields = m.Components[0].Fields[:2] },
		`component "Door" field "Code" was int8 and is uint32`:                     field(1, "uint32"),
		`component "Door" field "Keys" had max=4 and has max=9`:                    field(2, "[]{Id uint8; At float32(quant=0.5)}(max=9)"),
		`component "Door" field "Keys[].At" has lost quant=0.5`:                    field(2, "[]{Id uint8; At float32}(max=4)"),
		`component "Door" field "Keys[].\x1b" was added`:                           field(2, "[]{Id uint8; \x1b time; At float32(quant=0.5)}(max=4)"),
		`event "Bang" has gained unreliable`:                                       func(m *M) { m.Events[0].Unreliable = true },
		`event "Bang" has lost toclient`:                                           func(m *M) { m.Events[0].ToClient, m.Events[0].Shape = false, "bool" },
		`event "Knock" field "reply.Heard" was removed`:                            func(m *M) { m.Events[1].Reply = "{}" },
		`command "Use" has gained rate=2`:                                          func(m *M) { m.Commands[0].PerSecond = 2 },
		`command "Use" field "Uses[key]" was int8 and is int16`:                    func(m *M) { m.Commands[0].Shape = "{Uses map[int16]string}" },
		refused + `the protocol was 1 and is 2`:                                    func(m *M) { m.Protocol = 2 },
		refused + `component "Door" field "Code" was int8 and is time`:             field(1, "time"),
		refused + `component "Door" field "Open" was bool and is a pointer`:        field(0, "*bool"),
		refused + `event "Bang" has become a request`:                              func(m *M) { m.Events[0].Reply = "{}" },
		refused + `event "Knock" field "Who" was binary(a.B) and is text(a.B)`:     func(m *M) { m.Events[1].Shape = "#0={Next *#0; Who text(a.B)}" },
		refused + `input "Move" field "By" was an array of 2 and is a slice`:       func(m *M) { m.Inputs[0].Shape = "{By []int8}" },
		refused + `input "Move" field "By" was an array of 2 and is an array of 3`: func(m *M) { m.Inputs[0].Shape = "{By [3]int8}" },
	} {
		next := game()
		change(&next)
		changes := manifest.Compare(game(), next)
		require.Len(t, changes, 1, want)
		text, isRefused := strings.CutPrefix(want, refused)
		assert.Equal(t, text, changes[0].String())
		assert.Equal(t, isRefused, changes[0].Refused, want)
		assert.Equal(t, isRefused, manifest.Refusals(manifest.Compare(next, game())) != "", "the other way: %s", want)
	}
	assert.Empty(t, manifest.Compare(game(), game()))
}

func TestManyRefusalsAreCounted(t *testing.T) {
	changes := slices.Repeat([]manifest.Change{{What: "no", Refused: true}, {What: "yes"}}, 50)
	assert.Equal(t, strings.Repeat("no; ", 20)+"and 30 more", manifest.Refusals(changes))
}

func TestAShapeThatWasWrittenByHandMatchesOnlyItself(t *testing.T) {
	odd := game()
	field(0, "my own")(&odd)
	assert.Empty(t, manifest.Compare(odd, odd))
	assert.Contains(t, manifest.Refusals(manifest.Compare(game(), odd)), `component "Door" field "Open" has changed`)
}

func TestShapes(t *testing.T) {
	s, err := manifest.ParseShape("#0={Kids *[]#0(max=3); Tags map[uint8]float32(quant=3)(max=4); Id msgpack(a.B[func(int)])}")
	require.NoError(t, err)
	kids, tags, id := s.Members[0].Shape, s.Members[1].Shape, s.Members[2].Shape
	assert.Equal(t, 3, kids.Elem.Max)
	assert.Same(t, s, kids.Elem.Elem)
	assert.Equal(t, []any{4, 8, 32, 3.0}, []any{tags.Max, tags.Key.Bits, tags.Elem.Bits, tags.Elem.Step})
	assert.Equal(t, "msgpack(a.B[func(int)])", id.Name)
	assert.True(t, id.Nillable())
	assert.True(t, s.Quantised())
	assert.False(t, id.Quantised())

	s, err = manifest.ParseShape("#0=[]#0(max=32)")
	require.NoError(t, err)
	assert.Equal(t, []int{32, 0}, []int{s.Max, s.Elem.Max}, "a max belongs to the field, and not to its type")

	for _, text := range []string{
		"", "int", "{A bool", "{A bool; A bool}", "#0", "#1=[]#1", "#0=#0", "#0={A #0}", "#0=*#0(max=1)", "bool(max=1)", "float32(quant=0)",
		"float32(quant=NaN)", "binary(a", "[-1]bool", "[][9999][9999]bool", "bytes[99999999999]", "bool ", strings.Repeat("*", 200) + "bool",
	} {
		_, err := manifest.ParseShape(text)
		assert.ErrorIs(t, err, manifest.ErrInvalid, text)
	}
}

func TestParseRefusesWhatNoBuildWrites(t *testing.T) {
	parsed, err := manifest.Parse(game().JSON())
	require.NoError(t, err)
	assert.Equal(t, game(), parsed)
	for i, change := range []func(*M){
		func(m *M) { m.PositionStep = 0 },
		func(m *M) { slices.Reverse(m.Events) },
		func(m *M) { m.Inputs = append(m.Inputs, m.Inputs[0]) },
		func(m *M) { m.Components[0].Fields[1].Name = "Open" },
		func(m *M) { m.Components[0].Name = strings.Repeat("a", manifest.MaxBytes) },
	} {
		m := game()
		change(&m)
		_, err := manifest.Parse(m.JSON())
		assert.ErrorIs(t, err, manifest.ErrInvalid, i)
	}
}

func TestTheHashLeavesOutLimitsAndZeros(t *testing.T) {
	m := game()
	m.Events[1].MaxBytes, m.Commands[0].PerSecond, m.Zeros = 9, 2, map[uint32][]byte{1: {0}}
	assert.Equal(t, manifest.Digest(game().JSON()), m.Hash())
	assert.Equal(t, 9, m.Events[1].MaxBytes)
}

func FuzzParse(f *testing.F) {
	f.Add(game().JSON())
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := manifest.Parse(text)
		if err != nil {
			return
		}
		there, back := manifest.Refusals(manifest.Compare(game(), m)), manifest.Refusals(manifest.Compare(m, game()))
		require.Equal(t, there == "", back == "")
		require.False(t, strings.ContainsFunc(there, func(r rune) bool { return r < ' ' }), "%q", there)
		require.Empty(t, manifest.Compare(m, m))
	})
}
