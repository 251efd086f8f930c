package flow

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/internal/directive"
)

// A typeFact carries a type's directives to other packages, which cannot see comments.
type typeFact struct {
	Component bool
	// ManualFields are the fields from which a manual state is filled.
	ManualFields []string
	// ClientEvent is set for a network event that only clients receive.
	ClientEvent bool
}

// AFact marks the type as a fact.
func (*typeFact) AFact() {}

// A markedType is a type that has a directive.
type markedType struct {
	*typeFact
	typ types.Type
}

func keyOf(t types.Type) typeKey {
	t = types.Unalias(t)
	if param, ok := t.(*types.TypeParam); ok {
		return typeKey("$" + strconv.Itoa(param.Index()))
	}
	return typeKey(types.TypeString(t, nil))
}

func keysOf(list *types.TypeList) []typeKey {
	var keys []typeKey
	for t := range list.Types() {
		keys = append(keys, keyOf(t))
	}
	return keys
}

func (k typeKey) isParam() bool { return strings.HasPrefix(string(k), "$") }

// with replaces a type parameter by its argument.
func (k typeKey) with(typeArgs []typeKey) typeKey {
	digits, isParam := strings.CutPrefix(string(k), "$")
	if i, err := strconv.Atoi(digits); isParam && err == nil && i < len(typeArgs) {
		return typeArgs[i]
	}
	return k
}

// shortName returns a type's name without its package.
func (k typeKey) shortName() string {
	if k.isParam() {
		return "a component"
	}
	name, _, _ := strings.Cut(string(k), "[")
	return name[strings.LastIndex(name, ".")+1:]
}

// findMarkedTypes collects the types with directives, in this package and in those that it imports.
func (u *unit) findMarkedTypes() {
	for _, fact := range u.pass.AllObjectFacts() {
		if imported, ok := fact.Fact.(*typeFact); ok {
			u.marked[keyOf(fact.Object.Type())] = markedType{typeFact: imported, typ: fact.Object.Type()}
		}
	}
	own := map[types.Object]*typeFact{}
	for _, d := range directive.Find(u.pass.Fset, u.pass.Files) {
		obj := u.info.Defs[d.Spec.Name]
		if obj == nil {
			continue
		}
		if own[obj] == nil {
			own[obj] = &typeFact{}
		}
		key := keyOf(obj.Type())
		t := markedType{own[obj], obj.Type()}
		t.Component = t.Component || d.Role == directive.Component
		t.ClientEvent = t.ClientEvent || d.Role == directive.Event && !d.Options.Has("toserver")
		u.marked[key] = t
	}
	for _, f := range u.functions {
		u.noteManualFields(f)
	}
	for obj, fact := range own {
		u.pass.ExportObjectFact(obj, fact)
	}
}

// noteManualFields notes the fields that a function reads, if it is a handler that fills a manual state.
func (u *unit) noteManualFields(f *function) {
	if !isDirectedHandler(f.signature) || typeName(eventOf(f.signature)) != "replication.ComponentGetState" {
		return
	}
	param := f.signature.Params().At(1)
	named := namedOf(param.Type())
	if named == nil {
		return
	}
	t := u.marked[keyOf(named)]
	if t.typeFact == nil {
		return
	}
	if named.Obj().Pkg() != u.pass.Pkg { // an imported fact is shared, and must not change
		t.typeFact = &typeFact{Component: t.Component, ManualFields: slices.Clone(t.ManualFields)}
		u.marked[keyOf(named)] = t
	}
	for _, use := range u.uses[param] {
		selector, _ := use.Parent().Node().(*ast.SelectorExpr)
		selection := u.info.Selections[selector]
		if selection != nil && selection.Kind() == types.FieldVal && len(selection.Index()) == 1 {
			t.ManualFields = append(t.ManualFields, selector.Sel.Name)
		}
	}
}

// needsDirty reports whether a change at a path within a component must be dirtied.
// It also returns the name of the component's field, which is "" for the whole component.
func (u *unit) needsDirty(component typeKey, at path) (field string, needed bool) {
	steps := at.steps()
	if len(steps) > 0 {
		field = steps[0]
	}
	if component.isTransform() || component == visibilityKey {
		return field, true
	}
	t := u.marked[component]
	switch {
	case t.typeFact == nil || !t.Component:
		return "", false
	case len(t.ManualFields) > 0:
		return field, field == "" || slices.Contains(t.ManualFields, field)
	}
	return syncedField(t.typ, steps)
}

// syncedField follows steps through a component, or a struct that it embeds, to a field that is tagged sync.
func syncedField(t types.Type, steps []string) (name string, sent bool) {
	structure, ok := t.Underlying().(*types.Struct)
	if !ok {
		return "", false
	}
	for i := range structure.NumFields() {
		field, options := structure.Field(i), netOptions(structure.Tag(i))
		if len(steps) > 0 && field.Name() != steps[0] || slices.Contains(options, "-") {
			continue
		}
		rest := steps[min(1, len(steps)):]
		if slices.Contains(options, "sync") {
			name, sent = field.Name(), isSent(field.Type(), rest)
		} else if field.Embedded() {
			name, sent = syncedField(field.Type(), rest)
			name = cmp.Or(name, field.Name())
		}
		if sent && len(steps) == 0 {
			return "", true
		}
	}
	return name, sent
}

// isSent reports whether the part of a synced value that some steps lead to is sent with it.
func isSent(t types.Type, steps []string) bool {
	if len(steps) == 0 || marshalsItself(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isSent(t.Elem(), steps)
	case interface{ Elem() types.Type }:
		return isSent(t.Elem(), steps[1:])
	case *types.Struct:
		for i := range t.NumFields() {
			if field, options := t.Field(i), netOptions(t.Tag(i)); field.Name() == steps[0] {
				included := field.Exported() || field.Embedded() || slices.Contains(options, "sync")
				return included && !slices.Contains(options, "-") && isSent(field.Type(), steps[1:])
			}
		}
	}
	return false
}

func marshalsItself(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && slices.ContainsFunc(slices.Collect(named.Methods()), func(method *types.Func) bool {
		return slices.Contains([]string{"EncodeMsgpack", "MarshalMsgpack", "MarshalBinary"}, method.Name())
	})
}

func netOptions(tag string) []string {
	return strings.Fields(strings.ReplaceAll(reflect.StructTag(tag).Get("net"), ",", " "))
}

// isComponentPointer reports whether t points to a transform or to a type that is marked as a component.
func (u *unit) isComponentPointer(t types.Type) bool {
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return false
	}
	_, needed := u.needsDirty(keyOf(pointer.Elem()), "")
	return needed
}
