// Package answer is a server's side of the A2S queries.
package answer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"strings"

	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/query"
)

// maxText is the length to which each string is cut.
const maxText = 1024

// MaxReply returns the longest payload that can be split into datagrams of partSize bytes.
func MaxReply(partSize int) int { return oob.MaxSplit(partSize) - len(oob.Marker) }

// IsRequest reports whether a connectionless payload is a query.
func IsRequest(payload []byte) bool {
	if len(payload) == 0 {
		return false
	}
	switch payload[0] {
	case query.RequestPlayers, query.RequestRules, query.RequestChallenge:
		return len(payload) <= 1+query.ChallengeSize
	}
	return bytes.HasPrefix(payload, []byte(query.InfoRequest))
}

// Request returns the payload that answers a request, or nil for none. Unless
// the request has a challenge that valid accepts, that is five bytes which
// offer the sender's current challenge. Players and rules that don't fit in room bytes are left out.
func Request(r a2s.Responder, request []byte, room int, current uint32, valid func(challenge uint32) bool) []byte {
	if r.Info == nil || !IsRequest(request) {
		return nil
	}
	given := request[1:]
	if request[0] == query.RequestInfo {
		given = request[len(query.InfoRequest):]
	}
	if request[0] == query.RequestChallenge || len(given) < query.ChallengeSize || !valid(binary.LittleEndian.Uint32(given)) {
		return binary.LittleEndian.AppendUint32([]byte{query.ReplyChallenge}, current)
	}
	switch request[0] {
	case query.RequestPlayers:
		return Players(listOf(r.Players), room)
	case query.RequestRules:
		return Rules(listOf(r.Rules), room)
	}
	return Info(r.Info())
}

func listOf[T any](list func() []T) []T {
	if list == nil {
		return nil
	}
	return list()
}

func appendString(dst []byte, text string) []byte {
	return append(append(dst, oob.Truncate(strings.ReplaceAll(text, "\x00", ""), maxText)...), 0)
}

func countByte(n int) byte { return byte(min(max(n, 0), math.MaxUint8)) }

func flagByte(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func ownOS() string {
	switch runtime.GOOS {
	case "windows":
		return "w"
	case "darwin":
		return "m"
	}
	return "l"
}

// Info encodes the reply to a request for info.
func Info(info a2s.Info) []byte {
	b := []byte{query.ReplyInfo, cmp.Or(info.Protocol, 48)}
	for _, text := range [...]string{info.Name, info.Map, info.Folder, info.Game} {
		b = appendString(b, text)
	}
	b = binary.LittleEndian.AppendUint16(b, info.AppID)
	b = append(b, countByte(info.Players), countByte(info.MaxPlayers), countByte(info.Bots))
	b = append(b, cmp.Or(info.Type, "d")[0], cmp.Or(info.OS, ownOS())[0], flagByte(info.Password), flagByte(info.Secure))
	b = appendString(b, info.Version)

	var flags byte
	var extra []byte
	if info.Port != 0 {
		flags |= query.HasPort
		extra = binary.LittleEndian.AppendUint16(extra, info.Port)
	}
	if info.SteamID != 0 {
		flags |= query.HasSteamID
		extra = binary.LittleEndian.AppendUint64(extra, info.SteamID)
	}
	if info.RelayPort != 0 {
		flags |= query.HasRelay
		extra = appendString(binary.LittleEndian.AppendUint16(extra, info.RelayPort), info.RelayName)
	}
	if info.Tags != "" {
		flags |= query.HasTags
		extra = appendString(extra, info.Tags)
	}
	if info.GameID != 0 {
		flags |= query.HasGameID
		extra = binary.LittleEndian.AppendUint64(extra, info.GameID)
	}
	return append(append(b, flags), extra...)
}

// Players encodes the reply to a request for players.
func Players(players []a2s.Player, room int) []byte {
	b := []byte{query.ReplyPlayers, 0}
	for i, player := range players[:min(len(players), a2s.MaxPlayers)] {
		longer := appendString(append(b, byte(i)), player.Name)
		longer = binary.LittleEndian.AppendUint32(longer, uint32(player.Score))
		longer = binary.LittleEndian.AppendUint32(longer, math.Float32bits(float32(player.Connected.Seconds())))
		if len(longer) > room {
			break
		}
		b = longer
		b[1]++
	}
	return b
}

// Rules encodes the reply to a request for rules.
func Rules(rules []a2s.Rule, room int) []byte {
	b := []byte{query.ReplyRules, 0, 0}
	for i, rule := range rules {
		longer := appendString(appendString(b, rule.Name), rule.Value)
		if len(longer) > room {
			break
		}
		b = longer
		binary.LittleEndian.PutUint16(b[1:], uint16(i+1))
	}
	return b
}
