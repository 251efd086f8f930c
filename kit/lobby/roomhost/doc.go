// Package roomhost offers the rooms of a [rooms.Host] through a lobby, to the
// players who call [lobby.JoinOrCreate] or [lobby.Enter].
//
//	host, err := roomhost.New(ctx, roomhost.Config{
//		Game:  "arena",
//		Lobby: lobby.HostConfig{Lobbies: []string{"lobby.example"}},
//		Rooms: rooms.Config{Server: tickwire.ServerConfig{Addr: ":27015"}, Seats: 8, Open: open},
//	})
//	err = host.Run(ctx)
//
// It is a package of its own so that a game which uses only the lobby, or only rooms, does not link the other.
package roomhost
