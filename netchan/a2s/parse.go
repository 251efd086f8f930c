package a2s

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/query"
)

// reader yields zeros once it has run out, and remembers that it did.
type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(n int) []byte {
	if len(r.data) < n {
		r.data, r.short = nil, true
		return make([]byte, n)
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) u8() uint8   { return r.take(1)[0] }
func (r *reader) u16() uint16 { return binary.LittleEndian.Uint16(r.take(2)) }
func (r *reader) u32() uint32 { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *reader) u64() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }

// letter reads a one-letter code, which old servers write in upper case.
func (r *reader) letter() string { return strings.ToLower(string(rune(r.u8()))) }

func (r *reader) text() string {
	text, rest, ended := bytes.Cut(r.data, []byte{0})
	r.data, r.short = rest, r.short || !ended
	return string(text)
}

func (r *reader) err(what string) error {
	if r.short {
		return fmt.Errorf("%w: the %s reply is cut short", ErrMalformed, what)
	}
	return nil
}

func parseInfo(payload []byte) (Info, error) {
	r := &reader{data: payload}
	if r.u8() == query.ReplyOldInfo {
		return parseOldInfo(r)
	}
	info := Info{
		Protocol: r.u8(), Name: r.text(), Map: r.text(), Folder: r.text(), Game: r.text(), AppID: r.u16(),
		Players: int(r.u8()), MaxPlayers: int(r.u8()), Bots: int(r.u8()),
		Type: r.letter(), OS: r.letter(), Password: r.u8() != 0, Secure: r.u8() != 0, Version: r.text(),
	}
	var flags byte
	if len(r.data) > 0 {
		flags = r.u8()
	}
	if flags&query.HasPort != 0 {
		info.Port = r.u16()
	}
	if flags&query.HasSteamID != 0 {
		info.SteamID = r.u64()
	}
	if flags&query.HasRelay != 0 {
		info.RelayPort, info.RelayName = r.u16(), r.text()
	}
	if flags&query.HasTags != 0 {
		info.Tags = r.text()
	}
	if flags&query.HasGameID != 0 {
		info.GameID = r.u64()
	}
	return info, r.err("info")
}

func parseOldInfo(r *reader) (Info, error) {
	r.text() // the server's idea of its own address
	info := Info{
		Name: r.text(), Map: r.text(), Folder: r.text(), Game: r.text(),
		Players: int(r.u8()), MaxPlayers: int(r.u8()), Protocol: r.u8(),
		Type: r.letter(), OS: r.letter(), Password: r.u8() != 0,
	}
	if err := r.err("info"); err != nil {
		return info, err
	}
	// Servers disagree about the rest, and relays leave some of it out, so it is read as far as it goes.
	if r.u8() != 0 {
		r.text()   // the mod's site
		r.text()   // its download
		r.take(11) // a zero, its version and size, and two flags
	}
	info.Secure, info.Bots = r.u8() != 0, int(r.u8())
	return info, nil
}

func parsePlayers(payload []byte) ([]Player, error) {
	r := &reader{data: payload}
	r.u8()
	count := int(r.u8())
	players := []Player{}
	// The count may include players who are still connecting and are not listed.
	for len(players) < count && len(r.data) > 0 {
		r.u8() // an index, which many servers leave at 0
		player := Player{Name: r.text(), Score: int32(r.u32())}
		if seconds := float64(math.Float32frombits(r.u32())); seconds > 0 && seconds < math.MaxInt32 {
			player.Connected = time.Duration(seconds * float64(time.Second))
		}
		players = append(players, player)
	}
	return players, r.err("players")
}

func parseRules(payload []byte) ([]Rule, error) {
	r := &reader{data: payload}
	r.u8()
	count := int(r.u16())
	rules := []Rule{}
	for len(rules) < count && len(r.data) > 0 {
		rules = append(rules, Rule{Name: r.text(), Value: r.text()})
	}
	return rules, r.err("rules")
}
