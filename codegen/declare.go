package codegen

import (
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// outputFile is all that the emitter needs for one file.
type outputFile struct {
	*unit
	pkg   *types.Package // nil if there are no declarations
	decls []*declaration
}

// declaration is a marked type, checked against its directive.
type declaration struct {
	*directive
	typ *types.Named

	// Of a component:
	networked bool
	fields    []*member      // the fields of its state
	manual    *types.Named   // its state, if the user wrote it
	embedded  []*types.Named // the structs that may lend it fields

	body      *layout // of an event, an input or a command
	replyBody *layout // of a request
}

// declare checks the types of a unit's directives and works out what to generate for each.
func declare(u *unit, pkg *packages.Package, rep *report) *outputFile {
	file := &outputFile{unit: u}
	if pkg == nil {
		return file
	}
	file.pkg = pkg.Types
	c := &checker{
		report:  rep,
		loaded:  pkg,
		layouts: &layouts{pkg: pkg.Types, files: rep.fset, known: map[float64]*typeutil.Map{}},
		seen:    map[visit]bool{},
	}
	for _, dir := range u.directives {
		d := &declaration{directive: dir, typ: c.lookupStruct(dir.typeName)}
		switch {
		case d.typ == nil:
			c.refuse(d.at, "only a struct can be a %s; wrap the value in one", d.role)
			continue
		case d.role == roleComponent:
			c.declareComponent(d)
		default:
			c.declareMessage(d)
		}
		file.decls = append(file.decls, d)
	}
	return file
}

func (c *checker) lookupStruct(name string) *types.Named {
	obj, ok := c.pkg.Scope().Lookup(name).(*types.TypeName)
	if !ok {
		return nil
	}
	named, ok := types.Unalias(obj.Type()).(*types.Named)
	if !ok || named.TypeParams().Len() != named.TypeArgs().Len() {
		return nil
	}
	if _, ok := named.Underlying().(*types.Struct); !ok {
		return nil
	}
	return named
}

func (c *checker) declareMessage(d *declaration) {
	d.body = c.messageBody(d.typ, site{d.typ.Obj().Pos(), d.typeName})
	if d.reply == "" {
		return
	}
	reply := c.lookupStruct(d.reply)
	if reply == nil {
		c.refuse(d.at, "reply=%s names no struct of this package; declare one", d.reply)
		return
	}
	d.replyBody = c.messageBody(reply, site{c.pkg.Scope().Lookup(d.reply).Pos(), d.reply})

	// What it embeds may have the name, and so may the output of an earlier run.
	own, path, _ := types.LookupFieldOrMethod(d.typ, true, c.pkg, replyMethod)
	if own != nil && len(path) == 1 && !isOutputName(filepath.Base(c.fset.Position(own.Pos()).Filename)) {
		c.refuse(site{own.Pos(), d.typeName + "." + replyMethod}, "a request is given a method of this name; rename this")
	}
}

// replyMethod is the method of events.Request, which ties a request to its reply for the compiler.
const replyMethod = "TickwireReply"

// messageBody checks a struct that is sent whole, and returns its layout.
func (c *checker) messageBody(t *types.Named, at site) *layout {
	body := c.of(t, 0)
	c.checkLayout(body, at, 0)
	for _, m := range body.members {
		if m.lerp != lerpNone {
			c.refuse(c.fieldSite(t, m.field, at), "only components are interpolated; remove lerp")
		}
	}
	return body
}

func (c *checker) declareComponent(d *declaration) {
	at := site{d.typ.Obj().Pos(), d.typeName}
	c.collectSynced(d, d.typ, "", at)
	marker := d.typ.Underlying().(*types.Struct).NumFields() == 0
	d.networked = !d.local && (len(d.fields) > 0 || marker || d.sync || d.state != "")
	for _, m := range d.fields {
		switch at := c.fieldSite(d.typ, m.field, at); {
		case d.local:
			c.refuse(at, "a local component is never sent; remove sync here or local from the directive")
		case d.state != "":
			c.refuse(at, "this component sends its manual state, %s, instead of its fields; remove sync", d.state)
		}
	}
	if d.owner && !d.networked && !d.local {
		c.refuse(d.at, "owner does nothing, as the component is not sent; tag a field sync, or add sync to the directive")
	}

	owner := d.typ
	if d.state != "" {
		d.manual = c.lookupStruct(d.state)
		if d.manual == nil {
			c.refuse(d.at, "state=%s names no struct of this package; declare one", d.state)
			return
		}
		// The fields go one by one, so marshalling methods of the state as a whole play no part.
		state := &layout{typ: d.manual}
		c.fillStruct(state, d.manual.Underlying().(*types.Struct), 0)
		owner, at, d.fields = d.manual, site{d.manual.Obj().Pos(), d.state}, state.members
		c.reportProblems(state, at)
	}
	c.checkMembers(owner, d.fields, at)
}

// collectSynced finds the sync fields of a component, and of the structs that it embeds.
func (c *checker) collectSynced(d *declaration, t types.Type, prefix string, outer site) {
	s := t.Underlying().(*types.Struct)
	for i := range s.NumFields() {
		field := s.Field(i)
		at := c.fieldSite(t, field, outer)
		o := parseTag(s.Tag(i), field.Name())
		for _, reason := range o.problems {
			c.refuse(at, "%s", reason)
		}
		switch {
		case o.omit:
		case o.sync && field.Name() == "_":
			c.refuse(at, "a blank field has no value to send; name it or remove sync")
		case o.sync && !field.Exported() && field.Pkg() != c.pkg:
			c.refuse(at, "this unexported field belongs to another package; export it, or %s", leaveOut)
		case o.sync:
			m := c.member(field, o, 0)
			m.path = prefix + m.path
			d.fields = append(d.fields, m)
			continue
		case o.needsSync() && len(o.problems) == 0:
			c.refuse(at, "the field is not sent, so its options do nothing; add sync")
		case field.Embedded():
			c.collectEmbedded(d, field, prefix, at)
		}
		if isInvalid(field.Type()) {
			c.refuseInvalid(at)
		}
	}
}

func (c *checker) collectEmbedded(d *declaration, field *types.Var, prefix string, at site) {
	t := types.Unalias(field.Type())
	_, isStruct := t.Underlying().(*types.Struct)
	reachable := field.Exported() || field.Pkg() == c.pkg
	switch {
	case isStruct && reachable:
		if named, ok := t.(*types.Named); ok {
			d.embedded = append(d.embedded, named)
		}
		c.collectSynced(d, t, prefix+field.Name()+".", at)
	case hasSyncField(t):
		c.refuse(at, "the sync fields of an embedded pointer, or of another package's unexported struct, cannot be promoted; embed an exported struct by value, tag this field sync, or %s", leaveOut)
	}
}

func hasSyncField(t types.Type) bool {
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	s, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < s.NumFields(); i++ {
		if parseTag(s.Tag(i), "").sync {
			return true
		}
	}
	return false
}

func isBuiltIn(component string) bool {
	return slices.Contains([]string{"Transform", "Map", "Grid", "Paused", "Visibility", "Predicted"}, component)
}

// checkNames refuses the clashes that can be seen without types.
func checkNames(src *source, rep *report) {
	main := src.units[0]
	for _, u := range src.units {
		var earlier []*directive
		if u != main {
			earlier = slices.Clone(main.directives)
		}
		for _, d := range u.directives {
			for _, other := range earlier {
				switch {
				case d.role != other.role:
				case d.typeName == other.typeName:
					rep.refuse(d.at, "the type has two %s directives; merge them", d.role)
				case d.name == other.name:
					rep.refuse(d.at, "the %s name %q is taken by %s; choose another with name=", d.role, d.name, other.typeName)
				}
			}
			if d.role == roleComponent && isBuiltIn(d.name) {
				rep.refuse(d.at, "the component name %q is taken by one of Tickwire's own; choose another with name=", d.name)
			}
			earlier = append(earlier, d)
		}
	}
	// Generated code has no other way to say these. It avoids the built-ins that are often
	// redeclared, such as min, max, new, copy and clear.
	for _, name := range []string{"append", "len", "nil", "true", "bool", "int", "int64", "uint64", "float64", "string"} {
		if pos, ok := src.names.declared[name]; ok {
			rep.refuse(site{pos, name}, "this hides Go's own %s, which generated code needs; rename it", name)
		}
	}
}
