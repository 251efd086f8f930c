package tiled

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A Layer is a tile layer.
type Layer struct {
	// Name names the tile store's layer that receives the tiles, and may be changed before spawning. It starts with the
	// names of the groups that hold the layer, as in "House/Roof". A name that is taken gets a number, as in
	// "Ground#2".
	Name       string
	Class      string
	Properties Properties
	Visible    bool // in the editor, as are its groups
	// Offset is the fraction of a tile by which to shift the layer when drawing it. The whole tiles of the layer's and
	// its groups' offsets are already included in the cells.
	Offset ecs.Vec2

	palette palette
	chunks  []chunk
	count   int // of the tiles that are not empty
	flipped bool
}

// chunk is a rectangle of cells, in rows. A layer of a finite map is one.
type chunk struct {
	corner tiles.Cell
	width  int
	gids   []gid
}

// filled yields the cells that are not empty.
func (c chunk) filled(yield func(tiles.Cell, gid) bool) {
	for i, g := range c.gids {
		if g.number() != 0 && !yield(tiles.Cell{X: c.corner.X + i%c.width, Y: c.corner.Y + i/c.width}, g) {
			return
		}
	}
}

// Tiles yields the tiles that are not empty, in the order of the file.
func (l *Layer) Tiles() iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for _, c := range l.chunks {
			for cell, g := range c.filled {
				t := l.palette.tile(g)
				t.Cell, t.Layer = cell, l.Name
				if l.flipped {
					t.Cell.Y = -1 - cell.Y
				}
				if !yield(t) {
					return
				}
			}
		}
	}
}

func (m *mapReader) readTileLayer(n *node, in group) {
	layer := &Layer{Name: m.uniqueName(n, in.path), Class: n.string("class"), Properties: readProperties(n), Visible: in.visible, palette: m.palette}
	offset := m.toTiles(in.offset).Add(ecs.Vec2{X: n.number("x", 0), Y: n.number("y", 0)})
	shift := ecs.Vec2{X: math.Trunc(offset.X), Y: math.Trunc(offset.Y)}
	layer.Offset = offset.Sub(shift)
	if layer.Offset != (ecs.Vec2{}) {
		n.warnf("the layer %q is offset by part of a tile, which moves no cell", layer.Name)
	}

	format := n
	if !n.file.isJSON {
		format = n.child("data")
	}
	chunks := format.records("chunk", "chunks")
	for _, c := range chunks {
		corner := ecs.Vec2{X: float64(c.int("x", math.MinInt32)), Y: float64(c.int("y", math.MinInt32))}
		layer.readChunk(c, format, shift.Add(corner))
	}
	// An empty layer of an infinite map has no chunks, and no other data either.
	if data := n.child("data"); len(chunks) == 0 && (!m.infinite || data != nil && strings.TrimSpace(data.text) != "") {
		layer.readChunk(n, format, shift)
	}
	if len(chunks) > 1 {
		layer.checkOverlap(n)
	}
	m.Layers = append(m.Layers, layer)
}

// uniqueName returns a name that no earlier layer has, since two layers of one name would overwrite each other in the world.
func (m *mapReader) uniqueName(n *node, path string) string {
	name := path
	for m.layerNames[name] > 0 {
		m.layerNames[path]++
		name = path + "#" + strconv.Itoa(m.layerNames[path])
	}
	m.layerNames[name] = 1
	if len(name) > tiles.MaxLayerName {
		n.failf("%w: the name of the layer %.64q, with its groups, is longer than %d bytes", prototype.ErrLimit, name, tiles.MaxLayerName)
	} else if name != path {
		n.warnf("an earlier layer is called %q, so this one is %q", path, name)
	}
	return name
}

// readChunk reads the cells of n, which is a chunk or a whole layer.
func (l *Layer) readChunk(n, format *node, corner ecs.Vec2) {
	width, height := n.int("width", 1), n.int("height", 1)
	cells := max(int64(width)*int64(height), minChunkCells)
	data := n
	if n.file.isJSON || n.name != "chunk" {
		data = n.child("data")
	}
	switch {
	case data == nil:
		n.failf("the layer %.64q has no data", l.Name)
	case cells > int64(MaxCells-n.file.cells):
		n.failf("%w: the map's layers have more than %d cells", prototype.ErrLimit, MaxCells)
	case max(math.Abs(corner.X)+float64(width), math.Abs(corner.Y)+float64(height)) > tiles.MaxCoordinate:
		n.failf("%w: the layer reaches further than %d tiles from the origin", prototype.ErrLimit, int(tiles.MaxCoordinate))
	}
	if n.file.err != nil {
		return
	}
	n.file.cells += int(cells)
	c := chunk{tiles.Cell{X: int(corner.X), Y: int(corner.Y)}, width, readCells(format, data, width*height)}
	for _, g := range c.filled {
		if !l.palette.check(data, g) {
			return
		}
		l.count++
	}
	l.chunks = append(l.chunks, c)
}

// checkOverlap refuses a cell that two chunks fill.
func (l *Layer) checkOverlap(n *node) {
	filled := map[tiles.Cell]uint64{} // a bit for each cell of a square of 8 by 8
	for _, c := range l.chunks {
		for cell := range c.filled {
			square, bit := tiles.Cell{X: cell.X >> 3, Y: cell.Y >> 3}, uint64(1)<<(cell.Y&7<<3|cell.X&7)
			if filled[square]&bit != 0 {
				n.failf("%w cell %d,%d: two chunks of the layer %q fill it", prototype.ErrDuplicate, cell.X, cell.Y, l.Name)
				return
			}
			filled[square] |= bit
		}
	}
}
