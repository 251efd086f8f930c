package tiled

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A Tile is a tile of a layer, or the picture of an object.
type Tile struct {
	Cell       tiles.Cell // zero for an object
	Layer      string     // the Name of its Layer; empty for an object
	Tileset    string     // the name of its tileset
	ID         int        // within the tileset, from 0
	Class      string
	Properties Properties
	// To draw the tile, first swap the X and Y of its picture if FlipDiagonal is set, and then mirror it.
	// A quarter turn clockwise is FlipDiagonal and FlipHorizontal.
	FlipHorizontal, FlipVertical, FlipDiagonal bool
}

// A gid is a tile's number within a map, from 1, with flags in its four highest bits.
type gid uint32

const (
	flipHorizontal gid = 1 << 31
	flipVertical   gid = 1 << 30
	flipDiagonal   gid = 1 << 29
	// turnHexagon means nothing in an orthogonal map, but stays set in one that was once hexagonal.
	turnHexagon gid = 1 << 28
)

func (g gid) number() int { return int(g & (turnHexagon - 1)) }

type tileset struct {
	name     string
	count    int      // of its tiles, or 0 if the file doesn't say
	tileSize ecs.Vec2 // in pixels
	anchor   ecs.Vec2 // the point of a tile object that its x and y give, from (0, 0) at the top left to (1, 1)
	tiles    map[int]tileInfo
	warned   bool
}

// tileInfo is what a tileset says about one of its tiles.
type tileInfo struct {
	class      string
	properties Properties
	size       ecs.Vec2 // of its own image in pixels, if it has one
}

func readTileset(n *node) *tileset {
	set := &tileset{
		name:     n.string("name"),
		count:    n.int("tilecount", 0),
		tileSize: ecs.Vec2{X: n.number("tilewidth", 0), Y: n.number("tileheight", 0)},
		anchor:   readAnchor(n),
		tiles:    map[int]tileInfo{},
	}
	if old := n.child("tileproperties"); old != nil {
		old.failf("%w: tileproperties is from before Tiled 1.2; save the file again with a later Tiled", prototype.ErrVersion)
	}
	for _, t := range n.records("tile", "tiles") {
		id := t.int("id", 0)
		if _, again := set.tiles[id]; again {
			t.failf("%w tile %d", prototype.ErrDuplicate, id)
		}
		size := ecs.Vec2{X: t.number("imagewidth", 0), Y: t.number("imageheight", 0)}
		if image := t.child("image"); !t.file.isJSON {
			size = ecs.Vec2{X: image.number("width", 0), Y: image.number("height", 0)}
		}
		// A tile may be only a part of its image.
		size = ecs.Vec2{X: t.number("width", size.X), Y: t.number("height", size.Y)}
		set.tiles[id] = tileInfo{t.class(), readProperties(t), size}
	}
	return set
}

func readAnchor(n *node) ecs.Vec2 {
	name := n.string("objectalignment")
	if name == "" || name == "unspecified" {
		name = "bottomleft"
	}
	at := slices.Index([]string{"topleft", "top", "topright", "left", "center", "right", "bottomleft", "bottom", "bottomright"}, name)
	if at < 0 {
		n.failf("%w objectalignment %.64q", prototype.ErrUnknown, name)
	}
	return ecs.Vec2{X: float64(at%3) / 2, Y: float64(at/3) / 2}
}

// A palette is the tilesets of a map or a template, in the order of their first gids.
type palette []paletteEntry

type paletteEntry struct {
	first int
	*tileset
}

func readPalette(nodes []*node) (p palette) {
	firsts := map[int]bool{}
	for _, n := range nodes {
		entry := paletteEntry{first: n.int("firstgid", 1)}
		if firsts[entry.first] {
			n.failf("%w firstgid %d", prototype.ErrDuplicate, entry.first)
		}
		firsts[entry.first] = true
		if n.child("source") == nil {
			entry.tileset = readTileset(n)
		} else {
			entry.tileset = follow(n, "source", "tileset", n.file.tilesets, readTileset)
		}
		if n.file.err != nil {
			return nil
		}
		p = append(p, entry)
	}
	slices.SortFunc(p, func(a, b paletteEntry) int { return cmp.Compare(a.first, b.first) })
	return p
}

// find returns the tileset of a gid and the tile's id in it, or nil if the gid is before the first.
func (p palette) find(g gid) (set *tileset, id int) {
	after, _ := slices.BinarySearchFunc(p, g.number()+1, func(e paletteEntry, number int) int { return cmp.Compare(e.first, number) })
	if after == 0 {
		return nil, 0
	}
	return p[after-1].tileset, g.number() - p[after-1].first
}

// check reports whether a gid that a node holds has a tileset. One past the end of its tileset gets a warning, since the editor opens such a map too.
func (p palette) check(n *node, g gid) bool {
	set, id := p.find(g)
	if set == nil {
		n.failf("%w tile %d: no tileset holds it", prototype.ErrUnknown, g.number())
		return false
	}
	if id < set.count || set.count == 0 || set.warned {
		return true
	}
	if _, listed := set.tiles[id]; !listed { // a collection of images may have gaps in its ids
		set.warned = true
		n.warnf("tile %d is past the end of the tileset %.64q, which has %d", id, set.name, set.count)
	}
	return true
}

// tile returns the tile of a gid that has been checked.
func (p palette) tile(g gid) Tile {
	set, id := p.find(g)
	info := set.tiles[id]
	return Tile{
		Tileset: set.name, ID: id, Class: info.class, Properties: info.properties,
		FlipHorizontal: g&flipHorizontal != 0, FlipVertical: g&flipVertical != 0, FlipDiagonal: g&flipDiagonal != 0,
	}
}
