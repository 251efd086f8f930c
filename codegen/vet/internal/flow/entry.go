package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// sides is a set of the values of ecs.Side.
type sides uint8

const (
	sharedSide sides = 1 << iota
	serverSide
	clientSide
)

// maxDefinitions is how many variables in a row are looked through for where a value came from.
const maxDefinitions = 8

// findEntries marks the functions that are handed over to be run later, and notes on which side they run.
func (u *unit) findEntries() {
	for c := range u.tree.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil), (*ast.GoStmt)(nil)) {
		switch node := c.Node().(type) {
		case *ast.CallExpr:
			u.markHandlers(node)
		case *ast.CompositeLit:
			u.markConfigured(node)
		case *ast.GoStmt:
			if !u.isAwaited(u.functionAt(c), node) {
				u.markEntry(node.Call.Fun, 0)
			}
		}
	}
	for _, f := range u.functions {
		if event := eventOf(f.signature); event != nil && isClientEvent(event) {
			f.sides = clientSide
		}
		if literal, ok := f.node.(*ast.FuncLit); ok && u.looksLikeEntry(f) {
			u.markEntry(literal, 0)
		}
	}
}

func (u *unit) markEntry(x ast.Expr, side sides) {
	u.entryRefs[ast.Unparen(x)] = true
	if f := u.functionOf(x); f != nil {
		f.entry = true
		f.sides |= side
	}
}

// markHandlers marks the functions that a call subscribes.
func (u *unit) markHandlers(call *ast.CallExpr) {
	c := u.calleeOf(call.Fun)
	if !c.runsLater() {
		return
	}
	side := sharedSide
	if u.subscribesOnClient(c, call) {
		side = clientSide
	}
	for _, arg := range call.Args {
		u.markEntry(arg, side)
	}
}

func (u *unit) subscribesOnClient(c callee, call *ast.CallExpr) bool {
	event := u.marked[c.component()]
	receives := c.is("events.Receive", "events.Answer", "events.AnswerLater")
	if c.is("events.Ask") || receives && event.typeFact != nil && event.ClientEvent {
		return true
	}
	return strings.HasPrefix(c.name, "tickwire.Client.") || len(call.Args) > 0 && u.isClients(call.Args[0], maxDefinitions)
}

// holdsEntries reports whether the functions in a struct are run later.
func holdsEntries(t types.Type) bool {
	return slices.Contains([]string{"ecs.System", "ecs.TimerConfig", "ecs.Hooks"}, typeName(t))
}

// markConfigured marks the functions in the literal of a system, a timer or a set of hooks.
func (u *unit) markConfigured(literal *ast.CompositeLit) {
	if !holdsEntries(u.typeOf(literal)) {
		return
	}
	side := sharedSide
	var values []ast.Expr
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		values = append(values, element)
		if value := u.info.Types[element]; typeName(value.Type) == "ecs.Side" && value.Value != nil {
			n, _ := constant.Uint64Val(value.Value)
			side = 1 << n
		}
	}
	for _, value := range values {
		u.markEntry(value, side)
	}
}

// looksLikeEntry reports whether a literal has the signature of a system or a handler, and leaves the
// function that makes it. That finds those that are returned, or added by a game's own helper.
func (u *unit) looksLikeEntry(f *function) bool {
	params := f.signature.Params()
	isSystem := params.Len() == 1 && f.signature.Results().Len() == 0 && typeName(params.At(0).Type()) == "ecs.World"
	if !isSystem && !isDirectedHandler(f.signature) {
		return false
	}
	switch parent := f.cursor.Parent().Node().(type) {
	case *ast.ReturnStmt, *ast.KeyValueExpr, *ast.CompositeLit:
		return true
	case *ast.CallExpr:
		helper := u.functionOf(parent.Fun)
		return parent.Fun != f.node && (helper == nil || !u.onlyCalls(helper, slices.Index(parent.Args, f.node.(ast.Expr))))
	}
	return false
}

// onlyCalls reports whether a function does nothing with an argument but call it at once.
func (u *unit) onlyCalls(f *function, arg int) bool {
	if arg >= f.signature.Params().Len() {
		return false
	}
	for _, use := range u.uses[f.signature.Params().At(arg)] {
		if callOf(use) == nil || u.functionAt(use) != f {
			return false
		}
	}
	return true
}

// isAwaited reports whether a function waits for something after it has started a goroutine or sent it work.
func (u *unit) isAwaited(f *function, start ast.Node) bool {
	if f == nil {
		return false
	}
	for c := range f.cursor.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil), (*ast.RangeStmt)(nil)) {
		waits := false
		switch node := c.Node().(type) {
		case *ast.CallExpr:
			called := u.calleeOf(node.Fun).obj
			waits = called != nil && called.Name() == "Wait"
		case *ast.UnaryExpr:
			_, waits = u.typeOf(node.X).Underlying().(*types.Chan)
		case *ast.RangeStmt:
			_, waits = u.typeOf(node.X).Underlying().(*types.Chan)
		}
		_, deferred := c.Parent().Node().(*ast.DeferStmt)
		if waits && (deferred || c.Node().Pos() >= start.End()) && u.functionAt(c) == f {
			return true
		}
	}
	return false
}

// isClients reports whether an expression is known to be a client's world, or its bus, store or query.
// A client sends no component, so its writes need no Dirty.
func (u *unit) isClients(x ast.Expr, depth int) bool {
	if depth == 0 {
		return false
	}
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok {
		v := u.variableOf(x)
		isHandle := v != nil && namedOf(v.Type()) != nil && isCore(namedOf(v.Type()).Obj().Pkg())
		return isHandle && u.alwaysHolds(v, func(value ast.Expr) bool { return u.isClients(value, depth-1) })
	}
	c := u.calleeOf(call.Fun)
	if c.is("ecs.StoreOf", "events.BusOf") || strings.HasPrefix(c.name, "ecs.NewQuery") {
		return len(call.Args) > 0 && u.isClients(call.Args[0], depth)
	}
	return c.is("tickwire.Client.World", "tickwire.Client.Bus", "replay.Player.World")
}

// runsOnlyOn reports whether every way to a function starts from an entry point on the given sides.
func (f *function) runsOnlyOn(allowed sides, seen map[*function]bool) bool {
	if seen[f] {
		return true
	}
	seen[f] = true
	if f.sides != 0 || f.entry {
		return f.sides != 0 && f.sides&^allowed == 0
	}
	return len(f.callers) > 0 && !slices.ContainsFunc(f.callers, func(c *call) bool { return !c.from.runsOnlyOn(allowed, seen) })
}
