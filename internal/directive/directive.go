package directive

import (
	"cmp"
	"go/ast"
	"go/token"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The roles that a directive can give a type.
const (
	Component = "component"
	Event     = "event"
	Input     = "input"
	Command   = "command"
)

// A Key identifies a directive and its registration. One type may have several roles.
type Key struct{ Role, Type string }

// Options are the options of a directive, by name. A flag's value is empty.
type Options map[string]string

// Has reports whether an option is given.
func (o Options) Has(name string) bool {
	_, ok := o[name]
	return ok
}

// spell returns an option as a directive has it.
func (o Options) spell(name string) string {
	if o[name] == "" {
		return name
	}
	return name + "=" + o[name]
}

// A Directive is a //tickwire: comment on a type.
type Directive struct {
	Key
	Pos     token.Pos
	Spec    *ast.TypeSpec
	Options Options
}

// Find returns the directives of the files that are not tests. It does not check them, as the generator does.
func Find(fset *token.FileSet, files []*ast.File) []Directive {
	var found []Directive
	for _, file := range files {
		if strings.HasSuffix(fset.Position(file.Package).Filename, "_test.go") {
			continue
		}
		for doc, spec := range TypeDocs(file) {
			found = appendDirectives(found, doc, spec)
		}
	}
	return found
}

// TypeDocs yields each doc comment of a package-level type, with that type.
func TypeDocs(file *ast.File) iter.Seq2[*ast.CommentGroup, *ast.TypeSpec] {
	return func(yield func(*ast.CommentGroup, *ast.TypeSpec) bool) {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.TYPE {
				continue
			}
			for _, spec := range group.Specs {
				spec := spec.(*ast.TypeSpec)
				if len(group.Specs) == 1 && group.Doc != nil && !yield(group.Doc, spec) {
					return
				}
				if spec.Doc != nil && !yield(spec.Doc, spec) {
					return
				}
			}
		}
	}
}

func appendDirectives(found []Directive, doc *ast.CommentGroup, spec *ast.TypeSpec) []Directive {
	for _, comment := range doc.List {
		text, ok := strings.CutPrefix(comment.Text, "//tickwire:")
		text, _, _ = strings.Cut(text, " //")
		words := strings.Fields(text)
		if !ok || len(words) == 0 || !slices.Contains([]string{Component, Event, Input, Command}, words[0]) {
			continue
		}
		d := Directive{Key{words[0], spec.Name.Name}, spec.Name.Pos(), spec, Options{}}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			d.Options[name] = value
		}
		found = append(found, d)
	}
	return found
}

// changesSince describes how a directive differs from the one that a registration was made from.
func (d Directive) changesSince(r Registration) []string {
	var changes []string
	for _, name := range append(slices.Sorted(maps.Values(optionOfField())), "state", "reply") {
		has, had := d.Options.Has(name), r.Options.Has(name)
		switch {
		case name == "name" && cmp.Or(d.Options[name], d.Type) == cmp.Or(r.Options[name], d.Type):
		case has && !had:
			changes = append(changes, "adds "+d.Options.spell(name))
		case had && !has:
			changes = append(changes, "drops "+r.Options.spell(name))
		case has && !sameValue(name, d.Options[name], r.Options[name]):
			changes = append(changes, "has "+d.Options.spell(name)+" in place of "+r.Options.spell(name))
		}
	}
	if d.Role != Component {
		return changes
	}

	// The options local and sync leave no mark of their own. They decide whether the component is networked.
	body, isLiteral := d.Spec.Type.(*ast.StructType)
	isMarker := isLiteral && body.Fields.NumFields() == 0
	sendsNoField := len(r.Fields) == 0 && !r.Options.Has("state") && !d.Options.Has("state")
	switch local, sync := d.Options.Has("local"), d.Options.Has("sync"); {
	case local && r.Networked:
		changes = append(changes, "adds local")
	case sync && !r.Networked:
		changes = append(changes, "adds sync")
	case !local && !r.Networked && isMarker:
		changes = append(changes, "drops local")
	case !local && !sync && r.Networked && sendsNoField && isLiteral && !isMarker:
		changes = append(changes, "drops sync")
	}
	return changes
}

// sameValue compares two values of an option. A number can be spelt in several ways.
func sameValue(option, a, b string) bool {
	if option != "maxbytes" && option != "rate" {
		return a == b
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && x == y
}
