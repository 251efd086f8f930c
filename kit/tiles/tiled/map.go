package tiled

import (
	"errors"
	"io/fs"
	"path"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// ErrOrientation is the cause of the error for a map that is isometric, oblique, staggered or hexagonal.
var ErrOrientation = errors.New("unsupported orientation")

// A Map is a map of the Tiled editor. It may be changed before spawning, and spawned any number of times.
type Map struct {
	Name                  string // the file's name, for errors
	Width, Height         int    // in tiles; they mean nothing in an infinite map
	TileWidth, TileHeight int    // in pixels
	Properties            Properties
	Layers                []*Layer // the tile layers, from the bottom up
	Objects               []Object // of all object layers, in the order of the file
	// Warnings lists anything that ReadMap skipped or had to assume, to show the user.
	Warnings []*prototype.Error
}

// ReadMap reads the map with a name in fsys. It reads the tilesets and templates that the map names from fsys too, and
// no images. Prototypes and components are looked up when the map is spawned. A mistake in a file is reported as a
// [*prototype.Error].
func ReadMap(fsys fs.FS, name string) (*Map, error) {
	r := &reader{fsys: fsys, tilesets: map[string]*tileset{}, templates: map[string]*objectSource{}}
	name = path.Clean(name)
	root, err := r.open(name, "map")
	if err != nil {
		return nil, err
	}
	m := &mapReader{Map: &Map{Name: name}, layerNames: map[string]int{}}
	m.read(root)
	if r.err != nil {
		return nil, r.err
	}
	m.numberObjects()
	if err := r.importer.Check(m.entities()); err != nil {
		return nil, err
	}
	m.Warnings = r.warnings
	return m.Map, nil
}

// tileCount returns how many tiles are not empty, over all layers.
func (m *Map) tileCount() (count int) {
	for _, layer := range m.Layers {
		count += layer.count
	}
	return count
}

// FlipY is for a game whose Y points up. It negates every Y and every angle, so that the map looks there as it does in the editor:
// the top row of cells is then -1, and the next -2. The flips of tiles and the values of properties stay as they are.
func (m *Map) FlipY() {
	// Subtracting from zero never gives a negative zero.
	for _, layer := range m.Layers {
		layer.flipped, layer.Offset.Y = !layer.flipped, 0-layer.Offset.Y
	}
	for i := range m.Objects {
		o := &m.Objects[i]
		o.Pos.Y, o.Angle = 0-o.Pos.Y, 0-o.Angle
		for j := range o.Points {
			o.Points[j].Y = 0 - o.Points[j].Y
		}
	}
}

// mapReader is a map that is being read.
type mapReader struct {
	*Map
	infinite   bool
	palette    palette
	layerNames map[string]int // how many layers have asked for each
}

// group is what a layer has together with the groups that hold it.
type group struct {
	path    string
	offset  ecs.Vec2 // in pixels
	visible bool
}

func (m *mapReader) toTiles(pixels ecs.Vec2) ecs.Vec2 {
	return ecs.Vec2{X: pixels.X / float64(m.TileWidth), Y: pixels.Y / float64(m.TileHeight)}
}

func (m *mapReader) read(root *node) {
	if orientation := root.string("orientation"); orientation != "orthogonal" {
		root.failf("%w %.64q: only orthogonal maps are read", ErrOrientation, orientation)
	}
	m.Width, m.Height = root.int("width", 0), root.int("height", 0)
	m.TileWidth, m.TileHeight = root.int("tilewidth", 1), root.int("tileheight", 1)
	m.infinite = root.bool("infinite", false)
	m.Properties = readProperties(root)
	m.palette = readPalette(root.records("tileset", "tilesets"))
	if root.file.isJSON && root.child("layers") == nil {
		root.failf("layers is missing")
	}
	m.readLayers(root, "", group{visible: true})
}

// readLayers reads the layers of the map or of a group, whose names start with prefix.
func (m *mapReader) readLayers(parent *node, prefix string, outer group) {
	for _, n := range parent.records("", "layers") {
		kind := n.name
		if n.file.isJSON {
			kind = n.string("type")
		}
		if n.file.err != nil {
			return
		}
		switch kind {
		case "layer", "tilelayer":
			m.readTileLayer(n, outer.enter(n, prefix))
		case "objectgroup":
			in := outer.enter(n, prefix)
			for _, object := range n.records("object", "objects") {
				if n.file.err == nil {
					m.readObject(object, in)
				}
			}
		case "group":
			in := outer.enter(n, prefix)
			m.readLayers(n, in.path+"/", in)
		case "imagelayer", "tileset", "properties", "editorsettings":
		default:
			n.warnf("%.64q is no kind of layer that this package knows, and is left out", kind)
		}
	}
}

func (outer group) enter(n *node, prefix string) group {
	in := group{
		path:    prefix + n.string("name"),
		offset:  outer.offset.Add(ecs.Vec2{X: n.number("offsetx", 0), Y: n.number("offsety", 0)}),
		visible: n.bool("visible", true) && outer.visible,
	}
	if len(in.path) > maxPathBytes {
		n.failf("%w: the name of the layer %.64q, with its groups, is longer than %d bytes", prototype.ErrLimit, in.path, maxPathBytes)
	}
	n.spend(len(in.path) / 64)
	return in
}
