// Package robust reads the prototypes and maps of Robust Toolbox, the engine of Space Station 14, by Robust's own
// rules.
//
//	library, skipped, err := robust.Load(world, os.DirFS("Resources"), "Prototypes")
//
//	m, err := robust.ReadMapFile("Resources/Maps/box.yml")
//	spawned, err := robust.SpawnWithTiles(world, m, library.Lookup, tiles.Of[Terrain](world),
//		func(t robust.Tile) (Tile, error) { return Tile{Kind: kinds[t.Name], Variant: t.Variant}, nil })
//
// Components are found by name among the world's registered types, and fields by name in any letter case. Those that
// the game lacks are skipped and listed. A struct tag says what Robust knows from a field's C# declaration:
//
//	Arc   float64  `robust:"angle"` // a bare number is in degrees, and the field gets radians
//	Tags  []string `robust:"merge"` // AlwaysPushInheritance: a slice or a map gains its parents' items
//	Class string   `robust:"type"`  // gets Name from the !type:Name on the mapping that fills this struct
//
// A mistake in a file is reported as a [*prototype.Error] with the file and the line, and leaves the world as it was.
// The limits of package prototype apply. docs/importing.md has the rules.
//
// Load and spawning use the world, so they run on its goroutine. A [Map] may be read on any, and spawned in many worlds
// at once.
package robust
