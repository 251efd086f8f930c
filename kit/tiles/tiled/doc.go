// Package tiled reads the orthogonal maps of the Tiled editor, as XML (.tmx) or JSON (.tmj), with their tilesets and
// templates.
//
//	m, err := tiled.ReadMap(os.DirFS("assets"), "maps/town.tmx")
//	spawned, err := tiled.SpawnWithTiles(world, m, library.Lookup, tiles.Of[Terrain](world),
//		func(t tiled.Tile) (Tile, error) { return Tile{Picture: uint16(t.ID + 1), Solid: t.Class == "Wall"}, nil })
//
// One tile is one unit, and a cell has the column and row that the editor shows, so Y points down. [Map.FlipY] makes it
// point up.
//
// Each object becomes an entity. Its class names its prototype, and a property such as Health.max sets a field of a
// component. Components and fields that the game lacks are skipped and listed.
//
// A mistake in a file is reported as a [*prototype.Error] with the file and the line, and leaves the world as it was.
// docs/importing.md has the rules.
//
// Spawning uses the world, so it runs on its goroutine. A [Map] may be read on any, and spawned in many worlds at once.
package tiled
