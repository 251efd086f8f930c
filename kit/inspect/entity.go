package inspect

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/pvs"
)

// These bound what is shown of one component. The depth also ends a cycle of pointers.
const (
	maxDepth    = 8
	maxElements = 64 // of one collection, and an entity's children
	maxValues   = 1024
	maxText     = 1024
	// A map that is larger than this is not sorted, and shows whichever entries come first.
	maxSortedKeys = 4096
)

type entityDetail struct {
	ID        string `json:"id"`
	Prototype string `json:"prototype"`
	// Family is its parent and its children.
	Family     []value          `json:"family"`
	Components []value          `json:"components"`
	Owner      events.SessionID `json:"owner"`
	SeenBy     int              `json:"seenBy"`
	// Why and Visible are for the selected client.
	Why     string `json:"why"`
	Visible bool   `json:"visible"`
}

// A value is a row of the page's tree.
type value struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Link is set if Text is an entity that is alive.
	Link bool `json:"link,omitempty"`
	// Net is a field's net tag.
	Net   string  `json:"net,omitempty"`
	Parts []value `json:"parts,omitempty"`
}

func describeEntity(srv *tickwire.Server, e ecs.Entity, selected *tickwire.Session) *entityDetail {
	w := srv.World()
	d := &entityDetail{ID: e.String(), Family: familyOf(w, e)}
	if proto := w.PrototypeOf(e); proto != nil {
		d.Prototype = proto.Name()
	}
	for t := range w.ComponentsOf(e) {
		r := reader{world: w, left: maxValues}
		d.Components = append(d.Components, r.read(t.Name(), t.Get(e), 0))
	}
	owner := pvs.IndexOf(w).Owner(e)
	for s := range srv.Sessions() {
		if s.View().Sees(e) {
			d.SeenBy++
		}
		if s.View() == owner {
			d.Owner = s.ID()
		}
	}
	if selected != nil {
		why := selected.View().Why(e)
		d.Why, d.Visible = why.String(), why.Visible()
	}
	return d
}

func familyOf(w *ecs.World, e ecs.Entity) []value {
	r, children := reader{world: w}, value{Name: "children"}
	for child := range w.Children(e) {
		if len(children.Parts) == maxElements {
			children.Text = "more than "
			break
		}
		children.Parts = append(children.Parts, r.entity(strconv.Itoa(len(children.Parts)), child))
	}
	children.Text += strconv.Itoa(len(children.Parts))
	return []value{r.entity("parent", w.Parent(e)), children}
}

// A reader turns a component into text. It leaves out unexported fields, which another goroutine may own.
type reader struct {
	world *ecs.World
	left  int
}

func (r *reader) entity(name string, e ecs.Entity) value {
	return value{Name: name, Text: e.String(), Link: r.world.Alive(e)}
}

func (r *reader) read(name string, v reflect.Value, depth int) value {
	r.left--
	if r.left < 0 || depth > maxDepth {
		return value{Name: name, Text: "…"}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return value{Name: name, Text: "nil"}
		}
		return r.read(name, v.Elem(), depth+1)
	case reflect.Struct:
		return r.readStruct(name, v, depth)
	case reflect.Slice, reflect.Array:
		return r.readList(name, v, depth)
	case reflect.Map:
		return r.readMap(name, v, depth)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return value{Name: name, Text: v.Type().String()}
	case reflect.String:
		return value{Name: name, Text: strconv.Quote(clip(v.String()))}
	}
	return value{Name: name, Text: clip(fmt.Sprint(v))}
}

func (r *reader) readStruct(name string, v reflect.Value, depth int) value {
	switch v.Type() {
	case reflect.TypeFor[ecs.Entity]():
		e, _ := reflect.TypeAssert[ecs.Entity](v)
		return r.entity(name, e)
	case reflect.TypeFor[ecs.Vec2]():
		p, _ := reflect.TypeAssert[ecs.Vec2](v)
		return value{Name: name, Text: fmt.Sprintf("%.7g, %.7g", p.X, p.Y)}
	case reflect.TypeFor[ecs.Vec3]():
		p, _ := reflect.TypeAssert[ecs.Vec3](v)
		return value{Name: name, Text: fmt.Sprintf("%.7g, %.7g, %.7g", p.X, p.Y, p.Z)}
	case reflect.TypeFor[ecs.Quat]():
		q, _ := reflect.TypeAssert[ecs.Quat](v)
		return value{Name: name, Text: describeRotation(q)}
	}
	out := value{Name: name}
	for field, part := range v.Fields() {
		switch {
		case field.IsExported():
			row := r.read(field.Name, part, depth+1)
			row.Net = field.Tag.Get("net")
			out.Parts = append(out.Parts, row)
		case field.Anonymous && part.Kind() == reflect.Struct:
			out.Parts = append(out.Parts, r.readStruct("", part, depth).Parts...)
		}
	}
	// A type such as time.Time is shown as it prints itself. Package fmt survives a String that panics.
	if len(out.Parts) == 0 && v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]()) {
		out.Text = clip(fmt.Sprint(v))
	}
	return out
}

// describeRotation gives a quaternion's numbers, and the angle and axis that they stand for.
func describeRotation(q ecs.Quat) string {
	text := fmt.Sprintf("%.4g, %.4g, %.4g, %.4g", q.X, q.Y, q.Z, q.W)
	q = q.Unit()
	axis := ecs.Vec3{X: q.X, Y: q.Y, Z: q.Z}
	if !(axis.Len() > 0) {
		return text
	}
	axis = axis.Scale(math.Copysign(1/axis.Len(), q.W))
	// Adding zero turns -0 into 0.
	return fmt.Sprintf("%s (%.4g° about %.3g, %.3g, %.3g)", text, q.AngleTo(ecs.Quat{})*180/math.Pi, axis.X+0, axis.Y+0, axis.Z+0)
}

func (r *reader) readList(name string, v reflect.Value, depth int) value {
	out, shown := value{Name: name, Text: count(v.Len())}, min(v.Len(), maxElements)
	if v.Type().Elem() == reflect.TypeFor[byte]() {
		for i := range shown {
			out.Text += fmt.Sprintf(" %02x", v.Index(i).Uint())
		}
		return out
	}
	for i := 0; i < shown && r.left > 0; i++ {
		out.Parts = append(out.Parts, r.read(strconv.Itoa(i), v.Index(i), depth+1))
	}
	return out
}

func (r *reader) readMap(name string, v reflect.Value, depth int) value {
	type entry struct {
		key  string
		item reflect.Value
	}
	var entries []entry
	for key, item := range v.Seq2() {
		if len(entries) == maxSortedKeys {
			break
		}
		keys := reader{world: r.world, left: maxDepth}
		entries = append(entries, entry{keys.read("", key, maxDepth-2).line(), item})
	}
	// Shorter first puts whole numbers in order too.
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(len(a.key)-len(b.key), strings.Compare(a.key, b.key)) })
	out := value{Name: name, Text: count(v.Len())}
	for i := 0; i < min(len(entries), maxElements) && r.left > 0; i++ {
		out.Parts = append(out.Parts, r.read(entries[i].key, entries[i].item, depth+1))
	}
	return out
}

// line puts a value on one line, for a map's key.
func (v value) line() string {
	if len(v.Parts) == 0 {
		return v.Text
	}
	var parts []string
	for _, part := range v.Parts {
		parts = append(parts, part.line())
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func count(n int) string {
	if n > maxElements {
		return fmt.Sprintf("[%d, first %d]", n, maxElements)
	}
	return fmt.Sprintf("[%d]", n)
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
