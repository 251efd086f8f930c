// Package roomerr has the errors with which a host of rooms turns a client away. Package rooms
// exports them, and package lobby tests for them without linking rooms.
package roomerr

import "errors"

// A refusal carries a hash of its error's text, so a change of wording would stop clients of other releases from matching it.
var (
	ErrTooManyRooms = errors.New("too many rooms")
	ErrNoRoom       = errors.New("no such room")
	ErrNoSeat       = errors.New("the room is only for those with a reserved seat")
)
