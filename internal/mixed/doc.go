// Package mixed holds a small game whose test uses Tickwire's features all at once, and checks the fourteen guarantees
// of docs/replication.md while it does. Faults live where two features meet.
//
//	go test ./internal/mixed -run TestGuarantees -seeds 10000
//	go test ./internal/mixed -run TestGuarantees -seeds 1 -seed 1234
//
// A seed replays exactly. With -v the test also prints how often each situation came up, and it fails if one is too rare.
//
// # What is mixed
//
// A seed gives a match of two servers and three clients, which are real ones, on the network and the clock of kit/simtest.
//
//   - Prediction. Players walk, open doors, push, carry and smash crates, fire shots and build. Servers refuse some of that.
//   - Worlds. Each server's is 3D, where View.Hide hides things, or is made of tiles, with collision and line of sight.
//     Either is on a grid, which may drift and turn.
//   - Books, which need fragments. Servers edit them, write them anew, and move them from parent to parent.
//   - Lower rates, for some entities, for some clients (7, 10, 13 or 16 updates in 20 ticks),
//     and on some servers for what is far. Some clients have a small budget.
//   - Builds. Each server, client and playback is of the older build or the newer. Each build has a field and a
//     component that the other lacks, and the newer has an event too.
//   - Weather. Links lose, delay, duplicate and reorder. Clients are cut off and resume, perhaps from another address.
//     Either end may freeze, and a server may run at half its rate.
//   - Travel from one server to the other, in any weather. In two seeds of five the servers are rooms of one host, and
//     kit/travel/local moves the avatar with its purses and whatever else it carries. A room may turn it away.
//   - Events that name entities, in both directions.
//   - Recordings of one server and of one client, which are played back and compared with what was live.
//
// # How it is checked
//
// The model is a plain copy of each of a server's entities after every tick, with the ticks on which each connection could
// see it. Each guarantee has a file, from g01 to g14.
//
//  1. At rest, each client has what is in its view and nothing else, as the model has it, and reads the same tiles.
//  2. After every tick, each entity that a client has never predicted is as the model has it at its version, and that never goes back.
//  3. While single packets are lost, each packet that does come brings the drones that it should up to date.
//  4. A client gets no state of what it may not see. Entities carry texts that say whose they are, and those in the recorded packets are checked.
//  5. An entity enters after its parent. A reference is the target's handle while that is in view, and otherwise is not alive.
//  6. On a lossless link, no update is larger than the model's changes in that view explain. So at rest it is empty.
//  7. The server tracks a bounded number of entities for a client, builds nothing for one that is away, and serves the others on time.
//  8. What prediction lets go of is again as the model has it. There is no resync, and at rest only the avatar is predicted.
//  9. Between Entered and Left, which alternate, an entity keeps its handle and a local component. A shot keeps its predicted handle.
//  10. One careful player has a yard to itself. Nothing there is corrected unless the server ran a tick with other inputs than its client did.
//  11. Each input that is set on a steady link is applied, and each command acts once and in order.
//  12. From frame to frame nothing moves much faster than the game can move it, and at rest it is drawn where it is.
//  13. Two seconds after any trouble, the time from an input to its state, and the age of the picture, are near the round trip.
//  14. An event has the handle that the client has or lately had, which is alive if the event's own tick deleted it.
//     A client's event finds the entity that it meant, also a shot that was only predicted.
//
// In rooms, a ledger has each purse's holder and coins. After every tick the purse is with that holder and nowhere else.
package mixed
