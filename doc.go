// Package tickwire is a framework for authoritative multiplayer games.
//
// A game declares components as structs, runs go generate, and marks what it changes as dirty. A [Server] then keeps
// each [Client] supplied with a live copy of the part of the world that its [Session] may see, over UDP.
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
//   - replication: the client's events for entities that enter its view, leave it or change;
//   - replication/predict: inputs, prediction, interpolation and lag compensation;
//   - replication/replay: playing the replays that [Server.Record] and [Client.Record] write;
//   - netchan: the transport.
//
// # By task
//
//   - Admit clients: [ServerConfig.Admit], [Data], [Server.OnJoin], [Server.OnJoinFailed], [Server.OnLeave].
//   - Run a client: [Client.Run], [Client.Frame] in a render loop, or [Client.Tick] in a fixed-step loop.
//   - Survive outages: [ServerConfig.ResumeWindow], [Server.OnAway], [Server.OnResume], [Client.Away].
//   - Connect again: [Client.OnDisconnect], [Client.Reconnect], [Client.Connect].
//   - Send a client elsewhere: [Session.Redirect], [Session.StartTrip], [Client.OnRedirect], [JoinAddr].
//   - Accept other builds: [ServerConfig.AllowOtherBuilds], [Session.Build], [Shares].
//   - Handle overload: [ServerConfig.NoLoadShedding], [Server.Stats].
//   - Stop: [Session.Kick], [Session.KickWith], [Server.Drain], [Server.Shutdown], [Client.Shutdown].
//
// # Goroutines
//
// A server or a client, with its world and sessions, belongs to the goroutine that calls its Tick, Frame or Run.
// Systems, handlers and hooks all run there. Any other goroutine goes through [Server.Do] or [Client.Do]. There is no
// global state, so one process can hold many servers and thousands of clients.
package tickwire
