package a2s

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"strings"

	"github.com/tickwire/tickwire/netchan/internal/oob"
)

const (
	// MaxText is the length to which a Responder cuts each string.
	MaxText = 1024
	// MaxReply is the most that 15 parts can carry. Players and rules that don't fit are left out.
	MaxReply = oob.MaxSplit - len(oob.Marker)
	// MaxPlayers is the most players that a reply can list.
	MaxPlayers = 255
)

// Responder supplies a server's answers. Its functions run only for a sender
// that has answered a challenge. Without Info nothing is answered; without
// Players or Rules that list is empty.
type Responder struct {
	Info    func() Info
	Players func() []Player
	Rules   func() []Rule
}

// IsRequest reports whether a connectionless payload is a query.
func IsRequest(payload []byte) bool {
	if len(payload) == 0 {
		return false
	}
	switch payload[0] {
	case requestPlayers, requestRules, requestChallenge:
		return len(payload) <= 1+challengeSize
	}
	return bytes.HasPrefix(payload, []byte(infoRequest))
}

// Answer returns the payload that answers a request, or nil for none. Unless
// the request has a challenge that valid accepts, that is five bytes which
// offer the sender's current challenge.
func (r Responder) Answer(request []byte, current uint32, valid func(challenge uint32) bool) []byte {
	if r.Info == nil || !IsRequest(request) {
		return nil
	}
	given := request[1:]
	if request[0] == requestInfo {
		given = request[len(infoRequest):]
	}
	if request[0] == requestChallenge || len(given) < challengeSize || !valid(binary.LittleEndian.Uint32(given)) {
		return binary.LittleEndian.AppendUint32([]byte{replyChallenge}, current)
	}
	switch request[0] {
	case requestPlayers:
		return encodePlayers(listOf(r.Players))
	case requestRules:
		return encodeRules(listOf(r.Rules))
	}
	return encodeInfo(r.Info())
}

func listOf[T any](list func() []T) []T {
	if list == nil {
		return nil
	}
	return list()
}

func appendString(dst []byte, text string) []byte {
	return append(append(dst, oob.Truncate(strings.ReplaceAll(text, "\x00", ""), MaxText)...), 0)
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

func encodeInfo(info Info) []byte {
	b := []byte{replyInfo, cmp.Or(info.Protocol, 48)}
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
		flags |= hasPort
		extra = binary.LittleEndian.AppendUint16(extra, info.Port)
	}
	if info.SteamID != 0 {
		flags |= hasSteamID
		extra = binary.LittleEndian.AppendUint64(extra, info.SteamID)
	}
	if info.RelayPort != 0 {
		flags |= hasRelay
		extra = appendString(binary.LittleEndian.AppendUint16(extra, info.RelayPort), info.RelayName)
	}
	if info.Tags != "" {
		flags |= hasTags
		extra = appendString(extra, info.Tags)
	}
	if info.GameID != 0 {
		flags |= hasGameID
		extra = binary.LittleEndian.AppendUint64(extra, info.GameID)
	}
	return append(append(b, flags), extra...)
}

func encodePlayers(players []Player) []byte {
	b := []byte{replyPlayers, 0}
	for i, player := range players[:min(len(players), MaxPlayers)] {
		longer := appendString(append(b, byte(i)), player.Name)
		longer = binary.LittleEndian.AppendUint32(longer, uint32(player.Score))
		longer = binary.LittleEndian.AppendUint32(longer, math.Float32bits(float32(player.Connected.Seconds())))
		if len(longer) > MaxReply {
			break
		}
		b = longer
		b[1]++
	}
	return b
}

func encodeRules(rules []Rule) []byte {
	b := []byte{replyRules, 0, 0}
	for i, rule := range rules {
		longer := appendString(appendString(b, rule.Name), rule.Value)
		if len(longer) > MaxReply {
			break
		}
		b = longer
		binary.LittleEndian.PutUint16(b[1:], uint16(i+1))
	}
	return b
}
