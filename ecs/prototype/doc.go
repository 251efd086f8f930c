// Package prototype reads prototypes from YAML, and maps from YAML or CSV.
//
// [Load] reads prototype files into a [Library]. A prototype inherits from any number of parents and overrides them
// field by field:
//
//	prototypes:
//	  - id: Door
//	    parent: [Structure, Powered]
//	    components:
//	      Health: {max: 250}
//	      Door: {delay: 1.5s}
//
// [ReadMap] and [ReadMapFile] read a [Map], a list of entities with their prototypes, parents and positions, and
// [Map.Spawn] adds them to a world. [Library.Reload] reads the prototype files again, and updates a running world.
//
// Components are found by name among the world's registered types; see [ecs.Register]. A mistake in a file is reported
// as an [*Error] with the file, the line and the cause, and leaves the world as it was. docs/prototypes.md describes
// the formats.
//
// Packages kit/robust and kit/tiles/tiled read the files of Robust Toolbox and of Tiled. They are built on [Importer],
// which a reader of any other format can use too.
//
// Load and Spawn use the world, so they run on its goroutine. Maps may be read on any. A Library may serve many worlds
// and goroutines, and changes only through [Library.Reload] and [Library.Update].
package prototype
