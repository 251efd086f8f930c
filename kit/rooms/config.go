package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/internal/roomerr"
)

// These errors report why a call or a client was refused. A sealed client's error matches them too. A room with
// too few free seats gives [netchan.ErrServerFull], and a draining host or room [netchan.ErrDraining], as any server does.
var (
	// ErrTooManyRooms means that the host, or the client's address, has as many rooms as it may.
	ErrTooManyRooms = roomerr.ErrTooManyRooms
	// ErrNoRoom means that the room does not exist and may not be created, or that creating it failed.
	ErrNoRoom = roomerr.ErrNoRoom
	// ErrNoSeat means that the room is private, and that the client's seat is missing, used or expired.
	ErrNoSeat = roomerr.ErrNoSeat
	// ErrInvalid means that a name, a number or a configuration is out of range.
	ErrInvalid = errors.New("invalid argument for a host of rooms")
	// ErrStuck is the error of a room that the host abandoned, because its tick or [Config.Open] did not return in
	// time.
	ErrStuck = errors.New("the room is stuck")
)

const (
	// MaxName bounds the name of a room, which is made of ASCII letters, digits, - and _.
	MaxName = 48
	// MaxSeats bounds the seats of one room.
	MaxSeats = 1 << 16
	// MaxHold bounds [Reservation.Hold].
	MaxHold = 10 * time.Minute

	// maxTags bounds the tags of a room, and maxTagBytes their keys and values together.
	maxTags, maxTagBytes = 32, 1024
	// maxOpening bounds the calls of Config.Open that run at once. Other rooms wait their turn.
	maxOpening = 64

	defaultHold = 15 * time.Second
)

// Config configures a [Host]. Only Open is required.
type Config struct {
	// Open creates a room's server from cfg, as the game would create a standalone server, but does not run it. It may
	// change anything in cfg except Socket. Under [Host.Run] it has its own goroutine, so it may block until ctx ends.
	// If it fails, the errors of the waiting clients match both its error and [ErrNoRoom].
	Open func(ctx context.Context, room *Room, cfg tickwire.ServerConfig) (*tickwire.Server, error)

	// Server sets the host's address or socket, link, name, key, passwords and limits on unconnected senders. Open
	// receives a copy in which Socket is the room's socket, Net.MaxPeers is the room's seats, and Replication.Workers
	// defaults to 1.
	Server tickwire.ServerConfig

	// Seats is the size of a room whose [Spec] gives none. Default: Server.Net.MaxPeers, or else 16.
	Seats int
	// MaxRooms bounds the number of rooms, including those that are opening or closing. Default 1,024.
	MaxRooms int
	// RoomsPerAddress bounds the open rooms that were created for clients from one IPv4 address or IPv6 /64. Loopback
	// and Server.Net.Exempt are exempt. Default 4.
	RoomsPerAddress int
	// NoClientRooms stops clients from creating a room by naming it, except for DefaultRoom. Only [Host.Create] and
	// [Host.Reserve] then create rooms.
	NoClientRooms bool
	// DefaultRoom is for clients that name none. Default: they are refused with [ErrNoRoom].
	DefaultRoom string

	// EmptyTimeout is how long a room stays open with no seat taken or reserved. Default 10 s.
	EmptyTimeout time.Duration
	// StuckTimeout is how long Open, one tick, or a room's close hooks may take under [Host.Run] before the host
	// abandons the room. Default 30 s.
	StuckTimeout time.Duration
	// Workers is the size of the pool that ticks the rooms under [Host.Run]. Default: GOMAXPROCS.
	Workers int
}

// A Spec says what room is wanted. For a room that a client asked for, it has only the name and [Config.Seats].
type Spec struct {
	Name string
	// Tags are the game's own, such as a mode and a map: at most 32, of 1,024 bytes in all.
	Tags map[string]string
	// Seats is how many clients it holds. Default: [Config.Seats]. If Open makes a server with fewer slots, the room has those.
	Seats int
	// Private admits only clients with a reserved seat, and keeps the room's name out of the answers to server
	// browsers.
	Private bool
	// Keep leaves the room open when it is empty, as for a zone.
	Keep bool
}

func (c Config) resolved() (Config, error) {
	c.Seats, c.MaxRooms = cmp.Or(c.Seats, c.Server.Net.MaxPeers, 16), cmp.Or(c.MaxRooms, 1024)
	c.RoomsPerAddress, c.Workers = cmp.Or(c.RoomsPerAddress, 4), cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	c.EmptyTimeout, c.StuckTimeout = cmp.Or(c.EmptyTimeout, 10*time.Second), cmp.Or(c.StuckTimeout, 30*time.Second)
	c.Server.Logger = cmp.Or(c.Server.Logger, slog.Default())
	c.Server.Replication.Workers = cmp.Or(c.Server.Replication.Workers, 1)
	if c.Server.Net.Rand != nil {
		c.Server.Net.Rand = &lockedReader{reader: c.Server.Net.Rand}
	}
	switch {
	case c.Open == nil:
		return c, fmt.Errorf("%w: Config.Open is nil", ErrInvalid)
	case c.Seats < 0 || c.Seats > MaxSeats:
		return c, fmt.Errorf("%w: Seats is %d; want 1 to %d", ErrInvalid, c.Seats, MaxSeats)
	case min(c.MaxRooms, c.RoomsPerAddress, c.Workers) < 0:
		return c, fmt.Errorf("%w: MaxRooms, RoomsPerAddress and Workers must not be negative", ErrInvalid)
	case min(c.EmptyTimeout, c.StuckTimeout) < 0:
		return c, fmt.Errorf("%w: EmptyTimeout and StuckTimeout must not be negative", ErrInvalid)
	case c.DefaultRoom != "":
		return c, checkName(c.DefaultRoom)
	}
	return c, nil
}

// resolved returns a copy of the spec that has its seats.
func (s Spec) resolved(defaultSeats int) (Spec, error) {
	s.Seats, s.Tags = cmp.Or(s.Seats, defaultSeats), maps.Clone(s.Tags)
	if s.Seats < 0 || s.Seats > MaxSeats {
		return s, fmt.Errorf("%w: a room of %d seats; want 1 to %d", ErrInvalid, s.Seats, MaxSeats)
	}
	return s, cmp.Or(checkName(s.Name), checkTags(s.Tags))
}

func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if name == "" || len(name) > MaxName || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%w: the room name %.64q; want 1 to %d letters, digits, - and _", ErrInvalid, name, MaxName)
	}
	return nil
}

func checkTags(tags map[string]string) error {
	size := 0
	for key, value := range tags {
		size += len(key) + len(value)
	}
	if len(tags) > maxTags || size > maxTagBytes {
		return fmt.Errorf("%w: %d tags of %d bytes; the limit is %d tags, and %d bytes", ErrInvalid, len(tags), size, maxTags, maxTagBytes)
	}
	return nil
}

// A lockedReader lets the rooms share a simulation's source of randomness.
type lockedReader struct {
	mu     sync.Mutex
	reader io.Reader
}

func (l *lockedReader) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reader.Read(p)
}
