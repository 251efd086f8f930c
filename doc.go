// Package tickwire is a framework for authoritative multiplayer games.
//
// A game declares components as structs, runs go generate, and marks what it
// changes as dirty. A [Server] then keeps each [Client] supplied with a live copy
// of the part of the world that its [Session] may see, over UDP.
//
//	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: ":27015"}, game.Register)
//	srv.OnJoin(func(s *tickwire.Session) { s.Attach(spawnPlayer(srv.World())) })
//	err = srv.Run(ctx)
//
// This package ties the others together:
//
//   - ecs: entities, components, queries and systems;
//   - events: the local bus, and network events;
//   - pvs: who sees what, and queries by area;
//   - replication: what the client is told of entities that come, go and change;
//   - replication/predict: inputs, prediction, interpolation and lag compensation;
//   - replication/replay: playing what [Server.Record] and [Client.Record] write;
//   - netchan: the transport.
//
// # Sessions that last
//
// With [ServerConfig.ResumeWindow], a session outlasts its client's silence or change of network. A client outlasts
// its connection: see [Client.OnDisconnect], [Client.Reconnect] and [Session.Redirect]. [Server.Drain] empties a server.
//
// # Goroutines
//
// A server or a client, with its world and sessions, belongs to the goroutine
// that calls its Tick, Frame or Run. Systems, handlers and hooks all run there. Any other
// goroutine goes through [Server.Do] or [Client.Do]. There is no global state, so
// one process can hold many servers and thousands of clients.
package tickwire
