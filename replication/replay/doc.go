// Package replay plays a recorded game into a client's world.
//
// The Record method of a server records its whole world, and that of a client records what the client received. [Open]
// gives a [Player], which steps and seeks. [Inspect] describes a file without the game's types.
//
// A file describes the types that it was recorded with. It plays in every later release of Tickwire, and in other
// builds of the game, because [Open] maps types and fields by name. See [ErrSchema] for changes that can't be mapped.
//
// A file that a crash cut off plays up to its last whole block, which is about a second of play. Files may come from
// anyone: a bad one causes only an error.
package replay
