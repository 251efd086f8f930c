package codegen

import (
	"go/types"
	"slices"
	"strings"
)

// describe writes a type as the author of a package would.
func describe(t types.Type, from *types.Package) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == from {
			return ""
		}
		return p.Name()
	})
}

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// isDefinedFrom reports whether t has the same underlying struct as the named type, as Stamp has
// after "type Stamp time.Time".
func isDefinedFrom(t types.Type, path, name string) bool {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || s.NumFields() == 0 || s.Field(0).Pkg().Path() != path {
		return false
	}
	origin := s.Field(0).Pkg().Scope().Lookup(name)
	return origin != nil && types.Identical(origin.Type().Underlying(), s)
}

const marshalMsgpack = "msgpack"

// marshalling returns which of its own methods t is encoded with, in the order of preference that
// wire.WriteCustom has. If t has only half of a pair, lacking says so.
func marshalling(t *types.Named) (methods, lacking string) {
	const msgpack = "*github.com/vmihailenco/msgpack/v5."
	pairs := []struct{ methods, out, outType, in, inType string }{
		{"msgpack-coder", "EncodeMsgpack", msgpack + "Encoder -> error", "DecodeMsgpack", msgpack + "Decoder -> error"},
		{marshalMsgpack, "MarshalMsgpack", "-> []byte error", "UnmarshalMsgpack", "[]byte -> error"},
		{"binary", "MarshalBinary", "-> []byte error", "UnmarshalBinary", "[]byte -> error"},
	}
	for _, p := range pairs {
		switch out, in := hasMethod(t, p.out, p.outType), hasMethod(t, p.in, p.inType); {
		case out && in:
			return p.methods, ""
		case out:
			lacking = p.out + " but no " + p.in
		case in:
			lacking = p.in + " but no " + p.out
		}
	}
	return "", lacking
}

func hasTextMarshalling(t *types.Named) bool {
	return hasMethod(t, "MarshalText", "-> []byte error") && hasMethod(t, "UnmarshalText", "[]byte -> error")
}

// hasMethod looks for a method that t declares itself. One promoted from an embedded time.Time,
// say, would encode that field and lose the rest.
func hasMethod(t *types.Named, name, signature string) bool {
	for method := range t.Methods() {
		if method.Name() != name {
			continue
		}
		var words []string
		for v := range method.Signature().Params().Variables() {
			words = append(words, types.Unalias(v.Type()).String())
		}
		words = append(words, "->")
		for v := range method.Signature().Results().Variables() {
			words = append(words, types.Unalias(v.Type()).String())
		}
		return strings.ReplaceAll(strings.Join(words, " "), "uint8", "byte") == signature
	}
	return false
}

func hasHiddenFields(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return !f.Exported() })
}

// embedsSentFields reports whether a field is an embedded struct that lends exported fields.
func embedsSentFields(field *types.Var) bool {
	return field.Embedded() && typeContains(field.Type(), func(t types.Type) (found, descend bool) {
		if s, ok := t.Underlying().(*types.Struct); ok {
			return slices.ContainsFunc(slices.Collect(s.Fields()), (*types.Var).Exported), true
		}
		_, pointer := t.(*types.Pointer)
		return false, pointer
	})
}

func holdsEntity(t types.Type) bool {
	return typeContains(t, func(t types.Type) (found, descend bool) {
		return isDefinedFrom(t, ecsPath, "Entity"), true
	})
}

// holdsReference reports whether an assigned copy of a t can share mutable memory with it.
func holdsReference(t types.Type) bool {
	return typeContains(t, func(t types.Type) (found, descend bool) {
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return u.Kind() == types.UnsafePointer, false
		case *types.Struct, *types.Array:
			// A unique.Handle, as in a netip.Addr, and a time's zone never change.
			return false, !isNamed(t, "unique", "Handle") && !isDefinedFrom(t, "time", "Time")
		}
		return true, false
	})
}

// typeContains searches the types that a value of t holds, whether they are sent or not.
func typeContains(t types.Type, test func(types.Type) (found, descend bool)) bool {
	seen := map[types.Type]bool{}
	var visit func(t types.Type, depth int) bool
	visit = func(t types.Type, depth int) bool {
		t = types.Unalias(t)
		if seen[t] || depth > maxTypeNesting {
			return false
		}
		seen[t] = true
		if found, descend := test(t); found || !descend {
			return found
		}
		return slices.ContainsFunc(parts(t.Underlying()), func(part types.Type) bool { return visit(part, depth+1) })
	}
	return visit(t, 0)
}

// parts returns the types that appear when t is written out.
func parts(t types.Type) []types.Type {
	var all []types.Type
	switch t := t.(type) {
	case *types.Named:
		all = slices.Collect(t.TypeArgs().Types())
	case *types.Alias:
		all = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		all = append(all, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		all = append(all, t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			all = append(all, field.Type())
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				all = append(all, v.Type())
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			all = append(all, method.Type())
		}
	}
	return all
}

func isInvalid(t types.Type) bool {
	t = types.Unalias(t)
	return t.Underlying() == types.Typ[types.Invalid] || slices.ContainsFunc(parts(t), isInvalid)
}

// canName reports whether code in pkg can write the type t.
func canName(t types.Type, pkg *types.Package) bool {
	var names []types.Object
	switch t := t.(type) {
	case *types.Basic:
		return t.Kind() != types.Invalid
	case *types.Named:
		names = append(names, t.Obj())
	case *types.Alias:
		if canName(t.Rhs(), pkg) {
			return true
		}
		names = append(names, t.Obj())
	case *types.Struct:
		for field := range t.Fields() {
			names = append(names, field)
		}
	case *types.Interface:
		for method := range t.Methods() {
			names = append(names, method)
		}
	}
	for _, obj := range names {
		_, isType := obj.(*types.TypeName)
		foreign := obj.Pkg() != nil && obj.Pkg() != pkg
		if foreign && (!obj.Exported() || isType && !canImport(pkg.Path(), obj.Pkg().Path())) {
			return false
		}
	}
	return !slices.ContainsFunc(parts(t), func(part types.Type) bool { return !canName(part, pkg) })
}

// canImport applies the rule for internal packages.
func canImport(from, path string) bool {
	path = "/" + path + "/"
	i := strings.LastIndex(path, "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix("/"+from+"/", path[:i+1])
}

// isTickwireAPI reports whether a package is one of those that Tickwire offers to games.
func isTickwireAPI(path string) bool {
	rest, ours := strings.CutPrefix(path+"/", modulePath+"/")
	return ours && !strings.HasPrefix(rest, "examples/") && !strings.Contains(rest, "/internal/")
}
