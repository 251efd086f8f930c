// Package lobby lets a player at home host a game, and anyone join it, whatever routers are in between. It follows YOG,
// the metaserver of Globulation 2.
//
// A host lists its game from the game's own socket:
//
//	host, err := lobby.NewHost(ctx, &serverConfig, lobby.HostConfig{Lobbies: lobbies, User: "ana"})
//	srv, err := tickwire.NewServer(serverConfig, game.Register)
//	host.Announce(srv)
//
// A player finds a way to it, by the LAN, directly or through a relay:
//
//	route, err := lobby.Join(ctx, lobby.Config{Lobbies: lobbies}, lobby.Filter{Name: "Night shift"})
//	route.Apply(&clientConfig)
//	client, err := tickwire.NewClient(clientConfig, game.Register)
//
// # By task
//
//   - Show games: [List] from a lobby, [Browse] on the LAN.
//   - Find a seat in a room, or have a room created: [JoinOrCreate], [Enter]. Package roomhost is the host's side.
//   - Open a path between two players: [Route.Reach], [Route.Members].
//   - Run a lobby: [NewServer], or the command "tickwire lobby". Package relay is a TURN server for it, and package
//     natscluster joins several into one.
//
// # Goroutines
//
// Nothing here starts a goroutine. A host and a route do their work when the game reads its socket, and use that tick's
// time as their clock. Their methods are safe from any goroutine unless they say otherwise. A [Server] belongs to one
// goroutine. [Host.OfferRooms] reserves seats on the goroutine that calls it.
package lobby
