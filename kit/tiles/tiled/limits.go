package tiled

// Limits on a map together with its tilesets and templates. Input past one of them is refused with prototype.ErrLimit.
// Those of package prototype on the size of a file, on nesting and on coordinates apply too.
const (
	// MaxCells is how many cells the tile layers may have, empty ones too. It is checked before anything is unpacked.
	MaxCells = 1 << 24
	// MaxFiles is how many files may be read.
	MaxFiles = 1 << 12

	// minChunkCells is the least that a layer or a chunk counts for, since each costs a decompressor.
	minChunkCells = 64
	// maxTextBytes is the size of all the files together.
	maxTextBytes = 128 << 20
	// maxValues is how many elements, attributes, JSON values and points the files may hold, without the cells of layers.
	// What an object takes from its template or its tile counts again.
	maxValues = 1 << 22
	// maxPathBytes is the length of a layer's name together with those of its groups. A tile layer's is also bound by tiles.MaxLayerName.
	maxPathBytes = 1 << 10
)
