package codegen

import (
	"go/types"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

// qual refers to a name in another package, imported under a name that is free.
func (e *emitter) qual(path, pkgName, name string) *jen.Statement {
	alias := e.names.claim("import "+path, pkgName)
	if alias == pkgName {
		e.out.ImportName(path, alias)
	} else {
		e.out.ImportAlias(path, alias)
	}
	return jen.Qual(path, name)
}

func (e *emitter) wire(name string) *jen.Statement { return e.qual(wirePath, "wire", name) }

func (e *emitter) replication(name string) *jen.Statement {
	return e.qual(replicationPath, "replication", name)
}

// spell writes out a type for which canName holds. It looks through aliases where it can, so that
// a change to one makes the output stale.
func (e *emitter) spell(t types.Type) *jen.Statement {
	switch t := t.(type) {
	case *types.Alias:
		if t.Obj().Pkg() != nil && canName(t.Rhs(), e.pkg) {
			return e.spell(t.Rhs())
		}
		return e.spellName(t.Obj(), t)
	case *types.Named:
		return e.spellName(t.Obj(), t)
	case *types.Pointer:
		return jen.Op("*").Add(e.spell(t.Elem()))
	case *types.Slice:
		return jen.Index().Add(e.spell(t.Elem()))
	case *types.Array:
		return jen.Index(number(t.Len())).Add(e.spell(t.Elem()))
	case *types.Map:
		return jen.Map(e.spell(t.Key())).Add(e.spell(t.Elem()))
	case *types.Chan:
		return e.spellChan(t)
	case *types.Signature:
		return jen.Func().Add(e.spellSignature(t))
	case *types.Struct:
		return e.spellStruct(t)
	case *types.Interface:
		return e.spellInterface(t)
	}
	if t == types.Typ[types.UnsafePointer] {
		return e.qual("unsafe", "unsafe", "Pointer")
	}
	return jen.Id(t.String())
}

func number(n int64) *jen.Statement { return jen.Id(strconv.FormatInt(n, 10)) }

func (e *emitter) spellName(obj *types.TypeName, t types.Type) *jen.Statement {
	name := jen.Id(obj.Name())
	if obj.Pkg() != nil && obj.Pkg() != e.pkg {
		name = e.qual(obj.Pkg().Path(), obj.Pkg().Name(), obj.Name())
	}
	var args []jen.Code
	for _, arg := range parts(t) {
		args = append(args, e.spell(arg))
	}
	return name.Types(args...)
}

func (e *emitter) spellChan(t *types.Chan) *jen.Statement {
	elem := e.spell(t.Elem())
	if _, nested := types.Unalias(t.Elem()).(*types.Chan); nested {
		elem = jen.Parens(elem)
	}
	switch t.Dir() {
	case types.SendOnly:
		return jen.Chan().Op("<-").Add(elem)
	case types.RecvOnly:
		return jen.Op("<-").Chan().Add(elem)
	}
	return jen.Chan().Add(elem)
}

func (e *emitter) spellSignature(t *types.Signature) *jen.Statement {
	var params, results []jen.Code
	for v := range t.Params().Variables() {
		if t.Variadic() && len(params) == t.Params().Len()-1 {
			params = append(params, jen.Op("...").Add(e.spell(v.Type().Underlying().(*types.Slice).Elem())))
		} else {
			params = append(params, e.spell(v.Type()))
		}
	}
	for v := range t.Results().Variables() {
		results = append(results, e.spell(v.Type()))
	}
	return jen.Params(params...).Params(results...) // gofmt drops the needless parentheses
}

func (e *emitter) spellInterface(t *types.Interface) *jen.Statement {
	var methods []jen.Code
	for method := range t.Methods() {
		methods = append(methods, jen.Id(method.Name()).Add(e.spellSignature(method.Signature())))
	}
	return jen.Interface(methods...)
}

func (e *emitter) spellStruct(t *types.Struct) *jen.Statement {
	var fields []jen.Code
	for i := range t.NumFields() {
		field := t.Field(i)
		var code *jen.Statement
		if field.Embedded() {
			code = e.spellEmbedded(field.Type())
		} else {
			code = jen.Id(field.Name()).Add(e.spell(field.Type()))
		}
		// The tag is part of the type, byte for byte, so jennifer must not rearrange it.
		if tag := t.Tag(i); tag != "" && strconv.CanBackquote(tag) {
			code.Id("`" + tag + "`")
		} else if tag != "" {
			code.Lit(tag)
		}
		fields = append(fields, code)
	}
	return jen.Struct(fields...)
}

// spellEmbedded keeps an alias, because it gives the field its name.
func (e *emitter) spellEmbedded(t types.Type) *jen.Statement {
	switch t := t.(type) {
	case *types.Pointer:
		return jen.Op("*").Add(e.spellEmbedded(t.Elem()))
	case *types.Alias:
		return e.spellName(t.Obj(), t)
	}
	return e.spell(t)
}

// word turns a type into part of an identifier: Pair[int, ecs.Vec2] becomes PairIntEcsVec2.
func (e *emitter) word(t types.Type) string {
	text := describe(t, e.pkg)
	var word strings.Builder
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		word.WriteString(capitalize(part))
	}
	return word.String()
}

func capitalize(s string) string {
	runes := []rune(s)
	runes[0] = unicode.ToUpper(runes[0])
	return string(runes)
}

// place is an addressable expression in generated code.
type place struct {
	expr    string
	pointer bool // expr is a pointer, and the place is what it points at
}

func (p place) text() string {
	if p.pointer {
		return "*" + p.expr
	}
	return p.expr
}

func (p place) value() *jen.Statement { return jen.Id(p.text()) }

func (p place) addr() *jen.Statement {
	if p.pointer {
		return jen.Id(p.expr)
	}
	return jen.Id("&" + p.expr)
}

func (p place) deref() place { return place{p.text(), true} }

func (p place) field(name string) place {
	if p.pointer && !strings.HasPrefix(p.expr, "*") {
		return place{expr: p.expr + "." + name}
	}
	return place{expr: p.operand() + "." + name}
}

func (p place) index(i string) place { return place{expr: p.operand() + "[" + i + "]"} }

func (p place) operand() string {
	if p.pointer {
		return "(" + p.text() + ")"
	}
	return p.expr
}
