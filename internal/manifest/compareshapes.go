package manifest

import "cmp"

// Limits on the comparison of two shapes. Only recursive types that differ in how they recur come near them.
const (
	// maxPairs bounds the pairs of parts and the fields that are compared.
	maxPairs = 1 << 16
	// maxPairDepth bounds how deep those pairs nest.
	maxPairDepth = 2 * maxShapeDepth
)

// shapes compares the texts of two shapes, which are at a path of the type at hand.
func (c *comparison) shapes(path, wasText, isText string) {
	if wasText == isText {
		return
	}
	was, wasErr := ParseShape(wasText)
	is, isErr := ParseShape(isText)
	if err := cmp.Or(wasErr, isErr); err != nil {
		c.refuse(path, "has changed, and can't be compared: %v", err)
		return
	}
	walk := shapeWalk{comparison: c, seen: map[[2]*Shape]bool{}}
	walk.pair(path, was, is)
	if walk.work > maxPairs {
		c.refuse(path, "has changed, and is too complex to compare")
	}
}

// A shapeWalk goes through two shapes side by side.
type shapeWalk struct {
	*comparison
	seen        map[[2]*Shape]bool
	work, depth int
}

func (w *shapeWalk) pair(path string, was, is *Shape) {
	if w.seen[[2]*Shape{was, is}] {
		return
	}
	w.work += 1 + len(was.Members) + len(is.Members)
	if w.depth == maxPairDepth {
		w.work += maxPairs
	}
	if w.work > maxPairs {
		return
	}
	w.seen[[2]*Shape{was, is}] = true
	if !mappable(was, is) {
		w.refuse(path, "was %v and is %v", was, is)
		return
	}
	if was.Elem == nil && was.Name != is.Name {
		w.note(path, "was %v and is %v", was, is)
	}
	w.option(path, "quant", was.Step, is.Step)
	w.option(path, "max", float64(was.Max), float64(is.Max))
	w.depth++
	w.parts(path, was, is)
	w.depth--
}

func (w *shapeWalk) parts(path string, was, is *Shape) {
	switch was.Kind {
	case Struct:
		compareFields(w.comparison, path, was.Members, is.Members, func(path string, was, is Member) { w.pair(path, was.Shape, is.Shape) })
	case Map:
		w.pair(path+"[key]", was.Key, is.Key)
		w.pair(path+"[]", was.Elem, is.Elem)
	case Array, Slice, Bytes, ByteArray:
		w.pair(path+"[]", was.Elem, is.Elem)
	case Pointer:
		w.pair(path, was.Elem, is.Elem)
	default:
	}
}

// mappable reports whether a value of either shape can be given as one of the other, as far as their parts allow.
func mappable(a, b *Shape) bool {
	switch a.Kind {
	case Int, Uint:
		return b.Kind == Int || b.Kind == Uint
	case Slice, Bytes:
		return b.Kind == Slice || b.Kind == Bytes
	case Array, ByteArray:
		return (b.Kind == Array || b.Kind == ByteArray) && a.Len == b.Len
	case Custom, Complex:
		return a.Name == b.Name
	default:
		return a.Kind == b.Kind
	}
}
