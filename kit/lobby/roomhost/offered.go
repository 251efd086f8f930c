package roomhost

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/rooms"
)

const (
	// namePrefix begins the name of each room that is made for the lobby, and randomLetters follow it.
	namePrefix    = "match-"
	randomLetters = 12
	// defaultSeats is the default of rooms.Config.Seats.
	defaultSeats = 16
	// The pool's share of busy time counts in this many steps, so that its noise does not send racing players to different hosts.
	busySteps = 10
)

// offeredRooms implements [lobby.Rooms].
type offeredRooms struct {
	host    *rooms.Host
	newRoom func(*rooms.Spec) error
	seats   int // of a new room, as a rule
	log     *slog.Logger
}

func (o *offeredRooms) Status() lobby.RoomsStatus {
	load := o.host.Load()
	status := lobby.RoomsStatus{
		Load:    (float64(load.Rooms)/float64(load.MaxRooms) + math.Floor(load.Busy*busySteps)/busySteps) / 2,
		Players: load.Taken, MaxPlayers: load.Taken, Draining: load.Draining,
	}
	if load.Draining {
		return status
	}
	status.CanCreate = load.Rooms < load.MaxRooms
	status.MaxPlayers = load.Seats + max(load.MaxRooms-load.Rooms, 0)*o.seats
	for _, room := range o.host.Rooms() {
		isOffered := !room.Private || strings.HasPrefix(room.Name, namePrefix)
		if isOffered && !room.Draining && room.Taken < room.Seats {
			status.Open = append(status.Open, lobby.Room{Name: room.Name, Tags: room.Tags, Free: room.Seats - room.Taken})
		}
	}
	return status
}

func (o *offeredRooms) Reserve(room string, seats int, hold time.Duration) ([]string, error) {
	return o.host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: room}, Seats: seats, Hold: hold, CancelOnDrain: true})
}

func (o *offeredRooms) Create(tags map[string]string, seats int, hold time.Duration) (string, []string, error) {
	spec := rooms.Spec{Name: namePrefix + rand.Text()[:randomLetters], Tags: tags, Private: true}
	if err := o.askGame(&spec); err != nil {
		return "", nil, err
	}
	tokens, err := o.host.Reserve(rooms.Reservation{Room: spec, Create: true, Seats: seats, Hold: hold, CancelOnDrain: true})
	return spec.Name, tokens, err
}

// askGame calls [Config.NewRoom]. Its panic refuses the room, since a player's tags must not end every match on the host.
func (o *offeredRooms) askGame(spec *rooms.Spec) (err error) {
	if o.newRoom == nil {
		return nil
	}
	defer func() {
		if value := recover(); value != nil {
			o.log.Error("panic in game code", "in", "NewRoom", "value", value, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic in NewRoom: %v", value)
		}
	}()
	return o.newRoom(spec)
}
