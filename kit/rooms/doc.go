// Package rooms runs many servers behind one address.
//
//	host, err := rooms.New(rooms.Config{
//		Server: tickwire.ServerConfig{Addr: ":27015"},
//		Seats:  8,
//		Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
//			return game.NewServer(cfg)
//		},
//	})
//	err = host.Run(ctx)
//
// A client names its room in its address, as "host:port/room". The [Host] makes a room when it is first asked for,
// ticks all of them on one pool of goroutines, and closes those that are empty. Each room is an ordinary
// [tickwire.Server].
//
// [Host.Reserve] keeps seats for a short time, for a matchmaker or a party, and [tickwire.JoinAddr] makes the address
// that claims one. [Host.Rooms] and [Host.Load] describe the host, and [Host.Drain] empties it.
//
// Everything here may be called from any goroutine, including a room's game code, unless its comment says otherwise.
package rooms
