package robust

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/kit/tiles"
)

// MaxCells is how many cells the chunks of one map may have, empty ones too. Box station has 26,624.
const MaxCells = 1 << 24

const (
	emptyTileName    = "Space"
	defaultChunkSide = 16
	maxChunkSide     = 1 << 12
	newestChunk      = 7
)

// A Tile is a tile that is not Space.
type Tile struct {
	Cell     tiles.Cell // on its grid
	Name     string     // such as "FloorSteel"
	Flags    uint8
	Variant  uint8
	Turns    uint8 // quarter turns, from 0 to 3
	Mirrored bool
}

// A Layer is the tiles of one grid.
type Layer struct {
	Name   string        // of the layer that the tiles are put in: "floor", unless it is changed
	Parent prototype.UID // the grid

	chunks []chunk
	names  map[int]string // of the file's tiles, by their numbers
	count  int            // of the tiles that are not Space
}

// chunk is a square of tiles, as little-endian records in rows.
type chunk struct {
	prototype.Place
	corner  tiles.Cell
	side    int
	version int
	records []byte
}

// recordBytes is the size of a tile: its number, flags and variant, and from version 7 its rotation.
func (c *chunk) recordBytes() int {
	if c.version < 6 {
		return 4
	}
	return c.version // which happens to be the size
}

// tile returns record i without its name, and the number of that name.
func (c *chunk) tile(i int) (t Tile, number int) {
	record := c.records[i*c.recordBytes():][:c.recordBytes()]
	if c.version < 6 {
		number, record = int(binary.LittleEndian.Uint16(record)), record[2:]
	} else {
		number, record = int(int32(binary.LittleEndian.Uint32(record))), record[4:]
	}
	t = Tile{Cell: tiles.Cell{X: c.corner.X + i%c.side, Y: c.corner.Y + i/c.side}, Flags: record[0], Variant: record[1]}
	if len(record) > 2 {
		t.Turns, t.Mirrored = record[2]&3, record[2]&4 != 0
	}
	return t, number
}

// Tiles yields the tiles that are not Space, in the order of the file.
func (l *Layer) Tiles() iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for _, c := range l.chunks {
			for i := range c.side * c.side {
				t, number := c.tile(i)
				t.Name = l.names[number]
				if t.Name != emptyTileName && !yield(t) {
					return
				}
			}
		}
	}
}

func (m *mapReader) readTileNames(v prototype.Value) error {
	entries, err := v.Entries()
	if err != nil {
		return err
	}
	m.tileNames = map[int]string{}
	for _, entry := range entries {
		number, err := strconv.Atoi(entry.Key)
		if err != nil {
			return entry.Value.Scalar(entry.Key).Expected("the number of a tile")
		}
		if m.tileNames[number] != "" {
			return entry.Value.Errorf("%w tile %d", prototype.ErrDuplicate, number)
		}
		m.tileNames[number] = strings.TrimSpace(entry.Value.Text())
		if m.tileNames[number] == "" {
			return entry.Value.Expected("the name of a tile")
		}
	}
	return nil
}

func (m *mapReader) readGrid(uid prototype.UID, grid record) error {
	side, tileSize := defaultChunkSide, 1
	if err := cmp.Or(decode(grid, "chunkSize", &side), decode(grid, "tileSize", &tileSize)); err != nil {
		return err
	}
	if tileSize != 1 {
		return grid.get("tileSize").Errorf("the grid's tiles are %d units wide, and ours are always 1", tileSize)
	}
	entries, err := grid.get("chunks").Entries()
	if err != nil {
		return err
	}
	layer := &Layer{Name: "floor", Parent: uid, names: m.tileNames}
	seen := map[tiles.Cell]bool{}
	for _, entry := range entries {
		c, err := m.readChunk(entry.Value, side)
		if err != nil {
			return err
		}
		if len(layer.chunks) > 0 && c.side != layer.chunks[0].side {
			return c.Errorf("the chunk's size is %d, and that of the grid's first is %d", c.side, layer.chunks[0].side)
		}
		if seen[c.corner] {
			return c.Errorf("%w chunk %d,%d", prototype.ErrDuplicate, c.corner.X/c.side, c.corner.Y/c.side)
		}
		seen[c.corner] = true
		if err := layer.add(c); err != nil {
			return err
		}
	}
	m.Layers = append(m.Layers, layer)
	return nil
}

// add checks and counts the tiles of a chunk.
func (l *Layer) add(c chunk) error {
	for i := range c.side * c.side {
		switch t, number := c.tile(i); l.names[number] {
		case "":
			return c.Errorf("%w tile %d at %d,%d: the tilemap has no such number", prototype.ErrUnknown, number, t.Cell.X, t.Cell.Y)
		case emptyTileName:
		default:
			l.count++
		}
	}
	l.chunks = append(l.chunks, c)
	return nil
}

func (m *mapReader) readChunk(v prototype.Value, side int) (chunk, error) {
	c := chunk{Place: v.Place, side: side, version: 1}
	r, err := readRecord(v)
	if err != nil {
		return c, err
	}
	var index struct{ X, Y int32 }
	err = cmp.Or(r.only("ind", "tiles", "version", "size"), decode(r, "version", &c.version), decode(r, "size", &c.side),
		setVector(r.get("ind"), reflect.ValueOf(&index).Elem()))
	switch {
	case err != nil:
		return c, err
	case c.version > newestChunk:
		return c, c.Errorf("%w %d of a chunk: this build reads up to %d", prototype.ErrVersion, c.version, newestChunk)
	case c.side < 1:
		return c, c.Errorf("the chunk's size is %d; want 1 or more", c.side)
	case c.side > maxChunkSide || m.cells+c.side*c.side > MaxCells:
		return c, c.Errorf("%w: the map's chunks have more than %d cells", prototype.ErrLimit, MaxCells)
	case max(math.Abs(float64(index.X)), math.Abs(float64(index.Y)))+1 > tiles.MaxCoordinate/float64(c.side):
		return c, c.Errorf("%w: the chunk is further than %d tiles from its grid's origin", prototype.ErrLimit, int(tiles.MaxCoordinate))
	}
	m.cells += c.side * c.side
	c.corner = tiles.Cell{X: int(index.X) * c.side, Y: int(index.Y) * c.side}

	data := r.get("tiles")
	c.records, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(data.Text()), ""))
	if err != nil {
		return c, data.Errorf("the tiles are not base64: %w", err)
	}
	if want := c.side * c.side * c.recordBytes(); len(c.records) != want {
		return c, data.Errorf("the tiles take %d bytes, and those of a chunk of version %d and size %d take %d", len(c.records), c.version, c.side, want)
	}
	return c, nil
}
