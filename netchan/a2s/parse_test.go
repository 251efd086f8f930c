package a2s_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/query/answer"
)

// maxReply is the longest reply over IPv4.
const maxReply = 20_861

func encodePlayers(players []a2s.Player) []byte { return answer.Players(players, maxReply) }
func encodeRules(rules []a2s.Rule) []byte       { return answer.Rules(rules, maxReply) }

func fullInfo() a2s.Info {
	return a2s.Info{
		Protocol: 48, Name: "n", Map: "m", Folder: "f", Game: "g", AppID: 10, Players: 3, MaxPlayers: 4, Bots: 1,
		Type: "d", OS: "w", Password: true, Version: "v",
		Port: 5, SteamID: 6, RelayPort: 7, RelayName: "r", Tags: "t", GameID: 8,
	}
}

const (
	infoHead  = "I0n\x00m\x00f\x00g\x00\x0a\x00\x03\x04\x01dw\x01\x00v\x00"
	infoBytes = infoHead + "\xf1\x05\x00\x06\x00\x00\x00\x00\x00\x00\x00\x07\x00r\x00t\x00\x08\x00\x00\x00\x00\x00\x00\x00"

	playersBytes = "D\x01\x00p\x00\xff\xff\xff\xff\x00\x00\xc0\x3f"
	rulesBytes   = "E\x01\x00a\x00b\x00"
	oldInfoBytes = "m127.0.0.1:1\x00n\x00m\x00f\x00g\x00\x03\x04\x2fDL\x00\x01site\x00url\x00\x0012345678\x00\x00\x01\x02"
)

// checkCodec checks the bytes each way, and that every prefix fails but the one that is a reply too.
func checkCodec[T any](t *testing.T, value T, wire string, validPrefix int, encode func(T) []byte, parse func([]byte) (T, error)) {
	require.Equal(t, wire, string(encode(value)))
	got, err := parse([]byte(wire))
	require.NoError(t, err)
	require.Equal(t, value, got)
	for n := range len(wire) {
		_, err := parse([]byte(wire[:n]))
		require.Equal(t, n == validPrefix, err == nil, "prefix of %d", n)
	}
}

func TestCodecs(t *testing.T) {
	checkCodec(t, fullInfo(), infoBytes, len(infoHead), answer.Info, a2s.ParseInfo)
	checkCodec(t, []a2s.Player{{Name: "p", Score: -1, Connected: 1500 * time.Millisecond}}, playersBytes, 2, encodePlayers, a2s.ParsePlayers)
	checkCodec(t, []a2s.Rule{{Name: "a", Value: "b"}}, rulesBytes, 3, encodeRules, a2s.ParseRules)
}

func TestOldInfo(t *testing.T) {
	info, err := a2s.ParseInfo([]byte(oldInfoBytes))
	require.NoError(t, err)
	require.Equal(t, a2s.Info{
		Protocol: 47, Name: "n", Map: "m", Folder: "f", Game: "g", Players: 3, MaxPlayers: 4, Bots: 2, Type: "d", OS: "l", Secure: true,
	}, info)
}

// FuzzReplies checks that whatever parses can be encoded into something that parses.
func FuzzReplies(f *testing.F) {
	for _, seed := range []string{infoBytes, oldInfoBytes, playersBytes, rulesBytes} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		reparse(t, payload, answer.Info, a2s.ParseInfo)
		reparse(t, payload, encodePlayers, a2s.ParsePlayers)
		reparse(t, payload, encodeRules, a2s.ParseRules)
	})
}

func reparse[T any](t *testing.T, payload []byte, encode func(T) []byte, parse func([]byte) (T, error)) {
	value, err := parse(payload)
	if err != nil {
		require.ErrorIs(t, err, a2s.ErrMalformed)
		return
	}
	reply := encode(value)
	require.LessOrEqual(t, len(reply), maxReply)
	_, err = parse(reply)
	require.NoError(t, err)
}
