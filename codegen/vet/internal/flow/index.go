package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// A function is a declaration or a literal in the package at hand.
type function struct {
	node      ast.Node
	cursor    inspector.Cursor
	body      *ast.BlockStmt
	signature *types.Signature
	obj       *types.Func // nil for a literal
	parent    *function   // the function around a literal

	// entry is set if it is run from outside, in ticks of its own: a system, a handler, a timer or a goroutine.
	entry bool
	sides sides // where it is known to run

	calls, callers []*call
	raisers        []*call // of the event that it handles
	dirties        map[typeKey]bool
	// adds holds the first place at which it gives each type of component to an entity that it spawned.
	adds map[typeKey]token.Pos

	walked      bool
	summary     summary
	paramWrites []write
	paramKeeps  []keep
	captures    refs

	// predicts is predict.Inputs or predict.Commands if the function uses one, and otherwise empty.
	predicts   string
	clockReads []clockRead
}

// params returns the receiver, if there is one, and the parameters.
func (f *function) params() []*types.Var {
	params := slices.Collect(f.signature.Params().Variables())
	if receiver := f.signature.Recv(); receiver != nil {
		return slices.Insert(params, 0, receiver)
	}
	return params
}

// entryAround returns the innermost entry point that is f or contains it, or nil.
func (f *function) entryAround() *function {
	for f != nil && !f.entry {
		f = f.parent
	}
	return f
}

// runsAfter reports whether f is part of an entry point that starts after a position, and so runs in other ticks.
func (f *function) runsAfter(pos token.Pos) bool {
	entry := f.entryAround()
	return entry != nil && entry.parent != nil && !contains(entry.node, pos)
}

// An assignment gives a variable or a field a value. The value is the whole of what is ranged over,
// or of a call with several results.
type assignment struct {
	value  ast.Expr
	cursor inspector.Cursor // of the statement or the literal
}

// index lists the package's functions, and the assignments to each variable and its uses.
func (u *unit) index() {
	for c := range u.tree.Preorder() {
		switch node := c.Node().(type) {
		case *ast.FuncDecl:
			if obj, ok := u.info.Defs[node.Name].(*types.Func); ok && node.Body != nil {
				u.byObject[obj] = u.addFunction(c, node.Body, obj.Signature())
				u.byObject[obj].obj = obj
			}
		case *ast.FuncLit:
			if signature, ok := u.typeOf(node).(*types.Signature); ok {
				u.addFunction(c, node.Body, signature)
			}
		case *ast.Ident:
			if v, ok := u.info.Uses[node].(*types.Var); ok {
				u.uses[v.Origin()] = append(u.uses[v.Origin()], c)
			}
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				u.addAssignment(target, node.Rhs[min(i, len(node.Rhs)-1)], c)
			}
		case *ast.ValueSpec:
			for i := 0; i < len(node.Names) && len(node.Values) > 0; i++ {
				u.addAssignment(node.Names[i], node.Values[min(i, len(node.Values)-1)], c)
			}
		case *ast.RangeStmt:
			u.addAssignment(node.Key, node.X, c)
			u.addAssignment(node.Value, node.X, c)
		case *ast.KeyValueExpr:
			if field := u.variableOf(node.Key); field != nil && field.IsField() {
				u.addAssignment(node.Key, node.Value, c)
			}
		}
	}
}

func (u *unit) addFunction(c inspector.Cursor, body *ast.BlockStmt, signature *types.Signature) *function {
	f := &function{
		node: c.Node(), cursor: c, body: body, signature: signature, parent: u.functionAt(c.Parent()),
		dirties: map[typeKey]bool{}, adds: map[typeKey]token.Pos{},
	}
	u.functions = append(u.functions, f)
	u.byNode[f.node] = f
	return f
}

func (u *unit) addAssignment(target, value ast.Expr, c inspector.Cursor) {
	if v := u.variableOf(target); v != nil {
		u.assigned[v] = append(u.assigned[v], assignment{value, c})
	}
}

// functionAt returns the innermost function around a node, or nil.
func (u *unit) functionAt(c inspector.Cursor) *function {
	for outer := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return u.byNode[outer.Node()]
	}
	return nil
}

// variableOf returns the variable or the field that an expression names, or nil.
func (u *unit) variableOf(x ast.Expr) *types.Var {
	x = ast.Unparen(x)
	if selector, ok := x.(*ast.SelectorExpr); ok {
		x = selector.Sel
	}
	ident, _ := x.(*ast.Ident)
	if v, ok := u.info.ObjectOf(ident).(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

// localOf returns the local variable or the parameter that an expression is, or nil.
func (u *unit) localOf(x ast.Expr) *types.Var {
	if v := u.variableOf(x); v != nil && !v.IsField() && v.Kind() != types.PackageVar {
		return v
	}
	return nil
}

func isParam(v *types.Var) bool { return v.Kind() == types.ParamVar || v.Kind() == types.RecvVar }

// alwaysHolds reports whether a variable is assigned, and only ever values that pass a test.
func (u *unit) alwaysHolds(v *types.Var, test func(ast.Expr) bool) bool {
	if v == nil || isParam(v) || len(u.assigned[v]) == 0 {
		return false
	}
	return !slices.ContainsFunc(u.assigned[v], func(a assignment) bool { return !test(a.value) })
}

// definitionOf returns the one value that is ever given to the variable that x names, or else x.
func (u *unit) definitionOf(x ast.Expr) ast.Expr {
	if v := u.variableOf(x); v != nil && !v.IsField() && !isParam(v) && len(u.assigned[v]) == 1 {
		return ast.Unparen(u.assigned[v][0].value)
	}
	return ast.Unparen(x)
}

// functionOf returns the function of this package that an expression stands for, or nil.
func (u *unit) functionOf(x ast.Expr) *function {
	x = u.definitionOf(x)
	if literal, ok := x.(*ast.FuncLit); ok {
		return u.byNode[literal]
	}
	c := u.calleeOf(x)
	if c.obj != nil && isAPI(c.obj) {
		return nil
	}
	return u.byObject[c.obj]
}

// calleeOfCall returns what an expression calls, if it is a call.
func (u *unit) calleeOfCall(x ast.Expr) callee {
	if call, ok := ast.Unparen(x).(*ast.CallExpr); ok {
		return u.calleeOf(call.Fun)
	}
	return callee{}
}

// builtinOf returns the name of the built-in function that a call is of, or "".
func (u *unit) builtinOf(call *ast.CallExpr) string {
	ident, _ := ast.Unparen(call.Fun).(*ast.Ident)
	if builtin, ok := u.info.Uses[ident].(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// whole widens a cursor from a name to the expression that it ends: pkg.F[T] or x.field, with any parentheses.
func (u *unit) whole(c inspector.Cursor) inspector.Cursor {
	if selector, ok := c.Parent().Node().(*ast.SelectorExpr); ok && selector.Sel == c.Node() {
		c = c.Parent()
	}
	name := c.Node()
	for {
		parent, ok := c.Parent().Node().(ast.Expr)
		if !ok || u.withoutTypeArgs(parent) != name {
			return c
		}
		c = c.Parent()
	}
}

// callOf returns the call whose function is at a cursor, or nil.
func callOf(c inspector.Cursor) *ast.CallExpr {
	if call, ok := c.Parent().Node().(*ast.CallExpr); ok && call.Fun == c.Node() {
		return call
	}
	return nil
}

// callIn returns the call that a statement consists of, or nil.
func callIn(node ast.Node) *ast.CallExpr {
	if statement, ok := node.(*ast.ExprStmt); ok {
		call, _ := statement.X.(*ast.CallExpr)
		return call
	}
	return nil
}
