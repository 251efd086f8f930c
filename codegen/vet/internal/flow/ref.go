package flow

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

const (
	// maxSteps is how many fields and pointers deep a value is followed.
	maxSteps = 12
	// maxRefs is how many things one value is known to lead to.
	maxRefs = 32
	// maxEffects is how many writes, results, kept parameters and callbacks a summary lists, of each.
	maxEffects = 256
)

// A path is a series of steps into a value, each ending in a slash. A step is the name of a field
// or one of the constants below. An array's elements are part of the array, so they take no step.
type path string

const (
	deref    path = "*/"     // through a pointer, or to the elements of a slice or a map
	yielded  path = "range/" // to what an iterator yields
	captured path = "func/"  // to what a function value captured
)

func fieldStep(name string) path { return path(name + "/") }

func (p path) steps() []string {
	return strings.FieldsFunc(string(p), func(r rune) bool { return r == '/' })
}

func (p path) has(step path) bool { return strings.Contains("/"+string(p), "/"+string(step)) }

func (p path) tooLong() bool { return strings.Count(string(p), "/") > maxSteps }

// rootKind says what memory a root stands for.
type rootKind uint8

const (
	componentRoot rootKind = iota // one component in its store
	rowRoot                       // a query's row
	paramRoot                     // the value of a parameter
	lastingRoot                   // memory that outlives the tick, such as a singleton
)

// A root is where a value comes from.
type root struct {
	kind  rootKind
	owner *function // the function that obtained it, or that has the parameter
	index int       // of a parameter; a receiver is the first

	component typeKey
	// harmless is set if a write needs no Dirty: the component is dirty already, or is a client's.
	harmless bool
	// chosen is where the entity was last chosen, which is nowhere if it is the caller's choice.
	// A component that is added before that point could be this one.
	chosen token.Pos
	loops  bool          // it is each of many entities in turn
	call   *ast.CallExpr // that returned it, if any
	loop   *ast.RangeStmt
	// handler is the function that is lent the pointer, with its entity, if any.
	handler *function
}

// A ref says that a value leads to part of a root: following via from the value reaches the same
// thing as following at from the root. For p := &door.Lock, via is deref and at is the field Lock.
type ref struct {
	root    *root
	at, via path
	// shared is set if what is reached is the root's own memory, and not a copy of it.
	shared bool
}

// refs is all that is known of a value.
type refs []ref

func pointerTo(r *root) refs { return refs{{root: r, via: deref, shared: true}} }

// union returns the refs of both, in new memory if it adds any.
func (rs refs) union(others refs) refs {
	rs = slices.Clip(rs)
	for _, r := range others {
		if len(rs) < maxRefs && !slices.Contains(rs, r) {
			rs = append(rs, r)
		}
	}
	return rs
}

func (rs refs) filter(keep func(ref) bool) refs {
	return slices.DeleteFunc(slices.Clone(rs), func(r ref) bool { return !keep(r) })
}

// follow returns the refs of the part of the value that a path leads to.
func (rs refs) follow(p path) refs {
	var result refs
next:
	for _, r := range rs {
		for step := range strings.SplitAfterSeq(string(p), "/") {
			rest, matches := strings.CutPrefix(string(r.via), step)
			switch {
			case matches:
				r.via = path(rest)
			case r.via != "" || r.at.tooLong():
				continue next
			default:
				r.at += path(step)
				r.shared = r.shared || path(step) == deref
			}
		}
		result = append(result, r)
	}
	return result
}

// within returns the refs of a value that holds this one at a path. With deref, that is its address.
func (rs refs) within(p path) refs {
	var result refs
	for _, r := range rs {
		r.via = p + r.via
		if !r.via.tooLong() {
			result = append(result, r)
		}
	}
	return result
}

// copied returns the refs of a copy of the value.
func (rs refs) copied() refs {
	result := slices.Clone(rs)
	for i, r := range result {
		result[i].shared = r.shared && r.via != ""
	}
	return result
}

// isPlace reports whether assigning to the value changes the root.
func (r ref) isPlace() bool { return r.shared && r.via == "" }

// expires reports whether the value holds a row, or a pointer into a store, which the end of the tick makes invalid.
// An iterator holds none, and the slices and maps in a component are ordinary memory.
func (r ref) expires() bool {
	inStore := r.root.kind == componentRoot || r.root.kind == rowRoot
	return inStore && r.shared && r.via != "" && !r.via.has(yielded) && !r.at.has(deref)
}
