package codegen

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	marks "github.com/tickwire/tickwire/internal/directive"
)

// Verify checks the generated code of a package that is already parsed, with comments, and type-checked. It returns
// what [Generate] would refuse in the marked types or, if it would refuse nothing, each type that the generated code
// registers differently from what its directive and fields say.
//
// Unlike [Output.Current], it accepts the output of an earlier release. It reads no file.
func Verify(fset *token.FileSet, files []*ast.File, pkg *types.Package) []Refusal {
	rep := &report{fset: fset}
	u := &unit{}
	for _, file := range files {
		if !strings.HasSuffix(fset.Position(file.Package).Filename, "_test.go") {
			u.directives = append(u.directives, findDirectives(file, rep)...)
		}
	}
	checkNames(&source{names: newNamer(), units: []*unit{u}}, rep)
	declared := declare(u, &packages.Package{Types: pkg}, rep)
	if refused, ok := errors.AsType[*RefusedError](rep.err()); ok {
		return refused.Refusals
	}

	reported := map[string]bool{}
	for _, difference := range marks.Compare(fset, files) {
		at := site{difference.Pos, difference.Type}
		if obj := pkg.Scope().Lookup(difference.Type); obj != nil {
			at.pos = obj.Pos()
		}
		rep.refuse(at, "%s", difference.Reason)
		reported[difference.Type] = true
	}
	registered := marks.Registrations(fset, files)
	for _, d := range declared.decls {
		r, found := registered[marks.Key{Role: string(d.role), Type: d.typeName}]
		if !found || reported[d.typeName] {
			continue
		}
		if change := d.changeSince(r); change != "" {
			rep.refuse(site{d.typ.Obj().Pos(), d.typeName}, "the generated code is older than %s; %s", change, marks.Remedy)
		}
	}
	return rep.refusals
}

// changeSince names the first part of a type that is sent differently from how it was registered.
func (d *declaration) changeSince(r marks.Registration) string {
	var fields []marks.Field
	if d.body != nil {
		fields = append(fields, marks.Field{Shape: shapeOf(d.body, 0)})
	}
	for _, m := range d.fields {
		field := marks.Field{Name: m.name, Shape: shapeOf(m.layout, m.limit), OwnerOnly: m.owner}
		if !slices.Contains(r.Fields, field) {
			return "the field " + m.path
		}
		fields = append(fields, field)
	}
	if !slices.Equal(fields, r.Fields) || d.role == roleComponent && d.networked != r.Networked {
		return "the type's fields"
	}
	if d.replyBody != nil && shapeOf(d.replyBody, 0) != r.ReplyShape {
		return "the fields of its reply, " + d.reply
	}
	return ""
}
