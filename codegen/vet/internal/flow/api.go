package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

const modulePath = "github.com/tickwire/tickwire"

// libraryPath returns a package's path within Tickwire, "tickwire" for the root, and "" for a game's package.
func libraryPath(pkg *types.Package) string {
	if pkg == nil {
		return ""
	}
	if pkg.Path() == modulePath {
		return "tickwire"
	}
	path, ok := strings.CutPrefix(pkg.Path(), modulePath+"/")
	if !ok || strings.HasPrefix(path, "examples/") {
		return ""
	}
	return path
}

// isCore reports whether a package is known by its exported names alone, and not by summaries of its code.
func isCore(pkg *types.Package) bool {
	return slices.Contains([]string{"tickwire", "ecs", "events", "pvs", "replication", "replication/predict", "kit/simtest"}, libraryPath(pkg))
}

// isAPI reports whether a name is an exported one of such a package.
func isAPI(obj types.Object) bool { return obj.Exported() && isCore(obj.Pkg()) }

// nameOf returns "ecs.Store" for a package-level name of Tickwire's, and "math/rand.Int" for any other.
func nameOf(obj types.Object) string {
	switch {
	case obj == nil || obj.Pkg() == nil:
		return ""
	case libraryPath(obj.Pkg()) != "":
		return obj.Pkg().Name() + "." + obj.Name()
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// namedOf returns the defined type that t is or points to, or nil.
func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// typeName returns the name of the defined type that t is or points to, or "".
func typeName(t types.Type) string {
	if named := namedOf(t); named != nil {
		return nameOf(named.Obj())
	}
	return ""
}

func isRow(t types.Type) bool { return strings.HasPrefix(typeName(t), "ecs.Row") }

func isEntity(t types.Type) bool { return typeName(t) == "ecs.Entity" }

// coreType returns a type's underlying type. For a type parameter it is that of the constraint's first term.
func coreType(t types.Type) types.Type {
	constraint, ok := t.Underlying().(*types.Interface)
	if !ok || constraint.NumEmbeddeds() == 0 {
		return t.Underlying()
	}
	first := constraint.EmbeddedType(0)
	if union, ok := first.(*types.Union); ok {
		first = union.Term(0).Type()
	}
	return coreType(first)
}

// A typeKey identifies a type across packages. "$0" is the first type parameter of the function at hand.
type typeKey string

// anyType stands for every component type.
const anyType typeKey = "*"

const (
	transformKey  typeKey = modulePath + "/ecs.Transform"
	transform3Key typeKey = modulePath + "/ecs.Transform3"
	visibilityKey typeKey = modulePath + "/pvs.Visibility"
)

func (k typeKey) isTransform() bool { return k == transformKey || k == transform3Key }

// A callee is a declared function or method, as an expression names it.
type callee struct {
	obj *types.Func // the generic one, if this is an instance
	// name is as "ecs.StoreOf" or "ecs.Store.Get". Rows and queries lose their number: "ecs.Row.A".
	name     string
	typeArgs []typeKey // of the function, or of the method's receiver
	ident    *ast.Ident
	receiver ast.Expr // nil unless it is a method that is bound to a value
}

// calleeOf resolves an expression that names a function. The result is zero for any other.
func (u *unit) calleeOf(x ast.Expr) callee {
	var c callee
	var selection *types.Selection
	switch x := u.withoutTypeArgs(x).(type) {
	case *ast.Ident:
		c.ident = x
	case *ast.SelectorExpr:
		c.ident, selection = x.Sel, u.info.Selections[x]
		if selection != nil && selection.Kind() == types.MethodVal {
			c.receiver = x.X
		}
	}
	function, ok := u.info.Uses[c.ident].(*types.Func)
	if !ok {
		return callee{}
	}
	c.obj = function.Origin()
	if selection == nil {
		c.name, c.typeArgs = nameOf(function), keysOf(u.info.Instances[c.ident].TypeArgs)
		return c
	}
	if owner := methodOwner(selection); owner != nil {
		c.name = strings.TrimRight(nameOf(owner.Obj()), "0123456789") + "." + function.Name()
		c.typeArgs = keysOf(owner.TypeArgs())
	}
	return c
}

// withoutTypeArgs strips the parentheses and the type arguments from the name of a function.
func (u *unit) withoutTypeArgs(x ast.Expr) ast.Expr {
	switch x := ast.Unparen(x).(type) {
	case *ast.IndexExpr:
		if u.info.Types[x.Index].IsType() {
			return ast.Unparen(x.X)
		}
	case *ast.IndexListExpr:
		return ast.Unparen(x.X)
	}
	return ast.Unparen(x)
}

// methodOwner returns the type that declares a method, which may be an embedded one. A method
// that one of Tickwire's types takes from an unexported part counts as that type's own.
func methodOwner(selection *types.Selection) *types.Named {
	t := selection.Recv()
	owner := namedOf(t)
	for _, field := range embeddedFields(selection) {
		next := namedOf(field.Type())
		if owner != nil && isAPI(owner.Obj()) && (next == nil || !isAPI(next.Obj())) {
			break
		}
		owner = next
	}
	return owner
}

// embeddedFields returns the fields that a selector passes through without naming them.
func embeddedFields(selection *types.Selection) []*types.Var {
	var fields []*types.Var
	t, indices := selection.Recv(), selection.Index()
	for _, i := range indices[:len(indices)-1] {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		structure, ok := t.Underlying().(*types.Struct)
		if !ok {
			break
		}
		fields = append(fields, structure.Field(i))
		t = structure.Field(i).Type()
	}
	return fields
}

// component returns the type that a store's method, a row's method or a generic function is about.
func (c callee) component() typeKey {
	i := 0
	if strings.HasPrefix(c.name, "ecs.Row.") {
		i = int(c.name[len(c.name)-1]) - 'A'
	}
	if i < 0 || i >= len(c.typeArgs) {
		return ""
	}
	return c.typeArgs[i]
}

func (c callee) is(names ...string) bool { return slices.Contains(names, c.name) }

func (c callee) readsRow() bool { return c.is("ecs.Row.A", "ecs.Row.B", "ecs.Row.C", "ecs.Row.D") }

func (c callee) dirtiesRow() bool { return strings.HasPrefix(c.name, "ecs.Row.Mut") }

// dirties returns the component types that a call dirties.
func (c callee) dirties() []typeKey {
	switch {
	case (c.is("ecs.Store.Dirty", "ecs.Store.Mut", "ecs.Store.Set") || c.dirtiesRow()) && c.component() != "":
		return []typeKey{c.component()}
	case c.is("ecs.World.SetParent"):
		return []typeKey{transformKey, transform3Key}
	case c.is("ecs.World.SetWorldTransform"):
		return []typeKey{transformKey}
	case c.is("ecs.World.SetWorldTransform3"):
		return []typeKey{transform3Key}
	case c.is("ecs.ComponentType.Set"):
		return []typeKey{anyType}
	}
	return nil
}

func (c callee) spawns() bool {
	return c.is("ecs.World.Spawn", "predict.Spawn") || c.spawnsPrototype()
}

// spawnsPrototype reports whether a call adds, and so dirties, components of any type.
func (c callee) spawnsPrototype() bool { return c.is("ecs.World.SpawnFrom", "predict.SpawnFrom") }

// runsLater reports whether a call keeps the functions that it is given, to run them in another tick.
func (c callee) runsLater() bool {
	isHook := c.obj != nil && isCore(c.obj.Pkg()) && c.receiver != nil && strings.HasPrefix(c.obj.Name(), "On")
	return isHook || c.is("events.Subscribe", "events.SubscribeOn", "events.Receive", "replication.Filter", "time.AfterFunc",
		"events.Ask", "events.AskClient", "events.Answer", "events.AnswerLater")
}

// changesElements reports whether a standard function changes the slice or map that is its first argument.
func (c callee) changesElements() bool {
	return c.is("slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "slices.Reverse", "slices.Delete", "slices.DeleteFunc",
		"slices.Compact", "slices.CompactFunc", "slices.Replace", "sort.Slice", "sort.SliceStable", "sort.Ints", "sort.Float64s",
		"sort.Strings", "maps.Copy", "maps.DeleteFunc", "maps.Insert")
}

// eventOf returns the event type of a handler, from the last of its parameters, or nil.
func eventOf(signature *types.Signature) types.Type {
	params := signature.Params()
	if params.Len() == 0 || signature.Results().Len() > 0 {
		return nil
	}
	if pointer, ok := params.At(params.Len() - 1).Type().Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return nil
}

// isDirectedHandler reports whether a function could be given to events.SubscribeOn.
func isDirectedHandler(signature *types.Signature) bool {
	params := signature.Params()
	if params.Len() != 3 || !isEntity(params.At(0).Type()) || eventOf(signature) == nil {
		return false
	}
	_, ok := params.At(1).Type().Underlying().(*types.Pointer)
	return ok
}

// needsNoDirty reports whether a handler's component is dirty already, or is about to go.
func needsNoDirty(handler *types.Signature, component typeKey) bool {
	switch typeName(eventOf(handler)) {
	case "events.Added", "events.Removing", "events.Deleting":
		return true
	case "events.Reparented":
		return component.isTransform()
	}
	return false
}

// isClientEvent reports whether one of Tickwire's own events is raised only on clients.
func isClientEvent(t types.Type) bool {
	return slices.Contains([]string{
		"replication.ComponentHandleState", "replication.StateApplied", "replication.Entered", "replication.Left", "replication.ViewComplete",
	}, typeName(t))
}
