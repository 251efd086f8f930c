package prototype

// formatVersion is the version of the YAML formats that this build reads. A file
// that names no version is in version 1.
const formatVersion = 1

// Limits on what is read. Input past one of them is refused with ErrLimit.
const (
	// MaxFileBytes is the size of one file. A station of 28,000 entities takes
	// 1 MB as CSV.
	MaxFileBytes = 64 << 20
	// MaxNameBytes is the length of a prototype's name.
	MaxNameBytes = 255
	// MaxNesting is how deep YAML lists and mappings may nest, through aliases too.
	MaxNesting = 200
	// MaxAliasValues is how many values the aliases of one file may stand for in all.
	MaxAliasValues = 1 << 21
	// MaxAncestors is how many prototypes one prototype may inherit from, directly or indirectly.
	MaxAncestors = 256
	// MaxValues is how many values one Load or Spawn may read. A value counts
	// again for each prototype that inherits it.
	MaxValues = 1 << 24
	// MaxCoordinate is the largest magnitude of an x, a y, a z or an angle.
	MaxCoordinate = 1e9
	// MaxTitleLines is how many lines may come before a CSV map's header.
	MaxTitleLines = 100
	// maxColumns is how many cells a row of a CSV map may have, not counting empty ones at its end.
	// A spreadsheet has 16,384.
	maxColumns = 1 << 18
)
