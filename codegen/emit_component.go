package codegen

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// stateName returns the name of the struct that a component sends.
func (e *emitter) stateName(d *declaration) string {
	if d.manual != nil {
		return d.state
	}
	return e.names.state(d.typeName)
}

// methodName returns the name of a generated method: GetState or HandleState, if that is free.
func (e *emitter) methodName(d *declaration, verb string) string {
	prefix := d.typeName + "."
	for field := range d.typ.Underlying().(*types.Struct).Fields() {
		e.names.taken[prefix+field.Name()] = true
	}
	return strings.TrimPrefix(e.public("method "+prefix+verb, prefix+verb+"State", prefix+verb+"NetState"), prefix)
}

// stateFunc returns the name of the function that does a job for a component's state.
func (e *emitter) stateFunc(job string, d *declaration) *jen.Statement {
	return jen.Id(e.names.claim(job+" state "+d.typeName, "tickwire"+job+capitalize(d.typeName)+"Field"))
}

func (d *declaration) interpolates() bool {
	return slices.ContainsFunc(d.fields, func(m *member) bool { return m.layout.interpolates(m.lerp) })
}

func (e *emitter) componentRegistration(d *declaration) jen.Code {
	var fields []jen.Code
	for _, m := range d.fields {
		var k keyed
		k.set("Name", jen.Lit(m.name))
		k.set("Shape", jen.Lit(shapeOf(m.layout, m.limit)))
		k.flag("OwnerOnly", m.owner)
		fields = append(fields, jen.Values(k...))
	}
	var k keyed
	k.set("Name", jen.Lit(d.name))
	k.flag("Save", d.save)
	k.flag("OwnerOnly", d.owner)
	k.flag("PerClient", d.perClient)
	if len(fields) > 0 {
		k.set("Fields", jen.Index().Add(e.replication("Field")).Add(literal(fields...)))
	}
	if d.manual == nil {
		k.set("GetState", jen.Parens(jen.Op("*").Id(d.typeName)).Dot(e.methodName(d, "Get")))
		k.set("HandleState", jen.Parens(jen.Op("*").Id(d.typeName)).Dot(e.methodName(d, "Handle")))
	}
	k.set("Write", e.stateFunc("Write", d))
	k.set("Read", e.stateFunc("Read", d))
	if d.interpolates() {
		k.set("Lerp", e.stateFunc("Lerp", d))
	}
	component := e.replication("Component").Types(jen.Id(d.typeName), jen.Id(e.stateName(d)))
	return e.replication("RegisterComponent").Call(jen.Id(e.r), component.Add(literal(k...)))
}

func (e *emitter) emitComponent(d *declaration) {
	if d.manual == nil {
		e.emitState(d)
	}
	e.emitFieldConstants(d)
	e.emitFieldCodec(d, writing{e})
	e.emitFieldCodec(d, reading{e})
	if d.interpolates() {
		e.emitLerp(d)
	}
}

func (e *emitter) emitState(d *declaration) {
	name := e.stateName(d)
	e.noteName(d.typeName+"State", name)
	c, s := place{e.local("c"), true}, place{e.local("s"), true}
	var fields, get, handle []jen.Code
	for _, m := range d.fields {
		own, sent := c.field(m.path), s.field(m.field.Name())
		fields = append(fields, jen.Id(m.field.Name()).Add(e.spell(m.field.Type())))
		get = append(get, e.copyField(m.layout, sent, own)...)
		handle = append(handle, e.detach(m.layout, own, 0)...)
		handle = append(handle, e.copyField(m.layout, own, sent)...)
	}
	e.declare(jen.Type().Id(name).Struct(fields...), name+" is the part of "+d.typeName+" that is sent to clients.")

	method := func(verb, comment string, body []jen.Code) {
		method := e.methodName(d, verb)
		e.declare(jen.Func().Params(c.addr().Op("*").Id(d.typeName)).Id(method).Params(s.addr().Op("*").Id(name)).Block(body...),
			method+comment)
	}
	method("Get", " copies the synced fields, deeply, into a state whose memory it reuses.", get)
	method("Handle", " sets the synced fields from a state, and keeps none of its memory.", handle)
}

func (e *emitter) emitFieldConstants(d *declaration) {
	var constants []jen.Code
	for i, m := range d.fields {
		stem := d.typeName + capitalize(m.field.Name())
		name := e.public("field "+d.typeName+"."+m.field.Name(), stem+"Field", stem+"NetField")
		constants = append(constants, jen.Id(name).Add(e.replication("FieldOf")).Types(jen.Id(d.typeName)).Op("=").Lit(i))
	}
	if len(constants) > 0 {
		e.declare(jen.Const().Defs(constants...), "The fields of "+d.typeName+", as replication.StateApplied knows them.")
	}
}

func (e *emitter) emitFieldCodec(d *declaration, dir direction) {
	s, field := place{e.local("s"), true}, e.local("field")
	var cases, body []jen.Code
	for i, m := range d.fields {
		u := use{label: cmp.Or(d.state, d.typeName)}.member(m)
		cases = append(cases, jen.Case(jen.Lit(i)).Block(e.code(dir, m.layout, s.field(m.field.Name()), u)...))
	}
	if len(cases) > 0 {
		body = append(body, jen.Switch(jen.Id(field)).Block(cases...))
	}
	e.declare(jen.Func().Add(e.stateFunc(dir.job(), d)).Params(
		s.addr().Op("*").Id(e.stateName(d)), dir.param(), jen.Id(field).Int(),
	).Block(body...))
}

// lerpPlaces is the same part of the three states that interpolation works on.
type lerpPlaces struct{ dst, from, to place }

func (p lerpPlaces) field(name string) lerpPlaces {
	return lerpPlaces{p.dst.field(name), p.from.field(name), p.to.field(name)}
}

func (e *emitter) emitLerp(d *declaration) {
	p := lerpPlaces{place{e.local("dst"), true}, place{e.local("from"), true}, place{e.local("to"), true}}
	var body []jen.Code
	for _, m := range d.fields {
		body = append(body, e.lerp(m.layout, p.field(m.field.Name()), m.lerp, 0)...)
	}
	e.declare(jen.Func().Add(e.stateFunc("Lerp", d)).Params(
		jen.List(p.dst.addr(), p.from.addr(), p.to.addr()).Op("*").Id(e.stateName(d)), jen.Id(e.local("t")).Float64(),
	).Block(body...))
}

func (e *emitter) lerp(l *layout, p lerpPlaces, mode lerpMode, depth int) []jen.Code {
	if !l.interpolates(mode) {
		return nil
	}
	name := "Lerp"
	switch {
	case l.isRotation():
		name = "LerpQuat"
	case l.kind == kindArray:
		i := e.loopVar("i", depth)
		inner := lerpPlaces{p.dst.index(i), p.from.index(i), p.to.index(i)}
		return lines(forEach(i, p.dst, e.lerp(l.elem, inner, mode, depth+1)))
	case l.kind == kindStruct:
		var code []jen.Code
		for _, m := range l.members {
			mode := cmp.Or(m.lerp, mode)
			if m.path == "Angle" && isDefinedFrom(l.typ, ecsPath, "Transform") {
				mode = lerpAngle
			}
			code = append(code, e.lerp(m.layout, p.field(m.path), mode, depth)...)
		}
		return code
	case mode == lerpAngle:
		name = "LerpAngle"
	}
	return lines(e.wire(name).Call(p.dst.addr(), p.from.value(), p.to.value(), jen.Id(e.local("t"))))
}
