package codegen

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	// maxTypeNesting is how deep types may nest, short of recursion.
	maxTypeNesting = 64

	// maxRecursionStep is how many arrays and maps one level of a recursive type may take. With
	// maxTypeNesting, it keeps a value of wire.MaxDepth levels within wire.MaxNesting.
	maxRecursionStep = 15

	// maxExpansion is how many bytes of memory a decoder may allocate for one byte of input.
	maxExpansion = 256
)

// checker walks layouts and turns what is wrong with them into refusals.
type checker struct {
	*report
	*layouts
	loaded *packages.Package
	seen   map[visit]bool
}

type visit struct {
	layout *layout
	at     token.Pos
}

// fieldSite returns where to report a field of owner: at the field if it is the user's to edit,
// and otherwise at the outer site, through which it was reached.
func (c *checker) fieldSite(owner types.Type, field *types.Var, outer site) site {
	at := site{outer.pos, outer.subject + "." + field.Name()}
	if field.Pkg() != c.pkg || field.Origin() != field {
		return at
	}
	at.pos = field.Pos()
	if named, ok := owner.(*types.Named); ok {
		at.subject = named.Obj().Name() + "." + field.Name()
	}
	return at
}

func (c *checker) reportProblems(l *layout, at site) {
	for _, p := range l.problems {
		switch {
		case p.field != nil:
			c.refuse(c.fieldSite(l.typ, p.field, at), "%s", p.reason)
		case p.reason == invalidType:
			c.refuseInvalid(at)
		default:
			c.refuse(at, "%s", p.reason)
		}
	}
}

// refuseInvalid quotes the type checker: its error on that line, or else a failed import.
func (c *checker) refuseInvalid(at site) {
	pos := c.fset.Position(at.pos)
	cause := ""
	for _, err := range c.loaded.TypeErrors {
		p := err.Fset.Position(err.Pos)
		failedImport := cause == "" && strings.HasPrefix(err.Msg, "could not import")
		if p.Filename == pos.Filename && (p.Line == pos.Line || failedImport) {
			line, _, _ := strings.Cut(err.Msg, "\n")
			cause = " (" + line + ")"
		}
	}
	c.refuse(at, "%s%s; correct that first", invalidType, cause)
}

// checkLayout checks a type where it is used. limit is the max= that applies to it.
func (c *checker) checkLayout(l *layout, at site, limit int) {
	if c.seen[visit{l, at.pos}] {
		return
	}
	c.seen[visit{l, at.pos}] = true
	c.reportProblems(l, at)
	if l.recursive && l.nesting() > maxRecursionStep {
		c.refuse(at, "one level of the recursive type %s nests more than %d deep; flatten it", c.describe(l.typ), maxRecursionStep)
	}
	switch l.kind {
	case kindStruct:
		c.checkMembers(l.typ, l.members, at)
		for _, m := range l.members {
			if m.owner {
				c.refuse(c.fieldSite(l.typ, m.field, at), "owner applies only to the fields of a component, and here every receiver would get the value; move it to a field of the component")
			}
		}
	case kindMap:
		c.checkLayout(l.key, at, 0)
		if l.key.contains(func(l *layout) bool { return l.kind == kindPointer || l.partial }) {
			c.refuse(at, "the map's key holds a pointer or a field that is not sent, so distinct keys may not stay distinct; use a key of plain values")
		}
	}
	if l.elem == nil {
		return
	}
	inner := 0
	if l.kind == kindPointer {
		inner = limit
	}
	c.checkLayout(l.elem, at, inner)
	unbounded := limit == 0 && (l.kind == kindSlice || l.kind == kindMap)
	if unbounded || l.kind == kindPointer && l.elem.reachesRecursion() {
		c.checkExpansion(l, at)
	}
}

// checkExpansion refuses elements that are tiny on the wire and huge in memory.
func (c *checker) checkExpansion(l *layout, at site) {
	if l.contains(func(l *layout) bool { return len(l.problems) > 0 }) {
		return
	}
	memory, size := l.elem.footprint(), int64(l.elem.minSize())
	if l.key != nil {
		memory, size = memory+l.key.footprint(), size+int64(l.key.minSize())
	}
	if memory <= size*maxExpansion {
		return
	}
	remedy := "bound the length with max=, or send a smaller type"
	if l.kind == kindPointer {
		remedy = "send a smaller type"
	}
	c.refuse(at, "each %s can be over %d times larger in memory than on the wire, which lets a peer waste memory; %s",
		c.describe(l.elem.typ), maxExpansion, remedy)
}

// checkMembers checks the sent fields of a struct or a state.
func (c *checker) checkMembers(owner types.Type, members []*member, outer site) {
	for i, m := range members {
		at := c.fieldSite(owner, m.field, outer)
		c.checkLayout(m.layout, at, m.limit)
		if !m.layout.contains(func(l *layout) bool { return l.kind == kindRefused }) {
			c.checkOptions(m, at)
		}
		for _, other := range members[:i] {
			if other.field.Name() == m.field.Name() {
				c.refuse(at, "%s and %s would share a field of the state; rename one", other.path, m.path)
			} else if other.name == m.name {
				c.refuse(at, "the name %q is taken by %s; choose another with name=", m.name, other.path)
			}
		}
	}
}

func (c *checker) checkOptions(m *member, at site) {
	t := c.describe(m.field.Type())
	if m.step != 0 && !m.layout.contains(func(l *layout) bool { return l.step == m.step }) {
		c.refuse(at, "quant= rounds floats, and %s has none that it can reach; remove it", t)
	}
	if m.limit != 0 && !slices.Contains([]kind{kindString, kindBytes, kindSlice, kindMap}, m.layout.pointee().kind) {
		c.refuse(at, "max= limits the length of a string, slice or map, which %s is not; remove it", t)
	}
	if m.lerp != lerpNone && !m.layout.interpolates(m.lerp) {
		c.refuse(at, "lerp needs a float, or a struct or array of them, which %s is not; remove it", t)
	}
}

// interpolates reports whether l holds, by value, a float that has or inherits a lerp mode.
func (l *layout) interpolates(mode lerpMode) bool {
	switch l.kind {
	case kindFloat:
		return mode != lerpNone
	case kindArray:
		return l.elem.interpolates(mode)
	case kindStruct:
		return slices.ContainsFunc(l.members, func(m *member) bool {
			return m.layout.interpolates(cmp.Or(m.lerp, mode))
		})
	}
	return false
}
