package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A call is a place at which one function calls another, or passes it on to be called in the same tick.
type call struct {
	from     *function
	to       *function // nil if it is in another package
	imported *summary
	callee   callee
	cursor   inspector.Cursor // of the expression that names the function
	expr     *ast.CallExpr    // nil if the function is only passed on
}

// args returns the receiver, if there is one, and the arguments.
func (c *call) args() []ast.Expr {
	if c.expr == nil {
		return nil
	}
	if c.callee.receiver != nil {
		return append([]ast.Expr{c.callee.receiver}, c.expr.Args...)
	}
	return c.expr.Args
}

// buildCallGraph links the functions, and works out what each dirties by itself and through others.
func (u *unit) buildCallGraph() {
	for c := range u.tree.Preorder((*ast.Ident)(nil), (*ast.FuncLit)(nil), (*ast.CallExpr)(nil)) {
		if node, ok := c.Node().(*ast.CallExpr); ok {
			u.noteUnknownCall(c, node)
		} else if u.mayNameFunction(c) {
			u.link(u.whole(c))
		}
	}
	u.linkRaises()
	pending := slices.Clone(u.functions)
	for len(pending) > 0 {
		f := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, c := range slices.Concat(f.callers, f.raisers) {
			if c.inherit() {
				pending = append(pending, c.from)
			}
		}
	}
	// What a test does around a function says nothing about how the game uses it.
	for _, f := range u.functions {
		f.callers = slices.DeleteFunc(f.callers, func(c *call) bool {
			return c.from == f || inTest(u.pass.Fset, c.from.node.Pos()) && !inTest(u.pass.Fset, f.node.Pos())
		})
	}
}

// mayNameFunction reports whether a node uses a function. A literal that is put in a variable is used where the variable is.
func (u *unit) mayNameFunction(c inspector.Cursor) bool {
	var targets []ast.Expr
	switch parent := c.Parent().Node().(type) {
	case *ast.AssignStmt:
		targets = parent.Lhs
	case *ast.ValueSpec:
		for _, name := range parent.Names {
			targets = append(targets, name)
		}
	}
	node := c.Node().(ast.Expr)
	if ident, ok := node.(*ast.Ident); ok {
		obj := u.info.Uses[ident]
		if obj == nil || slices.Contains(targets, node) {
			return false
		}
		_, isFunction := obj.Type().Underlying().(*types.Signature)
		return isFunction
	}
	return !slices.ContainsFunc(targets, func(target ast.Expr) bool { return u.definitionOf(target) == node })
}

// link notes the use of a function at a cursor.
func (u *unit) link(cursor inspector.Cursor) {
	x, from := cursor.Node().(ast.Expr), u.functionAt(cursor.Parent())
	if from == nil || u.entryRefs[ast.Unparen(x)] {
		return
	}
	c := &call{from: from, to: u.functionOf(x), callee: u.calleeOf(u.definitionOf(x)), cursor: cursor, expr: callOf(cursor)}
	switch keys := c.callee.dirties(); {
	case c.callee.spawnsPrototype():
		from.add(anyType, x.Pos())
	case keys != nil && strings.HasPrefix(c.callee.obj.Name(), "Set") && c.expr != nil && len(c.expr.Args) > 0 && u.isSpawned(c.expr.Args[0]):
		for _, key := range keys {
			from.add(key, x.Pos())
		}
	case keys != nil:
		for _, key := range keys {
			from.dirty(key)
		}
		if c.callee.is("ecs.Store.Dirty") && c.expr != nil && len(c.expr.Args) == 1 {
			u.creditListers(c.expr.Args[0], keys[0])
		}
	case c.to != nil:
		from.calls = append(from.calls, c)
		c.to.callers = append(c.to.callers, c)
	case c.callee.obj != nil:
		c.imported = u.importedSummary(c.callee)
		from.calls = append(from.calls, c)
		c.inherit()
	}
}

// creditListers handles an entity that is dirtied as one of a list or a set: whoever adds to that has it dirtied.
func (u *unit) creditListers(entity ast.Expr, key typeKey) {
	for _, a := range u.assigned[u.localOf(entity)] {
		if _, isLoop := a.cursor.Node().(*ast.RangeStmt); !isLoop {
			continue
		}
		for _, use := range u.uses[u.variableOf(a.value)] {
			list := u.whole(use)
			call, isCall := list.Parent().Node().(*ast.CallExpr)
			isAppended := isCall && u.builtinOf(call) == "append"
			isInserted := list.ParentEdgeKind() == edge.IndexExpr_X && list.Parent().ParentEdgeKind() == edge.AssignStmt_Lhs
			if f := u.functionAt(use); f != nil && (isAppended || isInserted) {
				f.dirty(key)
			}
		}
	}
}

// linkRaises links each raise of an event to the package's handlers of it, which may do the dirtying.
func (u *unit) linkRaises() {
	handlers := map[typeKey][]*function{}
	for _, f := range u.functions {
		if event := eventOf(f.signature); f.entry && event != nil {
			handlers[keyOf(event)] = append(handlers[keyOf(event)], f)
		}
	}
	for _, f := range u.functions {
		for _, c := range f.calls {
			if !c.callee.is("events.Raise", "events.RaiseOn", "events.Queue", "events.QueueOn") {
				continue
			}
			for _, handler := range handlers[c.callee.component()] {
				handler.raisers = append(handler.raisers, &call{from: f, to: handler, cursor: c.cursor})
			}
		}
	}
}

// isSpawned reports whether an entity is one that the function has just spawned.
func (u *unit) isSpawned(entity ast.Expr) bool {
	spawns := func(x ast.Expr) bool { return u.calleeOfCall(x).spawns() }
	return spawns(entity) || u.alwaysHolds(u.localOf(entity), spawns)
}

// dirtyingName matches the names that people give to a function that dirties.
var dirtyingName = regexp.MustCompile(`(?i:dirty|changed|touch|^mark|^mut)`)

// noteUnknownCall gives the benefit of the doubt to a call through an interface or a variable, and to
// a store that is passed as an interface.
func (u *unit) noteUnknownCall(cursor inspector.Cursor, call *ast.CallExpr) {
	signature, ok := u.typeOf(call.Fun).Underlying().(*types.Signature)
	from := u.functionAt(cursor)
	if !ok || from == nil || u.builtinOf(call) != "" {
		return
	}
	c := u.calleeOf(u.definitionOf(call.Fun))
	name, isUnknown := "", false
	if v := u.variableOf(call.Fun); v != nil {
		name, isUnknown = v.Name(), c.obj == nil && u.functionOf(call.Fun) == nil
	} else if c.obj != nil && c.obj.Signature().Recv() != nil {
		name, isUnknown = c.obj.Name(), types.IsInterface(c.obj.Signature().Recv().Type())
	}
	if isUnknown && dirtyingName.MatchString(name) {
		from.dirty(anyType)
	}
	for i, arg := range call.Args {
		isHidden := isUnknown || i < signature.Params().Len() && types.IsInterface(signature.Params().At(i).Type())
		if t := u.typeOf(arg); isHidden && typeName(t) == "ecs.Store" {
			from.dirty(keyOf(namedOf(t).TypeArgs().At(0)))
		}
	}
}

// dirty notes that f dirties a type of component, and reports whether that is news.
func (f *function) dirty(key typeKey) bool {
	known := f.dirties[key]
	f.dirties[key] = true
	return !known
}

// add notes that f gives a type of component to a new entity, and reports whether that is news.
func (f *function) add(key typeKey, pos token.Pos) bool {
	if first, known := f.adds[key]; known && first <= pos {
		return false
	}
	f.adds[key] = pos
	return true
}

// inherit credits the caller with what the callee dirties, and reports whether any of it is news.
func (c *call) inherit() bool {
	news, pos, typeArgs := false, c.cursor.Node().Pos(), c.callee.typeArgs
	if c.to == nil {
		for _, key := range c.imported.Dirties {
			news = c.from.dirty(key.with(typeArgs)) || news
		}
		for _, key := range c.imported.Adds {
			news = c.from.add(key.with(typeArgs), pos) || news
		}
		return news
	}
	for key := range c.to.dirties {
		news = c.from.dirty(key.with(typeArgs)) || news
	}
	for key := range c.to.adds {
		news = c.from.add(key.with(typeArgs), pos) || news
	}
	return news
}

// chosenAt returns the last place at which an expression for an entity may have got its value,
// which is nowhere for a parameter.
func (u *unit) chosenAt(entity ast.Expr) token.Pos {
	v := u.localOf(entity)
	if selector, ok := ast.Unparen(entity).(*ast.SelectorExpr); ok && len(u.assigned[u.variableOf(selector)]) == 0 {
		v = u.localOf(selector.X) // a field that nothing here sets, such as an event's
	}
	if v == nil || u.isSpawned(entity) {
		return entity.End()
	}
	last := token.NoPos
	for _, a := range u.assigned[v] {
		if a.value.Pos() < entity.Pos() {
			last = max(last, a.value.End())
		}
	}
	return last
}
