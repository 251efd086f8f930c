// Package replay plays a recorded game into a client's world.
//
// The Record method of a server writes its whole world, and that of a client what
// it was sent. [Open] gives a [Player], which steps and seeks. [Inspect] describes
// a file without the game's types.
//
// A file describes the types that it was recorded with. It plays in every later release of
// Tickwire, and in any build of the game that still has those types unchanged.
//
// A file that a crash cut off plays up to its last whole block, which is about a
// second of play. Files may come from anyone: a bad one causes only an error.
package replay
