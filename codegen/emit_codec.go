package codegen

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"
)

// use is what the code for a value needs to know of its surroundings.
type use struct {
	label string // Type.Field, for errors
	limit int    // the max= that applies to the value
	depth int    // how many loops enclose it
}

func (u use) member(m *member) use {
	return use{label: u.label + "." + m.field.Name(), limit: m.limit, depth: u.depth}
}

func (u use) element() use { return use{label: u.label, depth: u.depth + 1} }

// direction is the part of a codec that differs between writing and reading.
type direction interface {
	job() string
	param() jen.Code                                     // declares the Writer or Reader
	call(method string, args ...jen.Code) *jen.Statement // calls one of its methods
	stream() jen.Code
	limit(v place, u use) jen.Code
	// value handles every kind but arrays and structs.
	value(l *layout, v place, u use) []jen.Code
}

func lines(code ...jen.Code) []jen.Code { return code }

func forEach(i string, v place, body []jen.Code) jen.Code {
	if i == "_" {
		return jen.For(jen.Range().Add(v.value())).Block(body...)
	}
	return jen.For(jen.Id(i).Op(":=").Range().Add(v.value())).Block(body...)
}

// code returns the statements that write or read the value at v.
func (e *emitter) code(dir direction, l *layout, v place, u use) []jen.Code {
	var code []jen.Code
	if u.limit != 0 && l.kind != kindPointer {
		code = append(code, dir.limit(v, u))
		u.limit = 0
	}
	// A limit belongs to the field and not to the type, so it cannot pass through a helper.
	if !e.hasHelpers(l) || u.limit != 0 {
		return append(code, e.inline(dir, l, v, u)...)
	}
	args := lines(v.addr(), dir.stream())
	if l.recursive {
		args = append(args, jen.Lit(u.label))
	}
	return append(code, e.codecHelper(dir, l).Call(args...))
}

func (e *emitter) codecHelper(dir direction, l *layout) *jen.Statement {
	return e.helper(dir.job(), l, func() *jen.Statement {
		v := place{e.local("v"), true}
		params := lines(v.addr().Op("*").Add(e.spell(l.typ)), dir.param())
		body := e.inline(dir, l, v, use{label: l.typ.(*types.Named).Obj().Name()})
		if l.recursive {
			field := jen.Id(e.local("field"))
			params = append(params, field.Clone().String())
			enter := jen.If(jen.Op("!").Add(dir.call("Enter", field))).Block(jen.Return())
			body = slices.Concat(lines(enter), body, lines(dir.call("Leave")))
		}
		return jen.Params(params...).Block(body...)
	})
}

func (e *emitter) inline(dir direction, l *layout, v place, u use) []jen.Code {
	switch l.kind {
	case kindStruct:
		code := lines(dir.call("Array", jen.Lit(len(l.members))))
		for _, m := range l.members {
			code = append(code, e.code(dir, m.layout, v.field(m.path), u.member(m))...)
		}
		return code
	case kindArray:
		return lines(dir.call("Array", number(l.length)), e.elements(dir, l, v, u))
	}
	return dir.value(l, v, u)
}

func (e *emitter) elements(dir direction, l *layout, v place, u use) jen.Code {
	i := e.varFor(l.elem, "i", u)
	return forEach(i, v, e.code(dir, l.elem, v.index(i), u.element()))
}

// varFor names a loop variable that leads to an l, or is blank if the code for l would not use it.
func (e *emitter) varFor(l *layout, name string, u use) string {
	if l.contains(func(l *layout) bool { return l.kind != kindStruct || e.hasHelpers(l) }) {
		return e.loopVar(name, u.depth)
	}
	return "_"
}

// pointee handles what a pointer points at, once it is known not to be nil.
func (e *emitter) pointee(dir direction, l *layout, v place, u use) []jen.Code {
	code := e.code(dir, l.elem, v.deref(), u)
	if l.elem.nillable() {
		return append(lines(dir.call("Array", jen.Lit(1))), code...)
	}
	return code
}

// standard returns ecs.Entity or time.Time for a type that is defined from one, and otherwise nil.
func (e *emitter) standard(l *layout) *jen.Statement {
	switch {
	case isNamed(l.typ, ecsPath, "Entity"), isNamed(l.typ, "time", "Time"):
		return nil
	case l.kind == kindEntity:
		return e.qual(ecsPath, "ecs", "Entity")
	}
	return e.qual("time", "time", "Time")
}

func (l *layout) standardMethod() string {
	if l.kind == kindEntity {
		return "Entity"
	}
	return "Time"
}

type writing struct{ *emitter }

func (e writing) job() string      { return "Write" }
func (e writing) stream() jen.Code { return jen.Id(e.w) }
func (e writing) param() jen.Code  { return jen.Id(e.w).Op("*").Add(e.wire("Writer")) }

func (e writing) call(method string, args ...jen.Code) *jen.Statement {
	return jen.Id(e.w).Dot(method).Call(args...)
}

func (e writing) limit(v place, u use) jen.Code {
	return e.call("Limit", jen.Len(v.value()), jen.Lit(u.limit), jen.Lit(u.label))
}

func (e writing) value(l *layout, v place, u use) []jen.Code {
	as := func(k types.BasicKind) jen.Code {
		if types.Identical(l.typ, types.Typ[k]) {
			return v.value()
		}
		return jen.Id(types.Typ[k].Name()).Call(v.value())
	}
	switch l.kind {
	case kindBool:
		return lines(e.call("Bool", as(types.Bool)))
	case kindInt:
		return lines(e.call("Int", as(types.Int64)))
	case kindUint:
		return lines(e.call("Uint", as(types.Uint64)))
	case kindFloat:
		if l.step != 0 {
			return lines(e.call("Quant", as(types.Float64), jen.Lit(l.step)))
		}
		return lines(e.call("Float", as(types.Float64)))
	case kindComplex:
		return lines(e.call("Complex", as(types.Complex128)))
	case kindString:
		return lines(e.call("String", as(types.String)))
	case kindBytes:
		return lines(e.call("Bytes", v.value()))
	case kindByteArray:
		return lines(e.call("Bytes", v.index(":").value()))
	case kindEntity, kindTime:
		if t := e.standard(l); t != nil {
			return lines(e.call(l.standardMethod(), t.Call(v.value())))
		}
		return lines(e.call(l.standardMethod(), v.value()))
	case kindSlice:
		return lines(e.call("Array", jen.Len(v.value())), e.elements(e, l, v, u))
	case kindMap:
		return e.entries(l, v, u)
	case kindPointer:
		return lines(jen.If(v.value().Op("==").Nil()).Block(e.call("Nil")).Else().Block(e.pointee(e, l, v, u)...))
	}
	return lines(e.wire("WriteCustom").Call(e.stream(), v.addr(), jen.Lit(u.label)))
}

func (e writing) entries(l *layout, v place, u use) []jen.Code {
	key, elem := e.varFor(l.key, "key", u), e.varFor(l.elem, "elem", u)
	body := slices.Concat(
		lines(e.call("Entry")),
		e.code(e, l.key, place{expr: key}, u.element()),
		e.code(e, l.elem, place{expr: elem}, u.element()),
	)
	vars := key
	if elem != "_" {
		vars += ", " + elem
	}
	return lines(e.call("BeginMap", jen.Len(v.value())), forEach(vars, v, body), e.call("EndMap", jen.Len(v.value())))
}

type reading struct{ *emitter }

func (e reading) job() string      { return "Read" }
func (e reading) stream() jen.Code { return jen.Id(e.r) }
func (e reading) param() jen.Code  { return jen.Id(e.r).Op("*").Add(e.wire("Reader")) }

func (e reading) call(method string, args ...jen.Code) *jen.Statement {
	return jen.Id(e.r).Dot(method).Call(args...)
}

func (e reading) limit(_ place, u use) jen.Code {
	return e.call("Limit", jen.Lit(u.limit), jen.Lit(u.label))
}

// into calls one of wire's functions that read through a pointer.
func (e reading) into(function string, v place, args ...jen.Code) *jen.Statement {
	return e.wire(function).Call(append(lines(e.stream(), v.addr()), args...)...)
}

func (e reading) value(l *layout, v place, u use) []jen.Code {
	switch l.kind {
	case kindBool:
		return lines(e.into("ReadBool", v))
	case kindInt:
		return lines(e.into("ReadInt", v))
	case kindUint:
		return lines(e.into("ReadUint", v))
	case kindFloat:
		if l.step != 0 {
			return lines(e.into("ReadQuant", v, jen.Lit(l.step)))
		}
		return lines(e.into("ReadFloat", v))
	case kindComplex:
		return lines(e.into("ReadComplex", v))
	case kindString:
		return lines(e.into("ReadString", v))
	case kindBytes:
		return lines(e.into("ReadBytes", v))
	case kindByteArray:
		return lines(e.call("ByteArray", v.index(":").value()))
	case kindEntity, kindTime:
		dst := v.value()
		if t := e.standard(l); t != nil {
			dst = jen.Op("*").Parens(jen.Op("*").Add(t)).Call(v.addr())
		}
		return lines(dst.Op("=").Add(e.call(l.standardMethod())))
	case kindSlice:
		return lines(e.into("ReadSlice", v, jen.Lit(l.elem.minSize())), e.elements(e, l, v, u))
	case kindMap:
		return e.entries(l, v, u)
	case kindPointer:
		return lines(jen.If(e.into("ReadPointer", v, jen.Lit(l.elem.minSize()))).Block(e.pointee(e, l, v, u)...))
	}
	return lines(e.into("ReadCustom", v, jen.Lit(u.label)))
}

func (e reading) entries(l *layout, v place, u use) []jen.Code {
	key, elem := place{expr: e.loopVar("key", u.depth)}, place{expr: e.loopVar("elem", u.depth)}
	spare := place{expr: e.loopVar("spare", u.depth)}
	recycle := l.key.kind == kindString || l.elem.ownsMemory()

	body := lines(jen.List(key.value(), elem.value()).Op(":=").Add(e.wire("ZeroEntry")).Call(v.value()))
	if l.key.kind == kindString {
		body = append(body, e.into("ReadKey", key, spare.value()))
	} else {
		body = append(body, e.code(e, l.key, key, u.element())...)
	}
	if l.elem.ownsMemory() {
		body[0] = jen.List(key.value(), jen.Id("_")).Op(":=").Add(e.wire("ZeroEntry")).Call(v.value())
		body = append(body, elem.value().Op(":=").Add(spare.value()).Dot("Take").Call(key.value()))
	}
	body = append(body, e.code(e, l.elem, elem, u.element())...)
	body = append(body, v.index(key.expr).value().Op("=").Add(elem.value()))

	loop := jen.For(jen.Range().Add(e.into("ReadMap", v, jen.Lit(l.key.minSize()+l.elem.minSize())))).Block(body...)
	if !recycle {
		return lines(loop)
	}
	return lines(jen.Block(
		spare.value().Op(":=").Add(e.wire("Recycle")).Call(e.stream(), v.value()),
		loop,
		spare.value().Dot("Release").Call(),
	))
}
