package lobby

import (
	"errors"
	"fmt"
)

// Why a call failed.
var (
	ErrInvalid = errors.New("lobby: invalid argument")
	// ErrNoLobby means that no lobby could be reached. The error also wraps the reason why the last one failed.
	ErrNoLobby   = errors.New("lobby: no lobby can be reached")
	ErrNotFound  = errors.New("lobby: no such game")
	ErrAmbiguous = errors.New("lobby: more than one game matches")
	ErrFull      = errors.New("lobby: the list of games is full")
	ErrNotMember = errors.New("lobby: not a member of the game")
	// ErrNoSeats means that the game has hosts, but that none of them has or can create a room for the party.
	ErrNoSeats = errors.New("lobby: no host has seats")
	// ErrThrottled means that this address has reserved too many seats recently; see [ServerConfig.SeatsPerAddress].
	ErrThrottled = errors.New("lobby: too many reservations from this address")
	// ErrSecret means that the lobby refuses this host's rooms, because its secret is wrong; see
	// [HostConfig.RoomSecret].
	ErrSecret = errors.New("lobby: wrong room secret")
	// ErrVersion means that a lobby, or a host on the LAN, speaks another version of the protocol.
	ErrVersion = errors.New("lobby: protocol version mismatch")
	// ErrNoPath is matched by every [PathError].
	ErrNoPath = errors.New("lobby: no path")
)

// Why one path failed. A relay can also fail with the errors of package nat.
var (
	ErrNotTried = errors.New("not tried")
	ErrNoAnswer = errors.New("no answer")
)

// PathError says why each path failed. A field is nil if that path was not needed.
type PathError struct {
	LAN, Direct, Relay error
}

// Error returns one line.
func (e *PathError) Error() string {
	text, separator := ErrNoPath.Error(), ": "
	for i, err := range []error{e.LAN, e.Direct, e.Relay} {
		if err != nil {
			text += fmt.Sprintf("%s%s: %v", separator, PathLAN+Path(i), err)
			separator = "; "
		}
	}
	return text
}

// Unwrap returns [ErrNoPath] and each path's error.
func (e *PathError) Unwrap() []error {
	all := []error{ErrNoPath}
	for _, err := range []error{e.LAN, e.Direct, e.Relay} {
		if err != nil {
			all = append(all, err)
		}
	}
	return all
}
