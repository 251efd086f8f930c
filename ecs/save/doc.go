// Package save writes a world, or one entity with its descendants, as bytes,
// and loads them into any world.
//
// [World] and [Subtree] make a save and [Load] adds one to a world. [WriteFile]
// replaces a file atomically; [ReadFile] and [Read] check what they read.
//
// A save holds the hierarchy, the names of prototypes, and the exported fields
// of the components that were registered with Save, except fields tagged
// `save:"-"`. Everything else comes from the prototype when it is loaded.
// References to entities in the save are remapped, and others become none.
// An ecs.Tick in a field tagged `save:"deadline"` is shifted to the clock of the
// world that loads it.
//
// Components and fields are stored by name, so a later build may add, remove
// and reorder them. What it no longer knows is listed in [Loaded.Skipped], or
// refused under [Options.Strict]. docs/saves.md has the rules and the format.
//
// World, Subtree and Load use the world, so they run on its goroutine. They do
// no I/O. The other functions may run on any goroutine.
package save
