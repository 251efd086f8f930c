// Package replication carries component states out of one world and into others.
//
// It knows nothing of sockets or clocks. A [Source] turns a world into packets
// for each [Peer], a [Replica] turns those back into a world, and the replica's
// acknowledgements go back to the peer. Any transport that carries datagrams
// will do; package tickwire ties it to netchan. Under any loss, delay,
// duplication and reordering:
//
//  1. It converges. Once changes stop and packets get through, a client's world equals its view of the server's.
//  2. No entity is torn or goes backwards. What a client holds of an entity is what the server held at some one tick.
//  3. One lost packet doesn't stall a steadily moving entity, unless it held the
//     entity's entry or change of parent or owner, or the budget is used up.
//  4. Nothing leaks. No byte describes an entity, component or field that the client may not see.
//  5. Parents come first. A reference to an entity that is not here is a handle that comes alive when it arrives.
//  6. Cost follows change, not what is in view or in the world.
//  7. A slow client hurts only itself.
//
// By task:
//
//   - Declare types: generated code fills a [Registry], and [NewSchema] numbers them.
//   - React on the client: [Entered], [Left], [StateApplied], [ViewComplete].
//   - Write a state by hand: [ComponentGetState], [ComponentHandleState].
//   - Hide a component from some clients: [Filter]. Package pvs decides on entities.
//   - Find mistakes: [SourceConfig.Audit], [Peer.Compare].
//
// # How it works
//
// This package holds the public types. To follow one change from Dirty to HandleState, read its internal packages in order:
//
//   - snapshot compares what was dirtied with its last sent bytes, and encodes each change once;
//   - sender decides what each client sees and lacks, and fills its packets, mostly by copying;
//   - protocol is the format of those packets;
//   - receiver applies them, and writes the client's world.
//
// Package schema, beside them, numbers the fields and calls the generated code.
package replication
