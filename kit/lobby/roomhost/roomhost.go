package roomhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/rooms"
)

// Config configures a [Host]. It needs Game, Lobby.Lobbies and Rooms.Open.
type Config struct {
	// Game is what players ask for, as [lobby.Request.Game]. It is also the default of Rooms.Server.Name.
	Game  string
	Lobby lobby.HostConfig
	Rooms rooms.Config
	// NewRoom is called before a room is made for a player. The spec has that player's tags, which nobody has checked.
	// It may add tags and set the seats, or refuse with an error. A panic is logged, and refuses too. Calls come one at
	// a time. Default: every room is made, with Rooms.Seats.
	NewRoom func(spec *rooms.Spec) error
}

// A Host is a host of rooms that is listed in a lobby. It offers the rooms that it has made for players, which need a
// reserved seat to enter, and every other room that is not private.
type Host struct {
	game    string
	listing *lobby.Host
	offered *offeredRooms
}

// New starts to listen. The context is for looking up the lobbies.
// A bad configuration is [lobby.ErrInvalid] or [rooms.ErrInvalid].
func New(ctx context.Context, cfg Config) (*Host, error) {
	if cfg.Game == "" || len(cfg.Lobby.Lobbies) == 0 {
		return nil, fmt.Errorf("%w: a host of rooms needs a Game and Lobby.Lobbies", lobby.ErrInvalid)
	}
	server := &cfg.Rooms.Server
	server.Name = cmp.Or(server.Name, cfg.Game)
	listing, err := lobby.NewHost(ctx, server, cfg.Lobby)
	if err != nil {
		return nil, err
	}
	host, err := rooms.New(cfg.Rooms)
	if err != nil {
		_ = server.Socket.Close() // rooms.New may have closed it
		return nil, err
	}
	seats := cmp.Or(cfg.Rooms.Seats, server.Net.MaxPeers, defaultSeats)
	return &Host{cfg.Game, listing, &offeredRooms{host, cfg.NewRoom, seats, cmp.Or(server.Logger, slog.Default())}}, nil
}

// Rooms returns the host itself, to describe, drain or inspect it. Leave its Run and Tick to [Host.Run].
func (h *Host) Rooms() *rooms.Host { return h.offered.host }

// Listed is [lobby.Host.Listed]. Any goroutine may call it.
func (h *Host) Listed() (netip.AddrPort, error) { return h.listing.Listed() }

// Run is [rooms.Host.Run], and meanwhile reserves seats for the lobby. Call it once.
func (h *Host) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	offerErr := make(chan error)
	go func() {
		err := h.listing.OfferRooms(ctx, h.game, h.Rooms().Key(), h.offered)
		stop()
		offerErr <- err
	}()
	err := h.Rooms().Run(ctx)
	stop()
	return errors.Join(err, <-offerErr)
}
