package tickwire

import (
	"fmt"
	"maps"
	"net"
	"strings"
)

// This file reads the room and the seat that an address may name. They travel in the user info, where package rooms finds them.

const (
	roomInfoKey, seatInfoKey = "_room", "_seat"
	seatMarker               = "?seat="
	// maxRoomWord bounds a room's name and a seat's token, so that both fit the user info.
	maxRoomWord = 48
)

// SplitAddr takes apart an address of the form "host:port/room?seat=TOKEN", in which each part may be missing. [ClientConfig.Addr],
// [Destination.Addr] and [Session.Redirect] take that form, for a host of package rooms. Any other server ignores the room and the seat.
func SplitAddr(addr string) (server, room, seat string) {
	server, rest, _ := strings.Cut(addr, "/")
	room, seat, _ = strings.Cut(rest, seatMarker)
	return server, room, seat
}

// JoinAddr is the inverse of [SplitAddr]. Any part may be empty: an address with no server redirects to another room of the same host.
func JoinAddr(server, room, seat string) string {
	switch {
	case seat != "":
		return server + "/" + room + seatMarker + seat
	case room != "":
		return server + "/" + room
	}
	return server
}

// checkRoom refuses an address whose room or seat no host could have.
func checkRoom(addr string) error {
	_, room, seat := SplitAddr(addr)
	for _, word := range [...]string{room, seat} {
		if len(word) > maxRoomWord || strings.ContainsFunc(word, notInRoomWord) {
			problem := fmt.Sprintf("want host:port/room or host:port/room?seat=TOKEN, each word of up to %d letters, digits, - and _", maxRoomWord)
			return invalidf("address %.128q: %w", addr, net.InvalidAddrError(problem))
		}
	}
	return nil
}

func notInRoomWord(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

// server returns the address without its room and seat.
func (d Destination) server() string {
	server, _, _ := SplitAddr(d.Addr)
	return server
}

// userInfoWithRoom returns the user info that the server is sent.
func (d Destination) userInfoWithRoom() map[string]string {
	_, room, seat := SplitAddr(d.Addr)
	if room == "" && seat == "" {
		return d.UserInfo
	}
	info := map[string]string{}
	maps.Copy(info, d.UserInfo)
	info[roomInfoKey], info[seatInfoKey] = room, seat // an empty value is not sent
	return info
}
