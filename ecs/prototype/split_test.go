package prototype

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// longFile is a map of three parts. Each item takes two lines and has an alias of the first's anchor.
type longFile struct{ head, item, tail string }

const longFileItems = 600

func (f longFile) String() string {
	// The padding looks like the end of an item, and like the start of one.
	padding := strings.Repeat(`]}, - {[ # `, 5*partBytes/2/longFileItems/11)
	var text strings.Builder
	text.WriteString(f.head)
	for uid := 1; uid <= longFileItems; uid++ {
		proto := "*door"
		if uid == 1 {
			proto = "&door Door"
		}
		fmt.Fprintf(&text, f.item, uid, proto, padding)
	}
	return text.String() + f.tail
}

func longFiles() map[string]longFile {
	const block = "- {uid: %d, proto: %s,\n   components: {Note: '%s it''s'}}\n"
	const flow = " {\"uid\": %d, proto: %s, # it's ], here\n   components: {Note: \"%s \\\" \\\\\"}},\n"
	return map[string]longFile{
		"a list alone":       {"# A map.\n\n", block, ""},
		"under its key":      {"%YAML 1.1\n---\nversion: 1\nEntities: # all\n\n", block, "...\n"},
		"indented":           {"entities:\n", "  - {uid: %d, proto: %s,\n     components: {Note: \"%s\"}}\n", "version: 1\n"},
		"brackets alone":     {"[\n", flow, "]"},
		"brackets and a key": {"version: 1\nentities: [\n", flow, " ]\n"},
		"JSON":               {"{\"version\": 1, \"entities\": [\n", flow, "]}\n"},
	}
}

func TestALongListIsReadInParts(t *testing.T) {
	for name, f := range longFiles() {
		text := f.String()
		all := slices.Collect(parts(text, "entities"))
		require.GreaterOrEqual(t, len(all), 3, name)
		for _, p := range all {
			require.Less(t, len(p.text), partBytes*5/4, name)
		}

		m, err := ReadMap("m.yml", strings.NewReader(text))
		require.NoError(t, err, name)
		require.Len(t, m.Rows, longFileItems, name)
		first := strings.Count(f.head, "\n") + 1
		for i, row := range m.Rows {
			require.Equal(t, m.Rows[0].layer.components[1].value, row.layer.components[1].value, name)
			require.Equal(t, Row{UID: UID(i + 1), Proto: "Door", Line: first + 2*i, layer: row.layer}, row, name)
		}
	}
}

func TestAListThatCannotBeCutIsReadWhole(t *testing.T) {
	for name, f := range map[string]longFile{
		"dashes in a text": {"", "- {uid: %d, proto: %s, components: {Note: '%s\n- a dash'}}\n", ""},
		"a tag's handle":   {"%TAG !y! tag:yaml.org,2002:\n---\n", "- {uid: %d, proto: %s,\n   components: {Note: !y!str '%s'}}\n", ""},
	} {
		m, err := ReadMap("m.yml", strings.NewReader(f.String()))
		require.NoError(t, err, name)
		require.Len(t, m.Rows, longFileItems, name)
		for i, row := range m.Rows {
			require.Equal(t, UID(i+1), row.UID, name)
			require.Equal(t, strings.Count(f.head, "\n")+1+2*i, row.Line, name)
		}
	}
}

func TestAFaultInALaterPartHasItsLine(t *testing.T) {
	text := longFiles()["a list alone"].String()
	line := strings.Count(text, "\n") + 1
	for fault, want := range map[string]string{"- uid: @": "invalid YAML", "- pso: 1": "unknown key"} {
		_, err := ReadMap("m.yml", strings.NewReader(text+fault))
		require.ErrorContains(t, err, fmt.Sprintf("m.yml:%d: %s", line, want))
	}
}

func countParsed(n *yaml.Node) int64 {
	values := int64(1)
	for _, child := range n.Content {
		values += countParsed(child)
	}
	return values
}

func FuzzCountIsAnUpperBound(f *testing.F) {
	for _, seed := range []string{
		"[a,b,c,d]", "{a,b,c,d}", "[a: ,b: ,? ,? ]", "- - - -\n-\n-", "? ? ?\n?", "a:\n b:\n  c:", "-\u0085-\u0085-",
		"{ # [\na,b,c,d,e}", "{![ a,b,c,d,e}", "{\"[\",a,b,c,d,e}", "{[a],b,c,d,e}", "[[],[],{},{}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var document yaml.Node
		if !strings.Contains(text, "\x00") && yaml.Unmarshal([]byte(text), &document) == nil {
			require.LessOrEqual(t, countParsed(&document), count(text).values)
		}
	})
}
