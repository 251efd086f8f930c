package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"
)

// copying is what the code that copies a value needs to know of its surroundings.
type copying struct {
	guard place // the wire.Guard, if the value can reach a recursive type
	depth int   // how many loops enclose it
}

func (c copying) element() copying { return copying{c.guard, c.depth + 1} }

// copyField returns the statements that copy one field of a state.
func (e *emitter) copyField(l *layout, dst, src place) []jen.Code {
	guard := place{expr: e.local("guard")}
	code := e.copyValue(l, dst, src, copying{guard: guard})
	if !l.reachesRecursion() {
		return code
	}
	return lines(jen.Block(append(lines(jen.Var().Add(guard.value(), e.wire("Guard"))), code...)...))
}

// copyValue returns the statements that copy what is sent of src into dst, reusing dst's memory.
func (e *emitter) copyValue(l *layout, dst, src place, c copying) []jen.Code {
	switch {
	case l.assignable():
		return lines(dst.value().Op("=").Add(src.value()))
	case !e.hasHelpers(l):
		return e.copyInline(l, dst, src, c)
	case l.reachesRecursion():
		return lines(e.copyHelper(l).Call(dst.addr(), src.addr(), c.guard.addr()))
	}
	return lines(e.copyHelper(l).Call(dst.addr(), src.addr()))
}

func (e *emitter) copyHelper(l *layout) *jen.Statement {
	return e.helper("Copy", l, func() *jen.Statement {
		dst, src, guard := place{e.local("dst"), true}, place{e.local("src"), true}, place{e.local("guard"), true}
		params := lines(jen.List(dst.addr(), src.addr()).Op("*").Add(e.spell(l.typ)))
		if l.reachesRecursion() {
			params = append(params, guard.addr().Op("*").Add(e.wire("Guard")))
		}
		body := e.copyInline(l, dst, src, copying{guard: guard})
		if l.recursive {
			enter := jen.If(jen.Op("!").Add(guard.addr()).Dot("Enter").Call()).Block(jen.Return())
			body = slices.Concat(lines(enter), body, lines(guard.addr().Dot("Leave").Call()))
		}
		return jen.Params(params...).Block(body...)
	})
}

func (e *emitter) copyInline(l *layout, dst, src place, c copying) []jen.Code {
	switch {
	case l.kind == kindBytes, l.kind == kindSlice && l.elem.assignable():
		return lines(dst.value().Op("=").Append(dst.index(":0").value(), src.value().Op("...")))
	case l.kind == kindSlice:
		return lines(e.wire("Resize").Call(dst.addr(), jen.Len(src.value())), e.copyElements(l, dst, src, c))
	case l.kind == kindArray:
		return lines(e.copyElements(l, dst, src, c))
	case l.kind == kindMap:
		return lines(e.wire("MatchMap").Call(dst.addr(), src.value()), e.copyEntries(l, dst, src, c))
	case l.kind == kindPointer:
		match := e.wire("MatchPointer").Call(dst.addr(), src.value())
		return lines(jen.If(match).Block(e.copyValue(l.elem, dst.deref(), src.deref(), c)...))
	case l.kind == kindCustom:
		return lines(e.wire("CopyCustom").Call(dst.addr(), src.addr()))
	}
	var code []jen.Code
	for _, m := range l.members {
		code = append(code, e.copyValue(m.layout, dst.field(m.path), src.field(m.path), c)...)
	}
	return code
}

func (e *emitter) copyElements(l *layout, dst, src place, c copying) jen.Code {
	i := e.loopVar("i", c.depth)
	return forEach(i, src, e.copyValue(l.elem, dst.index(i), src.index(i), c.element()))
}

func (e *emitter) copyEntries(l *layout, dst, src place, c copying) jen.Code {
	key, elem := e.loopVar("key", c.depth), place{expr: e.loopVar("elem", c.depth)}
	body := lines(dst.index(key).value().Op("=").Add(elem.value()))
	if !l.elem.assignable() {
		kept := place{expr: e.loopVar("kept", c.depth)}
		body = slices.Concat(
			lines(kept.value().Op(":=").Add(dst.index(key).value())),
			e.copyValue(l.elem, kept, elem, c.element()),
			lines(dst.index(key).value().Op("=").Add(kept.value())),
		)
	}
	return forEach(key+", "+elem.expr, src, body)
}

// detach returns the statements that make v let go of its memory ahead of a copy into it. Game
// code may have shared a component's slices and maps, so HandleState must not write into them.
func (e *emitter) detach(l *layout, v place, depth int) []jen.Code {
	var code []jen.Code
	switch l.kind {
	case kindBytes, kindSlice, kindMap, kindPointer:
		code = lines(v.value().Op("=").Nil())
	case kindStruct:
		for _, m := range l.members {
			code = append(code, e.detach(m.layout, v.field(m.path), depth)...)
		}
	case kindArray:
		i := e.loopVar("i", depth)
		if body := e.detach(l.elem, v.index(i), depth+1); len(body) > 0 {
			code = lines(forEach(i, v, body))
		}
	}
	return code
}
