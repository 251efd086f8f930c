package codegen

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strings"
)

// children returns the layouts that l directly contains.
func (l *layout) children() []*layout {
	var all []*layout
	if l.key != nil {
		all = append(all, l.key)
	}
	if l.elem != nil {
		all = append(all, l.elem)
	}
	for _, m := range l.members {
		all = append(all, m.layout)
	}
	return all
}

// contains reports whether match holds for l or for anything in it.
func (l *layout) contains(match func(*layout) bool) bool {
	seen := map[*layout]bool{}
	var visit func(*layout) bool
	visit = func(l *layout) bool {
		if seen[l] {
			return false
		}
		seen[l] = true
		return match(l) || slices.ContainsFunc(l.children(), visit)
	}
	return visit(l)
}

// shares reports whether assigning a value of this one type leaves two that share memory.
func (l *layout) shares() bool {
	switch l.kind {
	case kindBytes, kindSlice, kindMap, kindPointer:
		return true
	case kindCustom:
		return holdsReference(l.typ)
	}
	return false
}

// assignable reports whether assignment copies all that is sent, deeply, and nothing else.
func (l *layout) assignable() bool {
	return !l.contains(func(l *layout) bool { return l.partial || l.shares() })
}

// ownsMemory reports whether decoding into an old value can save an allocation.
func (l *layout) ownsMemory() bool {
	return l.contains(func(l *layout) bool { return l.kind == kindString || l.shares() })
}

func (l *layout) reachesRecursion() bool {
	return l.contains(func(l *layout) bool { return l.recursive })
}

// nillable reports whether an encoding can be nil, which a pointer to it must tell from its own.
func (l *layout) nillable() bool {
	return l.kind == kindPointer || l.kind == kindEntity || l.methods == marshalMsgpack
}

// pointee follows pointers to what they point at.
func (l *layout) pointee() *layout {
	for range maxTypeNesting {
		if l.kind != kindPointer {
			break
		}
		l = l.elem
	}
	return l
}

// minSize returns the fewest bytes that a value can take on the wire.
func (l *layout) minSize() int {
	size := int64(1)
	switch l.kind {
	case kindBytes:
		size = 2
	case kindByteArray:
		size = 2 + l.length
	case kindComplex:
		size = 3
	case kindTime:
		size = 6
	case kindArray:
		size += min(l.length, math.MaxInt32) * int64(l.elem.minSize())
	case kindStruct:
		for _, m := range l.members {
			size += int64(m.layout.minSize())
		}
	}
	return int(min(size, math.MaxInt32))
}

// footprint returns the memory that a value of minSize bytes must account for: its own, and that
// of what it points at, short of recursion. It is reckoned for a 64-bit machine, so that the
// answer is the same on all.
func (l *layout) footprint() int64 {
	return types.SizesFor("gc", "amd64").Sizeof(l.typ) + l.pointedAt()
}

func (l *layout) pointedAt() int64 {
	var size int64
	switch {
	case l.kind == kindPointer && !l.elem.reachesRecursion():
		// What the pointer leads to pays for part of itself, with bytes that a nil does not take.
		size = l.elem.footprint() - int64(l.elem.minSize()-1)*maxExpansion
	case l.kind == kindArray:
		size = l.length * l.elem.pointedAt()
	case l.kind == kindStruct:
		for _, m := range l.members {
			size += m.layout.pointedAt()
		}
	}
	return max(size, 0)
}

// nesting returns how many arrays and maps deep an encoding goes, short of recursion.
func (l *layout) nesting() int {
	deepest := 0
	for _, child := range l.children() {
		if !child.recursive {
			deepest = max(deepest, child.nesting())
		}
	}
	if l.kind == kindPointer && !l.elem.nillable() {
		return deepest
	}
	return deepest + 1
}

// shape is the canonical text of all that affects a value's bytes. It feeds the schema hash, so
// it leaves out what does not, such as the names of Go types.
type shape struct {
	strings.Builder
	labels []*layout // the recursive types met so far
}

func shapeOf(l *layout, limit int) string {
	var s shape
	s.add(l, limit)
	return s.String()
}

func (s *shape) add(l *layout, limit int) {
	s.addType(l)
	if limit != 0 {
		fmt.Fprintf(s, "(max=%d)", limit)
	}
}

func (s *shape) addType(l *layout) {
	if i := slices.Index(s.labels, l); i >= 0 {
		fmt.Fprintf(s, "#%d", i)
		return
	}
	if l.recursive {
		fmt.Fprintf(s, "#%d=", len(s.labels))
		s.labels = append(s.labels, l)
	}
	switch l.kind {
	case kindBytes:
		s.WriteString("bytes")
	case kindByteArray:
		fmt.Fprintf(s, "bytes[%d]", l.length)
	case kindEntity:
		s.WriteString("entity")
	case kindTime:
		s.WriteString("time")
	case kindCustom:
		fmt.Fprintf(s, "%s(%s)", l.methods, types.TypeString(l.typ, (*types.Package).Name))
	case kindArray:
		fmt.Fprintf(s, "[%d]", l.length)
	case kindSlice:
		s.WriteString("[]")
	case kindPointer:
		s.WriteString("*")
	case kindMap:
		s.WriteString("map[")
		s.addType(l.key)
		s.WriteString("]")
	case kindStruct:
		s.addMembers(l.members)
	default:
		s.WriteString(basicShape(l.typ.Underlying().(*types.Basic).Kind()))
		if l.step != 0 {
			fmt.Fprintf(s, "(quant=%g)", l.step)
		}
	}
	if l.elem != nil {
		s.addType(l.elem)
	}
}

func (s *shape) addMembers(members []*member) {
	s.WriteString("{")
	for i, m := range members {
		if i > 0 {
			s.WriteString("; ")
		}
		s.WriteString(m.name + " ")
		s.add(m.layout, m.limit)
	}
	s.WriteString("}")
}

func basicShape(k types.BasicKind) string {
	switch k {
	case types.Int:
		k = types.Int64
	case types.Uint, types.Uintptr:
		k = types.Uint64
	}
	return types.Typ[k].Name()
}
