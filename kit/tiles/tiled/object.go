package tiled

import (
	"cmp"
	"math"
	"strings"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
)

// Shape is the outline of an object.
type Shape string

// The shapes. An object with a tile is a Rectangle.
const (
	Rectangle Shape = "rectangle"
	Ellipse   Shape = "ellipse"
	Capsule   Shape = "capsule"
	Point     Shape = "point"
	Polygon   Shape = "polygon"
	Polyline  Shape = "polyline"
	Text      Shape = "text"
)

// An Object is an object of the map, with what it takes from its template and its tile. Its lengths are in tiles.
type Object struct {
	ID    prototype.UID
	Name  string
	Class string // the name of its prototype, or empty for none
	Layer string // the name of its layer, after those of the layer's groups
	Shape Shape
	// Pos is the middle of the object, or for a point, a polygon or a polyline its origin. It includes the offsets of its layer and groups.
	Pos    ecs.Vec2
	Angle  float64 // in radians about Pos, from X towards Y, as in an ecs.Transform
	Size   ecs.Vec2
	Points []ecs.Vec2 // of a polygon or a polyline, in the object's own frame
	Text   string
	Tile   *Tile // or nil
	// Visible is whether the editor shows it. A hidden object is spawned like any other.
	Visible    bool
	Properties Properties

	line int
}

// objectSource is an object as its file or its template gives it, in pixels and degrees.
type objectSource struct {
	name, class, text string
	shape             Shape
	size              ecs.Vec2
	rotation          float64
	visible           bool
	points            []ecs.Vec2
	properties        Properties
	gid               gid
	palette           palette // that the gid belongs to, which for a template's is not the map's
}

func plainObject() objectSource { return objectSource{shape: Rectangle, visible: true} }

// override changes what a node gives. Like the editor, it keeps a template's name or class in place of an empty one, and its size in place of one with a side of zero.
func (o *objectSource) override(n *node, p palette) {
	o.name, o.class = cmp.Or(n.string("name"), o.name), cmp.Or(n.class(), o.class)
	if size := (ecs.Vec2{X: n.number("width", 0), Y: n.number("height", 0)}); size.X != 0 && size.Y != 0 || o.size == (ecs.Vec2{}) {
		o.size = size
	}
	o.rotation, o.visible = n.number("rotation", o.rotation), n.bool("visible", o.visible)
	o.properties = readProperties(n).over(o.properties)
	if g := gid(n.integer("gid", 0, math.MaxUint32)); g.number() != 0 && p.check(n, g) {
		o.gid, o.palette = g, p
	}
	for _, shape := range [...]Shape{Ellipse, Capsule, Point, Polygon, Polyline, Text} {
		mark := n.child(string(shape))
		if mark == nil || mark.kind == boolNode && mark.text == "false" {
			continue
		}
		o.shape, o.points, o.text = shape, nil, ""
		switch {
		case shape == Polygon || shape == Polyline:
			o.points = readPoints(mark)
		case shape == Text && n.file.isJSON:
			o.text = mark.string("text")
		case shape == Text:
			o.text = mark.text
		}
	}
}

func readPoints(n *node) (points []ecs.Vec2) {
	if n.file.isJSON {
		for _, item := range n.items() {
			points = append(points, ecs.Vec2{X: item.number("x", 0), Y: item.number("y", 0)})
		}
		return points
	}
	for pair := range strings.FieldsSeq(n.string("points")) {
		x, y, _ := strings.Cut(pair, ",")
		points = append(points, ecs.Vec2{X: n.parseNumber(x), Y: n.parseNumber(y)})
		n.spend(1)
		if n.file.err != nil {
			return nil
		}
	}
	return points
}

func readTemplate(root *node) *objectSource {
	var p palette
	if set := root.child("tileset"); set != nil {
		p = readPalette([]*node{set})
	}
	o := plainObject()
	switch n := root.child("object"); {
	case n == nil:
		root.failf("the template has no object")
	case n.child("template") != nil:
		n.failf("a template cannot have a template")
	default:
		o.override(n, p)
	}
	return &o
}

func (m *mapReader) readObject(n *node, in group) {
	source := plainObject()
	if n.string("template") != "" {
		template := follow(n, "template", "template", n.file.templates, readTemplate)
		if template == nil {
			return
		}
		source = *template
	}
	source.override(n, m.palette)
	o := Object{
		ID: prototype.UID(n.int("id", 0)), Name: source.name, Class: source.class, Layer: in.path, Shape: source.shape,
		Angle: source.rotation / 180 * math.Pi, Text: source.text, Visible: source.visible && in.visible,
		Properties: source.properties, line: int(n.line),
	}

	var anchor ecs.Vec2 // the top left, but for a tile
	if source.gid != 0 {
		set, id := source.palette.find(source.gid)
		o.Tile = new(source.palette.tile(source.gid))
		o.Class, o.Properties = cmp.Or(o.Class, o.Tile.Class), o.Properties.over(o.Tile.Properties)
		natural := cmp.Or(set.tiles[id].size, set.tileSize)
		source.size, anchor = ecs.Vec2{X: cmp.Or(source.size.X, natural.X), Y: cmp.Or(source.size.Y, natural.Y)}, set.anchor
	}
	if o.Shape == Point || o.Shape == Polygon || o.Shape == Polyline {
		source.size = ecs.Vec2{}
	}
	// The editor turns an object about its anchor, and an entity turns about its middle.
	toMiddle := ecs.Vec2{X: (0.5 - anchor.X) * source.size.X, Y: (0.5 - anchor.Y) * source.size.Y}.Rotate(o.Angle)
	o.Pos = m.toTiles(ecs.Vec2{X: n.number("x", 0), Y: n.number("y", 0)}.Add(in.offset).Add(toMiddle))
	n.spend(len(source.points) + o.Properties.size())
	m.scaleOutline(&o, &source)
	m.Objects = append(m.Objects, o)
}

// scaleOutline gives an object its size and points in tiles.
func (m *mapReader) scaleOutline(o *Object, source *objectSource) {
	o.Size = m.toTiles(source.size)
	toOwnFrame := m.toTiles
	// Tiles that are not square scale X and Y differently, which changes the lengths and the angle of what is turned.
	if drawn := o.Angle; drawn != 0 && m.TileWidth != m.TileHeight {
		scaled := func(v ecs.Vec2) ecs.Vec2 { return m.toTiles(v.Rotate(drawn)) }
		xAxis, yAxis := scaled(ecs.Vec2{X: 1}), scaled(ecs.Vec2{Y: 1})
		o.Angle = math.Atan2(xAxis.Y, xAxis.X)
		o.Size = ecs.Vec2{X: source.size.X * xAxis.Len(), Y: source.size.Y * yAxis.Len()}
		toOwnFrame = func(v ecs.Vec2) ecs.Vec2 { return scaled(v).Rotate(-o.Angle) }
	}
	for _, point := range source.points {
		o.Points = append(o.Points, toOwnFrame(point))
	}
}

// numberObjects gives an id to each object that has none, as in a map from before Tiled 0.11.
func (m *Map) numberObjects() {
	var last prototype.UID
	for _, o := range m.Objects {
		last = max(last, o.ID)
	}
	for i := range m.Objects {
		if m.Objects[i].ID == 0 {
			last++
			m.Objects[i].ID = last
		}
	}
}
