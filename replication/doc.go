// Package replication carries component states out of one world and into others.
//
// It knows nothing of sockets or clocks. A [Source] turns a world into packets for each [Peer], a [Replica] turns those
// back into a world, and the replica's acknowledgements go back to the peer. Any transport that carries datagrams will
// do; package tickwire ties it to netchan. Under any loss, delay, duplication and reordering:
//
//  1. The client converges. Once changes stop and packets get through, its world equals its view of the server's.
//  2. No entity is torn or goes back in time. A client's copy matches the server's entity at one single tick.
//  3. One lost packet doesn't stall a steadily moving entity, unless it carried the entity's entry into the view or
//     a change of its parent, owner or kind of transform, or the budget is used up.
//  4. Nothing leaks. A client receives no data about an entity, component or field that it may not see.
//  5. Parents arrive first. A reference to an absent entity is a handle that comes alive when the entity arrives.
//  6. Cost grows with the number of changes, not with the size of the view or of the world.
//  7. A slow client hurts only itself.
//
// By task:
//
//   - Declare types: generated code fills a [Registry], and [NewSchema] numbers them.
//   - React on the client: [Entered], [Left], [StateApplied], [ViewComplete].
//   - Write a state by hand: [ComponentGetState], [ComponentHandleState].
//   - Hide a component from some clients: [Filter]. To hide whole entities, see package pvs.
//   - Lower the update rate: [SourceConfig.FarInterval], [Source.SetUpdateInterval].
//   - Export or measure: [Schema.MarshalJSON], [Source.NewTally].
//   - Find mistakes: [SourceConfig.Audit], [Peer.Compare].
//
// # How it works
//
// This package holds the public types. To follow one change from Dirty to HandleState, read its internal packages in
// order:
//
//   - snapshot compares what was dirtied with its last sent bytes, and encodes each change once;
//   - sender decides what each client sees and lacks, and fills its packets, mostly by copying;
//   - protocol is the format of those packets;
//   - receiver applies them, and writes the client's world.
//
// Package schema, beside them, numbers the fields and calls the generated code.
package replication
