package oob

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestLineAndTokens(t *testing.T) {
	for _, end := range []string{"\n", "\x00", "\xff"} {
		line, rest := Line([]byte(`a  "b c" "" http://d "e` + end + "ticket"))
		require.Equal(t, "ticket", string(rest))
		var tokens []string
		for token, line, ok := Token(line); ok; token, line, ok = Token(line) {
			tokens = append(tokens, string(token))
		}
		require.Equal(t, []string{"a", "b c", "", "http://d", "e"}, tokens)
	}
}

func TestInfoRules(t *testing.T) {
	info, err := ParseInfo(`\name\Zoë K\*hltv\1`, MaxUserInfo)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"name": "Zoë K", "*hltv": "1"}, info)
	long := strings.Repeat("x", 126)
	for _, bad := range []string{`a\b`, `\a`, `\a\b\`, `\a\`, `\\b`, `\a\b\a\c`, `\a\"`, `\a\..`, "\\a\\\x7f", "\\a\\\t", "\\a\\\xc3",
		`\a\x` + long, `\a\` + long + `\b\` + long} {
		_, err := ParseInfo(bad, MaxUserInfo)
		require.ErrorIs(t, err, errInfo, bad)
	}
}

func TestJoinerKeepsOneDatagram(t *testing.T) {
	var splitter Splitter
	var joiner Joiner
	data := bytes.Repeat([]byte("abc"), 900)
	first, second := splitter.Split(data, MaxWhole), splitter.Split(data, MaxWhole)
	for _, part := range [][]byte{first[0], second[1], second[1]} {
		whole, err := joiner.Add(part)
		require.NoError(t, err)
		require.Nil(t, whole)
	}
	whole, err := joiner.Add(second[0])
	require.NoError(t, err)
	require.Equal(t, data, whole)
	for _, bad := range [][]byte{first[0][:partHeader], append(first[0], 0), []byte(splitMarker + "1234\x22x")} {
		_, err := joiner.Add(bad)
		require.ErrorIs(t, err, errPart)
	}
}

// FuzzText runs the input through the tokenizer, the info parser and the joiner.
func FuzzText(f *testing.F) {
	for _, seed := range []string{`\name\Player\rate\20000`, "connect 48 -1 \"a b\"\nticket", "é\x1b\xff",
		splitMarker + "1234\x12b|" + splitMarker + "1234\x02a"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		line, _ := Line(input)
		require.LessOrEqual(t, len(line), maxLine)
		for token, rest, ok := Token(line); ok; token, rest, ok = Token(rest) {
			Uint32(token)
			require.Less(t, len(rest), len(line))
			line = rest
		}
		require.True(t, utf8.ValidString(Truncate(Printable(string(input)), len(input)/2)))

		if info, err := ParseInfo(string(input), MaxProtInfo); err == nil {
			text, err := FormatInfo(info, MaxProtInfo)
			require.NoError(t, err)
			again, err := ParseInfo(text, MaxProtInfo)
			require.NoError(t, err)
			require.Equal(t, info, again)
		}

		var joiner Joiner
		for part := range bytes.SplitSeq(input, []byte("|")) {
			whole, _ := joiner.Add(part)
			require.LessOrEqual(t, len(whole), min(MaxSplit(MaxWhole), len(input)))
		}
	})
}
