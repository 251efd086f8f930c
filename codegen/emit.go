package codegen

import (
	"bytes"
	"fmt"
	"go/types"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"
)

// emitter writes one output file.
type emitter struct {
	*outputFile
	out    *jen.File
	names  *namer
	report *report

	// The names of the Writer and the Reader in every function.
	w, r string

	helpers map[helperKey]string
	pending []func() // each emits a helper that has been called for
}

// helperKey identifies a generated function that does one job for one layout.
type helperKey struct {
	job    string
	layout *layout
}

func emit(file *outputFile, rep *report) ([]byte, error) {
	e := &emitter{
		outputFile: file,
		out:        jen.NewFile(file.source.name),
		names:      file.source.names,
		report:     rep,
		helpers:    map[helperKey]string{},
	}
	e.w, e.r = e.local("w"), e.local("r")
	e.out.HeaderComment(header)
	if file.constraint != "" {
		e.out.HeaderComment("//go:build " + file.constraint)
	}

	e.emitRegister()
	for _, d := range file.decls {
		if d.networked {
			e.emitComponent(d)
		}
		if d.replyBody != nil {
			e.declare(jen.Func().Params(jen.Id(d.typeName)).Id(replyMethod).Params(jen.Op("*").Id(d.reply)).Block(),
				replyMethod+" tells package events that the reply to "+d.typeName+" is "+d.reply+".")
		}
	}
	for len(e.pending) > 0 { // a helper may call for more
		next := e.pending[0]
		e.pending = e.pending[1:]
		next()
	}
	e.emitFreeze()

	var buf bytes.Buffer
	if err := e.out.Render(&buf); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}

// declare adds a top-level declaration, with a comment if it is given one.
func (e *emitter) declare(code jen.Code, comment ...string) {
	for _, line := range comment {
		e.out.Comment(line)
	}
	e.out.Add(code)
	e.out.Line()
}

// local returns the name of a parameter or variable.
func (e *emitter) local(name string) string { return e.names.claim("local "+name, name) }

// loopVar returns the name of a variable of the loop at some depth.
func (e *emitter) loopVar(name string, depth int) string {
	if depth > 0 {
		name += strconv.Itoa(depth + 1)
	}
	return e.local(name)
}

// public names something that users refer to, and tells them if the usual name was taken.
func (e *emitter) public(key, usual, fallback string) string {
	_, known := e.names.claims[key]
	name := e.names.claim(key, usual, fallback)
	if !known {
		e.noteName(usual, name)
	}
	return name
}

func (e *emitter) noteName(usual, name string) {
	if name != usual {
		e.report.note("package %s already has %s, so the generated one is %s", e.source.name, usual, name)
	}
}

// hasHelpers reports whether a type gets functions of its own, or is handled where it is used.
func (e *emitter) hasHelpers(l *layout) bool {
	_, named := l.typ.(*types.Named)
	return l.recursive || l.kind == kindStruct && named && canName(l.typ, e.pkg)
}

// helper returns the name of the function that does a job for a layout. build makes all of it
// that follows the name, and is called once.
func (e *emitter) helper(job string, l *layout, build func() *jen.Statement) *jen.Statement {
	key := helperKey{job, l}
	if e.helpers[key] == "" {
		name := e.names.claim(fmt.Sprint("helper ", e.path, len(e.helpers)), "tickwire"+job+e.word(l.typ))
		e.helpers[key] = name
		e.pending = append(e.pending, func() { e.declare(jen.Func().Id(name).Add(build())) })
	}
	return jen.Id(e.helpers[key])
}

// literal is a composite literal with one element to a line, in the order given.
func literal(elements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

// keyed is the elements of a struct literal. It leaves out zero values.
type keyed []jen.Code

func (k *keyed) set(key string, value jen.Code) { *k = append(*k, jen.Id(key).Op(":").Add(value)) }

func (k *keyed) flag(key string, on bool) {
	if on {
		k.set(key, jen.True())
	}
}

func (e *emitter) emitRegister() {
	var body []jen.Code
	for _, d := range e.decls {
		body = append(body, e.registration(d))
	}
	registry := func() *jen.Statement { return jen.Op("*").Add(e.replication("Registry")) }
	body = e.splitRegistrations(body)
	constrained := func() *jen.Statement { return jen.Id(e.names.claim("constrained", "tickwireConstrained")) }

	if e.unit != e.source.units[0] {
		register := jen.Func().Params(jen.Id(e.r).Add(registry())).Block(body...)
		e.declare(jen.Func().Id("init").Params().Block(constrained().Op("=").Append(constrained(), register)))
		return
	}
	if len(e.source.units) > 1 {
		e.declare(jen.Var().Add(constrained()).Index().Func().Params(registry()),
			"The generated files that have build constraints add their types here as the program starts.")
		each := e.local("register")
		body = append(body, jen.For(jen.List(jen.Id("_"), jen.Id(each)).Op(":=").Range().Add(constrained())).Block(
			jen.Id(each).Call(jen.Id(e.r)),
		))
	}
	contents := "components, events and inputs"
	if slices.ContainsFunc(e.decls, func(d *declaration) bool { return d.role == roleCommand }) {
		contents = "components, events, inputs and commands"
	}
	name := e.public("register", "Register", "RegisterNet")
	e.declare(jen.Func().Id(name).Params(jen.Id(e.r).Add(registry())).Block(body...),
		name+" adds this package's "+contents+" to a registry.")
}

// maxRegistrations is how many types one generated function registers. The compiler needs memory
// for the whole of a function at once, and compiles the parts of a split one in parallel.
const maxRegistrations = 100

// splitRegistrations moves a long list of registrations into functions, and returns calls of those.
func (e *emitter) splitRegistrations(registrations []jen.Code) []jen.Code {
	if len(registrations) <= maxRegistrations {
		return registrations
	}
	var calls []jen.Code
	for part := range slices.Chunk(registrations, maxRegistrations) {
		name := e.names.claim(fmt.Sprint("register part ", e.path, " ", len(calls)), "tickwireRegisterPart")
		e.pending = append(e.pending, func() {
			e.declare(jen.Func().Id(name).Params(jen.Id(e.r).Op("*").Add(e.replication("Registry"))).Block(part...))
		})
		calls = append(calls, jen.Id(name).Call(jen.Id(e.r)))
	}
	return calls
}

func (e *emitter) registration(d *declaration) jen.Code {
	t, r := jen.Id(d.typeName), jen.Id(e.r)
	var k keyed
	switch {
	case d.networked:
		return e.componentRegistration(d)
	case d.role == roleComponent:
		k.flag("Save", d.save)
		options := e.qual(ecsPath, "ecs", "TypeOptions").Values(k...)
		return e.replication("RegisterLocal").Types(t).Call(r, jen.Lit(d.name), options)
	}
	k.set("Name", jen.Lit(d.name))
	k.set("Shape", jen.Lit(shapeOf(d.body, 0)))
	k.flag("ToServer", d.toServer)
	k.flag("ToClient", d.toClient)
	k.flag("Unreliable", d.unreliable)
	if d.maxBytes != 0 {
		k.set("MaxBytes", jen.Lit(d.maxBytes))
	}
	if d.rate != 0 {
		k.set("PerSecond", jen.Lit(d.rate))
	}
	e.setCodec(&k, d.typeName, d.body)
	if d.replyBody != nil {
		var reply keyed
		e.setCodec(&reply, d.reply, d.replyBody)
		k.set("ReplyShape", jen.Lit(shapeOf(d.replyBody, 0)))
		k.set("Reply", e.qual(eventsPath, "events", "Codec").Types(jen.Id(d.reply)).Add(literal(reply...)))
	}
	switch d.role {
	case roleInput:
		return e.replication("RegisterInput").Call(r, e.replication("Input").Types(t).Add(literal(k...)))
	case roleCommand:
		return e.replication("RegisterCommand").Call(r, e.replication("Command").Types(t).Add(literal(k...)))
	}
	return e.replication("RegisterEvent").Call(r, e.qual(eventsPath, "events", "Codec").Types(t).Add(literal(k...)))
}

// setCodec sets the Write and Read of an event, a reply, an input or a command.
func (e *emitter) setCodec(k *keyed, typeName string, body *layout) {
	k.set("Write", e.messageFunc(typeName, body, writing{e}))
	k.set("Read", e.messageFunc(typeName, body, reading{e}))
}

// messageFunc returns the function that writes or reads a struct that is sent whole.
func (e *emitter) messageFunc(typeName string, body *layout, dir direction) jen.Code {
	if e.hasHelpers(body) && !body.recursive {
		return e.codecHelper(dir, body)
	}
	v := place{e.local("v"), true}
	return jen.Func().Params(v.addr().Op("*").Id(typeName), dir.param()).Block(
		e.code(dir, body, v, use{label: typeName})...,
	)
}

// emitFreeze repeats the definition of each type that the code depends on, in a way that compiles
// only while the two agree. Assignment, unlike conversion, compares the tags of structs too.
func (e *emitter) emitFreeze() {
	var frozen []jen.Code
	seen := map[string]bool{}
	freeze := func(t types.Type) {
		named, ok := t.(*types.Named)
		if !ok || seen[t.String()] || !canName(t, e.pkg) || !canName(t.Underlying(), e.pkg) {
			return
		}
		// A later release may add a field to a struct of its own, and today's output must still compile.
		if pkg := named.Obj().Pkg(); pkg != e.pkg && isTickwireAPI(pkg.Path()) {
			return
		}
		seen[t.String()] = true
		check, definition := jen.Id("_"), e.spell(t.Underlying())
		switch t.Underlying().(type) {
		case *types.Basic:
			check.Op("=").Parens(jen.Op("*").Add(definition)).Call(jen.Parens(jen.Op("*").Add(e.spell(t))).Call(jen.Nil()))
		case *types.Pointer:
			check.Add(e.spell(t)).Op("=").Parens(definition).Call(jen.Nil())
		default:
			check.Add(e.spell(t)).Op("=").Add(definition).Values()
		}
		frozen = append(frozen, check)
	}
	freezeParts := func(root *layout) {
		root.contains(func(l *layout) bool {
			if l.kind != kindCustom && l.kind != kindEntity && l.kind != kindTime {
				freeze(l.typ)
			}
			return false
		})
	}
	for _, d := range e.decls {
		freeze(d.typ)
		for _, t := range d.embedded {
			freeze(t)
		}
		if d.manual != nil {
			freeze(d.manual)
		}
		freezeParts(&layout{members: d.fields, elem: d.body})
		if d.replyBody != nil {
			freezeParts(d.replyBody)
		}
	}
	if len(frozen) > 0 {
		e.declare(jen.Var().Defs(frozen...),
			"An error below means that a type has changed since this file was made. Run go generate.")
	}
}
