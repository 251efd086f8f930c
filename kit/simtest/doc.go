// Package simtest runs a server and its clients on a simulated network and clock, for a game's own tests.
//
// Nothing sleeps and no socket is opened, so minutes of play on a bad link take milliseconds, and the same seed gives
// the same run. The Dirty audit is on. Every failure of a run names the seed, and a difference between the worlds names
// the client, the entity, the component and the field. The error for a bad argument matches [netchan.ErrInvalid].
//
// Set the game up on [Sim.Server] as on any server, add clients with [Sim.Join], play with [Sim.Step] or [Sim.Run], and
// end with [Sim.Converge].
//
// A [Server] and a [Client] can each be frozen, slowed and restarted. [Sim.AddServer] adds further servers, and
// [Client.Draw] and [Client.RunFrames] sample what a client draws between its ticks. [Client.FailOnMisprediction] makes a
// correction fail the test.
//
// [Sim.AddHost] adds a host of rooms, for a game of many matches.
//
// A client follows redirects among the servers and rooms, and may call [Client.Connect] or [Client.Reconnect].
// [Client.Block], [Client.ChangeAddress] and [Client.BreakSocket] simulate the faults of a mobile network.
package simtest
